import numpy as np
import pytest

from metaopt_plugins.moves.genetic import Mutation, SegmentCrossover
from metaopt_plugins.selection.annealing import Anneal
from metaopt_plugins.selection.crowding import Crowding
from metaopt_plugins.selection.elite import Elite
from metaopt_plugins.selection.noise import ReEvaluate
from metaopt_plugins.selection.survival import KeepBest, KeepBetter
from metaopt_problems.mpe import Explanation
from tests.networks import network
from tests.plugins.bench import Bench
from tests.plugins.helpers import LINE, Go, after, populations, solved


def test_selection_worked_by_hand():
    parents, children = [0.1, 0.2, 0.9], Go(to=[0.3, 0.1, 0.8])
    assert after(KeepBetter(steps=children), parents) == [0.1, 0.1, 0.8]
    assert after(KeepBest(steps=children), parents) == [0.1, 0.2, 0.3]  # without the copy of 0.1
    rounded = {"function": lambda x: (x[:, 0] * 2).round()}
    assert after(KeepBest(steps=children, copies="costs"), parents, **rounded) == [0.1, 0.3, 0.8]


def test_the_epsilon_level_forgives_small_violations_only_early():
    def violated(x):
        return -x[:, 0], x[:, 0]

    parents, step = [0.2, 0.5, 0.6, 0.7, 0.8], KeepBetter(relax=0.5, steps=Go(to=[0.4, 0.55, 0.6, 0.7, 0.8]))
    assert after(step, parents, function=violated)[:2] == [0.4, 0.5]
    assert after(step, parents, function=violated, progress=0.5)[:2] == [0.2, 0.5]


def test_annealing_accepts_with_the_metropolis_probability():
    accepted = np.array(after(Anneal(temperature=2, steps=Go(to=[0.6] * 4000)), [0.5] * 4000)) == 0.6
    assert accepted.mean() == pytest.approx(np.exp(-1 / 2), abs=0.025)


def test_re_evaluation_averages_all_repeats_and_the_elite_comes_back():
    draws = iter([3.0, 6.0, 12.0, 50.0])
    bench = Bench(LINE, lambda x: np.array([next(draws)]))
    assert bench.apply(ReEvaluate(), bench.apply(ReEvaluate(), [[0.5]])).cost == pytest.approx([7])
    assert bench.apply(Elite(), [[0.9]]).genes.tolist() == [[0.5]]


def test_crowding_keeps_a_lower_peak_alive():
    alike = [[at, at + 1] for at in range(7)]
    two_peaks = Explanation(network([2] * 8, [[0], *alike], [[2, 1], *[[9, 1, 1, 9]] * 7]))
    final = populations(two_peaks, [Crowding(steps=[SegmentCrossover(), Mutation()])], 40, 100)[-1]
    assert {0, 8} <= set(final.sum(axis=1).tolist())


@pytest.mark.parametrize(
    ("steps", "share"),
    [(["tournament", "crossover", "mutation"], 0.97), (["antlion-walk"], 0.6), (["antenna-search", "detection"], 0.9)],
)
def test_any_moves_serve_several_objectives_under_nondominated_selection(steps, share):
    from pymoo.indicators.hv import HV

    recipe = {"population": 60, "steps": {"name": "keep-nondominated", "steps": steps}}
    result = solved({"name": "pymoo:zdt1", "options": {"n_var": 6}}, recipe, 12_000)
    front = np.array([entry["value"] for entry in result.front])
    assert HV(ref_point=[1, 1])(front) > share * 2 / 3
    assert result.value == pytest.approx(HV(ref_point=result.details["reference_point"])(front))
