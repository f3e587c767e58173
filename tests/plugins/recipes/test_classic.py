import numpy as np
import pytest

import metaopt
from metaopt import Budget, Search
from tests.plugins.helpers import solved

TURNED = {"name": "ellipsoid", "rotate": True}


@pytest.mark.parametrize(
    ("problem", "optimizer", "evaluations"),
    [
        (TURNED, "cma-es", 6000),
        (TURNED, {"name": "cma-es", "rehearsals": 4}, 2000),
        ("ellipsoid", {"name": "cma-es", "full_up_to": 0}, 4000),
        (TURNED, {"population": 5, "steps": "quasi-newton"}, 1500),
        ({"name": "sphere", "dimension": 300}, {"population": 5, "steps": "quasi-newton"}, 6000),
        ("rastrigin", {"population": 5, "steps": "coordinate-search"}, 1500),
        (
            {"name": "sphere", "dimension": 150},
            {"population": 1, "steps": {"name": "coordinate-search", "points": 10}},
            2000,
        ),
        ("rastrigin", "l-shade", 100_000),
        ("ackley", "de", 40_000),
        ("sphere", "pso", 15_000),
        ("rosenbrock", "auto", 5000),
        ("rastrigin", "auto", 5000),
    ],
)
def test_each_method_solves_what_it_is_for(problem, optimizer, evaluations):
    assert solved(problem, optimizer, evaluations).value < 1e-7


@pytest.mark.parametrize("optimizer", ["auto", "ga", "sa"])
def test_cities_on_a_circle_are_visited_in_turn(optimizer):
    angles = np.random.default_rng(0).permutation(14) * 2 * np.pi / 14
    cities = {str(city): (np.cos(angle), np.sin(angle)) for city, angle in enumerate(angles)}
    assert solved({"name": "tsp", "cities": cities}, optimizer, 12_000).value == pytest.approx(28 * np.sin(np.pi / 14))


@pytest.mark.parametrize(
    ("name", "published"), [("l-shade", lambda d: 18 * d), ("cma-es", lambda d: 4 + int(3 * np.log(d)))]
)
def test_a_recipe_starts_with_its_published_population(name, published):
    for dimension in (1, 7, 56, 200):
        problem = metaopt.FunctionProblem(lambda x: x.sum(axis=1), [(0, 1)] * dimension, vectorized=True)
        assert Search(problem, name, Budget(generations=0), seed=0).run().evaluations == published(dimension)
