"""SMS-EMOA's selection."""

import numpy as np
from numpy.random import Generator

from metaopt import Context, Floats, Ints
from metaopt_plugins.fronts.sorting import FrontSelection, normalised

REFERENCE = 1.1  # a tenth of the front's extent beyond its worst costs, so that its ends count
RAYS = 2000


class KeepHypervolume(FrontSelection):
    """Keep the best fronts, and from the last one drop in turn whoever adds the least hypervolume (Beume et al. 2007).

    The contributions are exact for two and three objectives, and estimated along random rays for more.
    """

    def thinned(self, cost: Floats, fronts: Ints, size: int, context: Context) -> Ints:
        settled = (fronts < fronts.max()).nonzero()[0]
        rows = (fronts == fronts.max()).nonzero()[0]
        points = normalised(cost[rows], cost[rows])
        room = size - len(settled)
        kept = _exactly(points, room) if cost.shape[1] <= 3 else _along_rays(points, room, context.rng)
        return np.concatenate([settled, rows[kept]])


def _exactly(points: Floats, size: int) -> Ints:
    import moocore

    reference = np.full(points.shape[1], REFERENCE)
    alive = np.arange(len(points))
    while len(alive) > size:
        contributions = moocore.hv_contributions(points[alive], ref=reference)
        alive = alive[alive != alive[contributions.argmin()]]
    return alive


def _along_rays(points: Floats, size: int, rng: Generator) -> Ints:
    """On each ray, the point that reaches farthest contributes its lead over the second (Shang et al. 2020)."""
    volumes = _cone_volumes(REFERENCE - points, rng)
    is_alive = np.ones(len(points), bool)
    owner = np.empty(RAYS, np.intp)
    leaders = np.empty((RAYS, 2))  # the second largest volume, and the largest
    is_stale = np.ones(RAYS, bool)
    for _ in range(len(points) - size):
        remaining = volumes[is_stale] * is_alive
        owner[is_stale] = remaining.argmax(axis=1)
        leaders[is_stale] = np.partition(remaining, -2, axis=1)[:, -2:]
        contributions = np.bincount(owner, leaders[:, 1] - leaders[:, 0], len(points))
        least = np.where(is_alive, contributions, np.inf).argmin()
        is_alive[least] = False
        is_stale = volumes[:, least] >= leaders[:, 0]
    return is_alive.nonzero()[0]


def _cone_volumes(boxes: Floats, rng: Generator) -> Floats:
    """For random rays from the reference point and each box, the volume of the ray's thin cone within the box."""
    objectives = boxes.shape[1]
    rays = np.abs(rng.standard_normal((RAYS, objectives)))
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    volumes = np.full((RAYS, len(boxes)), np.inf)
    for sides, slopes in zip(boxes.T**objectives, rays.T**objectives, strict=True):
        np.minimum(volumes, np.outer(1 / np.maximum(slopes, 1e-300), sides), out=volumes)
    return volumes
