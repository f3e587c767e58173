"""Selection by the distance of IGD+."""

import numpy as np

from metaopt import Context, Floats, Ints
from metaopt_plugins.fronts.sorting import FrontSelection, normalised

ENDS = 10  # how much more it counts to lose the best in an objective


class KeepSpread(FrontSelection):
    """Keep the best fronts, and from the last one drop in turn whoever another can best stand in for (Li et al. 2014).

    A point's worth is how much worse its best stand-in is, which favours points that are ahead as well as lonely ones.
    It assumes no shape of the front, and serves any number of objectives.
    """

    def thinned(self, cost: Floats, fronts: Ints, size: int, context: Context) -> Ints:
        settled = (fronts < fronts.max()).nonzero()[0]
        rows = (fronts == fronts.max()).nonzero()[0]
        points = normalised(cost[rows], cost[rows])
        losses = shortfalls(points, points)
        losses[points.argmin(axis=0)] *= ENDS
        np.fill_diagonal(losses, np.inf)

        stand_in = losses.argmin(axis=1)
        worth = losses.min(axis=1)
        for _ in range(len(cost) - size):
            least = worth.argmin()
            stand_in[least] = -1
            worth[least] = losses[:, least] = np.inf
            for row in (stand_in == least).nonzero()[0]:
                stand_in[row] = losses[row].argmin()
                worth[row] = losses[row, stand_in[row]]
        return np.concatenate([settled, rows[stand_in >= 0]])


def shortfalls(points: Floats, others: Floats) -> Floats:
    """For each point and each other, the squared distance in the objectives in which the other is worse."""
    total = np.zeros((len(points), len(others)))
    for own, other in zip(points.T, np.ascontiguousarray(others.T), strict=True):
        worse = other - own[:, None]
        np.maximum(worse, 0, out=worse)
        total += np.square(worse, out=worse)
    return total
