"""One extreme learning machine: scaling, a fixed hidden layer, and output weights by least squares (Eq. 1 to 7)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from metaopt import Bools, Floats, Ints
from metaopt_problems.elm.ridge import Readout, blocks, fit_readout
from metaopt_problems.elm.samples import Samples

CATEGORY_STEP = 1.4  # two categories lie as far apart as the two values of a standardised binary input
FARTHEST = 1e6  # standard deviations; keeps single precision finite


@dataclass(frozen=True)
class Scaling:
    """Standardised numbers, or their logarithms, and one indicator per category."""

    levels: Ints
    log_floor: Floats  # per input: 0, or its logarithm is taken and this is the least value that it counts as
    centre: Floats
    spread: Floats
    log_target: bool
    target_centre: Floats
    target_spread: float

    @classmethod
    def learn(cls, samples: Samples, log: bool) -> Self:
        """With `log`, every positive column is taken in logarithms, where a power law is a plane."""
        x, targets, weights = samples.means
        log_floor = np.where(log & (samples.levels == 0), np.maximum(x.min(axis=0), 0) / 100, 0)
        log_target = log and not samples.classes and bool(targets.min() > 0)
        features = _features(x, samples.levels, log_floor)
        varies = np.ptp(features, axis=0) > 1e-12 * np.abs(features).max(axis=0)
        spread = np.where(samples.levels[owners(samples.levels)] > 0, 1 / CATEGORY_STEP, features.std(axis=0))
        targets = np.log(targets) if log_target else targets
        target_centre = np.average(targets, axis=0, weights=weights)
        target_spread = float(np.sqrt(np.square(targets - target_centre).mean())) or 1.0
        spread = np.where(varies, spread, np.inf)  # what never varied in training has no effect later
        return cls(samples.levels, log_floor, features.mean(axis=0), spread, log_target, target_centre, target_spread)

    @property
    def is_log(self) -> bool:
        """Whether any logarithm is taken."""
        return self.log_target or bool(self.log_floor.any())

    def inputs(self, x: Floats) -> Floats:
        """The standardised features of the rows of `x`."""
        if x.shape[1] < len(self.levels):  # the last input was the group, and these rows come from a new one
            x = np.column_stack([x, np.full(len(x), self.levels[-1])])
        standard = (_features(x, self.levels, self.log_floor) - self.centre) / self.spread
        return np.asarray(np.nan_to_num(standard).clip(-FARTHEST, FARTHEST))

    def targets(self, targets: Floats) -> Floats:
        """Targets on the scale on which the output weights are fitted."""
        return ((np.log(targets) if self.log_target else targets) - self.target_centre) / self.target_spread

    def outputs(self, standard: Floats) -> Floats:
        """The reverse of `targets`."""
        outputs = standard * self.target_spread + self.target_centre
        return np.exp(outputs.clip(-300, 300)) if self.log_target else outputs

    def deviations(self, standard: Floats, outputs: Floats) -> Floats:
        """Standard deviations in the target's units, around `outputs`."""
        return standard * self.target_spread * (outputs[:, 0] if self.log_target else 1)


def owners(levels: Ints) -> Ints:
    """For each feature, the input that it comes from."""
    return np.repeat(np.arange(len(levels)), np.maximum(levels, 1))


def _features(x: Floats, levels: Ints, log_floor: Floats) -> Floats:
    """Numbers and indicators. A category that is unknown, with index -1, gives NaN, and so the average."""
    logged = log_floor > 0
    x = x.copy()
    x[:, logged] = np.log(np.maximum(x[:, logged], log_floor[logged]))
    if not levels.any():
        return x
    owner = owners(levels)
    category = np.arange(len(owner)) - np.searchsorted(owner, owner)
    x = x[:, owner]
    return np.where(levels[owner] == 0, x, np.where(x < 0, np.nan, x == category))


@dataclass(frozen=True)
class Layers:
    """A stack of hidden layers, one per candidate."""

    weights: Floats  # candidates x (features + 1) x neurons; the last row holds the biases
    links: Floats  # candidates x features: the gains of direct links from input to output; no columns without them
    sigmoid: bool  # else tanh, divided by the root of the number of neurons so that any number gives the same variance

    def activations(self, inputs: Floats) -> Floats:
        """H of Eq. 4 for each candidate, followed by the direct links and a constant."""
        if self.sigmoid:
            return np.asarray(_logistic(inputs, self.weights, slope=1, height=1), dtype=float)
        neurons = self.weights.shape[2]
        amplitude = neurons**-0.5
        tanh = _logistic(inputs, self.weights, slope=2, height=2 * amplitude)  # in half the time of np.tanh
        tanh -= amplitude
        hidden = np.empty((*tanh.shape[:2], neurons + self.links.shape[1] + 1))
        hidden[:, :, :neurons] = tanh
        hidden[:, :, neurons:-1] = inputs * self.links[:, None, :]
        hidden[:, :, -1] = 1
        return hidden


def _logistic(inputs: Floats, weights: Floats, slope: float, height: float) -> NDArray[np.float32]:
    """height / (1 + exp(-slope (w·x + b))), in place and in single precision, whose error is far below any ridge."""
    with_ones = np.ones((*inputs.shape[:-1], inputs.shape[-1] + 1), np.float32)
    with_ones[..., :-1] = inputs
    values = with_ones @ (-slope * weights).astype(np.float32)
    with np.errstate(over="ignore"):
        np.exp(values, out=values)
    values += 1
    np.divide(height, values, out=values)
    return values


@dataclass(frozen=True)
class Network:
    """One hidden layer with its scaling and its output weights."""

    scaling: Scaling
    layer: Layers
    readout: Readout

    @classmethod
    def fit(cls, samples: Samples, log: bool, layer: Layers, ridge: float | None = None) -> Self:
        """Fit the output weights for `layer`, with this `ridge` or else the most probable one."""
        scaling = Scaling.learn(samples, log)
        x, targets, weights = samples.means
        roots = np.sqrt(weights)[:, None]

        def hidden(rows: slice) -> Floats:
            return np.asarray(layer.activations(scaling.inputs(x[rows]))[0] * roots[rows])

        return cls(scaling, layer, fit_readout(hidden, scaling.targets(targets) * roots, ridge))

    def refitted(self, samples: Samples) -> Self:
        """The same hidden layer and ridge, with output weights for other `samples`."""
        return self.fit(samples, self.scaling.is_log, self.layer, self.readout.ridge)

    def _hidden(self, x: Floats) -> Floats:
        return np.asarray(self.layer.activations(self.scaling.inputs(x))[0])

    def outputs(self, x: Floats) -> Floats:
        """A row for each row of `x`: the target in its own units, or a score for each class."""
        # As a stack of one-row matrices, so that not even the rounding of a row depends on the others.
        inputs = self.scaling.inputs(x)[:, None, :]
        parts = [self.layer.activations(inputs[rows]) @ self.readout.weights for rows in blocks(len(x), 128)]
        return self.scaling.outputs(np.concatenate(parts)[:, 0])

    def deviations(self, x: Floats, outputs: Floats) -> Floats:
        """The standard deviation of a new measurement, up to a constant factor."""
        variance = np.concatenate([self.readout.variance(self._hidden(x[rows])) for rows in blocks(len(x))])
        return self.scaling.deviations(np.sqrt(variance), outputs)

    def left_out(self, samples: Samples, settings: Ints | Bools) -> tuple[Floats, Floats]:
        """Outputs and deviations at some of the training settings, each as if it had been left out."""
        x, targets, weights = (part[settings] for part in samples.means)
        roots = np.sqrt(weights)[:, None]
        weighted, variance = self.readout.left_out(self._hidden(x) * roots, self.scaling.targets(targets) * roots)
        outputs = self.scaling.outputs(weighted / roots)
        return outputs, self.scaling.deviations(np.sqrt(1 + (variance - 1) / weights), outputs)
