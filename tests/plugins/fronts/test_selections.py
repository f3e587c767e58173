"""The selections for several objectives, each against its definition worked the slow way."""

import moocore
import numpy as np
import pytest
from pymoo.util.reference_direction import das_dennis

from metaopt import Budget, FunctionProblem, Search, Space
from metaopt_plugins.fronts.directions import KeepDirections, reference_directions
from metaopt_plugins.fronts.hypervolume import KeepHypervolume
from metaopt_plugins.fronts.spread import KeepSpread
from tests.plugins.bench import Bench

SELECTIONS = [KeepDirections, KeepHypervolume, KeepSpread]


def survivors(kind, points, size, function=lambda x: x):
    """The rows that survive among points of the unit cube, which are their own costs."""

    class Several(Bench):
        direction = ("minimize",) * points.shape[1]

    kept = Several(Space.box([(0, 1)] * points.shape[1]), function).apply(kind(steps=[], size=size), points).genes
    return sorted((points[:, None] == kept).all(axis=2).any(axis=1).nonzero()[0].tolist())


def on_a_sphere(count, objectives):
    points = np.abs(np.random.default_rng(1).normal(size=(count, objectives)))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def relative_hypervolume(points, front):
    return moocore.hypervolume((points - front.min(axis=0)) / np.ptp(front, axis=0), ref=[1.1] * front.shape[1])


def greedy_by_hypervolume(points, size):
    rows = list(range(len(points)))
    while len(rows) > size:
        rows.remove(max(rows, key=lambda row: relative_hypervolume(points[[r for r in rows if r != row]], points)))
    return rows


@pytest.mark.parametrize("objectives", [2, 3])
def test_hypervolume_selection_drops_the_least_contributor_in_turn(objectives):
    points = on_a_sphere(20, objectives)
    assert survivors(KeepHypervolume, points, 8) == greedy_by_hypervolume(points, 8)


def test_its_estimate_keeps_nearly_as_much_in_five_objectives():
    points = on_a_sphere(24, 5)
    exact = relative_hypervolume(points[greedy_by_hypervolume(points, 8)], points)
    assert relative_hypervolume(points[survivors(KeepHypervolume, points, 8)], points) > 0.98 * exact
    assert relative_hypervolume(points[:8], points) < 0.9 * exact


def test_directions_pick_the_lattice_out_of_a_crowd():
    lattice = das_dennis(4, 3)
    crowd = np.random.default_rng(0).dirichlet([9, 3, 3], 60)
    assert survivors(KeepDirections, np.vstack([lattice, crowd]), 15) == list(range(15))


def test_many_objectives_get_an_inner_layer_of_directions():
    directions = reference_directions(8, 156)  # the paper's 120 and 36
    assert (len(directions), directions.all(axis=1).sum()) == (156, 36)


def test_spread_drops_what_a_neighbour_nearly_dominates():
    points = np.array([[0, 1], [0.3, 0.6], [0.29, 0.8], [0.6, 0.3], [0.8, 0.29], [1, 0]])
    assert survivors(KeepSpread, points, 4) == [0, 1, 3, 5]


@pytest.mark.parametrize("kind", SELECTIONS)
def test_units_do_not_matter(kind):
    points = on_a_sphere(40, 3)
    assert survivors(kind, points, 10, lambda x: (x + 5) * [1e-6, 1, 1e6]) == survivors(kind, points, 10)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", SELECTIONS)
def test_earlier_fronts_survive_whole_and_failures_go_first(kind):
    front = on_a_sphere(6, 3) / 4
    points = np.vstack([front, front + 0.3, front + 0.7])

    def function(x):
        return np.where(x.min(axis=1, keepdims=True) >= 0.7, [np.nan, 0, 0], x * [1, 1, 1e300])

    kept = survivors(kind, points, 9, function)
    assert kept[:6] == list(range(6)) and len(kept) == 9 and max(kept) < 12


def test_one_child_a_generation_is_the_steady_state():
    problem = FunctionProblem(lambda x: x, [(0, 1)] * 2, ("minimize",) * 2)
    result = Search(problem, {"name": "sms-emoa", "population": 10, "children": 1}, Budget(generations=7), 0).run()
    assert result.evaluations == 17
