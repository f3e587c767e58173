"""The differential evolution of L-SRTDE (Stanovov and Semenkin 2024)."""

import math
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Ints, Operator, Population, Problem
from metaopt_plugins.draws import random_below
from metaopt_plugins.moves.differential import binomial_crossover, gains, lehmer_mean


@dataclass
class Successes:
    """What the search remembers beside its newest individuals."""

    top: Population  # the best that it has found, in order
    rates: Floats  # M_Cr
    slot: int = 0  # of `rates`, that is written next
    oldest: int = 0  # the row of the population that is replaced next
    success_rate: float = 0.5  # SR, the share of the last generation's trials that succeeded


class SuccessRate(Operator):
    """Differential evolution whose step and greed follow the share of its trials that succeed (L-SRTDE).

    It selects by itself. A trial that is no worse than its parent replaces the population's oldest individual, not
    the parent, and the best individuals found so far are kept apart as donors.
    """

    history: int = Field(5, ge=1, le=1000, description="Remembered crossover rates.")

    def refusal(self, problem: Problem) -> str | None:
        return "needs one objective" if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        rng = context.rng
        newest = context.evaluate(population)
        count = len(newest)
        memory = context.state_as(Successes, lambda: Successes(newest.fittest(count), np.ones(self.history)))
        top = memory.top.genes[:count]

        parents = newest[random_below(rng, count, count)]
        x = parents.genes
        f = rng.normal(0.4 + 0.25 * math.tanh(5 * memory.success_rate), 0.02, (count, 1))
        cr = rng.normal(memory.rates[random_below(rng, len(memory.rates), count)], 0.05)[:, None].clip(0, 1)
        elites = max(2, int(0.7 * math.exp(-7 * memory.success_rate) * count))
        x_pbest = top[random_below(rng, min(elites, len(top)), count)]
        x_r1 = newest.genes[newest.order()[_leaning_ranks(rng.random(count))]]
        x_r2 = top[random_below(rng, len(top), count)]
        mutants = x + f * (x_pbest - x + x_r1 - x_r2)
        is_outside = (mutants < 0) | (mutants > 1)
        mutants[is_outside] = rng.random(np.count_nonzero(is_outside))
        trials = context.evaluate(parents.moved(binomial_crossover(x, mutants, cr, rng)))

        won = (~parents.beats(trials)).nonzero()[0]
        memory.success_rate = len(won) / count
        if not len(won):
            return newest
        winners = trials[won]
        crossed = (winners.genes != x[won]).mean(axis=1)  # the rate as it turned out, not as it was drawn
        memory.rates[memory.slot] = (memory.rates[memory.slot] + lehmer_mean(crossed, gains(parents, trials, won))) / 2
        memory.slot = (memory.slot + 1) % len(memory.rates)
        memory.top = memory.top.join(winners).fittest(count)

        rows = np.arange(count)
        rows[(memory.oldest + np.arange(len(won))) % count] = count + np.arange(len(won))
        memory.oldest = (memory.oldest + len(won)) % count
        return newest.join(winners)[rows]


def _leaning_ranks(uniform: Floats) -> Ints:
    """As many ranks as draws, with chances in proportion to exp(-3 rank / count)."""
    return (np.log1p(uniform * math.expm1(-3)) / -3 * len(uniform)).astype(np.intp)
