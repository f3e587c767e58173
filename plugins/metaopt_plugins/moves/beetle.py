"""Beetle antennae search, with the equations of the BAS-MPE paper."""

from dataclasses import dataclass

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
        rng = context.rng
        beetles = context.evaluate(population)
        x = beetles.genes
        left = context.space.perturb(x, self._segments(beetles, rng), rng)  # Eq. 9
        right = context.space.perturb(x, self._segments(beetles, rng), rng, avoid=left)
        antennae = context.evaluate(beetles.spawn(np.vstack([left, right])))
        lefts, rights = antennae[: len(x)], antennae[len(x) :]
        better = rights.replaced(lefts.beats(rights), lefts)  # Eq. 11

        # A segment drawn blindly would mostly miss a short change, so it is drawn around the change's first gene.
        around = None if self.reach is None else (better.genes != x).argmax(axis=1)
        crossed = np.where(random_segments(rng, x.shape, around), better.genes, x)  # Eq. 12 and 13
        is_evaluated = (crossed == better.genes).all(axis=1)
        return beetles.moved(crossed).replaced(is_evaluated, better)

    def _segments(self, beetles: Population, rng: Generator) -> Bools | Ints:
        """One segment per beetle: as a mask, or if they are short, as indices into the flattened genes."""
        count, width = beetles.genes.shape
        if self.reach is None:
            return random_segments(rng, (count, width))
        reach = min(self.reach, width)
        first, extra = random_below(rng, np.array([[[width]], [[reach]]]), (2, count, 1))
        offsets = np.arange(reach)
        cells = np.arange(count)[:, None] * width + (first + offsets) % width
        return np.extract(offsets <= extra, cells)


@dataclass
class Baseline:
    """The cost from which the level is measured where the problem has no natural zero."""

    worst: float  # of the first population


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
        rng = context.rng
        beetles = context.evaluate(population)
        count, width = beetles.genes.shape
        size = round(width * (1 - self.level(beetles, context)) ** self.exponent) if self.adaptive else 1  # Eq. 17
        # Another state is a leap, but a real variable moves a little, and three of hundreds would move nothing.
        reach = None if context.problem.space.real.all() else self.reach
        size = max(1, min(size, reach or width))
        columns = _distinct_columns(rng, count, width, size) if reach is None else _few_columns(rng, count, width, size)
        cells = (np.arange(count)[:, None] * width + columns).ravel()
        moved = context.evaluate(beetles.moved(context.space.perturb(beetles.genes, cells, rng)))  # Eq. 18
        return moved.replaced(beetles.beats(moved), beetles)

    @staticmethod
    def level(beetles: Population, context: Context) -> float:
        """From 0, for a population far behind the best, to 1, for one that has caught up."""
        cost = beetles.cost if beetles.cost.ndim == 1 else beetles.cost[:, 0]
        cost = cost[(beetles.violation == 0) & np.isfinite(cost)]
        if not len(cost):
            return 0.0
        best = float(min(cost.min(), context.best.cost[0]) if beetles.cost.ndim == 1 else cost.min())  # Eq. 14
        mean = float(cost.mean())  # Eq. 15 and 16
        if mean <= best:
            return 1.0
        if context.problem.ideal is not None:
            ideal = context.problem.ideal * float(context.problem.signs[0])
            return max(0.0, best - ideal) / max(mean - ideal, mean - best)
        baseline = context.state_as(Baseline, lambda: Baseline(float(cost.max())))
        worst = max(baseline.worst, mean)
        return 1 - (mean - best) / (worst - best) if best > -np.inf else 0.0


def _distinct_columns(rng: Generator, count: int, width: int, size: int) -> Ints:
    """For each of `count` rows, `size` different columns."""
    return rng.random((count, width)).argpartition(size - 1, axis=1)[:, :size]


def _few_columns(rng: Generator, count: int, width: int, most: int) -> Ints:
    """For each of `count` rows, from one column up to `most`; the first fills the places that are not used."""
    columns = random_below(rng, width, (count, most))
    is_used = np.arange(most) <= rng.random((count, 1)) * most
    return np.where(is_used, columns, columns[:, :1])
