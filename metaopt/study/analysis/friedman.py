"""The test of several optimizers across several problems (Demšar 2006)."""

import math
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy import stats

from metaopt.core.arrays import Floats
from metaopt.study.analysis.duels import sign_test
from metaopt.study.plan.stored import ALPHA

MOST_COUNTED = 200_000  # combinations of ranks; beyond them, the chi-squared distribution stands in


class Friedman(NamedTuple):
    """Whether any optimizers differ across the problems."""

    mean_ranks: Floats
    p: float
    critical_difference: float  # Nemenyi's, between two mean ranks


def friedman(costs: Floats, alpha: float = ALPHA) -> Friedman:
    """Friedman's test on a row per problem and a column per optimizer; for two optimizers, the sign test."""
    ranks = stats.rankdata(costs, axis=1)
    problems, optimizers = ranks.shape
    telling = ranks[np.ptp(ranks, axis=1) > 0]
    if optimizers == 2:
        p, _ = sign_test(*ranks.T)
    else:
        p = _exact_p(telling) or float(stats.friedmanchisquare(*telling.T).pvalue)
    q = stats.studentized_range.ppf(1 - alpha, optimizers, np.inf) / math.sqrt(2)
    return Friedman(ranks.mean(axis=0), p, q * math.sqrt(optimizers * (optimizers + 1) / (6 * problems)))


def _exact_p(ranks: Floats) -> float | None:
    """The chance of rank sums as uneven as these, if each row were shuffled; None if there is too much to count."""
    optimizers = ranks.shape[1]
    sums = np.zeros((1, optimizers))  # all that can arise, each in ascending order
    chances = np.ones(1)
    counted = 0
    for row in ranks.tolist():
        if counted + math.factorial(optimizers) > MOST_COUNTED:
            return None
        orders = np.array(list(set(permutations(row))))
        counted += math.factorial(optimizers) + len(sums) * len(orders)
        if counted > MOST_COUNTED:
            return None
        reached = np.sort((sums[:, None] + orders).reshape(-1, optimizers))
        sums, which = np.unique(reached, axis=0, return_inverse=True)
        chances = np.bincount(which, chances.repeat(len(orders))) / len(orders)
    observed = (ranks.sum(axis=0) ** 2).sum()
    return min(1.0, float(chances[(sums**2).sum(axis=1) >= observed].sum()))
