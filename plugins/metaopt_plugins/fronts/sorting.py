"""What the selections for several objectives share: whole fronts survive, and a rule thins the one that is cut."""

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Ints, Population, Problem
from metaopt_plugins.selection.survival import Selection

HUGE = 1e100  # larger costs count as this, so that their differences and squares are finite


class FrontSelection(Selection):
    """Lets `steps` make children of the shuffled parents, and keeps the best fronts of both."""

    size: int | None = Field(None, ge=1, le=10_000, description="The number of survivors; null for that of parents.")
    children: int | None = Field(None, ge=1, description="So many of the changed individuals are tried; null for all.")

    def refusal(self, problem: Problem) -> str | None:
        return None

    def step(self, population: Population, context: Context) -> Population:
        parents = context.evaluate(population)
        parents = parents[context.rng.permutation(len(parents))]
        children = context.run(self.steps, parents)
        if len(children) == len(parents):
            children = children[(children.genes != parents.genes).any(axis=1)]
        return self.survivors(parents, context.evaluate(children[: self.children]), context)

    def survivors(self, parents: Population, children: Population, context: Context) -> Population:
        import moocore

        size = self.size or len(parents)
        pool = children.join(parents)
        rows = usable_rows(pool)
        if len(rows) <= size or pool.cost.ndim == 1:
            return pool.fittest(size)
        cost = pool.cost[rows].clip(-HUGE, HUGE)
        fronts = moocore.pareto_rank(cost)
        last = np.partition(fronts, size - 1)[size - 1]
        is_candidate = fronts <= last
        kept = self.thinned(cost[is_candidate], fronts[is_candidate], size, context)
        return pool[rows[is_candidate][kept]]

    def thinned(self, cost: Floats, fronts: Ints, size: int, context: Context) -> Ints:
        """The `size` rows that survive: all but some of the last of their `fronts`."""
        raise NotImplementedError


def usable_rows(population: Population) -> Ints:
    """Those that are feasible, and have finite costs."""
    is_finite = np.isfinite(population.cost.reshape(len(population), -1)).all(axis=1)
    return np.flatnonzero(is_finite & (population.violation == 0))


def normalised(cost: Floats, front: Floats) -> Floats:
    """`cost` in units in which `front` spans the unit cube. Where that has no extent, all of `cost` sets the unit."""
    ideal = front.min(axis=0)
    extent = front.max(axis=0) - ideal
    if not extent.all():
        extent = np.where(extent > 0, extent, np.ptp(cost, axis=0))
    scaled: Floats = (cost - ideal) / np.maximum(extent, 1 / HUGE)
    return scaled.clip(-HUGE, HUGE)
