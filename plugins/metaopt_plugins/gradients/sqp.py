"""Sequential quadratic programming: scipy's SLSQP (Kraft 1988) on the columns of constraints and equalities."""

from contextlib import suppress

import numpy as np

from metaopt import Context, Floats, Population
from metaopt_plugins.gradients.descent import Descent, Spent
from metaopt_plugins.limits import tolerance_of

FIRST_STEP = 0.5  # in the unit cube
MARGIN = 1e-11  # the distance that is kept from a constraint, in the unit cube
IDLE_ITERATIONS = 3  # in a row without a change of the cost, after which a call of scipy ends
ATTEMPTS = 4
DEPTHS = (0.05, 1, 3)  # how far beyond the limits the steps back to them aim, as shares of the breach
NOISY_STEP = 1e-6  # a forward step that only noise calls for


class ConstrainedDescent(Descent):
    """A descent that may start from an infeasible point, and that ends on the feasible side of the limits.

    Its outputs are the cost, the constraints and the equalities.
    """

    def __init__(self, start: Population, context: Context, until: float) -> None:
        self.inequalities = 0 if start.constraints is None else start.constraints.shape[1]
        self.equalities = 0 if start.equalities is None else start.equalities.shape[1]
        self.tolerance = tolerance_of(context.record(1000))
        super().__init__(start, context, np.inf, measured=True)
        self.ends_at = until  # checked once per iteration, so that the steps back to the limits are still made

    def columns(self, scored: Population) -> Floats:
        table = np.full((len(scored), 1 + self.inequalities + self.equalities), np.nan)
        parts = [part for part in (scored.cost, scored.constraints, scored.equalities) if part is not None]
        is_usable = np.isfinite(scored.cost) & np.isfinite(scored.violation)
        if is_usable.any():
            table[is_usable] = np.column_stack(parts)[is_usable]
        return table

    def run(self, iterations: int) -> None:
        """Descend, and again from the best point while that gains; under noise, then by central differences."""
        for attempt in range(ATTEMPTS):
            before = self.best
            self.return_to(before)
            if not attempt or self.steps.forward > NOISY_STEP:
                self.measure()
            is_noisy = self.steps.forward > NOISY_STEP
            program = _Program(self, is_central=is_noisy and attempt > 0)
            has_converged = program.solve(iterations)
            program.restore()
            gain = before.cost[0] - self.best.cost[0]
            is_level = self.best.violation[0] >= 0.9 * before.violation[0] and gain <= 1e-9 * abs(before.cost[0])
            if is_level or self.is_spent() or (has_converged and not is_noisy and self.best.violation[0] == 0):
                return

    def is_spent(self) -> bool:
        """Whether the share is used up, or another gradient would leave nothing for the steps back to the limits."""
        return self.context.progress > self.ends_at or self.context.remaining < len(self.last_x) + 1 + len(DEPTHS)

    def limits(self, outputs: Floats, band: Floats | float) -> Floats:
        """The constraints, and two columns for each equality, which hold where it is within `band` of 0."""
        equalities = outputs[..., 1 + self.inequalities :]
        constraints = outputs[..., 1 : 1 + self.inequalities]
        return np.concatenate([constraints, equalities - band, -equalities - band], axis=-1)


class _Program:
    """One call of scipy from the descent's last point. Each output is measured by the length of its first gradient."""

    def __init__(self, descent: ConstrainedDescent, is_central: bool) -> None:
        self.descent = descent
        self.is_central = is_central
        self.x = descent.last_x  # the latest iterate, with its outputs and their slopes
        self.here = descent.last
        self.jacobian = descent.slopes(self.x, is_central)
        self.first_cost = self.here[0]
        self.idle = 0

        lengths = np.linalg.norm(self.jacobian, axis=0)
        lengths = np.where(lengths > 0, lengths, descent.variation())
        self.cost_unit = lengths[0] / FIRST_STEP
        self.limit_units = np.abs(descent.limits(lengths, 0))
        margins = np.abs(descent.limits(2 * descent.noise + MARGIN * lengths, 0))
        in_band = slice(descent.inequalities, None)
        margins[in_band] = np.minimum(margins[in_band] + 1e-3 * descent.tolerance, 0.9 * descent.tolerance)
        self.margins = margins

    def solve(self, iterations: int) -> bool:
        """Whether it has converged."""
        with suppress(Spent):
            result = self.descent.minimize(
                lambda x: (self._outputs(x)[0] - self.first_cost) / self.cost_unit,
                self.x,
                jac=lambda x: self._slopes(x)[:, 0] / self.cost_unit,
                method="SLSQP",
                constraints={
                    "type": "ineq",
                    "fun": lambda x: -self._gaps(self._outputs(x)),
                    "jac": lambda x: -self._gap_slopes(self._slopes(x)),
                },
                options={"maxiter": iterations, "ftol": 1e-12},
            )
            return bool(result.success)
        return False

    def restore(self) -> None:
        """SLSQP ends on either side of a limit. Take the shortest steps to the feasible side, aiming ever deeper."""
        descent = self.descent
        for depth in DEPTHS:
            if not np.isfinite(descent.last).all() or (descent.limits(descent.last, descent.tolerance) <= 0).all():
                return
            gaps = self._gaps(descent.last)
            breach = gaps.max()
            gaps[: descent.inequalities] += depth * breach
            descent.at(self._nearest(descent.last_x, gaps, breach))

    def _nearest(self, x: Floats, gaps: Floats, breach: float) -> Floats:
        """The nearest point at which the linearised gaps close. It is found in units of the breach, however small."""
        slopes = np.vstack([self._gap_slopes(self.jacobian), np.eye(len(x)), -np.eye(len(x))])
        room = np.concatenate([-gaps, 1 - x, x]) / breach
        step = self.descent.minimize(
            lambda y: y @ y / 2,
            np.zeros(len(x)),
            jac=lambda y: y.copy(),
            method="SLSQP",
            bounds=None,
            constraints={"type": "ineq", "fun": lambda y: room - slopes @ y, "jac": lambda y: -slopes},
            options={"maxiter": 2},
        )
        return np.asarray((x + breach * step.x).clip(0, 1))

    def _gaps(self, outputs: Floats) -> Floats:
        return (self.descent.limits(outputs, self.descent.tolerance) + self.margins) / self.limit_units

    def _gap_slopes(self, jacobian: Floats) -> Floats:
        return (self.descent.limits(jacobian, 0) / self.limit_units).T

    def _outputs(self, x: Floats) -> Floats:
        """Where an evaluation fails, the line search is told of a much worse point."""
        outputs = self.descent.at(x)
        return outputs if np.isfinite(outputs).all() else np.append(self.here[0] + 10 * self.cost_unit, self.here[1:])

    def _slopes(self, x: Floats) -> Floats:
        """The Jacobian at an iterate. It ends the call if the iterates have come to rest."""
        descent = self.descent
        if not np.array_equal(x, self.x):
            outputs = descent.at(x)
            is_level = abs(outputs[0] - self.here[0]) <= descent.noise[0] + 1e-9 * abs(self.here[0])
            self.idle = self.idle + 1 if is_level and np.abs(x - self.x).max() < 1e-3 else 0
            if self.idle >= IDLE_ITERATIONS or descent.is_spent() or not np.isfinite(outputs).all():
                raise Spent
            self.x = x.copy()
            self.here = outputs
            self.jacobian = descent.slopes(x, self.is_central)
        return self.jacobian
