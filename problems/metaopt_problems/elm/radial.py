"""A kernel ELM (Huang, Zhou, Ding and Zhang, 2012): a radial neuron at each training row, in place of random ones.

Random neurons span smooth functions well, but it takes a great many to resolve what differs between neighbouring rows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from metaopt import Bools, Floats, Ints
from metaopt_problems.elm.network import Scaling, owners
from metaopt_problems.elm.ridge import LOG_RIDGE_PRIOR, blocks
from metaopt_problems.elm.samples import Samples

MOST_CENTRES = 2000
MOST_LEARNED = 800  # distinct rows from which the layer's parameters are learned
STEPS = 40
LEAST_RIDGE = 1e-9  # of the kernel's variance; keeps rounding from spoiling its factorisation
# Mean and standard deviation of the normal priors on the logarithms.
LOG_STRETCH_PRIOR = (0.0, 2.0)
LOG_BROAD_PRIOR = (0.0, 3.0)
BROADER = 4  # times as wide as the narrow neurons


@dataclass(frozen=True)
class RadialLayer:
    """At each centre a narrow and a broad Matern 5/2 neuron."""

    stretch: Floats  # of each feature
    broad: float  # the variance of the broad neurons' sum, where the narrow ones' is 1

    def activations(self, inputs: Floats, centres: Floats) -> Floats:
        """The kernel: for each row of `inputs`, a column for each of the `centres`."""
        distance = _distances(inputs * self.stretch, centres * self.stretch)
        return _matern(distance)[0] + self.broad * _matern(distance / BROADER)[0]

    @property
    def variance(self) -> float:
        """The kernel of a row with itself."""
        return 1 + self.broad


def _distances(first: Floats, second: Floats) -> Floats:
    squared: Floats = first @ (-2 * second.T)
    squared += np.square(first).sum(axis=-1, keepdims=True)
    squared += np.square(second).sum(axis=-1)
    return np.sqrt(np.abs(squared, out=squared), out=squared)


def _matern(r: Floats) -> tuple[Floats, Floats]:
    """k = (1 + r + r²/3) exp(-r), and -6 dk/d(r²)."""
    decay = np.exp(-r)
    slope = (1 + r) * decay
    return slope + r * r * decay / 3, slope


def most_probable(inputs: Floats, targets: Floats, weights: Floats, owner: Ints) -> tuple[RadialLayer, float]:
    """The layer and the ridge with the least negative log posterior.

    Each step factorises a matrix of all the rows, so it follows the exact gradient instead of a recipe's search.
    """
    from scipy.linalg import lapack
    from scipy.optimize import minimize

    rows = len(inputs)
    mean, deviation = np.array([*[LOG_STRETCH_PRIOR] * (owner[-1] + 1), LOG_BROAD_PRIOR, LOG_RIDGE_PRIOR]).T

    def layer_at(logs: Floats) -> tuple[RadialLayer, float]:
        *stretch, broad, ridge = np.exp(logs).tolist()
        return RadialLayer(np.array(stretch)[owner], broad), ridge + LEAST_RIDGE * (1 + broad)

    def loss(logs: Floats) -> tuple[float, Floats]:
        layer, ridge = layer_at(logs)
        stretched = inputs * layer.stretch
        distance = _distances(stretched, stretched)
        narrow, narrow_slope = _matern(distance)
        broad, broad_slope = _matern(distance / BROADER)
        gram = narrow + layer.broad * broad
        gram.flat[:: rows + 1] += ridge / weights
        factor = lapack.dpotrf(gram.T, lower=True, overwrite_a=True)[0]
        inverse = lapack.dpotri(factor, lower=True)[0]
        inverse += np.tril(inverse, -1).T
        solved = inverse @ targets
        misfit = max(targets @ solved, 1e-300)
        surprise = (logs - mean) / deviation
        value = rows / 2 * np.log(misfit / rows) + np.log(factor.diagonal()).sum() + surprise @ surprise / 2

        # The derivative in a parameter is the sum of `pull` times the derivative of the kernel.
        pull = (inverse.T - np.outer(solved, solved * (rows / misfit))) / 2
        slope = pull * (narrow_slope + layer.broad / BROADER**2 * broad_slope)
        by_feature = 2 / 3 * (stretched * (slope @ stretched - slope.sum(axis=1)[:, None] * stretched)).sum(axis=0)
        by_ridge = np.exp(logs[-1]) * (pull.diagonal() / weights).sum()
        gradient = np.array([*np.bincount(owner, by_feature), layer.broad * np.vdot(pull, broad), by_ridge])
        return value / rows**0.5, (gradient + surprise / deviation) / rows**0.5  # for a first step of a sane length

    bounds = np.column_stack([mean - 4 * deviation, mean + 4 * deviation])
    options = {"maxfun": STEPS, "ftol": 1e-4}
    return layer_at(minimize(loss, mean, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x)


@dataclass(frozen=True)
class RadialNetwork:
    """A radial layer with its scaling. It has the methods of `Network`."""

    scaling: Scaling
    layer: RadialLayer
    settings: Ints  # of the training rows, in order, at which the neurons lie
    centres: Floats  # their inputs
    targets: Floats
    ridges: Floats  # one for each, smaller for a setting with replicates
    ridge: float  # of a single measurement

    @classmethod
    def learn(cls, samples: Samples, log: bool) -> Self:
        """The network with the most probable layer."""
        scaling = Scaling.learn(samples, log)
        seen = np.random.default_rng(0).permutation(len(samples.means.x))[:MOST_LEARNED]
        x, targets, weights = (part[seen] for part in samples.means)
        layer, ridge = most_probable(scaling.inputs(x), scaling.targets(targets)[:, 0], weights, owners(samples.levels))
        return cls.fit(samples, log, layer, ridge)

    def refitted(self, samples: Samples) -> Self:
        """The same kind of neurons and the same ridge, at other `samples`."""
        return self.fit(samples, self.scaling.is_log, self.layer, self.ridge)

    @classmethod
    def fit(cls, samples: Samples, log: bool, layer: RadialLayer, ridge: float) -> Self:
        """Put a neuron at each distinct row, or at as many as there may be."""
        scaling = Scaling.learn(samples, log)
        settings = np.sort(np.random.default_rng(0).permutation(len(samples.means.x))[:MOST_CENTRES])
        x, targets, weights = (part[settings] for part in samples.means)
        return cls(scaling, layer, settings, scaling.inputs(x), scaling.targets(targets), ridge / weights, ridge)

    @cached_property
    def _whitener(self) -> Floats:
        """The inverse of the kernel's Cholesky factor. It is not stored, since it would make the file large."""
        from scipy.linalg import lapack

        gram = self.layer.activations(self.centres, self.centres)
        gram += np.diag(self.ridges)
        return np.asarray(lapack.dtrtri(np.linalg.cholesky(gram), lower=True)[0])

    @cached_property
    def _weights(self) -> Floats:
        return self._whitener.T @ (self._whitener @ self.targets)

    def outputs(self, x: Floats) -> Floats:
        """A row for each row of `x`: the target in its own units."""
        # As a stack of one-row matrices, so that not even the rounding of a row depends on the others.
        inputs = self.scaling.inputs(x)[:, None, :]
        parts = [self.layer.activations(inputs[rows], self.centres) @ self._weights for rows in blocks(len(x), 128)]
        return self.scaling.outputs(np.concatenate(parts)[:, 0])

    def deviations(self, x: Floats, outputs: Floats) -> Floats:
        """The standard deviation of a new measurement, up to a constant factor."""
        inputs = self.scaling.inputs(x)
        seen = [self.layer.activations(inputs[rows], self.centres) @ self._whitener.T for rows in blocks(len(x))]
        unseen = np.maximum(self.layer.variance - np.square(np.concatenate(seen)).sum(axis=1), 0)
        return self.scaling.deviations(np.sqrt(1 + unseen / self.ridge), outputs)

    def left_out(self, samples: Samples, settings: Ints | Bools) -> tuple[Floats, Floats]:
        """Outputs and deviations at some of the training settings, each as if it had been left out."""
        x = samples.means.x
        precision = np.square(self._whitener).sum(axis=0)
        outputs = np.empty((len(x), 1))
        deviations = np.empty(len(x))
        own = outputs[self.settings] = self.scaling.outputs(self.targets - self._weights / precision[:, None])
        unseen = np.maximum(1 / precision - self.ridges, 0)
        deviations[self.settings] = self.scaling.deviations(np.sqrt(1 + unseen / self.ridge), own)
        if len(others := np.setdiff1d(np.arange(len(x))[settings], self.settings)):
            outputs[others] = self.outputs(x[others])
            deviations[others] = self.deviations(x[others], outputs[others])
        return outputs[settings], deviations[settings]
