"""Tests of one optimizer's runs against another's, for many pairs at once."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from metaopt.core.arrays import Bools, Floats, Ints
from metaopt.study.analysis.permutations import rank_sum_test, signed_rank_test
from metaopt.study.analysis.statistics import leads, merge_rounding
from metaopt.study.plan.stored import ALPHA


class Duel[Number, Truth](NamedTuple):
    """The outcome for one pair, or arrays of them."""

    p: Number  # two-sided
    effect: Number  # the chance that a run of the first beats one of the second, ties counting half
    low: Number  # of the effect's 95% interval
    high: Number
    first_leads: Truth


def duel(first: Floats, second: Floats, paired: bool = False) -> Duel[float, bool]:
    """Like `duels`, for the costs of a single pair."""
    p, effect, low, high, first_leads = duels(first[None], second[None], paired)
    return Duel(p.item(), effect.item(), low.item(), high.item(), first_leads.item())


def duels(first: Floats, second: Floats, paired: bool = False) -> Duel[Floats, Bools]:
    """Test each row of costs in `first` against the same row of `second`; if `paired`, column by column."""
    return _wilcoxon(first, second) if paired else _mann_whitney(first, second)


def sign_test(first: Floats, second: Floats) -> tuple[float, bool]:
    """The two-sided p-value of how often each is the lower, and whether that is more often `first`."""
    wins = int((first < second).sum())
    losses = int((first > second).sum())
    return signed_rank_test((1,) * (wins + losses))(wins), wins > losses


def _mann_whitney(first: Floats, second: Floats) -> Duel[Floats, Bools]:
    """With Vargha and Delaney's A as the effect."""
    m = first.shape[1]
    n = second.shape[1]
    ranks = stats.rankdata(np.hstack([first, second]), axis=1)
    doubled = _doubled(ranks)
    sums = doubled[:, :m].sum(axis=1)
    p = [rank_sum_test(tuple(ties), m)(total) for ties, total in _sorted_with(doubled, sums)]
    # A run's rank among all, less that among its own, counts the other side's runs that are better.
    won_by_first = 1 - (ranks[:, :m] - stats.rankdata(first, axis=1)) / n
    lost_by_second = (ranks[:, m:] - stats.rankdata(second, axis=1)) / m
    effect, low, high = _mean_with_interval(won_by_first, lost_by_second)
    return Duel(np.array(p), effect, low, high, first_leads=sums < m * (m + n + 1))


def _wilcoxon(first: Floats, second: Floats) -> Duel[Floats, Bools]:
    """With the share of pairs won as the effect. Pairs that tie get no rank."""
    lead = leads(first, second)
    is_tie = lead == 0
    ranks = stats.rankdata(merge_rounding(np.abs(lead)), axis=1) - is_tie.sum(axis=1, keepdims=True)
    doubled = _doubled(np.where(is_tie, 0, ranks))
    sums = (doubled * (lead > 0)).sum(axis=1)
    p = [signed_rank_test(tuple(ties))(total) for ties, total in _sorted_with(doubled, sums)]
    effect, low, high = _mean_with_interval((np.sign(lead) + 1) / 2)
    return Duel(np.array(p), effect, low, high, first_leads=2 * sums > doubled.sum(axis=1))


def _doubled(ranks: Floats) -> Ints:
    return (2 * ranks).astype(np.intp)


def _sorted_with(ranks: Ints, sums: Ints) -> zip[tuple[list[int], int]]:
    """Sorted, the ranks of most pairs are the same, and so share one distribution."""
    return zip(np.sort(ranks).tolist(), sums.tolist(), strict=True)


def _mean_with_interval(*shares: Floats) -> tuple[Floats, Floats, Floats]:
    """For each row, the mean that these independent samples share, and its interval by DeLong's variance."""
    mean = shares[0].mean(axis=1)
    count = shares[0].shape[1]
    if count < 2:
        return mean, np.zeros_like(mean), np.ones_like(mean)
    variance = sum(sample.var(axis=1, ddof=1) / sample.shape[1] for sample in shares)
    margin = stats.t.ppf(1 - ALPHA / 2, count - 1) * np.sqrt(variance)
    margin[margin < 1e-12] = 1 - (ALPHA / 2) ** (1 / count)  # no variance is no certainty: Clopper and Pearson's bound
    return mean, np.maximum(mean - margin, 0), np.minimum(mean + margin, 1)
