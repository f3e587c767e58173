"""Restarts with a growing population."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from metaopt import Context, Operator, Population, Problem, Size
from metaopt_plugins.control.sequence import Sequence

FLAT_GENERATIONS = 3  # in a row, after which an attempt has stalled
HOPELESS_SPREAD = 1e-3  # of the costs, as a share of their lag behind the best of the run

type Standing = tuple[float, float]  # violation and cost


@dataclass
class Attempt:
    """The search since the last restart."""

    size: int  # of its first population
    best: Standing = (np.inf, np.inf)
    waited: int = 0  # generations since the best improved
    flat: int = 0  # generations in a row in which the costs had no spread


class Restart(Sequence):
    """Begin again from the recipe's start, with a larger population, when the steps have stalled.

    They have stalled when the best has not improved for long, when all individuals are as good as each other, or
    when they have settled far behind the best of an earlier attempt.
    """

    growth: float = Field(2, ge=1, le=10, description="The factor by which the population grows.")
    largest: int = Field(2000, ge=1, description="The population grows no further than this.")
    patience: int | None = Field(None, ge=1, description="Generations without gain; null for 100 + 100 d^1.5 / n.")
    tolerance: float = Field(1e-13, ge=0, le=1, description="The relative spread of costs that counts as none.")
    quorum: float = Field(1, gt=0, le=1, description="The share of the population, from the best, whose costs count.")

    def refusal(self, problem: Problem) -> str | None:
        return "needs one objective to tell a stall" if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(super().step(population, context))
        attempt = context.state_as(Attempt, lambda: Attempt(len(population)))
        self._observe(attempt, population, context)
        patience = self.patience or 100 + 100 * context.space.dimension**1.5 / len(population)
        if attempt.flat < FLAT_GENERATIONS and attempt.waited < patience:
            return population

        size = max(attempt.size, min(round(attempt.size * self.growth), self.largest))
        context.forget()
        vars(attempt).update(vars(Attempt(size)))
        return context.start(size)

    def _observe(self, attempt: Attempt, population: Population, context: Context) -> None:
        order = population.order()[: max(2, round(self.quorum * len(population)))]
        best_violation, best_cost = best = _standing(population, order[0])
        worst_violation, worst_cost = _standing(population, order[-1])
        attempt.waited = 0 if best < attempt.best else attempt.waited + 1
        attempt.best = min(best, attempt.best)

        lag = best_cost - float(context.best.cost[0])
        negligible = max(self.tolerance * abs(best_cost), HOPELESS_SPREAD * lag)
        is_flat = len(order) > 1 and worst_violation == best_violation and worst_cost - best_cost <= negligible
        attempt.flat = attempt.flat + 1 if is_flat else 0


def _standing(population: Population, row: int) -> Standing:
    return population.violation.item(row), population.cost.item(row)


@dataclass
class Once:
    """Whether it has happened."""

    is_done: bool = False


class FreshStart(Operator):
    """Replace the population, once, by a new one from the recipe's start: for a phase that needs another size."""

    size: Annotated[int, Field(ge=1)] | Size = Field(50, description="The number of individuals.")

    def step(self, population: Population, context: Context) -> Population:
        once = context.state_as(Once)
        if once.is_done:
            return population
        once.is_done = True
        return context.start(self.size if isinstance(self.size, int) else self.size.of(context.space.dimension))
