"""The output layer: ridge regression on hidden activations, and its marginal likelihood.

With output weights of variance s² and noise of variance s²·ridge, the targets are normal with covariance
s²(HH' + ridge·I). s² is set to its most likely value, which leaves, per column of targets and up to a constant,

    -log likelihood = n/2 · log(y'(HH' + ridge·I)⁻¹y / n) + 1/2 · log det(HH' + ridge·I).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from metaopt import Floats

LOG_RIDGE_PRIOR = (-4.0, 3.0)  # mean and standard deviation
RIDGES = np.exp(np.linspace(-18, 8, 105))
VANISHING_RIDGE = 1e-12  # stands in for the pseudo-inverse of Eq. 7
ROWS_PER_BLOCK = 2048


def blocks(count: int, size: int = ROWS_PER_BLOCK) -> Iterator[slice]:
    """Slices that cover `count` rows, `size` at a time."""
    return (slice(start, start + size) for start in range(0, count, size))


def likelihood_loss(misfit: Floats, log_det: Floats, rows: int) -> Floats:
    """The formula above, summed over the last axis of `misfit`, which holds y'(HH' + ridge·I)⁻¹y per target."""
    log_variance = np.log(np.maximum(misfit, 1e-300) / rows)
    return np.asarray(0.5 * (rows * log_variance + log_det[..., None]).sum(axis=-1))


def _smaller_gram(hidden: Floats, ridge: Floats, border: int = 0) -> tuple[Floats, Floats]:
    """HH' or H'H plus the ridge, with room for a border; the ridge is raised to where rounding cannot beat it."""
    count, rows, width = hidden.shape
    size = min(rows, width)
    factor = hidden if rows <= width else hidden.mT
    gram = np.zeros((count, size + border, size + border))
    gram[:, :size, :size] = factor @ factor.mT
    diagonal = np.einsum("pii->pi", gram)[:, :size]
    ridge = ridge + 1e-13 * diagonal.sum(axis=1)
    diagonal += ridge[:, None]
    return gram, ridge


def marginal_terms(hidden: Floats, targets: Floats, ridge: Floats) -> tuple[Floats, Floats]:
    """The misfit and the log determinant for each of a stack of activation matrices, with shared or own targets."""
    _, rows, width = hidden.shape
    size = min(rows, width)
    outputs = targets.shape[-1]
    gram, ridge = _smaller_gram(hidden, ridge, border=outputs)
    # Bordered with the right-hand sides, one Cholesky factorisation also does the triangular solve.
    gram[:, size:, :size] = targets.mT if rows <= width else targets.mT @ hidden
    gram[:, size:, size:] = 1e100 * np.eye(outputs)
    factor = np.linalg.cholesky(gram)
    solved = np.square(factor[:, size:, :size]).sum(axis=2)
    misfit = solved if rows <= width else (np.square(targets).sum(axis=-2) - solved) / ridge[:, None]
    log_det = 2 * np.log(np.einsum("pii->pi", factor)[:, :size]).sum(axis=1) + (rows - size) * np.log(ridge)
    return misfit, log_det


def marginal_loss(hidden: Floats, targets: Floats, ridge: Floats) -> Floats:
    """The negative log marginal likelihood for each of a stack of activation matrices."""
    return likelihood_loss(*marginal_terms(hidden, targets, ridge), rows=hidden.shape[1])


def training_error(hidden: Floats, targets: Floats) -> Floats:
    """Eq. 16: the mean squared error of the least-squares fit, for each of a stack of activation matrices."""
    count, rows, width = hidden.shape
    gram, ridge = _smaller_gram(hidden, np.full(count, VANISHING_RIDGE))
    if rows <= width:
        residuals = ridge[:, None, None] * np.linalg.solve(gram, targets[None])
    else:
        residuals = targets - hidden @ np.linalg.solve(gram, hidden.mT @ targets)
    return np.asarray(np.square(residuals).reshape(count, -1).mean(axis=1))


@dataclass(frozen=True)
class Readout:
    """Output weights, and the eigenvectors and eigenvalues of H'H, from which their uncertainty follows."""

    weights: Floats
    basis: Floats
    spectrum: Floats
    ridge: float

    def variance(self, hidden: Floats) -> Floats:
        """The variance of a new measurement, in units of the noise."""
        seen = np.square(hidden @ self.basis)
        unseen = np.maximum(np.square(hidden).sum(axis=1) - seen.sum(axis=1), 0)
        return np.asarray(1 + seen @ (1 / (self.spectrum + self.ridge)) + unseen / self.ridge)

    def left_out(self, hidden: Floats, targets: Floats) -> tuple[Floats, Floats]:
        """The prediction and the variance that each training row would get if it had been left out."""
        leverage = np.square(hidden @ self.basis) @ (1 / (self.spectrum + self.ridge))
        variance = 1 / np.maximum(1 - leverage, 1e-12)
        return targets - (targets - hidden @ self.weights) * variance[:, None], variance


def fit_readout(hidden_of: Callable[[slice], Floats], targets: Floats, ridge: float | None = None) -> Readout:
    """Fit the output weights, by default with the most probable ridge. Memory does not grow with the rows."""
    rows = len(targets)
    width = hidden_of(slice(1)).shape[1]
    if rows <= width:
        hidden = hidden_of(slice(None))
        spectrum, vectors = _spectrum(hidden @ hidden.T)
        basis = hidden.T @ (vectors / np.sqrt(spectrum))
        moments = hidden.T @ targets
    else:
        gram = np.zeros((width, width))
        moments = np.zeros((width, targets.shape[1]))
        for block in blocks(rows):
            hidden = hidden_of(block)
            gram += hidden.T @ hidden
            moments += hidden.T @ targets[block]
        spectrum, basis = _spectrum(gram)
    projections = basis.T @ moments
    if ridge is None:
        ridge = _most_probable_ridge(spectrum, projections, targets)
    weights = basis @ (projections / (spectrum + ridge)[:, None])
    informed = spectrum > 1e-3 * ridge  # along the other directions the data changed next to nothing
    return Readout(weights, np.ascontiguousarray(basis[:, informed]), spectrum[informed], ridge)


def _spectrum(gram: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(gram)
    above_rounding = values > 1e-14 * values[-1]
    return values[above_rounding], vectors[:, above_rounding]


def _most_probable_ridge(spectrum: Floats, projections: Floats, targets: Floats) -> float:
    rows = len(targets)
    shifted = spectrum + RIDGES[:, None]
    explained = np.square(projections) / spectrum[:, None]
    beyond_reach = np.maximum(np.square(targets).sum(axis=0) - explained.sum(axis=0), 0)
    misfit = (1 / shifted) @ explained + beyond_reach / RIDGES[:, None]
    log_det = np.log(shifted).sum(axis=1) + (rows - len(spectrum)) * np.log(RIDGES)
    mean, deviation = LOG_RIDGE_PRIOR
    loss = likelihood_loss(misfit, log_det, rows) + 0.5 * np.square((np.log(RIDGES) - mean) / deviation)
    return float(RIDGES[loss.argmin()])
