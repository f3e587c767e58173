"""Dominance, crowding and hypervolume of costs with several objectives. moocore is imported only on use."""

import math

import numpy as np

from metaopt.core.arrays import Bools, Floats, Ints

HUGE = 1e300  # stands for infinity where costs are subtracted
MOST_OBJECTIVES = 31  # of which moocore can measure a hypervolume
EXACT_STEPS = 1e9  # about a second


def pareto_order(cost: Floats, violation: Floats) -> Ints:
    """Row numbers by violation, then by front, and within a front the least crowded first."""
    import moocore

    front = np.zeros(len(cost), np.intp)
    crowding = np.zeros(len(cost))
    rows = (violation == 0).nonzero()[0]
    if len(rows):
        finite = np.minimum(np.maximum(cost.take(rows, axis=0), -HUGE), HUGE)
        front[rows] = ranks = moocore.pareto_rank(finite)
        crowding[rows] = _crowding_distance(finite, ranks)
    return np.lexsort((-crowding, front, violation))


def _crowding_distance(cost: Floats, front: Ints) -> Floats:
    """The gap between each point's neighbours in its front, summed over objectives (Deb et al. 2002)."""
    sizes = np.bincount(front)
    starts = sizes.cumsum() - sizes
    ends = starts + sizes - 1
    distance = np.zeros(len(cost))
    gaps = np.empty(len(cost))
    for objective in cost.T:
        order = np.lexsort((objective, front))
        values = objective[order]
        gaps[1:-1] = values[2:] - values[:-2]
        gaps[starts] = gaps[ends] = np.inf
        distance[order] += gaps / np.maximum(values[ends] - values[starts], 1 / HUGE).repeat(sizes)
    return distance


def is_nondominated(cost: Floats) -> Bools:
    """Of equal points, only one counts."""
    import moocore

    return np.asarray(moocore.is_nondominated(cost)) if len(cost) else np.zeros(0, bool)


def is_dominated_by(others: Floats, front: Floats) -> Bools:
    """Which points of a front are dominated by one of `others`."""
    import moocore

    is_free: Bools = moocore.is_nondominated(np.vstack([others, front]), keep_weakly=True)
    return ~is_free[len(others) :]


def default_reference(cost: Floats) -> Floats:
    """A corner for the hypervolume: a tenth of the front's extent beyond its worst costs."""
    cost = np.nan_to_num(cost, neginf=-HUGE)
    extent = np.ptp(cost, axis=0)
    reference: Floats = cost.max(axis=0) + np.where(extent > 0, extent / 10, 1)
    return reference


def hypervolume(cost: Floats, reference: Floats) -> float:
    """The volume that a front of costs dominates; of a large one in many objectives, a quasi-Monte Carlo estimate."""
    import moocore

    cost = cost[(cost < reference).all(axis=1)]
    count, objectives = cost.shape
    if not count:
        return 0.0
    extent = reference - cost.min(axis=0)
    if np.isinf(extent).any():
        return np.inf
    if objectives <= 4 or (objectives - 2) * math.log(count) <= math.log(EXACT_STEPS):
        return float(moocore.hypervolume(cost, ref=reference))
    # The estimate is right only for objectives of like scale.
    share = moocore.hv_approx((cost - reference) / extent, ref=np.zeros(objectives))
    return float(share * extent.prod())
