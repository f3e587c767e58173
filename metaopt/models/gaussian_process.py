"""Regression with error bars."""

from copy import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from metaopt.core.arrays import Floats
from metaopt.models.kernel import LOCAL, WHOLE, Kernel

ROUNDING = 1e-13  # of a column's size; what varies less is constant


class GaussianProcess:
    """A Gaussian process, fitted when it is made. Time grows with the cube of the points: keep to a few hundred.

    Args:
        points: A row per observation and a column per variable, in any units.
        values: A finite number per point, or a column for each of several outputs. These share one kernel.
        categorical: For each column, whether its numbers are mere labels.
        noisy: Whether to expect noise in the values. Its size is estimated.
        local: Whether the points close in on `centre`, where the function is smooth. If not, the kernel also has a
            curve in each single variable, which finds main effects from few points.
        detrend: Whether to take out a least-squares plane first, so that a linear output is predicted exactly.
        centre: The point around which the kernel's polynomial is developed; left out, the mean of the points.
        isotropic: Whether the columns have one unit. If not, each is measured by its own spread.
        start: The `parameters` of an earlier fit to like data, from which fewer iterations are enough.
        iterations: The most steps in the search for the parameters.

    >>> x = np.linspace(0, 3, 10)[:, None]
    >>> mean, sd = GaussianProcess(x, np.sin(x[:, 0])).predict([[1.5]])
    >>> mean.round(2), sd.round(2)
    (array([1.]), array([0.]))
    """

    def __init__(
        self,
        points: ArrayLike,
        values: ArrayLike,
        *,
        categorical: ArrayLike | None = None,
        noisy: bool = False,
        local: bool = False,
        detrend: bool = False,
        centre: ArrayLike | None = None,
        isotropic: bool = False,
        start: Floats | None = None,
        iterations: int = 40,
    ) -> None:
        points = np.asarray(points, float)
        values = np.asarray(values, float)
        if points.ndim != 2 or not points.size or values.ndim not in (1, 2) or len(values) != len(points):
            raise ValueError(f"points need a row for each value, but the shapes are {points.shape} and {values.shape}")
        if not (np.isfinite(points).all() and np.isfinite(values).all()):
            raise ValueError("points and values must be finite; leave out the rows that are not")
        self._features = _Features(points, categorical, centre, isotropic)
        self._points = self._features.of(points)
        self._shape = values.shape[1:]
        residuals = self._standardise(values.reshape(len(points), -1), detrend)

        curves = 0 if local else len(self._features.numeric)
        self._kernel = Kernel(self._features.owners, curves, noisy, LOCAL if local else WHOLE)
        if start is not None:
            self._kernel.set(start)
        if iterations and residuals.any():
            self._kernel.fit(self._points, residuals[:, residuals.any(axis=0)], iterations)
        self._condition(residuals)
        self._amplitude = self._unit * np.sqrt((self._white**2).sum(axis=0) / max(len(points) - 2, 1))

    @property
    def parameters(self) -> Floats:
        """The kernel's fitted parameters, for the `start` of another fit."""
        return self._kernel.parameters

    @property
    def noise(self) -> Floats:
        """The standard deviation of the noise, for each output."""
        noise: Floats = self._amplitude * np.sqrt(self._kernel.weights.noise)
        return noise.reshape(self._shape)

    @property
    def amplitude(self) -> Floats:
        """For each output, the size of the kernel that explains it. The smaller, the likelier its values."""
        return np.reshape(self._amplitude, self._shape)

    def predict(self, points: ArrayLike) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of the function at each point.

        A new measurement there has the deviation `np.hypot(sd, process.noise)`.
        """
        features = self._features.of(np.asarray(points, float))
        white = self._kernel.between(features, self._points) @ self._whitener.T
        mean = self._level + features @ self._plane + self._unit * (white @ self._white)
        variance = np.maximum(self._kernel.variance(features) - (white * white).sum(axis=1), 0)
        sd = np.sqrt(variance)[:, None] * self._amplitude
        return mean.reshape(-1, *self._shape), sd.reshape(-1, *self._shape)

    def leave_one_out(self) -> tuple[Floats, Floats]:
        """Each value less what the other points predict for it, and the standard deviation expected of that error."""
        precision = (self._whitener**2).sum(axis=0)[:, None]
        error = self._unit * (self._whitener.T @ self._white) / precision
        sd = self._amplitude / np.sqrt(precision)
        return error.reshape(-1, *self._shape), sd.reshape(-1, *self._shape)

    def assuming(self, points: ArrayLike) -> Self:
        """The process after measuring at `points` just what it predicts: the same mean, and less doubt near them."""
        features = self._features.of(np.asarray(points, float))
        predicted = self._kernel.between(features, self._points) @ self._whitener.T @ self._white
        process = copy(self)
        process._points = np.vstack([self._points, features])
        process._condition(np.vstack([self._residuals, predicted]))
        return process

    def _standardise(self, values: Floats, detrend: bool) -> Floats:
        """What is left for the kernel to explain, at most 1 in size."""
        count, width = self._points.shape
        self._level = values[(self._points**2).sum(axis=1).argmin()]
        self._plane = np.zeros((width, values.shape[1]))
        if detrend and count > width + 2:
            design = np.column_stack([np.ones(count), self._points])
            fit = np.linalg.lstsq(design, values - self._level, rcond=1e-9)[0]
            self._level = self._level + fit[0]
            self._plane = fit[1:]
        residuals = values - self._level - self._points @ self._plane
        size = np.abs(residuals).max(axis=0)
        varies = size > ROUNDING * np.abs(values).max(axis=0)
        self._unit = size * varies
        return np.where(varies, residuals / np.where(varies, size, 1), 0)

    def _condition(self, residuals: Floats) -> None:
        self._residuals = residuals
        self._whitener = self._kernel.whitener(self._kernel.between(self._points, self._points))
        self._white = self._whitener @ residuals


class _Features:
    """Points as the kernel takes them: the numbers scaled to a norm of about 1, then a column for each label."""

    def __init__(self, points: Floats, categorical: ArrayLike | None, centre: ArrayLike | None, isotropic: bool):
        width = points.shape[1]
        is_label = np.zeros(width, bool) if categorical is None else np.asarray(categorical, bool)
        self.numeric = np.flatnonzero(~is_label)
        self._centre = (points.mean(axis=0) if centre is None else np.asarray(centre, float))[self.numeric]
        spread = ((points[:, self.numeric] - self._centre) ** 2).mean(axis=0)
        if isotropic and len(spread):
            spread[:] = spread.mean()
        self._scale = np.sqrt(np.where(spread > 0, spread, 1) * width)

        labels = [(column, label) for column in np.flatnonzero(is_label) for label in np.unique(points[:, column])]
        self._label_columns = np.array([column for column, _ in labels], np.intp)
        self._labels = np.array([label for _, label in labels])
        self._label_size = np.sqrt(1 / width)
        self.owners = np.concatenate([self.numeric, self._label_columns])

    def of(self, points: Floats) -> Floats:
        if not len(self._labels):
            return np.asarray((points - self._centre) / self._scale)
        numbers = (points[:, self.numeric] - self._centre) / self._scale
        return np.hstack([numbers, self._label_size * (points[:, self._label_columns] == self._labels)])
