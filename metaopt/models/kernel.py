"""The covariance of a Gaussian process, and the likelihood by which its parameters are chosen."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from metaopt.core.arrays import Floats, Ints

JITTER = 1e-13  # of the diagonal
ADDITIVE_LENGTHS = (0.5, 2.0)
FARTHEST = 7  # standard deviations of its prior that a parameter may go


class Prior(NamedTuple):
    """What is expected of the logarithms of the parameters."""

    length: float
    length_sd: float  # of each variable's own
    shared_length_sd: float  # of a factor that all lengths have in common
    polynomial_sd: float  # of a factor that the polynomial's weights have in common


WHOLE = Prior(1.2, 0.3, 0.6, 0.5)
LOCAL = Prior(1.2, 0.3, 0.4, 1)


class Weights(NamedTuple):
    """The variance of each term of the kernel. That of the Matern term is 1."""

    constant: float
    linear: float
    quadratic: float
    squares: float  # a parabola in each variable
    bowl: float  # one parabola in all
    short: float  # a curve in each variable
    long: float
    noise: float


USUAL_LOG_WEIGHTS = Weights(0, 0, -1, -1, 0, -4, -2, -28)
WEIGHT_SDS = np.array(Weights(2, 2, 2, 2, 2, 3, 3, 4))
IS_POLYNOMIAL = np.array(Weights(1, 1, 1, 1, 1, 0, 0, 0))
USUAL_LOG_NOISE = -3.0  # where noise is expected


class Kernel:
    """Matern 5/2 with a length per variable, plus a quadratic polynomial, plus a sum of curves in single variables.

    Args:
        owners: For each column of the points, the variable that it belongs to. The points' norms should be about 1.
        curves: The number of leading columns that get a curve of their own.
        noisy: Whether to expect noise.
        prior: What else to expect.
    """

    def __init__(self, owners: Ints, curves: int, noisy: bool, prior: Prior) -> None:
        self._prior = prior
        self._owners = owners
        self._curves = curves
        self._usual = np.array(USUAL_LOG_WEIGHTS._replace(noise=USUAL_LOG_NOISE) if noisy else USUAL_LOG_WEIGHTS)
        self.set(np.zeros(len(self._usual) + 2 + owners.max() + 1))

    def set(self, parameters: Floats) -> None:
        """Take the log weights, the shared log length and each variable's, in standard deviations of their priors."""
        count = len(self._usual)
        shared = self._prior.length + self._prior.shared_length_sd * parameters[count]
        self.parameters = parameters
        self.weights = Weights(
            *np.exp(
                self._usual
                + WEIGHT_SDS * parameters[:count]
                + self._prior.polynomial_sd * parameters[count + 1] * IS_POLYNOMIAL
            ).tolist()
        )
        self.lengths = np.exp(shared + self._prior.length_sd * parameters[count + 2 :])[self._owners]

    def between(self, first: Floats, second: Floats) -> Floats:
        """The covariance of each of the `first` points with each of the `second`, without noise."""
        return self._sum(_Terms(first / self.lengths, second / self.lengths), self.curves(first, second))

    def variance(self, points: Floats) -> Floats:
        """The diagonal of `between(points, points)`."""
        w = self.weights
        squares = (points / self.lengths) ** 2
        norms = squares.sum(axis=1)
        level = 1 + w.constant + (w.short + w.long) * bool(self._curves)
        variance: Floats = level + (w.linear + (w.quadratic + w.bowl) * norms) * norms
        variance += w.squares * (squares * squares).sum(axis=1)
        return variance

    def whitener(self, covariance: Floats) -> Floats:
        """The inverse Cholesky factor of `covariance` with the noise, and with as little jitter as it takes."""
        diagonal = covariance.diagonal()
        noisy = covariance.copy()
        for jitter in JITTER * 100.0 ** np.arange(8):
            noisy.flat[:: len(noisy) + 1] = diagonal * (1 + jitter) + self.weights.noise
            factor, failed = lapack.dpotrf(noisy, lower=True)
            if not failed:
                break
        inverse: Floats = lapack.dtrtri(factor, lower=True)[0]
        return inverse

    def fit(self, points: Floats, values: Floats, iterations: int) -> None:
        """Move the parameters towards the most probable ones. Each column of `values` has a scale of its own."""
        additive = self.curves(points, points)
        tried: list[tuple[float, Floats]] = []

        def loss(parameters: Floats) -> tuple[float, Floats]:
            if len(tried) > iterations + 1:  # scipy would finish a line search that rounding has spoilt
                raise StopIteration
            self.set(parameters.copy())
            surprise, gradient = self.surprise(points, values, additive)
            surprise += float(parameters @ parameters) / 2
            tried.append((surprise, self.parameters))
            return surprise / len(points), (gradient + parameters) / len(points)

        bounds = [(-FARTHEST, FARTHEST)] * len(self.parameters)
        with suppress(StopIteration):
            minimize(loss, self.parameters, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-4})
        self.set(min(tried, key=lambda trial: trial[0])[1])

    def surprise(self, points: Floats, values: Floats, additive: list[Floats]) -> tuple[float, Floats]:
        """The negative log likelihood for a column of `values`, on average, and its gradient in the parameters."""
        w = self.weights
        count, columns = values.shape
        u = points / self.lengths
        terms = _Terms(u, u)
        whitener = self.whitener(self._sum(terms, additive))
        white = whitener @ values
        variances = (white * white).sum(axis=0) / count
        surprise = count / 2 * np.log(variances).sum() / columns - np.log(whitener.diagonal()).sum()

        # The derivative in a parameter is the sum of `pull` times the derivative of the covariance.
        alpha = whitener.T @ (white / np.sqrt(variances * columns))
        pull = (whitener.T @ whitener - alpha @ alpha.T) / 2
        squares = u * u
        norms = squares.sum(axis=1)
        pull_gram = pull * terms.gram
        pull_norms = pull @ norms
        pull_squares = (squares * (pull @ squares)).sum(axis=0)
        curves = [np.vdot(pull, curve) for curve in additive] or [0, 0]
        polynomial = [pull.sum(), pull_gram.sum(), np.vdot(pull_gram, terms.gram), pull_squares.sum()]
        by_weight = np.multiply(w, [*polynomial, norms @ pull_norms, *curves, pull.trace()])

        pull_matern = pull * terms.slope * (5 / 3)
        cross = pull_matern + w.linear * pull + 2 * w.quadratic * pull_gram
        by_length = (2 * pull_matern.sum(axis=1) - 4 * w.bowl * pull_norms) @ squares
        by_length -= 2 * (u * (cross @ u)).sum(axis=0) + 4 * w.squares * pull_squares
        by_variable = self._prior.length_sd * np.bincount(self._owners, by_length)
        return surprise, np.concatenate(
            [
                WEIGHT_SDS * by_weight,
                [self._prior.shared_length_sd * by_length.sum(), self._prior.polynomial_sd * by_weight @ IS_POLYNOMIAL],
                by_variable,
            ]
        )

    def _sum(self, terms: _Terms, additive: list[Floats]) -> Floats:
        w = self.weights
        total: Floats = terms.matern + w.constant + (w.linear + w.quadratic * terms.gram) * terms.gram
        total += terms.first_squares @ (w.squares * terms.second_squares.T + w.bowl * terms.second_norms)
        if additive:
            total += w.short * additive[0] + w.long * additive[1]
        return total

    def curves(self, first: Floats, second: Floats) -> list[Floats]:
        """For each of two lengths, the mean over the variables of a kernel in one variable."""
        if not (count := self._curves):
            return []
        gaps = first.T[:count, :, None] - second.T[:count, None, :]
        gaps *= gaps
        return [(length**2 / count / count / (length**2 / count + gaps)).sum(axis=0) for length in ADDITIVE_LENGTHS]


class _Terms:
    """What the kernel needs of two sets of points, each divided by the lengths."""

    def __init__(self, first: Floats, second: Floats) -> None:
        self.gram = first @ second.T
        self.first_squares = first * first
        self.second_squares = second * second
        self.second_norms = self.second_squares.sum(axis=1)
        squared = 5 * np.abs(self.first_squares.sum(axis=1)[:, None] + self.second_norms - 2 * self.gram)
        distance = np.sqrt(squared)
        decay = np.exp(-distance)
        self.slope = (1 + distance) * decay
        self.matern = self.slope + squared * decay / 3
