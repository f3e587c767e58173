import numpy as np
import pytest

from metaopt import minimize

DESCENT = {"population": 4, "steps": "scaled-descent"}
OPTIMUM = np.random.default_rng(0).uniform(-4, 4, 100)


def descend(function, evaluations):
    return minimize(function, [(-5, 5)] * 100, DESCENT, vectorized=True, evaluations=evaluations, seed=1)


def test_unlike_scales_cost_a_few_gradients():
    assert descend(lambda x: (x - OPTIMUM) ** 2 @ np.geomspace(1, 1e6, 100), 1000).value < 1e-10


def test_terraces_do_not_stop_it():
    assert descend(lambda x: (np.round(x - OPTIMUM, 1) ** 2).sum(axis=1), 2000).value == 0


def test_it_lands_on_walls_and_then_stops():
    result = descend(lambda x: ((x - 2 * OPTIMUM) ** 2).sum(axis=1), 20_000)
    assert result.x == pytest.approx((2 * OPTIMUM).clip(-5, 5), abs=1e-5)
    assert result.stopped_by == "stalled"
