"""Tuned networks, blended and calibrated on rows that they have not seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np

from metaopt import Floats, InputError, Ints, Problem, Result
from metaopt_problems.elm.network import Network
from metaopt_problems.elm.radial import RadialNetwork
from metaopt_problems.elm.replicates import Replicates
from metaopt_problems.elm.samples import Samples
from metaopt_problems.elm.tuning import Tuning
from metaopt_problems.threads import one_thread

CALIBRATION_ROWS = 4000
GROUP_FOLDS = 5
ENOUGH_FOR_QUANTILES = 100  # settings; with fewer, the tails of the errors are taken from Student's t
SHARPNESSES = np.geomspace(0.1, 30, 40)

type Tuned = Sequence[tuple[Tuning, Floats]]
"""Each search for one target, with the best point that it found."""


def solve_each(tunings: list[Tuning], solve: Callable[[Problem], Result]) -> Tuned:
    """Run the searches one after the other."""
    return [(tuning, best_point(solve(tuning))) for tuning in tunings]


def best_point(result: Result) -> Floats:
    """The hidden layer that a search found."""
    if not result.feasible:
        raise InputError("the search scored no hidden layer; give it a larger budget")
    return np.asarray(result.x, dtype=float)


@dataclass(frozen=True)
class Predictor:
    """The model of one target."""

    networks: list[Network | RadialNetwork]
    shares: Floats  # of each network in a prediction
    noises: Floats  # the factor that turns each network's deviations into standard deviations
    scores: Floats  # sorted sizes of errors on unseen rows, in standard deviations
    settings: int  # the number of distinct rows, or of groups, that it was fitted to
    sharpness: float = 1.0  # for classes: the factor on the outputs before the softmax
    replicates: Replicates | None = None
    sign: int = 0  # 1 if no measurement was negative, -1 if none was positive; predictions then keep to that side

    @classmethod
    def fit(cls, tuned: Tuned, samples: Samples) -> Self:
        """Fit output weights to `samples` for each tuned layer, then blend and calibrate the networks."""
        with one_thread():
            networks: list[Network | RadialNetwork] = [tuning.network(point, samples) for tuning, point in tuned]
            networks += [tuning.radial.refitted(samples) for tuning, _ in tuned if tuning.radial]
            rows = np.random.default_rng(0).permutation(len(samples))[:CALIBRATION_ROWS]
            unseen = [_unseen(network, samples, rows) for network in networks]
        outputs, deviations = map(np.array, zip(*unseen, strict=True))
        measured = samples.y[rows]
        settings = samples.unit_count
        if samples.classes:
            return cls(networks, np.ones(1), np.ones(1), np.ones(1), settings, _sharpness(outputs[0], measured))
        errors = outputs[:, :, 0] - measured
        shares = _shares(errors)
        noises = np.sqrt(np.square(errors / deviations).mean(axis=1))
        scores = np.abs(shares @ errors) / np.maximum((shares * noises) @ deviations, 1e-300)
        # Leaving a row out does not undo its part in the tuning, so its error is a little too small.
        tuned_numbers = len(samples.names) + 3
        scores *= 1 + tuned_numbers / settings
        used = np.flatnonzero(shares)
        smooth = cls([networks[index] for index in used], shares[used], noises[used], np.sort(scores), settings)
        replicates = Replicates.learn(samples, smooth.predict, np.square(shares @ errors).mean())
        sign = int(samples.y.min() >= 0) - int(samples.y.max() <= 0)
        return replace(smooth, replicates=replicates, sign=sign)

    def predict(self, x: Floats) -> Floats:
        """The target, or the index of the likeliest class."""
        outputs = [network.outputs(x) for network in self.networks]
        return self._centre(x, outputs) if outputs[0].shape[1] == 1 else outputs[0].argmax(axis=1).astype(float)

    def _centre(self, x: Floats, outputs: list[Floats]) -> Floats:
        offsets = self.replicates.offsets_at(x) if self.replicates else 0
        return self._signed(self._blend(outputs)[:, 0] + offsets)

    def _signed(self, values: Floats) -> Floats:
        return np.where(self.sign * values < 0, 0.0, values)

    def probabilities(self, x: Floats) -> Floats:
        """A row for each row of `x`, and a column for each class."""
        return _softmax(self.sharpness * self.networks[0].outputs(x))

    def interval(self, x: Floats, level: float) -> tuple[Floats, Floats, Floats]:
        """The prediction, and the limits within which a share `level` of new measurements fall."""
        if not 0 < level < 1:
            raise InputError(f"the level of an interval lies between 0 and 1, such as 0.95, not {level}")
        outputs = [network.outputs(x) for network in self.networks]
        parts = zip(self.networks, outputs, self.noises, strict=True)
        deviation = self._blend([noise * network.deviations(x, output) for network, output, noise in parts])
        centre = self._centre(x, outputs)
        reach = self._reach(level) * deviation
        return centre, self._signed(centre - reach), self._signed(centre + reach)

    def _blend(self, parts: list[Floats]) -> Floats:
        return np.asarray(sum(share * part for share, part in zip(self.shares, parts, strict=True)))

    def _reach(self, level: float) -> float:
        """The half-width of an interval, in standard deviations."""
        if self.settings >= max(ENOUGH_FOR_QUANTILES, 2 / (1 - level)):
            return float(np.quantile(self.scores, level, method="weibull"))
        from scipy.special import stdtrit

        return float(stdtrit(max(self.settings - 1, 1), (1 + level) / 2) * np.sqrt(np.square(self.scores).mean()))


def _unseen(network: Network | RadialNetwork, samples: Samples, rows: Ints) -> tuple[Floats, Floats]:
    """Outputs and deviations for `rows`, from output weights that saw neither their replicates nor their group."""
    if samples.groups is None or samples.unit_count < 2:
        settings, place = np.unique(samples.setting[rows], return_inverse=True)
        outputs, deviations = network.left_out(samples, settings)
        return outputs[place], deviations[place]
    outputs = np.empty((len(rows), samples.classes or 1))
    deviations = np.empty(len(rows))
    for fold in samples.folds(GROUP_FOLDS, np.random.default_rng(0)):
        inside = fold[rows]
        if inside.any():
            other = network.refitted(samples[~fold])
            outputs[inside] = other.outputs(samples.x[rows[inside]])
            deviations[inside] = other.deviations(samples.x[rows[inside]], outputs[inside])
    return outputs, deviations


def _shares(errors: Floats) -> Floats:
    """The mix of a few networks with the least squared error: the best of the optima on each face of the simplex."""
    count = len(errors)
    products = errors @ errors.T
    products = products / (products.trace() or 1) + 1e-12 * np.eye(count)
    mixes: list[Floats] = []
    faces = [list(face) for size in range(1, count + 1) for face in combinations(range(count), size)]
    for face in faces:
        mix = np.zeros(count)
        mix[face] = np.linalg.solve(products[np.ix_(face, face)], np.ones(len(face)))
        if (mix >= 0).all():
            mixes.append(mix / mix.sum())
    return mixes[int(np.argmin([mix @ products @ mix for mix in mixes]))]


def _softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def _sharpness(outputs: Floats, classes: Floats) -> float:
    rows = np.arange(len(classes))
    own = classes.astype(np.intp)
    likelihoods = [np.log(_softmax(factor * outputs)[rows, own] + 1e-12).sum() for factor in SHARPNESSES]
    return float(SHARPNESSES[np.argmax(likelihoods)])
