"""Restarts with a growing population."""

import numpy as np
from pydantic import Field

from metaopt import Context, Population, Problem
from metaopt_plugins.control.sequence import Sequence


class Restart(Sequence):
    """Begin again from the recipe's start, with a larger population, when the steps have stalled.

    They have stalled when the best has not improved for long, when all individuals are as good as each other, or
    when they have settled far behind the best of an earlier attempt.
    """

    growth: float = Field(2, ge=1, le=10, description="The factor by which the population grows.")
    largest: int = Field(2000, ge=1, description="The population grows no further than this.")
    patience: int | None = Field(None, ge=1, description="Generations without gain; null for 100 + 100 d^1.5 / n.")
    tolerance: float = Field(1e-13, ge=0, le=1, description="The relative spread of costs that counts as none.")

    def refusal(self, problem: Problem) -> str | None:
        return "needs one objective to tell a stall" if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(super().step(population, context))
        if not self._has_stalled(population, context):
            return population
        size = context.state["size"]
        context.forget()
        context.state.clear()
        context.state["size"] = max(size, min(round(size * self.growth), self.largest))
        return context.start(context.state["size"])

    def _has_stalled(self, population: Population, context: Context) -> bool:
        state, order = context.state, population.order()
        state.setdefault("size", len(population))
        best, worst = ((float(population.violation[row]), float(population.cost[row])) for row in order[[0, -1]])
        state["waited"] = 0 if best < state.get("best", (np.inf, np.inf)) else state.get("waited", 0) + 1
        state["best"] = min(best, state.get("best", best))
        spread, lag = worst[1] - best[1], best[1] - float(context.best.cost[0])
        is_flat = len(order) > 1 and worst[0] == best[0] and spread <= max(self.tolerance * abs(best[1]), 1e-3 * lag)
        state["flat"] = state.get("flat", 0) + 1 if is_flat else 0
        patience = self.patience or 100 + 100 * context.space.dimension**1.5 / len(order)
        return bool(state["flat"] >= 3 or state["waited"] >= patience)
