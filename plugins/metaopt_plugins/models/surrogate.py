"""Gaussian processes of the objectives, of the limits, and of where evaluations fail."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from metaopt import Context, Floats, Ints
from metaopt.models import GaussianProcess
from metaopt_plugins.limits import spread
from metaopt_plugins.models.observations import Observations

COLD_ITERATIONS = 20
WARM_ITERATIONS = 6
OUTLIER = 1e4  # typical distances from the best value, beyond which values are compressed
BENDS = (0, 0.3, 1, 3, 10, 100, -0.3, -1, -2, -4)  # of the costs' scale, among which the likelihood chooses
BEND_PRICE = 2  # in log likelihood
RISK = 0.3  # the highest accepted chance of a failure


class Forecast(NamedTuple):
    """A row per point, in the surrogate's own units."""

    cost: Floats  # a column per objective
    doubt: Floats  # its standard deviation
    limits: Floats  # with their margins; they hold where they are at most 0


@dataclass(frozen=True)
class Frame:
    """Coordinates around `centre`, in which a step of the genes `step` is `step @ metric`."""

    centre: Floats
    metric: Floats | None = None  # None for the whole box

    def of(self, genes: Floats) -> Floats:
        return genes - self.centre if self.metric is None else (genes - self.centre) @ self.metric


class Surrogate:
    """Models of these `rows` of the observations.

    Args:
        caution: The margin that is kept from each limit, in its standard deviations.
        parameters: Those of earlier fits by name, from which these start and to which they are written.
    """

    def __init__(
        self, seen: Observations, rows: Ints, frame: Frame, context: Context, caution: float, parameters: dict[str, Any]
    ) -> None:
        self.frame = frame
        self._seen = seen
        self._context = context
        self._caution = caution
        self._parameters = parameters
        self._is_local = frame.metric is not None
        is_noisy = context.problem.repeats > 1
        usable = rows[seen.usable[rows]]
        genes = seen.genes[usable]

        cost = seen.cost[usable]
        self._least = cost.min(axis=0)
        self.cost_unit = _typical(cost - self._least)
        self._bends = np.zeros(len(self._least))
        if not is_noisy and len(self._least) == 1:
            self._bends[0] = self._likeliest_bend(genes, self.scaled(cost))
        self._objectives = [
            self._fit(f"objective {index}", genes, column, noisy=is_noisy)
            for index, column in enumerate(self.scaled(cost).T)
        ]

        limits = seen.limits[usable]
        self.limit_units = np.maximum(spread(limits), _typical(np.abs(limits)))
        self._room = seen.room / self.limit_units
        self._limits = None
        if limits.size:
            scaled = _compressed(limits / self.limit_units)
            self._limits = self._fit("limits", genes, scaled, noisy=is_noisy, detrend=not is_noisy)

        self._precondition_units = _typical(np.abs(seen.preconditions(genes)))
        self._failures = None
        if len(usable) < len(rows):
            self._failures = self._fit("failures", seen.genes[rows], np.where(seen.usable[rows], 0.0, 1.0), noisy=True)
            self.assume(seen.genes[rows[~seen.usable[rows]]])

    def scaled(self, cost: Floats) -> Floats:
        """Costs in the units of the forecasts."""
        return _bent(_compressed((cost - self._least) / self.cost_unit), self._bends)

    def assume(self, genes: Floats) -> None:
        """Take the costs at these points as known, so that nothing is expected from evaluating near them."""
        if len(genes):
            self._objectives = [process.assuming(self.frame.of(genes)) for process in self._objectives]

    def forecast(self, genes: Floats) -> Forecast:
        points = self.frame.of(genes)
        cost, doubt = np.array([process.predict(points) for process in self._objectives]).transpose(1, 2, 0)
        limits = np.empty((len(genes), 0))
        if self._limits:
            mean, sd = self._limits.predict(points)
            limits = mean + np.minimum(self._caution * sd + 1e-9, self._room)
        if self._failures:
            limits = np.column_stack([limits, self._failures.predict(points)[0] - RISK])
        if self._precondition_units.size:
            limits = np.hstack([limits, _compressed(self._seen.preconditions(genes) / self._precondition_units)])
        return Forecast(cost, doubt, limits)

    def _likeliest_bend(self, genes: Floats, cost: Floats) -> float:
        """The bend of the costs' scale under which the last kernel explains them best."""
        bends = np.array(BENDS)
        bends = np.where(bends < 0, bends / max(cost.max(), 1), bends)
        process = self._fit("objective 0", genes, _bent(cost, bends), iterations=0)
        log_slopes = np.where(bends > 0, -np.log1p(np.abs(bends) * cost), np.abs(bends) * cost)
        log_likelihood = log_slopes.sum(axis=0) - len(cost) * np.log(process.amplitude + 1e-300)
        return float(bends[np.argmax(log_likelihood - BEND_PRICE * (bends != 0))])

    def _fit(self, name: str, genes: Floats, values: Floats, **options: Any) -> GaussianProcess:
        name = f"{'local' if self._is_local else 'global'} {name}"
        start = self._parameters.get(name)
        options.setdefault("iterations", COLD_ITERATIONS if start is None else WARM_ITERATIONS)
        process = GaussianProcess(
            self.frame.of(genes),
            values,
            categorical=self._context.space.categorical,
            local=self._is_local,
            centre=np.zeros(genes.shape[1]),
            isotropic=True,
            start=start,
            **options,
        )
        if options["iterations"]:
            self._parameters[name] = process.parameters
        return process


def _typical(sizes: Floats) -> Floats:
    """For each column, the size that three quarters of the rows do not exceed; if that is 0, the largest, or 1."""
    sizes = np.sort(sizes, axis=0)
    quartile = sizes[3 * len(sizes) // 4 - (len(sizes) > 2)]
    return np.where(quartile > 0, quartile, np.where(sizes[-1] > 0, sizes[-1], 1))


def _bent(cost: Floats, bends: Floats) -> Floats:
    """Costs from 0 up, on a scale that is logarithmic for a positive bend and exponential for a negative one."""
    size = np.where(bends == 0, 1, np.abs(bends))
    bent = np.where(bends > 0, np.log1p(size * np.maximum(cost, 0)), np.expm1(np.minimum(size * cost, 100))) / size
    return np.where(bends == 0, cost, bent)


def _compressed(values: Floats) -> Floats:
    """The same up to `OUTLIER`, and logarithmic beyond."""
    size = np.abs(values)
    return np.where(size > OUTLIER, np.sign(values) * OUTLIER * (1 + np.log(np.maximum(size / OUTLIER, 1))), values)
