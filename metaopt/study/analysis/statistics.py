"""Tests and intervals, all by rank. They take costs: lower is better, and a run without an answer is infinite."""

import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from metaopt.core.arrays import Floats

ALPHA = 0.05
ROUNDING = 1e-12  # relative; one sum taken in two orders must not make a winner


def merge_rounding(costs: Floats) -> Floats:
    """`costs`, with those that differ only by rounding made equal."""
    distinct, place = np.unique(costs, return_inverse=True)
    is_new = np.append(True, ~np.isclose(distinct[1:], distinct[:-1], rtol=ROUNDING, atol=0))
    merged: Floats = distinct[is_new][np.cumsum(is_new) - 1][place]
    return merged


def median_interval(costs: Floats) -> tuple[float, float]:
    """The order statistics that hold the median with 95% confidence; NaN for fewer than six runs."""
    if not (outside := int(stats.binom.ppf(ALPHA / 2, len(costs), 0.5))):
        return math.nan, math.nan
    ordered = np.sort(costs)
    return float(ordered[outside - 1]), float(ordered[-outside])


def leads(first: Floats, second: Floats) -> Floats:
    """By how much `first` is better, seed by seed. Two runs without an answer tie."""
    lead: Floats = np.subtract(second, first, out=np.zeros(len(first)), where=first != second)
    return lead


class Duel(NamedTuple):
    p: float  # two-sided
    effect: float  # the chance that a run of the first beats one of the second, ties counting half
    low: float  # of the effect's 95% interval
    high: float
    first_leads: bool


def duel(first: Floats, second: Floats, paired: bool = False) -> Duel:
    """Mann and Whitney's test with Vargha and Delaney's A; for pairs, Wilcoxon's test with the share of pairs won."""
    if paired:
        lead = leads(first, second)
        wins = (np.sign(lead) + 1) / 2
        decided = lead[lead != 0]
        signed_ranks = np.sign(decided) * stats.rankdata(np.abs(decided))
        p = _signed_rank_p(signed_ranks)
        return Duel(p, *_with_interval(wins), first_leads=bool(signed_ranks.sum() > 0))
    p = float(np.nan_to_num(stats.mannwhitneyu(first, second).pvalue, nan=1))
    effect, low, high = _with_interval(1 - _placements(first, second), _placements(second, first))
    return Duel(p, effect, low, high, first_leads=effect > 0.5)


def _signed_rank_p(signed_ranks: Floats) -> float:
    # Left to choose, scipy answers ties by slowly trying all 2^n signs; its exact table rounds them the safe way.
    method = "exact" if len(signed_ranks) <= 50 else "asymptotic"
    return float(stats.wilcoxon(signed_ranks, method=method).pvalue) if len(signed_ranks) else 1.0


def _placements(costs: Floats, others: Floats) -> Floats:
    """For each of `costs`, the share of `others` below it, ties counting half."""
    ordered = np.sort(others)
    return (ordered.searchsorted(costs, "left") + ordered.searchsorted(costs, "right")) / (2 * len(others))


def _with_interval(*shares: Floats) -> tuple[float, float, float]:
    """The mean that these independent samples share, and its interval by DeLong's variance."""
    mean, count = float(shares[0].mean()), len(shares[0])
    if count < 2:
        return mean, 0.0, 1.0
    margin = stats.t.ppf(1 - ALPHA / 2, count - 1) * math.sqrt(sum(part.var(ddof=1) / len(part) for part in shares))
    margin = margin or 1 - (ALPHA / 2) ** (1 / count)  # no variance is no certainty: Clopper and Pearson's bound
    return mean, max(0.0, mean - margin), min(1.0, mean + margin)


def holm(p: Floats) -> Floats:
    """p-values adjusted so that the chance of any false finding among them is at most the level."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted


class Friedman(NamedTuple):
    mean_ranks: Floats
    p: float
    critical_difference: float  # Nemenyi's, between two mean ranks


def friedman(costs: Floats) -> Friedman:
    """Friedman's test on a row per problem and a column per optimizer; for two optimizers, the sign test."""
    ranks = stats.rankdata(costs, axis=1)
    problems, optimizers = ranks.shape
    if (ranks == ranks[:, :1]).all():
        p = 1.0
    elif optimizers == 2:
        p = stats.binomtest(int((ranks[:, 0] == 1).sum()), int((ranks[:, 0] != 1.5).sum())).pvalue
    else:
        p = stats.friedmanchisquare(*ranks.T).pvalue
    q = stats.studentized_range.ppf(1 - ALPHA, optimizers, np.inf) / math.sqrt(2)
    return Friedman(ranks.mean(axis=0), float(p), q * math.sqrt(optimizers * (optimizers + 1) / (6 * problems)))
