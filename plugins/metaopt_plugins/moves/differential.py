"""Differential evolution."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Context, Floats, Ints, Operator, Population
from metaopt_plugins.draws import WORDS, random_below, random_words


class Differential(Operator):
    """Add the difference of two individuals to a base, and cross the sum with the parent (Storn and Price 1997)."""

    base: Literal["rand", "best"] = Field("rand", description="A random individual, or the population's best.")
    scale: float = Field(0.5, gt=0, le=2, description="F, the weight of the difference.")
    crossover: float = Field(0.9, ge=0, le=1, description="CR, the share of genes that come from the mutant.")

    def step(self, population: Population, context: Context) -> Population:
        x = population.genes
        r = partners(context.rng, len(x), 3)
        base = r[0]
        if self.base == "best":
            population = context.evaluate(population)
            base = population.order()[:1]
        mutants = x.take(r[1], axis=0) - x.take(r[2], axis=0)
        mutants *= self.scale
        mutants += x.take(base, axis=0)
        return population.moved(binomial_crossover(x, mutants, self.crossover, context.rng))


@dataclass
class SuccessHistory:
    """What SHADE has learned."""

    means: Floats  # M_F and M_CR, as two rows
    archive: Floats  # the genes of beaten parents
    slot: int = 0  # the column of `means` that is written next

    def resize(self, size: int) -> None:
        """Follow a schedule of the history's size."""
        if self.means.shape[1] != size:
            self.means = self.means.take(range(size), axis=1, mode="wrap")
            self.slot = 0

    def learn(self, successes: Floats, weights: Floats) -> None:
        """Remember the weighted Lehmer means of a row of F and a row of CR."""
        self.means[:, self.slot] = lehmer_mean(successes, weights)
        self.slot = (self.slot + 1) % self.means.shape[1]


class Shade(Operator):
    """DE's current-to-pbest move, with an archive, and F and CR learned from successes (Tanabe and Fukunaga 2014)."""

    elite: float = Field(0.11, gt=0, le=1, description="p, the share of the best that individuals move towards.")
    archive: float = Field(2.6, ge=0, le=10, description="Beaten parents kept as donors, per individual.")
    history: int = Field(6, ge=1, le=1000, description="Remembered pairs of F and CR.")

    def step(self, population: Population, context: Context) -> Population:
        rng = context.rng
        parents = context.evaluate(population)
        x = parents.genes
        count = len(x)
        memory = context.state_as(SuccessHistory, lambda: SuccessHistory(self._first_means(), x[:0]))
        memory.resize(self.history)

        donors = np.concatenate([x, memory.archive])
        elites = min(count, max(2, round(self.elite * count)))
        slot, rank, donor = random_below(rng, np.array([[self.history], [elites], [len(donors)]]), (3, count))
        drawn = self._draw(memory.means.take(slot, axis=1), context)
        f, cr = drawn[0, :, None], drawn[1, :, None]
        pbest = parents.order()[rank]
        r1, r2 = partners(rng, count, 2)
        r2 = np.where(donor < count, r2, donor)  # a living donor must differ from the parent and from r1
        to_pbest = x.take(pbest, axis=0) - x
        mutants = self._mutants(x, f, to_pbest, x.take(r1, axis=0), donors.take(r2, axis=0), context.progress)
        trials = context.evaluate(parents.moved(binomial_crossover(x, mutants, cr, rng)))

        won = trials.beats(parents).nonzero()[0]
        if len(won):
            self._learn(memory, drawn.take(won, axis=1), gains(parents, trials, won))
            beaten = np.concatenate([won, np.arange(count, len(donors))])
            rng.shuffle(beaten)
            memory.archive = donors.take(beaten[: round(self.archive * count)], axis=0)
        return trials

    def _first_means(self) -> Floats:
        return np.full((2, self.history), 0.5)

    def _draw(self, means: Floats, context: Context) -> Floats:
        return _scales_and_rates(means, context.rng)

    def _mutants(self, x: Floats, f: Floats, to_pbest: Floats, x_r1: Floats, x_r2: Floats, progress: float) -> Floats:
        return x + f * (to_pbest + x_r1 - x_r2)

    def _learn(self, memory: SuccessHistory, successes: Floats, weights: Floats) -> None:
        memory.learn(successes, weights)


class WeightedShade(Shade):
    """SHADE with jSO's rules: early on, CR is large, F is small, and the pull of the best is weak (Brest et al. 2017).

    The last remembered pair stays at 0.9, and the others move only half way to each new mean.
    """

    elite: float = Field(0.25, gt=0, le=1, description="p, the share of the best that individuals move towards.")
    archive: float = Field(1, ge=0, le=10, description="Beaten parents kept as donors, per individual.")
    history: int = Field(5, ge=2, le=1000, description="Remembered pairs of F and CR.")

    def _first_means(self) -> Floats:
        return np.array([[0.3, 0.8]] * (self.history - 1) + [[0.9, 0.9]]).T

    def _draw(self, means: Floats, context: Context) -> Floats:
        f, cr = _scales_and_rates(means, context.rng)
        progress = context.progress
        largest_f = 0.7 if progress < 0.6 else 1
        least_cr = 0.7 if progress < 0.25 else 0.6 if progress < 0.5 else 0
        return np.array([np.minimum(f, largest_f), np.maximum(cr, least_cr)])

    def _mutants(self, x: Floats, f: Floats, to_pbest: Floats, x_r1: Floats, x_r2: Floats, progress: float) -> Floats:
        weight = 0.7 if progress < 0.2 else 0.8 if progress < 0.4 else 1.2  # F_w / F
        mutants = x + f * (weight * to_pbest + x_r1 - x_r2)
        return np.where(mutants < 0, x / 2, np.where(mutants > 1, (x + 1) / 2, mutants))  # half way to a wall

    def _learn(self, memory: SuccessHistory, successes: Floats, weights: Floats) -> None:
        if memory.slot < self.history - 1:
            memory.means[:, memory.slot] = (memory.means[:, memory.slot] + lehmer_mean(successes, weights)) / 2
        memory.slot = (memory.slot + 1) % self.history


def lehmer_mean(rows: Floats, weights: Floats) -> Floats:
    """The weighted mean of each row that leans towards its large values."""
    return np.asarray(rows**2 @ weights / np.maximum(rows @ weights, 1e-300))


def _scales_and_rates(means: Floats, rng: Generator) -> Floats:
    """A row of F ~ Cauchy(M_F, 0.1) and a row of CR ~ Normal(M_CR, 0.1), both cut to [0, 1]."""
    # A Cauchy variate, given that it is positive, by the inverse of its distribution function.
    angle = np.pi / 2 - rng.random(means.shape[1]) * (np.pi / 2 + np.arctan(10 * means[0]))
    noise = np.array([np.tan(angle), rng.standard_normal(len(angle))])
    return np.minimum(np.maximum(means + 0.1 * noise, 0), 1)


def partners(rng: Generator, count: int, each: int) -> Ints:
    """For every individual, its `each` successors in a random ring: all different, if there are enough."""
    ring = rng.permutation(count)
    return ring.take(ring.argsort() + np.arange(1, each + 1)[:, None], mode="wrap")


def binomial_crossover(parents: Floats, mutants: Floats, rate: float | Floats, rng: Generator) -> Floats:
    """Each gene from the mutant with probability `rate`, and always at least one."""
    count, width = parents.shape
    threshold = np.float32(rate * WORDS)
    taken = random_words(rng, (count, width)) < (threshold if threshold.ndim else math.ceil(threshold))  # as integers
    taken.put(np.arange(0, taken.size, width) + random_below(rng, width, count), True)
    return np.where(taken, mutants, parents)


def gains(parents: Population, trials: Population, won: Ints) -> Floats:
    """Weights for the successes: by their gain where all have a finite one, else equal."""
    with np.errstate(invalid="ignore", over="ignore"):
        gain: Floats = np.abs(parents.cost[won] - trials.cost[won])
    gain = gain if gain.ndim == 1 else gain.sum(axis=1)
    largest = gain.item(gain.argmax())
    return gain / largest if 0 < largest < np.inf else np.ones(len(won))
