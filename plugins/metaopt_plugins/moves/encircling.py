"""The moves of the grey wolf and the whale optimizers, which share the equation of "encircling".

It multiplies a position by a random factor, so it depends on where the variables have their 0. That is kept here, since
it is what the papers measured.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Integer, Operator, Population, Real, Space
from metaopt_plugins.draws import WORDS, random_below, random_words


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
        x = wolves.genes - pack.origin
        leaders = pack.leaders.genes[:, None] - pack.origin

        a = 2 * (1 - context.progress)
        r1, r2 = (random_words(context.rng, (2, len(leaders), *x.shape)) + 0.5) / WORDS
        drawn = encircle(leaders, x, A=a * (2 * r1 - 1), C=2 * r2)
        return wolves.moved((drawn.mean(axis=0) + pack.origin).clip(0, 1))


class WhaleHunt(Operator):
    """Encircle the best so far or a random whale, or spiral around the best (Mirjalili and Lewis 2016)."""

    spiral: float = Field(1, ge=0, le=10, description="b, the shape of the logarithmic spiral.")
    explore: Literal["whale", "anywhere"] = Field("whale", description="What is encircled while |A| is at least 1.")

    def step(self, population: Population, context: Context) -> Population:
        rng = context.rng
        whales = context.evaluate(population)
        origin = context.state_as(Pod, lambda: Pod(origin_of(context.space))).origin
        x = whales.genes - origin
        best = context.best.genes - origin

        a = 2 * (1 - context.progress)
        r, p, turn = rng.random((3, len(x), 1))
        A = 2 * a * r - a
        C = 2 * r
        turn = 2 * turn - 1  # the paper's l
        other = x[random_below(rng, len(x), len(x))] if self.explore == "whale" else rng.random(x.shape) - origin
        circling = encircle(np.where(np.abs(A) < 1, best, other), x, A, C)
        spiralling = best + np.abs(best - x) * (np.exp(self.spiral * turn) * np.cos(2 * np.pi * turn))
        return whales.moved((np.where(p < 0.5, circling, spiralling) + origin).clip(0, 1))


def encircle(prey: Floats, x: Floats, A: Floats, C: Floats) -> Floats:
    """The next position of a hunter at `x`."""
    return np.asarray(prey - A * np.abs(C * prey - x))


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
