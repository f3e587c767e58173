"""A quadratic model of the objective near a moving centre, after Hansen's lq-CMA-ES (2019)."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from metaopt import Floats, Ints, Population

MODELLED_UP_TO = 30  # variables; a fit's cost grows with their sixth power
POINTS_PER_TERM = 2
DOUBTED_BELOW = 0.5  # the rank correlation at which the model earns no trust


@dataclass
class Quadratic:
    """A weighted least-squares fit to the latest evaluated points."""

    x: Floats | None = None  # those points
    cost: Floats | None = None
    centre: Floats | None = None  # the terms are products of the columns of (x - centre) @ whitening
    whitening: Floats | None = None
    coefficients: Floats | None = None
    agreement: float = 0  # a running mean of the rank correlation between forecasts and costs

    def learn(self, x: Floats, scored: Population, centre: Floats, whitening: Floats) -> float:
        """Refit with new points, and return the trust, from 0 to 1, that its forecasts of such points have earned."""
        is_usable = (scored.violation == 0) & (np.abs(scored.cost) < 1e100)
        if not is_usable.all():
            self._forget()
            return 0.0
        if self.coefficients is not None:
            self.agreement = (self.agreement + _spearman(_ranks(self.predict(x)), scored.ranks())) / 2

        terms = (len(centre) + 1) * (len(centre) + 2) // 2
        kept = max(POINTS_PER_TERM * terms, 2 * len(x))
        self.x = _latest(self.x, x, kept)
        self.cost = _latest(self.cost, scored.cost, kept)
        if len(self.cost) < 1.1 * terms:
            return 0.0

        self.centre = centre
        self.whitening = whitening
        weights = np.linspace(1, 0.05, len(self.cost))[_ranks(self.cost)] ** 2  # the best points matter most
        try:
            self.coefficients = _least_squares(self._terms(self.x), self.cost - self.cost.min(), weights)
        except np.linalg.LinAlgError:  # the points have collapsed
            self._forget()
        return max(0.0, self.agreement - DOUBTED_BELOW) / (1 - DOUBTED_BELOW)

    def predict(self, x: Floats) -> Floats:
        """The cost, up to a constant. Only a model that has earned trust can be asked."""
        assert self.coefficients is not None
        return self._terms(x) @ self.coefficients

    def _terms(self, x: Floats) -> Floats:
        assert self.centre is not None and self.whitening is not None
        factors = np.ones((len(x), x.shape[1] + 1))  # the leading 1 gives the constant and the linear terms
        factors[:, 1:] = (x - self.centre) @ self.whitening
        first, second = _pairs(factors.shape[1])
        return factors.take(first, axis=1) * factors.take(second, axis=1)

    def _forget(self) -> None:
        self.x = self.cost = self.coefficients = None
        self.agreement = 0


def _latest(old: Floats | None, new: Floats, count: int) -> Floats:
    return np.concatenate([new] if old is None else [old, new])[-count:]


def _ranks(values: Floats) -> Ints:
    return values.argsort().argsort()


def _spearman(ranks: Ints, other_ranks: Ints) -> float:
    gap = ranks - other_ranks
    return 1 - 6 * float(gap @ gap) / (len(gap) ** 3 - len(gap))


def _least_squares(terms: Floats, targets: Floats, weights: Floats) -> Floats:
    """By the normal equations with a tiny ridge, which is faster than a QR decomposition."""
    design = terms * weights[:, None]
    gram = design.T @ design
    gram.flat[:: len(gram) + 1] *= 1 + 1e-13
    return np.linalg.solve(gram, design.T @ (weights * targets))


@cache
def _pairs(count: int) -> tuple[Ints, ...]:
    return np.triu_indices(count)
