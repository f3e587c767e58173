"""The permutation distributions of rank sums, for the very ties that the data has.

Ranks are doubled, so that the mean ranks of ties are whole numbers. Each function gives a `Test`, from a sum of
ranks to its two-sided p-value. It is exact unless counting would take too long, which needs many runs that differ;
then the normal distribution is close.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import stats

from metaopt.core.arrays import Floats

type Test = Callable[[int], float]

MOST_ADDITIONS = 20_000_000  # a few hundredths of a second


@lru_cache(maxsize=512)
def rank_sum_test(ranks: tuple[int, ...], count: int) -> Test:
    """Mann and Whitney's: the sum of `count` of the `ranks`, drawn at random."""
    pooled = np.array(ranks)
    size = len(pooled)
    # Measured from the commonest rank, the runs that share it add nothing, however many they are.
    commonest = int(np.bincount(pooled).argmax())
    step = math.gcd(*(pooled - commonest).tolist()) or 1
    others = (pooled[pooled != commonest] - commonest) // step
    least = int(others[others < 0].sum())
    width = int(np.abs(others).sum()) + 1
    most_drawn = min(count, len(others))
    if len(others) * most_drawn * width > MOST_ADDITIONS:
        variance = pooled.var() * count * (size - count) / (size - 1)
        return _normal_test(count * pooled.mean(), variance, step)

    ways = np.zeros((most_drawn + 1, width))  # to draw so many of the others, with such a sum
    ways[0, -least] = 1
    for rank in others:
        ways[1:] += np.roll(ways[:-1], rank, axis=1)
    chance_of_so_many = stats.hypergeom.pmf(np.arange(most_drawn + 1), size, len(others), count)
    chances = (chance_of_so_many / ways.sum(axis=1)) @ ways
    return _exact_test(chances, count * commonest + least * step, step)


@lru_cache(maxsize=512)
def signed_rank_test(ranks: tuple[int, ...]) -> Test:
    """Wilcoxon's: the sum of those `ranks` for which a coin shows heads. With equal ranks, it is the sign test."""
    step = math.gcd(*ranks) or 1
    steps = [rank // step for rank in ranks if rank]
    if len(steps) * sum(steps) > MOST_ADDITIONS:
        return _normal_test(sum(ranks) / 2, sum(rank**2 for rank in ranks) / 4, step)
    chances = np.zeros(sum(steps) + 1)
    chances[0] = 1
    for rank in steps:
        chances = (chances + np.roll(chances, rank)) / 2
    return _exact_test(chances, 0, step)


def _exact_test(chances: Floats, least: int, step: int) -> Test:
    """`chances` are those of the sums `least`, `least + step`, and so on."""
    at_most = chances.cumsum()
    at_least = chances[::-1].cumsum()[::-1]
    p = np.minimum(2 * np.minimum(at_most, at_least), 1)
    return lambda total: float(p[(total - least) // step])


def _normal_test(mean: float, variance: float, step: int) -> Test:
    """With a correction for continuity of half the `step` between possible sums."""
    return lambda total: min(1.0, math.erfc((abs(total - mean) - step / 2) / math.sqrt(2 * variance)))
