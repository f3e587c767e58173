import numpy as np
import pytest

from metaopt import Space
from metaopt_plugins.moves.encircling import WhaleHunt, WolfHunt
from tests.plugins.bench import Bench

LINE = Space.box([(-10, 30)])  # whose 0 is not in the middle


def positions(operator, leaders, others, progress):
    """Where 6,000 individuals go from `others`, when the best are at `leaders`."""
    bench = Bench(LINE, lambda x: x[:, 0], progress=progress)
    genes = LINE.encode(np.array([*leaders, *[others] * 6000], float)[:, None])
    return bench.values(bench.apply(operator, genes))[len(leaders) :, 0]


def test_wolves_scatter_around_the_mean_of_three_leaders_as_the_equations_say():
    leaders = np.array([1, 2, 6])
    x = positions(WolfHunt(), leaders, 7, progress=0.5)
    # A is uniform in [-1, 1] and C in [0, 2], so A |C p - x| has the variance (p^2 / 3 + (p - x)^2) / 3.
    variances = (leaders**2 / 3 + (leaders - 7) ** 2) / 3
    assert [x.mean(), x.var()] == pytest.approx([3, variances.sum() / 9], rel=0.05)


def test_whales_end_on_the_best_or_on_a_spiral_around_it():
    x = positions(WhaleHunt(), [2], 5, progress=1)
    is_on_best = np.isclose(x, 2)
    turns = np.linspace(-1, 1, 10_001)
    spiral = 2 + 3 * np.exp(turns) * np.cos(2 * np.pi * turns)
    assert is_on_best.mean() == pytest.approx(0.5, abs=0.02)
    assert np.percentile(x[~is_on_best], [5, 50, 95]) == pytest.approx(np.percentile(spiral, [5, 50, 95]), abs=0.3)


def test_whales_encircle_as_the_equations_say():
    x = positions(WhaleHunt(spiral=0), [4], 4.0001, progress=0.5)  # the spiral stays at 4
    assert (x - 4).std() == pytest.approx(np.sqrt(16 / 5 / 2), rel=0.05)  # -4 A |A|, for half of them
