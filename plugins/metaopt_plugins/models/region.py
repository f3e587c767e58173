"""Where to search next. It is read off the record, so that a search can go on from the record alone."""

import math
from typing import NamedTuple

import numpy as np

from metaopt import Floats

FIRST_RADIUS = 0.3  # times the root of the number of variables
SMALLEST_RADIUS = 1e-9
SHRINK = 0.7
NEGLIGIBLE = 1e-9  # a gain, as a share of the first points' spread
HOPELESS = 1e-2  # a gain, as a share of the lag behind the best of an earlier descent
RESTART_STEPS = 3  # per variable


class Region(NamedTuple):
    """A ball around a row of the record."""

    centre: int
    radius: float


def trust_region(points: Floats, merit: Floats, opening: int, at_once: int) -> Region | None:
    """Replay the record as descents, each after some steps over the whole box. None if such a step is due.

    Args:
        points: The record, in coordinates in which the region is a ball.
        merit: Lower is better.
        opening: The number of points before the first descent.
        at_once: How many points are chosen without knowing each other's results.
    """
    count, dimension = points.shape
    rows = points.tolist()
    merits = merit.tolist()
    leader = int(merit.argmin())
    first = np.sort(merit[np.isfinite(merit)][: max(opening, 3)])
    negligible = NEGLIGIBLE * (first[len(first) // 2] - first[0])
    widest = FIRST_RADIUS * math.sqrt(dimension)
    shrink = SHRINK ** (min(1, 4 / dimension) / math.sqrt(at_once))

    start = 0
    while start + opening <= count:
        best = start + int(merit[start : start + opening].argmin())
        radius = widest
        idle = 0
        for row in range(start + opening, count):
            step = math.dist(rows[row], rows[best])
            gain = merits[best] - merits[row]
            if gain > 0:
                radius = min(max(SHRINK * radius, 2 * step), 2 * widest)
                best = row
            elif step <= 1.5 * radius:
                radius *= shrink
            else:  # chosen over the whole box, or by another method
                continue
            lag = merits[best] - merits[leader] if row > leader else 0
            idle = idle + 1 if abs(gain) <= max(negligible, HOPELESS * lag) else 0
            if row >= leader and (idle >= 2 or radius < SMALLEST_RADIUS):
                break
        else:
            return Region(best, radius) if merits[best] < math.inf else None
        start = row + 1
        opening = RESTART_STEPS * dimension
    return None
