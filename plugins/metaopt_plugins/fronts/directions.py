"""NSGA-III's selection."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.random import Generator

from metaopt import Bools, Context, Floats, Ints
from metaopt_plugins.fronts.sorting import HUGE, FrontSelection


@dataclass
class Hyperplane:
    """What normalises the costs. It is remembered, since selection may drop the points that define it."""

    ideal: Floats
    extremes: Floats  # for each objective, the costs of the point that is nearest to its axis
    intercepts: Floats  # with the axes, measured from the ideal point

    def update(self, cost: Floats, first_front: Floats) -> None:
        self.ideal = np.minimum(self.ideal, cost.min(axis=0))
        candidates = np.vstack([self.extremes, first_front])
        self.extremes = candidates[_nearest_to_axes((candidates - self.ideal) / self.intercepts)]
        nadir = first_front.max(axis=0) - self.ideal
        worst = cost.max(axis=0) - self.ideal
        fallback = np.maximum(np.where(nadir > 1e-6 * worst, nadir, worst), 1 / HUGE)
        self.intercepts = fallback * _intercepts((self.extremes - self.ideal) / fallback)


class KeepDirections(FrontSelection):
    """Keep the best fronts, and of the last one those along the emptiest reference directions (Deb and Jain 2014).

    The directions are the finest simplex lattice that the population can fill, in two layers if it is coarse.
    """

    def thinned(self, cost: Floats, fronts: Ints, size: int, context: Context) -> Ints:
        first_front = cost[fronts == fronts.min()]
        extent = np.maximum(np.ptp(cost, axis=0), 1 / HUGE)
        plane = context.state_as(Hyperplane, lambda: Hyperplane(cost.min(axis=0), first_front, extent))
        plane.update(cost, first_front)
        points = np.minimum((cost - plane.ideal) / plane.intercepts, HUGE)

        along = points @ reference_directions(cost.shape[1], size).T
        niche = along.argmax(axis=1)
        distance = (points**2).sum(axis=1) - along.max(axis=1) ** 2
        turn = _turns(niche, distance, fronts < fronts.max(), context.rng)
        return np.lexsort((context.rng.random(len(cost)), turn, fronts))[:size]


def _turns(niche: Ints, distance: Floats, is_settled: Bools, rng: Generator) -> Ints:
    """How full each point's niche is when its turn comes: the settled first, or else the nearest, then any.

    Taking points by their turns is the paper's loop, which serves the emptiest niche again and again.
    """
    nearest_first = np.lexsort((distance, ~is_settled, niche))
    is_first = _places(niche, nearest_first) == 0
    return _places(niche, np.lexsort((rng.random(len(niche)), ~is_first, ~is_settled, niche)))


def _places(niche: Ints, order: Ints) -> Ints:
    """Each point's place within its niche, in an `order` that sorts by niche."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) - np.searchsorted(niche[order], niche[order])
    return places


def _nearest_to_axes(points: Floats) -> Ints:
    """For each axis, the row with the least achievement scalarising function."""
    objectives = points.shape[1]
    weights = np.where(np.eye(objectives), 1, 1e6)
    points = np.where(points < 1e-3, 0, np.minimum(points, HUGE))  # else a far point wins by a hair (Blank et al. 2019)
    rows: Ints = (points * weights[:, None]).max(axis=2).argmin(axis=1)
    return rows


def _intercepts(extremes: Floats) -> Floats:
    """Where the plane through `extremes` cuts the axes, at most at 1; 1 if they span no plane that faces the origin."""
    ones = np.ones(len(extremes))
    try:
        normal = np.linalg.solve(extremes, ones)
    except np.linalg.LinAlgError:
        return ones
    return 1 / np.maximum(normal, 1) if ((normal > 0) & (normal < 1e6)).all() else ones


@lru_cache(maxsize=16)
def reference_directions(objectives: int, most: int) -> Floats:
    """Unit vectors through Das and Dennis's lattice. If that has only boundary points, a shrunken one fills it."""
    points = _lattice(objectives, most)
    room = most - len(points)
    if room >= objectives and not points.all(axis=1).any():
        points = np.vstack([points, (_lattice(objectives, room) + 1 / objectives) / 2])
    directions: Floats = points / np.linalg.norm(points, axis=1, keepdims=True)
    return directions


def _lattice(objectives: int, most: int) -> Floats:
    """The finest even grid on the simplex with at most so many points, or else its corners."""
    divisions = 1
    while math.comb(divisions + objectives, objectives - 1) <= most:
        divisions += 1
    slots = divisions + objectives - 1
    bars = np.array(list(combinations(range(slots), objectives - 1)))
    return np.asarray((np.diff(bars, axis=1, prepend=-1, append=slots) - 1) / divisions)
