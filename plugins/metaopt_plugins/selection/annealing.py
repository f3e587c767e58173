"""Simulated annealing."""

import numpy as np
from pydantic import Field

from metaopt import Bools, Context, Population
from metaopt_plugins.selection.survival import KeepBetter


class Anneal(KeepBetter):
    """Like keep-better, but accept a worse child with Metropolis's probability exp(-rise / T)."""

    temperature: float = Field(0.1, gt=0, le=100, description="T, as a multiple of the first moves' typical rise.")

    def rejected(self, parents: Population, children: Population, context: Context) -> Bools:
        worse = super().rejected(parents, children, context)
        is_comparable = (parents.violation == children.violation) & np.isfinite(children.cost + parents.cost)
        uphill = np.flatnonzero(worse & is_comparable)
        if len(uphill):
            rise = children.cost[uphill] - parents.cost[uphill]
            rises = context.state.setdefault("rises", [])
            if len(rises) < 50:
                rises += rise.tolist()
                context.state["typical"] = float(np.median(rises))
            worse[uphill] = rise > self.temperature * context.state["typical"] * context.rng.exponential(size=len(rise))
        return worse
