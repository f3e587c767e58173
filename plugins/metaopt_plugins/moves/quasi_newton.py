"""A local polish with finite-difference gradients."""

import warnings
from contextlib import suppress

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Operator, Population, Problem

DENSE_UP_TO = 60  # variables; beyond, SLSQP's cubic steps cost more than they save
FORWARD_STEP, CENTRAL_STEP = 3e-9, 1e-7
PROBES_AT_ONCE = 256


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
        is_polished = np.array_equal(best.genes, context.state.get("polished", ()))
        if is_polished or not context.space.real.any() or best.violation[0] > 0 or not np.isfinite(best.cost[0]):
            return population
        descent = Descent(best, context, context.progress + self.share)
        with suppress(_Spent):
            descent.run(self.iterations)
        context.state["polished"] = descent.best.genes
        return population.replaced(is_best, descent.best[np.zeros(len(population), np.intp)])


class _Spent(Exception):
    """A descent has used its share of the budget."""


class Descent:
    """The objective and its gradient over the real genes, for scipy, and the best point that they have met."""

    def __init__(self, start: Population, context: Context, until: float) -> None:
        self.best, self.context, self.until = start, context, until
        self.real = context.space.real
        self.last = start.genes[0, self.real], float(start.cost[0])

    def run(self, iterations: int) -> None:
        self._descend(iterations, is_central=False)
        for _ in range(3):  # each from a fresh Hessian
            if self._descend(iterations, is_central=True) <= 1e-12 * abs(self.best.cost[0]):
                return

    def _descend(self, iterations: int, is_central: bool) -> float:
        """One call of scipy from the best point; returns its gain."""
        with self.context.untimed():
            from scipy.optimize import minimize

        start, before = self.last = self.best.genes[0, self.real], float(self.best.cost[0])
        slope, is_dense = self.gradient(start, is_central), len(start) <= DENSE_UP_TO
        # BFGS soon mends a Hessian that is too flat, but hardly one that is too steep, so the objective is scaled up.
        if not 0 < (scale := 1e-3 * float(np.linalg.norm(slope))) < np.inf:
            return 0.0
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
        if not np.array_equal(x, self.last[0]):
            self.last = x.copy(), float(self.costs(x[None].clip(0, 1))[0])
        return self.last[1]

    def gradient(self, x: Floats, is_central: bool) -> Floats:
        here, step = self.cost(x), CENTRAL_STEP if is_central else FORWARD_STEP
        high = np.where(is_central | (x + step <= 1), np.minimum(x + step, 1), x - step)
        low = np.maximum(x - step, 0) if is_central else x
        with np.errstate(invalid="ignore"):
            slope = (self._along_axes(x, high) - (self._along_axes(x, low) if is_central else here)) / (high - low)
        return np.where(np.isfinite(slope), slope, 0)

    def _along_axes(self, x: Floats, changed: Floats) -> Floats:
        """The costs of x with one coordinate at a time taken from `changed`."""
        blocks = np.split(np.arange(len(x)), range(PROBES_AT_ONCE, len(x), PROBES_AT_ONCE))
        return np.concatenate([self.costs(np.where(axes[:, None] == np.arange(len(x)), changed, x)) for axes in blocks])
