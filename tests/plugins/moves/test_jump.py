from itertools import product

import numpy as np
import pytest

from metaopt import Integer, Real, Space, minimize
from metaopt_plugins.moves.jump import Bowl, lowest_on_grid


def test_a_quadratic_is_fitted_exactly():
    rng = np.random.default_rng(0)
    root, bottom, x = rng.normal(size=(3, 3)), np.array([0.4, 0.5, 0.7]), rng.random((30, 3))
    bowl = Bowl.fitted(x, (((x - bottom) @ root) ** 2).sum(axis=1) / 2, np.ones(30), centre=x.mean(axis=0))
    assert bowl.bottom()[0] == pytest.approx(bottom)
    assert bowl.bottom()[1] == pytest.approx(np.linalg.inv(root @ root.T), rel=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_the_lowest_point_on_the_grid_is_that_of_an_enumeration(seed):
    rng = np.random.default_rng(seed)
    root, bottom = rng.normal(size=(4, 4)) * [1, 2, 4, 8], rng.uniform(0.3, 0.7, 4)
    grid = (np.array(list(product(range(9), repeat=4))) + 0.5) / 9
    found = lowest_on_grid(bottom, np.linalg.inv(root @ root.T), Space({name: Integer(0, 8) for name in "abcd"}))
    assert found[0] == pytest.approx(grid[(((grid - bottom) @ root) ** 2).sum(axis=1).argmin()])


def test_auto_follows_a_narrow_valley_that_joins_integers_and_reals():
    space = Space({"a": Integer(0, 40), "b": Integer(0, 40), "x": Real(-50, 50), "y": Real(-50, 50)})

    def valley(v):
        steep = (v["x"] - v["a"] + v["b"]) ** 2 + (v["y"] - 0.3 * v["a"]) ** 2
        return 1e4 * steep + (v["a"] - 29) ** 2 + (v["b"] - 7) ** 2

    result = minimize(valley, space, evaluations=1000, seed=1)
    assert result.solution == pytest.approx({"a": 29, "b": 7, "x": 22, "y": 8.7})
