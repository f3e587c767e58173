"""A local polish with finite-difference gradients."""

import warnings
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Operator, Population, Problem

DENSE_UP_TO = 60  # variables; beyond, SLSQP's cubic steps cost more than they save
FORWARD_STEP = 3e-9
CENTRAL_STEP = 1e-7
PROBES_AT_ONCE = 256


@dataclass
class LastDescent:
    """Where the last descent ended."""

    polished: Floats | None = None


class QuasiNewton(Operator):
    """Descend from the best individual in its real variables, by scipy's SLSQP or, with many variables, L-BFGS-B.

    Forward differences go as far as they can, and central ones further. A point is polished only once.
    """

    share: float = Field(1, gt=0, le=1, description="The most of the run's budget that one descent may use.")
    iterations: int = Field(1000, ge=1, description="The most iterations of one descent.")

    def refusal(self, problem: Problem) -> str | None:
        return "needs one objective" if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        is_best = np.arange(len(population)) == population.leader()
        best = population[is_best]
        last = context.state_as(LastDescent)
        is_polished = last.polished is not None and np.array_equal(best.genes, last.polished)
        has_slope = context.space.real.any() and best.violation[0] == 0 and np.isfinite(best.cost[0])
        if is_polished or not has_slope:
            return population
        descent = Descent(best, context, context.progress + self.share)
        with suppress(_Spent):
            descent.run(self.iterations)
        last.polished = descent.best.genes
        return population.replaced(is_best, descent.best[np.zeros(len(population), np.intp)])


class _Spent(Exception):
    """A descent has used its share of the budget."""


class Descent:
    """The objective and its gradient over the real genes, for scipy, and the best point that they have met."""

    def __init__(self, start: Population, context: Context, until: float) -> None:
        self.best = start
        self.context = context
        self.until = until  # the run's progress at which it ends
        self.real = context.space.real
        self.last_x = start.genes[0, self.real]  # scipy asks for the cost and the gradient of a point separately
        self.last_cost = float(start.cost[0])

    def run(self, iterations: int) -> None:
        """Descend by forward differences, and then by central ones while that gains."""
        self._descend(iterations, is_central=False)
        for _ in range(3):  # each from a fresh Hessian
            if self._descend(iterations, is_central=True) <= 1e-12 * abs(self.best.cost[0]):
                return

    def _descend(self, iterations: int, is_central: bool) -> float:
        """One call of scipy from the best point; returns its gain."""
        with self.context.untimed():
            from scipy.optimize import minimize

        start = self.last_x = self.best.genes[0, self.real]
        before = self.last_cost = float(self.best.cost[0])
        slope = self.gradient(start, is_central)
        # BFGS soon mends a Hessian that is too flat, but hardly one that is too steep, so the objective is scaled up.
        scale = 1e-3 * float(np.linalg.norm(slope))
        if not 0 < scale < np.inf:
            return 0.0
        is_dense = len(start) <= DENSE_UP_TO
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="scipy")  # about steps that it clips to the bounds
            minimize(
                lambda x: (self.cost(x) - before) / scale,
                start,
                jac=lambda x: (slope if np.array_equal(x, start) else self.gradient(x, is_central)) / scale,
                method="SLSQP" if is_dense else "L-BFGS-B",
                bounds=[(0, 1)] * len(start),
                options={"maxiter": iterations, "ftol": 1e-14} | ({} if is_dense else {"gtol": 0}),
            )
        return before - float(self.best.cost[0])

    def costs(self, points: Floats) -> Floats:
        """The costs of these values of the real genes; infinite where infeasible."""
        if self.context.progress > self.until or not np.isfinite(points).all():
            raise _Spent
        genes = self.best.genes.repeat(len(points), axis=0)
        genes[:, self.real] = points
        scored = self.context.evaluate(self.best.spawn(genes))
        costs = np.where(scored.violation > 0, np.inf, scored.cost)
        if costs.min() < self.best.cost[0]:
            self.best = scored.fittest(1)
        return costs

    def cost(self, x: Floats) -> float:
        """The cost of one point."""
        if not np.array_equal(x, self.last_x):
            self.last_cost = float(self.costs(x[None].clip(0, 1))[0])
            self.last_x = x.copy()
        return self.last_cost

    def gradient(self, x: Floats, is_central: bool) -> Floats:
        """Difference quotients that stay inside the cube; 0 where one is not finite."""
        here = self.cost(x)
        if is_central:
            high = np.minimum(x + CENTRAL_STEP, 1)
            low = np.maximum(x - CENTRAL_STEP, 0)
        else:
            high = np.where(x + FORWARD_STEP <= 1, x + FORWARD_STEP, x - FORWARD_STEP)
            low = x
        at_high = self._along_axes(x, high)
        at_low = self._along_axes(x, low) if is_central else here
        with np.errstate(invalid="ignore"):
            slope = (at_high - at_low) / (high - low)
        return np.where(np.isfinite(slope), slope, 0)

    def _along_axes(self, x: Floats, changed: Floats) -> Floats:
        """The costs of x with one coordinate at a time taken from `changed`."""
        axes = np.arange(len(x))
        blocks = np.split(axes, range(PROBES_AT_ONCE, len(x), PROBES_AT_ONCE))
        return np.concatenate([self.costs(np.where(block[:, None] == axes, changed, x)) for block in blocks])
