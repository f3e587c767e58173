"""CMA-ES for a noisy objective."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Operator, Population, Problem
from metaopt_plugins.models.quadratic import MODELLED_UP_TO
from metaopt_plugins.moves.cma import Distribution, rates_for
from metaopt_plugins.moves.jump import Bowl, term_count, usable

FULL_UP_TO = 200  # variables; beyond, the covariance is diagonal
MOST_GROWTH = 10
WIDENING = 0.3  # of log sigma in a generation without any signal
WIDEST = 0.1  # sigma, beyond which it is not widened
AVERAGED = 0.4  # the last share of the evaluations whose means may be averaged
MISFIT = 1.15  # residuals so many times the noise show that a quadratic no longer fits
MOST_FITTED = 10_000  # of the latest evaluations


@dataclass
class NoisyDistribution(Distribution):
    """The distribution, with what is known of the noise."""

    size: int = 4  # of the first population
    signal: float = 1  # a running mean of the rank correlation between two evaluations of the same points
    means: Floats = field(default_factory=lambda: np.empty(0))  # of the latest generations, newest first
    counts: Floats = field(default_factory=lambda: np.empty(0))  # the samples of each

    @classmethod
    def around(cls, population: Population, sigma: float) -> Self:
        """Centred on the best quarter, since the very best may be luck."""
        mean = population.fittest(max(1, len(population) // 4)).genes.mean(axis=0)
        normal = cls.round(mean, sigma, is_diagonal=len(mean) > FULL_UP_TO)
        return replace(normal, size=max(len(population), 4), means=np.empty((0, len(mean))))

    def log_mean(self, count: int, spent: float) -> None:
        """Remember the mean, and forget those that are old or that the samples have left behind."""
        means = np.vstack([self.mean, self.means])
        counts = np.append(count, self.counts)
        is_current = (counts.cumsum() - count <= AVERAGED * spent) & (self.distances(means - self.mean) <= 1)
        kept = np.logical_and.accumulate(is_current)
        self.means = means[kept]
        self.counts = counts[kept]

    def distances(self, offsets: Floats) -> Floats:
        """Squared lengths by the distribution's own measure, in which a sample's is about 1."""
        along_axes = offsets if self.is_diagonal else offsets @ self.axes
        return np.asarray(((along_axes / (self.sigma * self.lengths)) ** 2).mean(axis=1))


class NoisyCma(Operator):
    """CMA-ES that measures the noise by evaluating a tenth of its samples twice.

    As the signal fades, the population grows, and the samples stay far enough apart to be told from each other.
    The last generation is an estimate of the optimum, which is better than any sample: the bottom of the widest
    quadratic that fits within the noise, or else the average of the latest means.
    """

    spread: float = Field(0.2, gt=0, le=1, description="The first standard deviation, as a share of each range.")
    signal: float = Field(0.55, gt=0, lt=1, description="The rank correlation of repeats below which it widens.")

    def refusal(self, problem: Problem) -> str | None:
        return "needs one objective" if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        normal = context.state_as(
            NoisyDistribution, lambda: NoisyDistribution.around(context.evaluate(population), self.spread)
        )
        grown = normal.size / max(normal.signal, 1 / MOST_GROWTH)
        count = int(max(normal.size, min(grown, context.remaining / 5)))
        z, y, x = normal.sample(count, context.rng)
        repeats = _repeats(count)
        samples = context.evaluate(population.spawn(np.vstack([x, x[:repeats]])))

        ranks = samples.ranks() / len(samples)
        first, second = ranks[:repeats], ranks[count:]
        correlation = 1 - 6 * float(((first - second) ** 2).mean())  # Spearman's
        normal.signal += min(0.5, repeats / 15) * (correlation - normal.signal)
        order = np.concatenate([(first + second) / 2, ranks[repeats:count]]).argsort()
        normal.adapt(z[order], y[order], rates_for(count, len(normal.mean), normal.is_diagonal))
        if normal.signal < self.signal and normal.sigma < WIDEST:
            normal.sigma *= math.exp(WIDENING * (1 - max(normal.signal, -self.signal) / self.signal))
        normal.log_mean(count, context.spent)

        is_last = context.remaining <= normal.size + _repeats(normal.size) + 2  # no whole generation can follow
        if not is_last and (context.budget.evaluations or context.progress < 0.9):
            return samples
        average = population.spawn(np.average(normal.means, axis=0, weights=normal.counts)[None])
        return context.evaluate(average.spawn(_estimate(average.genes[0], normal, context)[None]))


def _repeats(count: int) -> int:
    return max(2, count // 10)


def _estimate(average: Floats, normal: NoisyDistribution, context: Context) -> Floats:
    """Fit ever more of the points around the average, and return the bottom of the last convex quadratic that fits."""
    terms = term_count(len(average))
    if len(average) > MODELLED_UP_TO or len(known := usable(context.record(MOST_FITTED))) < 5 * terms:
        return average
    known = known[normal.distances(known.genes - average).argsort()]
    left_out = len(known) - max(5 * terms, len(known) // 8)
    estimate = average
    noise = None
    while True:
        nearest = known[: len(known) - left_out]
        bowl = _robust_fit(nearest, average)
        misses = np.abs(bowl.residuals) / math.sqrt(1 - terms / len(nearest))
        noise = noise or float(np.median(misses))
        if np.median(misses[2 * len(misses) // 3 :]) > MISFIT * noise:
            return estimate
        stands_out = np.std(nearest.cost - bowl.residuals) > 2 * noise
        if stands_out and np.linalg.eigvalsh(bowl.hessian)[0] > 0:
            estimate = bowl.bottom()[0].clip(0, 1)
        if not left_out:
            return estimate
        left_out = left_out // 2 if left_out > 80 else 0


def _robust_fit(points: Population, centre: Floats) -> Bowl:
    """Least squares, reweighted so that outliers count for little (Cauchy's loss)."""
    residuals = np.zeros(len(points))
    for _ in range(3):
        weights = 1 / np.hypot(1, residuals / (3 * np.median(np.abs(residuals)) + 1e-100))
        bowl = Bowl.fitted(points.genes, points.cost, weights, centre)
        residuals = bowl.residuals
    return bowl
