"""The model of one measured output."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from metaopt import Bools, Floats
from metaopt.models import GaussianProcess

MOST_FITTED = 150  # trials from which a kernel's parameters are learned; all trials are used with them
PLAIN_MUST_WIN_BY = 4.0  # in log likelihood, since most laws of machining are power laws
KERNEL_DOUBT = 1.1  # over the root of the results: the share by which a fitted kernel understates its errors
TINY = 1e-300


class Belief(NamedTuple):
    """Student's t distributions for an output at some settings, of its logarithm if `is_log`."""

    centre: Floats
    scale: Floats
    freedom: float = np.inf
    is_log: bool = False

    def warp(self, values: Floats | float) -> Floats:
        """From the output's unit to that of `centre`."""
        return np.log(np.maximum(values, TINY)) if self.is_log else np.asarray(values)

    def quantile(self, share: Floats | float) -> Floats:
        """In the output's unit."""
        warped = self.centre + stdtrit(self.freedom, share) * self.scale
        return np.asarray(np.exp(warped.clip(-300, 300)) if self.is_log else warped)

    def interval(self, level: float) -> Floats:
        """Three columns: the median, and the ends within which the output lies with this probability."""
        return self.quantile(np.array([[0.5], [(1 - level) / 2], [(1 + level) / 2]])).T

    def chance_within(self, low: float | None, high: float | None) -> Floats:
        """The probability that the output lies between these limits."""
        scale = self.scale + 1e-12 * np.abs(self.centre) + TINY**0.5
        slack = 1e-9 * np.abs(self.centre)  # for an exact quantity that is just on its limit
        below_high = 1.0 if high is None else stdtr(self.freedom, (self.warp(high) + slack - self.centre) / scale)
        below_low = 0.0 if low is None else stdtr(self.freedom, (self.warp(low) - slack - self.centre) / scale)
        return np.asarray(below_high - below_low)


@dataclass(frozen=True)
class Response:
    """A Gaussian process, on the scale on which it best predicts the trials that it has not seen."""

    process: GaussianProcess
    logged: Bools  # the settings whose logarithms it takes
    is_log: bool  # whether it models the output's logarithm
    freedom: float
    widening: float

    @classmethod
    def fit(cls, amounts: Floats, results: Floats, unordered: Bools, positive: Bools) -> Response:
        """The model of `results`. The `positive` settings may be taken in logarithms."""
        can_log = bool(results.min() > 0)
        some = np.sort(np.random.default_rng(0).permutation(len(results))[:MOST_FITTED])
        freedom = max(len(results) - amounts.shape[1] - 1, 2)

        def on_scale(is_log: bool, logged: Bools, rows: Any = some, **options: Any) -> Response:
            values = np.log(results) if is_log else results
            features = _features(amounts, logged)
            process = GaussianProcess(features[rows], values[rows], categorical=unordered, noisy=True, **options)
            return cls(process, logged, is_log, freedom, 1 + KERNEL_DOUBT / np.sqrt(len(results)))

        def merit(response: Response) -> float:
            error, sd = response.process.leave_one_out()
            density = -np.log(sd + TINY) - 2.5 * np.log1p((error / (sd + TINY)) ** 2 / 4)  # t with 4 degrees
            stretch = np.log(results[some]).sum() if response.is_log else 0
            return float(density.sum() - stretch + PLAIN_MUST_WIN_BY * response.is_log)

        best = max([on_scale(can_log, positive), on_scale(False, np.zeros_like(positive))], key=merit)
        if len(some) == len(results):
            return best
        return on_scale(best.is_log, best.logged, slice(None), start=best.process.parameters, iterations=0)

    @property
    def scatter(self) -> float:
        """The standard deviation of a single reading; a share of it if `is_log`."""
        return float(self.process.noise)

    def belief(self, amounts: Floats, of_one_reading: bool = False) -> Belief:
        """What is known of the output's true value at each row of `amounts`, or of a single reading there."""
        centre, scale = self.process.predict(_features(amounts, self.logged))
        return Belief(centre, np.hypot(self.widening * scale, self.scatter * of_one_reading), self.freedom, self.is_log)


def _features(amounts: Floats, logged: Bools) -> Floats:
    return np.where(logged, np.log(np.maximum(amounts, TINY)), amounts)
