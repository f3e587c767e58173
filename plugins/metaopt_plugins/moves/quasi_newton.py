"""A local polish with finite-difference gradients."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Operator, Population, Problem
from metaopt_plugins.gradients.descent import Descent, Spent
from metaopt_plugins.gradients.sqp import ConstrainedDescent


@dataclass
class LastDescent:
    """Where the last descent ended."""

    polished: Floats | None = None


class QuasiNewton(Operator):
    """Descend from the best individual in its real variables, by scipy's SLSQP or, with many variables, L-BFGS-B.

    Forward differences go as far as they can, and central ones further. A point is polished only once. With
    constraints or equalities it is SQP on their columns, which may start from an infeasible point.
    """

    share: float = Field(1, gt=0, le=1, description="The most of the run's budget that one descent may use.")
    iterations: int = Field(1000, ge=1, description="The most iterations of one descent.")
    measured: bool = Field(False, description="Fit the differences' steps to rounded output; always, with constraints.")

    def refusal(self, problem: Problem) -> str | None:
        return "needs one objective" if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        is_best = np.arange(len(population)) == population.leader()
        best = population[is_best]
        last = context.state_as(LastDescent)
        is_polished = last.polished is not None and np.array_equal(best.genes, last.polished)
        has_slope = context.space.real.any() and np.isfinite(best.violation[0]) and np.isfinite(best.cost[0])
        if is_polished or not has_slope:
            return population
        until = context.progress + self.share
        is_free = best.constraints is None and best.equalities is None
        descent = Descent(best, context, until, self.measured) if is_free else ConstrainedDescent(best, context, until)
        with suppress(Spent):
            descent.run(self.iterations)
        last.polished = descent.best.genes
        return population.replaced(is_best, descent.best[np.zeros(len(population), np.intp)])
