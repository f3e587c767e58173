"""The moves of the grey wolf and the whale optimizers, which share the equation of "encircling".

It multiplies a position by a random factor, so it depends on where the variables have their 0. That is kept here, since
it is what the papers measured.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from metaopt import Context, Floats, Integer, Operator, Population, Real, Space
from metaopt_plugins.draws import WORDS, random_below, random_words

type Factors = NDArray[np.floating]


@dataclass
class Pack:
    """What the wolves remember."""

    origin: Floats
    leaders: Population  # alpha, beta and delta: the three best so far


@dataclass
class Pod:
    """What the whales remember."""

    origin: Floats


class WolfHunt(Operator):
    """Move to the mean of three points, drawn around the three best so far (Mirjalili et al. 2014)."""

    def step(self, population: Population, context: Context) -> Population:
        wolves = context.evaluate(population)
        pack = context.state_as(Pack, lambda: Pack(origin_of(context.space), wolves[:0]))
        pack.leaders = _three_best(pack.leaders.join(wolves))
        leaders = pack.leaders.genes[:, None]

        a = 2 * (1 - float(context.progress))
        r1, r2 = random_words(context.rng, (2, len(leaders), *wolves.genes.shape)) * np.float32(1 / (WORDS - 1))
        offsets = offset(leaders - pack.origin, wolves.genes - pack.origin, A=2 * a * r1 - a, C=2 * r2)
        moved = (leaders.sum(axis=0) - offsets.sum(axis=0)) / len(leaders)
        return wolves.moved(moved.clip(0.0, 1.0))


class WhaleHunt(Operator):
    """Encircle the best so far or a random whale, or spiral around the best (Mirjalili and Lewis 2016)."""

    spiral: float = Field(1, ge=0, le=10, description="b, the shape of the logarithmic spiral.")
    explore: Literal["whale", "anywhere"] = Field("whale", description="What is encircled while |A| is at least 1.")

    def step(self, population: Population, context: Context) -> Population:
        rng = context.rng
        whales = context.evaluate(population)
        origin = context.state_as(Pod, lambda: Pod(origin_of(context.space))).origin
        count, width = whales.genes.shape

        a = 2 * (1 - context.progress)
        r, p, turn = rng.random((3, count, 1))
        turn = 2 * turn - 1  # the paper's l
        # The spiral, best + |best - x| e^(b l) cos(2 pi l), is encircling with other factors.
        is_circling = p < 0.5
        A = np.where(is_circling, 2 * a * r - a, -np.exp(self.spiral * turn) * np.cos(2 * np.pi * turn))
        C = np.where(is_circling, 2 * r, 1)

        prey = context.best.genes.repeat(count, axis=0)
        explorers = (is_circling & (np.abs(A) >= 1)).nonzero()[0]
        if self.explore == "whale":
            prey[explorers] = whales.genes[random_below(rng, count, len(explorers))]
        elif len(explorers):
            prey[explorers] = rng.random((len(explorers), width))
        moved = prey - offset(prey - origin, whales.genes - origin, A, C)
        return whales.moved(moved.clip(0.0, 1.0))


def offset(prey: Floats, x: Floats, A: Factors, C: Factors) -> Factors:
    """A |C prey - x|: how far from its prey a hunter at `x` lands. It has the precision of its random factors."""
    distance = C * prey.astype(C.dtype, copy=False)
    distance -= x.astype(C.dtype, copy=False)
    np.abs(distance, out=distance)
    distance *= A
    return distance


def origin_of(space: Space) -> Floats:
    """The genes at which the variables are 0; the middle for those whose scale has no 0."""
    origin = np.full(len(space.template), 0.5)
    for name, variable in space.variables.items():
        if isinstance(variable, Real | Integer) and not variable.log and variable.low < variable.high:
            origin[space.columns[name]] = variable.low / (variable.low - variable.high)
    return origin[space.free]


def _three_best(pool: Population) -> Population:
    """A wolf that has not moved is also among the leaders, and must not count twice."""
    best = pool.fittest(6)
    is_new = np.ones(len(best), bool)
    is_new[1:] = (best.genes[1:] != best.genes[:-1]).any(axis=1)
    return best[is_new][:3]
