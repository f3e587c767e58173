"""The archive for several objectives."""

from typing import Any

import numpy as np
from numpy.random import Generator

from metaopt.core.arrays import Floats, Ints
from metaopt.core.pareto import HUGE, is_dominated_by, is_nondominated
from metaopt.core.population import Population
from metaopt.core.space import Coding
from metaopt.engine.archive import Archive

MOST_POINTS = 20_000


class Front(Archive):
    """Every feasible individual that no other dominates; until there is one, the least infeasible.

    A front that outgrows `MOST_POINTS` is thinned to one point per cell of a grid. Nothing that a dropped point
    dominates may enter afterwards. So a newcomer must either escape the `fence`, the best corners of the cells, or
    dominate one of the `anchors`, the points that were kept.
    """

    def __init__(self, empty: Population, size: int, coding: Coding) -> None:
        super().__init__(empty, size, coding)
        self.fence = self.anchors = empty.cost
        self.rows_since_thinning = 0
        self._waiting: list[Population] = []
        self._waiting_rows = 0

    def add(self, batch: Population) -> bool:
        self._waiting.append(batch)
        self._waiting_rows += len(batch)
        self.rows_since_thinning += len(batch)
        if self._waiting_rows > max(len(self.members), 2000):  # rarely, since filtering costs the whole front
            self.settled()
        return False

    def settled(self) -> Population:
        if not self._waiting:
            return self.members
        new = Population.join(*self._waiting)
        self._waiting = []
        self._waiting_rows = 0
        if len(self.fence):
            new = _nondominated(new)
            new = new[~is_dominated_by(self.fence, new.cost) | is_dominated_by(-self.anchors, -new.cost)]
        pool = self.members.join(new)
        self.members = _nondominated(pool) or pool[np.argsort(pool.violation, kind="stable")[:1]]
        return self.members

    def leader(self, rng: Generator) -> Population:
        front = self.settled()
        return front[rng.integers(len(front), size=1)]

    def generation_ended(self, population: Population) -> None:
        """Thin out here alone, so that the front depends neither on checkpoints nor on how batches were cut."""
        if self.rows_since_thinning < MOST_POINTS // 2:
            return
        self.rows_since_thinning = 0
        cost = self.settled().cost
        if len(cost) <= MOST_POINTS:
            return
        corners, first = _cells(np.vstack([cost, self.fence]), MOST_POINTS // 2)
        self.members = self.members[np.union1d(first[first < len(cost)], cost.argmin(axis=0))]
        self.fence, self.anchors = corners, self.members.cost

    def snapshot(self) -> dict[str, Any]:
        thinning = {"fence": self.fence, "anchors": self.anchors, "rows_since_thinning": self.rows_since_thinning}
        return {"archive": {"members": self.settled()} | thinning}

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        saved = snapshot["archive"]
        self.fence = saved["fence"]
        self.anchors = saved["anchors"]
        self.rows_since_thinning = saved["rows_since_thinning"]


def _nondominated(pool: Population) -> Population:
    feasible = ((pool.violation == 0) & (pool.cost < np.inf).all(axis=1)).nonzero()[0]
    return pool[feasible[is_nondominated(pool.cost[feasible])]]


def _cells(cost: Floats, most: int) -> tuple[Floats, Ints]:
    """The best corner and the first row of each filled cell, in a grid that is just coarse enough for `most`."""
    finite = cost.clip(min=-HUGE)
    low = finite.min(axis=0)
    extent = np.ptp(finite, axis=0)
    divisions = float(most)
    while True:
        cells = (divisions * (finite - low) / np.where(extent > 0, extent, 1)).astype(np.intp)
        _, first, owner = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        if len(first) <= most:
            corners = cost[first]
            np.minimum.at(corners, owner, cost)
            return corners, first
        divisions /= 2
