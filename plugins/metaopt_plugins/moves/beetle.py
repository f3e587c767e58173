"""Beetle antennae search, with the equations of the BAS-MPE paper."""

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Bools, Context, Ints, Operator, Population
from metaopt_plugins.draws import random_below, random_segments


class AntennaSearch(Operator):
    """Feel left and right by changing a segment, and take over a segment of the better antenna (Eq. 9 to 13).

    Each antenna draws its own segment. Where they overlap, the right one also avoids the left one's state; a binary
    variable has no third state, so there the two agree.
    """

    reach: int | None = Field(3, ge=1, description="The longest segment that an antenna changes; null for any length.")

    def step(self, population: Population, context: Context) -> Population:
        beetles, rng, space = context.evaluate(population), context.rng, context.space
        left = space.perturb(beetles.genes, self._segments(beetles, rng), rng)  # Eq. 9
        right = space.perturb(beetles.genes, self._segments(beetles, rng), rng, avoid=left)
        antennae, count = context.evaluate(beetles.spawn(np.vstack([left, right]))), len(beetles)
        better = antennae[count:].replaced(antennae[:count].beats(antennae[count:]), antennae[:count])  # Eq. 11
        # A segment drawn blindly would mostly miss a short change, so it is drawn around the change's first gene.
        around = None if self.reach is None else (better.genes != beetles.genes).argmax(axis=1)
        crossed = np.where(random_segments(rng, left.shape, around), better.genes, beetles.genes)  # Eq. 12 and 13
        return beetles.moved(crossed).replaced((crossed == better.genes).all(axis=1), better)

    def _segments(self, beetles: Population, rng: Generator) -> Bools | Ints:
        count, width = beetles.genes.shape
        if self.reach is None:
            return random_segments(rng, (count, width))
        reach = min(self.reach, width)
        first, extra = (rng.random((2, count, 1)) * [[[width]], [[reach]]]).astype(np.intp)
        cells = np.arange(count)[:, None] * width + (first + np.arange(reach)) % width
        return np.extract(np.arange(reach) <= extra, cells)


class Detection(Operator):
    """Change the more variables the further the population lags its best, and keep what is better (Eq. 14 to 18).

    The level is f_max / f_av where the problem has a natural zero, as log probability does. Elsewhere it is how far
    the mean has come from the first population's worst to the best, which no sign, offset or scale alters.
    """

    exponent: float = Field(0.9, gt=0, le=1, description="Lambda of Eq. 17; the larger, the smaller the steps.")
    reach: int | None = Field(
        3, ge=1, description="The most variables that a step changes, unless all are real; null for no limit."
    )
    adaptive: bool = Field(True, description="Set the step by Eq. 17; otherwise it is always one variable.")

    def step(self, population: Population, context: Context) -> Population:
        beetles, rng = context.evaluate(population), context.rng
        count, width = beetles.genes.shape
        size = round(width * (1 - self.level(beetles, context)) ** self.exponent) if self.adaptive else 1  # Eq. 17
        # Another state is a leap, but a real variable moves a little, and three of hundreds would move nothing.
        reach = None if context.problem.space.real.all() else self.reach
        size = max(1, min(size, reach or width))
        if reach is None:
            columns = rng.random((count, width)).argpartition(size - 1, axis=1)[:, :size]
        else:  # from one variable up to that many
            columns = random_below(rng, width, (count, size))
            columns = np.where(np.arange(size) <= rng.random((count, 1)) * size, columns, columns[:, :1])
        cells = (np.arange(count)[:, None] * width + columns).ravel()
        moved = context.evaluate(beetles.moved(context.space.perturb(beetles.genes, cells, rng)))  # Eq. 18
        return moved.replaced(beetles.beats(moved), beetles)

    @staticmethod
    def level(beetles: Population, context: Context) -> float:
        """From 0, for a population far behind the best, to 1, for one that has caught up."""
        cost = beetles.cost if beetles.cost.ndim == 1 else beetles.cost[:, 0]
        if not len(cost := cost[(beetles.violation == 0) & np.isfinite(cost)]):
            return 0.0
        best = float(min(cost.min(), context.best.cost[0]) if beetles.cost.ndim == 1 else cost.min())  # Eq. 14
        mean = float(cost.mean())  # Eq. 15 and 16
        if mean <= best:
            return 1.0
        if context.problem.ideal is not None:
            ideal = context.problem.ideal * float(context.problem.signs[0])
            return max(0.0, best - ideal) / max(mean - ideal, mean - best)
        worst: float = max(context.state.setdefault("worst", float(cost.max())), mean)
        return 1 - (mean - best) / (worst - best) if best > -np.inf else 0.0
