import numpy as np
import pytest

from metaopt_plugins.draws import random_segments
from metaopt_plugins.moves.beetle import AntennaSearch, Detection
from tests.plugins.bench import Bench
from tests.plugins.helpers import STATES


def is_one_run(mask):
    return (mask & ~np.roll(mask, 1)).sum() <= 1


@pytest.mark.parametrize("reach", [3, None])
def test_the_antennae_and_the_crossover_follow_eq_9_to_13(reach):
    bench = Bench(STATES)
    before = bench.start(200)
    after = bench.apply(AntennaSearch(reach=reach), before)
    rows = zip(bench.values(before), *np.split(bench.batches[-1], 2), bench.values(after), strict=True)
    for beetle, left, right, child in rows:
        for antenna in (left, right):
            assert is_one_run(antenna != beetle) and 1 <= (antenna != beetle).sum() <= (reach or 12)
        assert (left != right)[(left != beetle) & (right != beetle)].all()
        better = left if left.sum() < right.sum() else right
        crossings = [[*beetle[:i], *better[i : j + 1], *beetle[j + 1 :]] for i in range(12) for j in range(i, 12)]
        assert child.tolist() in crossings
        assert not reach or (child != beetle).any()
    assert after.cost[~after.pending].tolist() == bench.values(after)[~after.pending].sum(axis=1).tolist()


def test_segments_are_uniform_between_two_cuts():
    masks = random_segments(np.random.default_rng(0), (20000, 3))
    assert masks.mean(axis=0) == pytest.approx([5 / 9, 7 / 9, 5 / 9], abs=0.015)


def detected(costs, ideal, **parameters):
    """How many of 12 variables detection changes in individuals with these costs."""
    known = iter([np.array(costs, float)])
    bench = Bench(STATES, lambda values: next(known, np.full(len(values), np.nan)), ideal=ideal)
    before = bench.start(len(costs))
    after = bench.apply(Detection(**parameters), before)
    assert np.array_equal(after.genes, before.genes)  # every move was worse
    return set((bench.batches[-1] != bench.values(before)).sum(axis=1))


def test_the_adaptive_step_follows_eq_14_to_18():
    # f_max / f_av = 3 / 4 over the finite values, so the step is 12 (1 - 3/4)^0.5.
    assert detected([3, 4, 5, np.inf], ideal=0, reach=None, exponent=0.5) == {6}
    assert detected([3, 4, 5] * 20, ideal=0, exponent=0.5) == {1, 2, 3}
    assert detected([4, 4, 4], ideal=0, reach=None) == detected([3, 4, 50], ideal=0, adaptive=False) == {1}


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, -1000), (1e-6, 5)])
def test_without_a_natural_zero_the_step_ignores_offset_and_scale(scale, offset):
    assert detected(np.array([0, 0, 0, 8]) * scale + offset, ideal=None, reach=None, exponent=0.5) == {6}
