"""A quasi-Newton descent in the real variables, by scipy."""

import warnings
from typing import Any

import numpy as np

from metaopt import Context, Floats, Population
from metaopt_plugins.gradients.differences import Steps, noise_and_slope, slopes, steps_for

DENSE_UP_TO = 60  # variables; beyond, SLSQP's cubic steps cost more than they save


class Spent(Exception):
    """A descent has used its share of the budget."""


class Descent:
    """The outputs and their slopes over the real genes, for scipy, and the best point that they have met.

    Args:
        until: The run's progress at which the descent ends.
        measured: Whether to fit the differences' steps to the noise of the outputs.
    """

    def __init__(self, start: Population, context: Context, until: float, measured: bool) -> None:
        self.best = start
        self.context = context
        self.until = until
        self.measured = measured
        self.real = context.space.real
        self.steps = Steps()
        self.return_to(start)
        self.noise = np.zeros(len(self.last))

    def run(self, iterations: int) -> None:
        """Descend by forward differences, and then by central ones while that gains."""
        self._descend(iterations, is_central=False)
        for _ in range(3):  # each from a fresh Hessian
            if self._descend(iterations, is_central=True) <= 1e-12 * abs(self.best.cost[0]):
                return

    def _descend(self, iterations: int, is_central: bool) -> float:
        """One call of scipy from the best point; returns its gain."""
        self.return_to(self.best)
        start = self.last_x
        before = float(self.last[0])
        self.measure()
        slope = self.slopes(start, is_central)[:, 0]
        # BFGS soon mends a Hessian that is too flat, but hardly one that is too steep, so the objective is scaled up.
        scale = 1e-3 * float(np.linalg.norm(slope))
        if not 0 < scale < np.inf:
            return 0.0
        is_dense = len(start) <= DENSE_UP_TO
        self.minimize(
            lambda x: (self.at(x)[0] - before) / scale,
            start,
            jac=lambda x: (slope if np.array_equal(x, start) else self.slopes(x, is_central)[:, 0]) / scale,
            method="SLSQP" if is_dense else "L-BFGS-B",
            options={"maxiter": iterations, "ftol": 1e-14} | ({} if is_dense else {"gtol": 0}),
        )
        return before - float(self.best.cost[0])

    def minimize(self, function: Any, start: Floats, **keywords: Any) -> Any:
        """scipy's, in the unit cube."""
        with self.context.untimed():
            from scipy.optimize import minimize

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="scipy")  # about steps that it clips to the bounds
            return minimize(function, start, **{"bounds": [(0, 1)] * len(start)} | keywords)

    def return_to(self, individual: Population) -> None:
        self.last_x = individual.genes[0, self.real]  # scipy asks for the outputs and slopes of a point separately
        self.last = self.columns(individual)[0]

    def measure(self) -> None:
        """Fit the steps to the noise at the last point."""
        if self.measured:
            self.noise, slope = noise_and_slope(self.outputs, self.last_x, self.last, self.context.rng)
            self.steps = steps_for(self.noise, np.maximum(slope, self.variation()))

    def variation(self) -> Floats:
        """How much each output varies over the cube, judged by the first points of the record."""
        table = self.columns(self.context.record()[:10])
        gaps = np.abs(table[np.isfinite(table).all(axis=1)] - self.last).max(axis=0, initial=0)
        return np.where(gaps > 0, gaps, 1)

    def columns(self, scored: Population) -> Floats:
        """The outputs of evaluated individuals: their cost."""
        return scored.cost[:, None]

    def outputs(self, points: Floats) -> Floats:
        """The outputs at these values of the real genes."""
        if self.context.progress > self.until or not np.isfinite(points).all():
            raise Spent
        genes = self.best.genes.repeat(len(points), axis=0)
        genes[:, self.real] = points
        scored = self.context.evaluate(self.best.spawn(genes))
        if scored.beats(self.best).any():
            self.best = scored.fittest(1)
        return self.columns(scored)

    def at(self, x: Floats) -> Floats:
        """The outputs of one point."""
        if not np.array_equal(x, self.last_x):
            self.last = self.outputs(x[None].clip(0, 1))[0]
            self.last_x = x.copy()
        return np.asarray(self.last)

    def slopes(self, x: Floats, is_central: bool) -> Floats:
        return slopes(self.outputs, x, self.at(x), self.steps, is_central)
