"""The covariance matrix adaptation evolution strategy, with the symbols and equations of Hansen's tutorial (2016)."""

import math
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Bools, Context, Floats, Operator, Population, Problem, Space
from metaopt_plugins.models.quadratic import MODELLED_UP_TO, Quadratic

NARROWING = 0.8  # of sigma, on following another operator


class Cma(Operator):
    """Sample a population from a normal distribution, and adapt its mean, size and shape to the best (active CMA-ES).

    It starts at the population's best. Samples beyond a wall are evaluated at their mirror image.
    With a `margin`, no integer's spread falls so low that it freezes (Marty, Hansen et al. 2024).
    """

    spread: float = Field(0.2, gt=0, le=1, description="The first standard deviation, as a share of each range.")
    full_up_to: int = Field(200, ge=0, description="With more variables, only the covariance's diagonal is learned.")
    rehearsals: int = Field(0, ge=0, le=100, description="The most extra generations, each time, on a quadratic model.")
    margin: float = Field(0, ge=0, le=10, description="Integers that still leave their value in a sample, on average.")
    follows: bool = Field(False, description="Move to a point that another operator has put ahead of the samples.")

    def refusal(self, problem: Problem) -> str | None:
        return "needs one objective; use nsga2" if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        count = max(len(population), 4)
        n = context.space.dimension
        normal = context.state_as(Distribution, lambda: self._first_distribution(context.evaluate(population)))
        rates = rates_for(count, n, normal.is_diagonal)

        if self.follows and normal.leader is not None:
            normal.follow(context.evaluate(population).fittest(1).genes[0])

        z, y, x = normal.sample(count, context.rng)
        if self.margin:
            x, is_held = _with_margin(x, normal, self.margin, context.space)
        samples = context.evaluate(population.spawn(x))
        order = samples.order()
        normal.adapt(z[order], y[order], rates)
        if self.margin:
            normal.mean = np.where(is_held, rates.weights[: rates.mu] @ x[order[: rates.mu]], normal.mean)
        if self.follows:
            normal.leader = samples.genes[order[0]]

        if self.rehearsals and n <= MODELLED_UP_TO:
            model = Quadratic(**normal.model or {})
            trust = model.learn(x, samples, normal.mean, normal.axes / (normal.sigma * normal.lengths))
            normal.model = vars(model)
            for _ in range(round(self.rehearsals * trust)):
                z, y, x = normal.sample(count, context.rng)
                order = model.predict(x).argsort()
                normal.adapt(z[order], y[order], rates)
        return samples

    def _first_distribution(self, population: Population) -> Distribution:
        mean = population.fittest(1).genes[0]
        return Distribution.round(mean, self.spread, is_diagonal=len(mean) > self.full_up_to)


def _with_margin(x: Floats, normal: Distribution, margin: float, space: Space) -> tuple[Floats, Bools]:
    """The samples with each narrow integer stretched and moved to the middle of its bin, and which those are."""
    states = np.maximum(space.states, 1)
    chance = min(margin / max(int(space.discrete.sum()), 1), 0.5)  # for each, of leaving its bin
    least = space.discrete * 0.5 / states / -NormalDist().inv_cdf(max(chance / 2, 1e-9))
    stretch = np.maximum(least / normal.deviations(), 1)
    stretched = normal.mean + stretch * (x - normal.mean)
    is_held = stretch > 1
    return np.where(is_held, (np.floor(stretched * states) + 0.5) / states, x), is_held


class Rates:
    """The weights and learning rates of the tutorial's Table 1, for `count` samples of `n` variables."""

    def __init__(self, count: int, n: int, is_diagonal: bool) -> None:
        self.mu = count // 2
        weights = math.log((count + 1) / 2) - np.log(np.arange(1, count + 1))  # Eq. 49
        good, bad = weights[: self.mu], weights[self.mu :]
        self.mu_eff = mu_eff = good.sum() ** 2 / (good**2).sum()
        mu_eff_bad = bad.sum() ** 2 / (bad**2).sum()

        self.c_sigma = (mu_eff + 2) / (n + mu_eff + 3)  # as in pycma; the tutorial has 5 for the 3
        self.d_sigma = 1 + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + self.c_sigma
        self.c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)
        speed = (n + 2) / 3 if is_diagonal else 1  # Ros and Hansen 2008
        self.c_1 = speed * 2 / ((n + 1.3) ** 2 + mu_eff)
        self.c_mu = min(1 - self.c_1, speed * 2 * (mu_eff - 1.75 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))

        alpha_mu = 1 + self.c_1 / self.c_mu  # Eq. 50
        alpha_mu_eff = 1 + 2 * mu_eff_bad / (mu_eff + 2)  # Eq. 51
        alpha_definite = (1 - self.c_1 - self.c_mu) / (n * self.c_mu)  # Eq. 52
        alpha = min(alpha_mu, alpha_mu_eff, alpha_definite)
        self.weights: Floats = np.concatenate([good / good.sum(), alpha * bad / -bad.sum()])  # Eq. 53
        self.decay = 1 - self.c_1 - self.c_mu * self.weights.sum()
        self.expected_length = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))  # of a standard normal vector


rates_for = lru_cache(maxsize=64)(Rates)


@dataclass
class Distribution:
    """The normal distribution that is sampled, and its evolution paths. A diagonal matrix is held as a vector."""

    mean: Floats  # m
    sigma: float
    covariance: Floats  # C
    axes: Floats  # B, the eigenvectors of C
    lengths: Floats  # D, the roots of its eigenvalues
    path: Floats  # p_c
    sigma_path: Floats  # p_sigma
    age: int = 0  # g, the number of updates
    stale: float = 0  # how far C has moved since B and D were computed
    model: dict[str, Any] | None = None  # the fields of the `Quadratic` for rehearsals
    leader: Floats | None = None  # the genes of the last generation's best sample

    @classmethod
    def round(cls, mean: Floats, sigma: float, is_diagonal: bool) -> Self:
        """The distribution with C = I."""
        n = len(mean)
        identity = np.ones(n) if is_diagonal else np.eye(n)
        return cls(mean, sigma, identity, identity, lengths=np.ones(n), path=np.zeros(n), sigma_path=np.zeros(n))

    @property
    def is_diagonal(self) -> bool:
        return self.axes.ndim == 1

    def deviations(self) -> Floats:
        """The standard deviation of each gene."""
        variances = self.covariance if self.is_diagonal else self.covariance.diagonal()
        return np.asarray(self.sigma * np.sqrt(np.maximum(variances, 1e-40)))

    def follow(self, genes: Floats) -> None:
        """Move to `genes`, unless they are the best sample's, and narrow a little, as the point was a better guess."""
        if not np.array_equal(genes, self.leader):  # type: ignore[arg-type]
            cell = np.floor(self.mean)  # the shape was learned in this mirror image of the cube
            self.mean = cell + np.where(cell % 2, 1 - genes, genes)
            self.sigma *= NARROWING

    def sample(self, count: int, rng: Generator) -> tuple[Floats, Floats, Floats]:
        """Rows of z as drawn, of y after shaping, and of the points x."""
        z = rng.standard_normal((count, len(self.mean)))  # Eq. 38
        y = self._rotated(z * self.lengths)  # Eq. 39
        x = self.mean + self.sigma * y  # Eq. 40
        return z, y, x

    def adapt(self, z: Floats, y: Floats, rates: Rates) -> None:
        """Learn from samples that are sorted best first."""
        mu, n = rates.mu, len(self.mean)
        self.age += 1
        y_w = rates.weights[:mu] @ y[:mu]  # Eq. 41
        self.mean = self.mean + self.sigma * y_w  # Eq. 42

        c_sigma = rates.c_sigma
        whitened = self._rotated(rates.weights[:mu] @ z[:mu])  # C^(-1/2) y_w
        gain = math.sqrt(c_sigma * (2 - c_sigma) * rates.mu_eff)
        self.sigma_path = (1 - c_sigma) * self.sigma_path + gain * whitened  # Eq. 43
        length = math.sqrt(self.sigma_path @ self.sigma_path) / rates.expected_length
        self.sigma *= math.exp(min(1, c_sigma / rates.d_sigma * (length - 1)))  # Eq. 44

        h_sigma = length < (1.4 + 2 / (n + 1)) * math.sqrt(1 - (1 - c_sigma) ** (2 * self.age))
        variance = rates.c_c * (2 - rates.c_c)
        self.path = (1 - rates.c_c) * self.path + h_sigma * math.sqrt(variance * rates.mu_eff) * y_w  # Eq. 45
        weights = rates.weights.copy()
        weights[mu:] *= n / np.einsum("ij,ij->i", z[mu:], z[mu:])  # Eq. 46
        if self.is_diagonal:
            rank_one = rates.c_1 * self.path**2
            rank_mu = rates.c_mu * weights @ y**2
        else:
            rank_one = rates.c_1 * self.path[:, None] * self.path
            rank_mu = (rates.c_mu * weights * y.T) @ y
        decay = rates.decay + (not h_sigma) * rates.c_1 * variance
        self.covariance = decay * self.covariance + (rank_one + rank_mu)  # Eq. 47

        self._decompose(change=(rates.c_1 + rates.c_mu) * n)
        self._normalise()

    def _rotated(self, vectors: Floats) -> Floats:
        return vectors if self.is_diagonal else vectors @ self.axes.T

    def _decompose(self, change: float) -> None:
        """Renew B and D; of a full C only now and then, since this is the one cubic step and C changes slowly."""
        if self.is_diagonal:
            self.lengths = np.sqrt(np.maximum(self.covariance, 1e-20 * self.covariance.max()))
            return
        self.stale += change
        if self.stale > 0.5:
            eigenvalues, self.axes = np.linalg.eigh(self.covariance)
            self.lengths = np.sqrt(np.maximum(eigenvalues, 1e-16 * eigenvalues[-1]))
            self.stale = 0

    def _normalise(self) -> None:
        """Keep the longest axis at 1 and sigma within the cube, so that neither drifts on a flat objective."""
        longest = float(self.lengths.max())
        self.covariance /= longest**2
        self.lengths = self.lengths / longest
        self.path /= longest
        self.sigma = min(max(self.sigma * longest, 1e-17), 1.0)
