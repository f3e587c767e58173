"""A move that takes its direction and its length from the neighbours on the front."""

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Ints, Operator, Population
from metaopt_plugins.draws import random_below
from metaopt_plugins.fronts.sorting import HUGE, normalised, usable_rows


class NeighbourStep(Operator):
    """Add a random share of the difference between two individuals whose objectives are near one's own.

    Such differences run along the optimal set, however it is turned or bent (Li and Zhang 2009). Genes stop at a wall.
    """

    neighbours: int | None = Field(10, ge=2, description="The two are among so many nearest; null for anyone.")
    scale: float = Field(0.8, gt=0, le=2, description="The largest share; the least is a quarter of it.")

    def step(self, population: Population, context: Context) -> Population:
        rng = context.rng
        population = context.evaluate(population)
        x = population.genes
        count = len(x)
        choices = min(self.neighbours or count, count)
        first = random_below(rng, choices, count)
        second = (first + 1 + random_below(rng, choices - 1, count)) % choices
        if choices < count:
            first, second = nearest(places(population), choices)[np.arange(count), [first, second]]
        shares = self.scale * rng.uniform(0.25, 1, (count, 1))
        return population.moved((x + shares * (x[first] - x[second])).clip(0, 1))


def places(population: Population) -> Floats:
    """The normalised costs; the genes, while there is no front."""
    rows = usable_rows(population)
    if len(rows) < 2 or population.cost.ndim == 1:
        return population.genes
    cost = population.cost.clip(-HUGE, HUGE)
    return normalised(cost, cost[rows])


def nearest(points: Floats, count: int) -> Ints:
    """For each point the rows of so many nearest, itself included, in no order."""
    distances = (points**2).sum(axis=1) - 2 * points @ points.T  # squared, but for a constant in each row
    return distances.argpartition(count - 1, axis=1)[:, :count]
