"""What repeated measurements say about their own setting, beyond the smooth model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from metaopt import Floats
from metaopt_problems.elm.samples import Samples

FEWEST_REPEATS = 10  # rows beyond the first of each setting, from which to estimate their scatter


@dataclass(frozen=True)
class Replicates:
    """Moves the prediction at a repeated setting towards its measured mean, as far as that mean deserves."""

    settings: Floats
    offsets: Floats

    @classmethod
    def learn(cls, samples: Samples, predict: Callable[[Floats], Floats], squared_error: float) -> Self | None:
        """`squared_error` is the smooth model's on unseen settings: scatter plus what the model misses."""
        x, means, _ = samples.means
        counts = np.bincount(samples.setting)
        repeats = len(samples) - len(x)
        if repeats < FEWEST_REPEATS:
            return None
        scatter = np.square(samples.y - means[samples.setting, 0]).sum() / repeats
        missed = squared_error - scatter
        if missed <= 0:
            return None
        repeated = counts > 1
        trust = missed / (missed + scatter / counts[repeated])
        return cls(x[repeated], trust * (means[repeated, 0] - predict(x[repeated])))

    def offsets_at(self, x: Floats) -> Floats:
        """What to add to the smooth prediction for each row; 0 at a setting that was not repeated."""
        known = dict(zip(map(tuple, self.settings.tolist()), self.offsets.tolist(), strict=True))
        return np.array([known.get(tuple(row), 0.0) for row in x.tolist()])
