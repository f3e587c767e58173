"""Where an optimizer drifts on a random objective, on which an impartial one ends anywhere (Kononova et al. 2015)."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from metaopt.core.arrays import Floats
from metaopt.study.analysis.wording import listed

LEVEL = 0.001  # at which a test accuses
LEAST_DISTANCE = 0.05  # from the uniform distribution; a smaller one is harmless, however certain
NEAR_WALL = 0.1  # of a range


class Drift(NamedTuple):
    """The evidence of a drift, and its direction if there is one."""

    distance: float  # Kolmogorov and Smirnov's, from the uniform distribution
    p: float
    towards: str | None = None  # the kind of place, such as "a corner"
    where: str | None = None  # the very place, such as "the lower corner"


def drift_of(positions: Floats) -> Drift:
    """Test final positions in the unit cube, a row per run: all variables together, and then each alone."""
    together = stats.kstest(positions.ravel(), "uniform")
    if together.pvalue < LEVEL / 2 and together.statistic > LEAST_DISTANCE:
        return Drift(float(together.statistic), float(together.pvalue), *_direction(positions))
    # One variable's drift drowns among the others, and so do drifts in opposite directions.
    alone = stats.kstest(positions, "uniform", axis=0)
    p = alone.pvalue * positions.shape[1]
    if len(drifting := np.flatnonzero(p < LEVEL / 2)):
        return Drift(float(alone.statistic.max()), float(p.min()), *_direction(positions, drifting.tolist()))
    return Drift(float(together.statistic), float(together.pvalue))


def _direction(positions: Floats, drifting: list[int] | None = None) -> tuple[str, str]:
    """The kind of place and the place, judged by the variables that are `drifting`, or by all."""
    runs, dimension = positions.shape
    offsets = positions - 0.5
    means = offsets.mean(axis=0)
    by_chance = stats.norm.isf(LEVEL / 2 / dimension) / np.sqrt(12 * runs)  # the most that a uniform mean is off
    low = np.flatnonzero(means < -by_chance)
    high = np.flatnonzero(means > by_chance)
    leaning = np.union1d(low, high)
    judged = offsets if drifting is None else offsets[:, drifting]
    outwards = np.abs(judged).mean() - 0.25  # a uniform position is a quarter from the centre
    leans_as_one = drifting is None and abs(means.mean()) > abs(outwards)
    if not len(leaning) and not leans_as_one:
        kind = "the bounds" if outwards > 0 else "the centre"
        return kind, kind

    sideways = (offsets * np.sign(means))[:, leaning] if len(leaning) else offsets * np.sign(means.mean())
    if np.mean(sideways > 0.5 - NEAR_WALL) < NEAR_WALL:
        return "a point", "a point off the centre"
    if drifting is None and not len(high) and means.mean() < 0 and np.mean(means < 0) > 0.9:
        return "a corner", "the lower corner"
    if drifting is None and not len(low) and means.mean() > 0 and np.mean(means > 0) > 0.9:
        return "a corner", "the upper corner"
    if not len(leaning):
        return "a corner", "a corner"
    walls = [
        f"the {side} wall of {listed(f'x{index}' for index in variables)}"
        for side, variables in (("lower", low), ("upper", high))
        if len(variables)
    ]
    if len(leaning) > dimension / 2:
        return "a corner", f"the corner at {' and '.join(walls)}"
    return "a wall", " and ".join(walls)
