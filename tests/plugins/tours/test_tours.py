import signal
import tracemalloc
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pytest

import metaopt
from metaopt import Budget, InputError, Permutation, Problem, Search, Space
from metaopt.testing.search_checks import SEARCH_CHECKS
from metaopt.testing.strategies import Landscape
from metaopt.testing.trial import Trial
from metaopt_plugins.tours.cities import Cities
from metaopt_plugins.tours.kernels import chained_search
from metaopt_plugins.tours.operators import GreedyTour, LinKernighan
from metaopt_plugins.tours.recipe import TOUR_SEARCH
from metaopt_problems.tsp.tours import MatrixTour, PlaneTour
from tests.plugins.bench import Bench


def matrix_tour(matrix):
    return MatrixTour(range(len(matrix)), np.array(matrix, float))


def plane_tour(places):
    return PlaneTour(range(len(places)), np.array(places, float))


def between(places):
    return np.linalg.norm(places[:, None] - places, axis=2)


def searched(problem, optimizer="auto", **budget):
    return Search(problem, optimizer, Budget(**budget), seed=0).run()


def bench_of(problem):
    bench = Bench(problem.space, problem.evaluate)
    bench.distances = problem.distances
    return bench


def random_tour(kind, count, seed=0):
    rng = np.random.default_rng(seed)
    if kind == "plane":
        return plane_tour(rng.random((count, 2)))
    matrix = rng.integers(-5, 50, (count, count))
    return matrix_tour(matrix if kind == "directed" else matrix + matrix.T)


KINDS = ["plane", "matrix", "directed"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("count", range(1, 9))
def test_it_finds_the_optimum_of_all_tours(kind, count):
    tours = np.array([(0, *rest) for rest in permutations(range(1, count))])
    for seed in range(5):
        problem = random_tour(kind, count, seed)
        assert searched(problem, "tour-search", evaluations=5000).value == pytest.approx(problem.evaluate(tours).min())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("depth", [1, 6])
def test_no_move_or_kick_lengthens_the_tour(kind, depth):
    bench = bench_of(random_tour(kind, 40))
    tour = bench.start(1)
    cities = Cities(bench.context)
    order = cities.order_of(tour)
    is_active = np.ones(cities.size, bool)
    costs = [tour.cost[0]]
    for allowed in [1.0] * 200 + [3000.0] * 50:  # one move at a time, and then kicks, of which some are cut short
        chained_search(cities.roads, cities.neighbours, order, is_active, depth, 10, allowed, bench.context.rng)
        assert sorted(order) == list(range(cities.size))
        costs.append(cities.evaluate(order, tour).cost[0])
    assert np.diff(costs).max() < 1e-12 and costs[-1] < costs[0] / 2


def test_the_greedy_tour_takes_the_shortest_edges_first():
    lengths = {(0, 1): 1, (1, 2): 2, (0, 2): 3, (1, 3): 4, (2, 3): 5, (3, 4): 6}  # 3 closes a loop, and 4 forks
    matrix = np.full((5, 5), 100)
    for (a, b), length in lengths.items():
        matrix[a, b] = matrix[b, a] = length
    assert bench_of(matrix_tour(matrix)).apply(GreedyTour(), 3).cost[0] == 1 + 2 + 5 + 6 + 100


GRID = np.indices((20, 20)).reshape(2, -1).T


@pytest.mark.parametrize(
    ("places", "optimum"),
    [(GRID, 400), (GRID * 1e-9 + 1e-3, 400e-9), (np.outer(range(300), [3, 4]), 2990), (np.ones((300, 2)), 0)],
    ids=["grid", "tiny grid", "line", "one place"],
)
def test_degenerate_layouts(places, optimum):
    shuffled = np.random.default_rng(0).permutation(places)
    enough = optimum * (1 + 1e-9)
    assert searched(plane_tour(shuffled), evaluations=100_000, target=enough).value == pytest.approx(optimum)


def test_a_matrix_of_tight_clusters_is_solved_as_well_as_its_places():
    for seed in range(4):
        rng = np.random.default_rng(seed)
        places = rng.random((8, 2)).repeat(15, axis=0) + rng.normal(0, 0.003, (120, 2))
        by_places = searched(plane_tour(places), evaluations=20_000).value
        assert searched(matrix_tour(between(places)), evaluations=20_000).value == pytest.approx(by_places, rel=0.002)


@pytest.mark.parametrize("evaluations", [1, 2, 7, 103])
def test_work_is_charged_and_even_a_small_budget_gives_a_good_tour(evaluations):
    result = searched(random_tour("plane", 700), evaluations=evaluations)
    assert result.optimizer == "tour-search"
    assert result.evaluations <= 2 and result.evaluations + result.work == evaluations
    assert result.value < 25  # a random tour has 365


def test_equal_distances_do_not_slow_the_start():
    assert searched(matrix_tour(np.ones((300, 300))), generations=0).work < 2 * 300


def test_a_time_limit_and_ctrl_c_end_it():
    problem = random_tour("plane", 2000)
    assert searched(problem, seconds=0.2).stopped_by == "seconds"
    usual = signal.signal(signal.SIGVTALRM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        with pytest.raises(metaopt.Interrupted) as caught:
            Search(problem, "auto", Budget(seconds=60), seed=0).run(callback=interrupt_soon)
    finally:
        signal.signal(signal.SIGVTALRM, usual)
    assert sorted(caught.value.result.solution["tour"]) == list(range(2000))


def interrupt_soon(status):
    if status.generation == 1:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)


def test_memory_grows_with_the_cities_and_not_their_square():
    searched(random_tour("plane", 10), generations=1)  # compiling has its own needs
    problem = random_tour("plane", 10_000)
    tracemalloc.start()
    searched(problem, generations=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2000 * 10_000


def around_the_torus(p, q):
    return np.minimum(np.abs(p - q), 10 - np.abs(p - q)).sum(axis=0)


class Torus(Problem):
    """A plugin's problem with its own metric: a grid of 10 by 10 whose edges wrap round."""

    space = Space({"route": Permutation(range(100))})
    places = np.random.default_rng(0).permutation(np.indices((10, 10)).reshape(2, -1).T)

    def evaluate(self, values):
        return around_the_torus(self.places.T[:, values], self.places.T[:, np.roll(values, 1, axis=1)]).sum(axis=1)

    def distances(self):
        return self.places, around_the_torus


def test_any_problem_can_offer_distances():
    result = searched(Torus(), evaluations=5000)
    assert (result.optimizer, result.value) == ("tour-search", 100)


@pytest.mark.parametrize(
    ("offered", "message"),
    [
        (np.ones((100, 2)), "square matrix or places for 100 cities"),
        (np.full((100, 100), np.inf), "finite numbers"),
        (np.full((100, 100), 7), r"distances\(\) sum to 700"),
        ((Torus.places, lambda p, q: float(str(p[0]).format())), "cannot compile"),
    ],
)
def test_wrong_distances_are_refused(offered, message):
    problem = Torus()
    problem.distances = lambda: offered
    with pytest.raises(InputError, match=message):
        searched(problem, evaluations=500)


def test_a_tour_with_constraints_is_left_to_other_recipes():
    problem = Torus()
    problem.constrained = True
    assert searched(problem, evaluations=50).optimizer != "tour-search"
    with pytest.raises(InputError, match="needs a round trip with distances"):
        searched(problem, "tour-search", evaluations=50)


@dataclass
class TourLandscape(Landscape):
    """A tour in the form that the conformance checks vary."""

    kind: str = "plane"

    def __post_init__(self):
        super().__post_init__()
        self.tour = random_tour(self.kind, self.space.dimension)

    def evaluate(self, values):
        return self.sign * self.tour.evaluate(values)

    def distances(self):
        return self.tour.distances()


@pytest.mark.parametrize("check", SEARCH_CHECKS)
@pytest.mark.parametrize("subject", [TOUR_SEARCH, GreedyTour(), LinKernighan()], ids=lambda subject: subject.name)
def test_conformance(subject, check):
    evaluations = 103 if isinstance(subject, GreedyTour) else 13_000  # some generations
    for kind in KINDS:
        check(Trial(subject, TourLandscape(Space({"tour": Permutation(range(12))}), kind=kind), 4, evaluations, 1))
