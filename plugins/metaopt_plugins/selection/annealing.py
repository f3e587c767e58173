"""Simulated annealing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from metaopt import Bools, Context, Population
from metaopt_plugins.selection.survival import EpsilonLevel, KeepBetter

SAMPLED_RISES = 50


@dataclass
class FirstRises(EpsilonLevel):
    """The first uphill moves, whose median is the unit of the temperature."""

    rises: Sequence[float] = ()
    typical: float = 0


class Anneal(KeepBetter):
    """Like keep-better, but accept a worse child with Metropolis's probability exp(-rise / T)."""

    temperature: float = Field(0.1, gt=0, le=100, description="T, as a multiple of the first moves' typical rise.")

    def rejected(self, parents: Population, children: Population, context: Context) -> Bools:
        is_rejected = super().rejected(parents, children, context)
        is_comparable = (parents.violation == children.violation) & np.isfinite(children.cost + parents.cost)
        uphill = np.flatnonzero(is_rejected & is_comparable)
        if not len(uphill):
            return is_rejected
        rise = children.cost[uphill] - parents.cost[uphill]
        first = context.state_as(FirstRises)
        if len(first.rises) < SAMPLED_RISES:
            first.rises = [*first.rises, *rise.tolist()]
            first.typical = float(np.median(first.rises))
        # An exponential variate exceeds rise / T with the probability exp(-rise / T).
        is_rejected[uphill] = rise > self.temperature * first.typical * context.rng.exponential(size=len(rise))
        return is_rejected
