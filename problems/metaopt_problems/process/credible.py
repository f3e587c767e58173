"""How sure a log lets us be about the share of good parts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betainc, betaincinv, betaln, expit, softmax

from metaopt import Floats, Ints

# The shares of one log's settings are taken to come from one beta distribution, whose mean and concentration are
# unknown and lie on this grid. That shrinks a lucky few runs towards the rest, as far as the log warrants.
MEANS, CONCENTRATIONS = (
    grid.ravel() for grid in np.meshgrid(expit(np.linspace(-5, 5, 81)), np.geomspace(0.7, 1000, 14))
)
# A uniform prior on the mean, and one that leans towards settings that differ.
LOG_PRIOR = np.log(MEANS * (1 - MEANS)) - 0.3 * np.log(CONCENTRATIONS)
LONERS = 0.1  # the prior share of settings that are unlike the rest, and may have any rate


def _beta_parameters(mean: Floats, concentration: Floats) -> tuple[Floats, Floats]:
    return mean * concentration, (1 - mean) * concentration


@dataclass(frozen=True)
class Belief:
    """Beta distributions for shares of good parts, by their moments."""

    mean: Floats
    variance: Floats

    @classmethod
    def beta(cls, good: Floats, bad: Floats) -> Self:
        """The distributions Beta(good, bad)."""
        mean = good / (good + bad)
        return cls(mean, mean * (1 - mean) / (good + bad + 1))

    @classmethod
    def pooled(cls, good: Ints, runs: Ints) -> Self:
        """The posterior of each setting's share, given the runs of all of them."""
        pairs, pair_of, repeats = np.unique(
            np.column_stack([good, runs - good]), axis=0, return_inverse=True, return_counts=True
        )
        wins, losses = pairs.T[:, :, None]
        a, b = _beta_parameters(MEANS, CONCENTRATIONS)
        as_member = np.log1p(-LONERS) + betaln(a + wins, b + losses) - betaln(a, b)
        as_loner = np.log(LONERS) + betaln(1 + wins, 1 + losses)
        evidence = np.logaddexp(as_member, as_loner)
        on_grid = softmax(repeats @ evidence + LOG_PRIOR)
        weights = on_grid * np.exp(as_member - evidence)
        loner_weight = np.exp(as_loner - evidence) @ on_grid
        member = cls.beta(a + wins, b + losses)
        loner = cls.beta(1.0 + wins[:, 0], 1.0 + losses[:, 0])
        mean = (weights * member.mean).sum(axis=1) + loner_weight * loner.mean
        variance = (weights * (member.variance + (member.mean - mean[:, None]) ** 2)).sum(axis=1)
        variance += loner_weight * (loner.variance + (loner.mean - mean) ** 2)
        return cls(mean[pair_of], variance[pair_of])

    @classmethod
    def adjusted(cls, good: Ints, runs: Ints) -> Self:
        """P(good | do(setting)), from counts with a row per setting and a column per state of the confounders.

        Each state counts by its share of the whole log, not of the setting's own runs (the back-door formula).
        """
        shares = runs.sum(axis=0) / runs.sum()
        strata = [cls.pooled(*counts) for counts in zip(good.T, runs.T, strict=True)]
        return cls(shares @ [each.mean for each in strata], shares**2 @ [each.variance for each in strata])

    def __getitem__(self, index: Ints | list[int]) -> Self:
        return type(self)(self.mean[index], self.variance[index])

    @property
    def shape(self) -> tuple[Floats, Floats]:
        """The two parameters of each beta distribution."""
        concentration = self.mean * (1 - self.mean) / self.variance - 1
        return _beta_parameters(self.mean, concentration)

    def quantile(self, share: float | Floats) -> Floats:
        """The value below which each distribution has this `share` of its probability."""
        return np.asarray(betaincinv(*self.shape, share))

    def chance_above(self, other: Self) -> float:
        """The probability that this one share exceeds the other."""
        return float(betainc(*other.shape, self.quantile((np.arange(2000) + 0.5) / 2000)).mean())


class MainEffects:
    """A guess at combinations that were never run: each level adds its own amount to the log odds of a good part."""

    def __init__(self, levels: Ints, good: Ints, runs: Ints) -> None:
        from sklearn.linear_model import LogisticRegression

        counts = levels.max(axis=0) + 1
        self.offsets = np.cumsum(counts) - counts
        indicators = np.zeros((len(levels), counts.sum()))
        np.put_along_axis(indicators, levels + self.offsets, 1, axis=1)
        is_good = np.repeat([1, 0], len(levels))
        weights = np.r_[good, runs - good] + 0.01
        model = LogisticRegression(max_iter=1000).fit(np.tile(indicators, (2, 1)), is_good, weights)
        self.intercept = model.intercept_[0]
        self.effects = model.coef_[0]
        # A guess is worth as many runs as the tried combinations' agreement with it supports, and at most ten.
        worths = np.geomspace(1, 10, 8)
        a, b = _beta_parameters(self._mean(levels), worths[:, None])
        log_evidence = (betaln(a + good, b + runs - good) - betaln(a, b)).sum(axis=1)
        self.worth = worths[log_evidence.argmax()]

    def _mean(self, levels: Ints) -> Floats:
        return np.asarray(expit(self.intercept + self.effects[levels + self.offsets].sum(axis=1)).clip(0.02, 0.98))

    def belief(self, levels: Ints) -> Belief:
        """The guess at each row of `levels`."""
        return Belief.beta(*_beta_parameters(self._mean(levels), self.worth))
