"""What all tests share. They take costs: lower is better, and a run without an answer is infinite."""

from functools import cache

import numpy as np
from scipy import stats

from metaopt.core.arrays import Floats
from metaopt.study.plan.stored import ALPHA

ROUNDING = 1e-12  # relative; one sum taken in two orders must not make a winner


def merge_rounding(costs: Floats) -> Floats:
    """`costs`, with those that differ only by rounding made equal."""
    distinct, place = np.unique(costs, return_inverse=True)
    is_new = np.append(True, ~np.isclose(distinct[1:], distinct[:-1], rtol=ROUNDING, atol=0))
    group = np.cumsum(is_new) - 1
    merged: Floats = distinct[is_new][group][place]
    return merged


def leads(first: Floats, second: Floats) -> Floats:
    """By how much `first` is better, seed by seed. Two runs without an answer tie."""
    lead: Floats = np.subtract(second, first, out=np.zeros(first.shape), where=first != second)
    return lead


def median(costs: Floats) -> Floats:
    """Along the last axis; NaN between infinities of opposite signs."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.median(costs, axis=-1))


def median_interval(costs: Floats) -> tuple[Floats, Floats]:
    """Along the last axis, the order statistics that hold the median with 95% confidence; NaN for under six runs."""
    rank = _outermost_rank(costs.shape[-1])
    if not rank:
        unknown = np.full(costs.shape[:-1], np.nan)
        return unknown, unknown
    ordered = np.sort(costs)
    return ordered[..., rank - 1], ordered[..., -rank]


@cache
def _outermost_rank(count: int) -> int:
    return int(stats.binom.ppf(ALPHA / 2, count, 0.5))


def holm(p: Floats, tests: int | None = None) -> Floats:
    """p-values adjusted so that the chance of any false finding is at most the level.

    `tests` is the size of the whole family, if `p` is only a part of it.
    """
    order = np.argsort(p)
    remaining = (tests or len(p)) - np.arange(len(p))
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * remaining).clip(max=1)
    return adjusted
