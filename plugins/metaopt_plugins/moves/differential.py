"""Differential evolution."""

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
        genes = population.genes
        base, plus, minus = partners(context.rng, len(genes), 3)
        if self.base == "best":
            population = context.evaluate(population)
            base = population.order()[:1]
        mutants = genes.take(plus, axis=0)
        mutants -= genes.take(minus, axis=0)
        mutants *= self.scale
        mutants += genes.take(base, axis=0)
        return population.moved(binomial_crossover(genes, mutants, self.crossover, context.rng))


class Shade(Operator):
    """DE's current-to-pbest move, with an archive, and F and CR learned from successes (Tanabe and Fukunaga 2014)."""

    elite: float = Field(0.11, gt=0, le=1, description="p, the share of the best that individuals move towards.")
    archive: float = Field(2.6, ge=0, le=10, description="Beaten parents kept as donors, per individual.")
    history: int = Field(6, ge=1, le=1000, description="Remembered pairs of F and CR.")

    def step(self, population: Population, context: Context) -> Population:
        parents, rng, state = context.evaluate(population), context.rng, context.state
        genes, count = parents.genes, len(parents)
        if not state:
            state.update(means=np.full((2, self.history), 0.5), slot=0, archive=genes[:0])
        if state["means"].shape[1] != self.history:  # under a schedule
            state["means"], state["slot"] = state["means"].take(range(self.history), axis=1, mode="wrap"), 0
        donors = np.concatenate([genes, state["archive"]])
        limits = np.array([[self.history], [min(count, max(2, round(self.elite * count)))], [len(donors)]])
        slots, leaders, picks = random_below(rng, limits, (3, count))
        drawn = _scales_and_rates(state["means"].take(slots, axis=1), rng)

        plus, minus = partners(rng, count, 2)
        mutants = genes.take(parents.order()[leaders], axis=0) - genes
        mutants += genes.take(plus, axis=0)
        mutants -= donors.take(np.where(picks < count, minus, picks), axis=0)
        mutants *= drawn[0, :, None]
        mutants += genes
        trials = context.evaluate(parents.moved(binomial_crossover(genes, mutants, drawn[1, :, None], rng)))

        if len(won := trials.beats(parents).nonzero()[0]):
            used, weight = drawn.take(won, axis=1), _gains(parents, trials, won)
            state["means"][:, state["slot"]] = used**2 @ weight / np.maximum(used @ weight, 1e-300)  # the Lehmer mean
            state["slot"] = (state["slot"] + 1) % self.history
            beaten = np.concatenate([won, np.arange(count, len(donors))])
            rng.shuffle(beaten)
            state["archive"] = donors.take(beaten[: round(self.archive * count)], axis=0)
        return trials


def _scales_and_rates(means: Floats, rng: Generator) -> Floats:
    """A row of F and a row of CR, drawn around such rows of means."""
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
    taken = random_words(rng, (count, width)) < np.float32(rate * WORDS)
    taken[np.arange(count), random_below(rng, width, count)] = True
    return np.where(taken, mutants, parents)


def _gains(parents: Population, trials: Population, won: Ints) -> Floats:
    """Weights for the successes: by their gain where all have a finite one, else equal."""
    with np.errstate(invalid="ignore", over="ignore"):
        gain: Floats = np.abs(parents.cost[won] - trials.cost[won])
    gain = gain if gain.ndim == 1 else gain.sum(axis=1)
    largest = gain.item(gain.argmax())
    return gain / largest if 0 < largest < np.inf else np.ones(len(won))
