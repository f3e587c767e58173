"""The record, as a model needs it."""

import numpy as np

from metaopt import Context, Floats, Ints
from metaopt_plugins.limits import limits_of, room_of, spread, tolerance_of

LATEST = 1000  # evaluations that are read, which bounds the time
HUGE = 1e100  # beyond, a number is as good as a failure


class Observations:
    """The latest evaluations in their order, after the best one if that is older.

    Attributes:
        population: The evaluations.
        genes: Their genes, with each discrete one in the middle of its bin.
        cost: A column per objective.
        limits: A column per limit, which holds where it is at most 0.
        room: For each limit, the largest margin that may be kept from it.
        usable: Which rows have finite numbers throughout. The others failed.
    """

    def __init__(self, context: Context) -> None:
        record = context.record(LATEST)
        if len(record) == LATEST and context.problem.objectives == 1 and context.best.beats(record).all():
            record = context.best.join(record)
        tolerance = tolerance_of(record)
        self._context = context
        self.population = record
        self.genes = self.snapped(record.genes)
        self.cost = record.cost.reshape(len(record), context.problem.objectives)
        self.limits = limits_of(record, tolerance)
        self.room = room_of(record, tolerance)
        self.usable = (np.abs(np.hstack([self.cost, self.limits])) < HUGE).all(axis=1)

    def __len__(self) -> int:
        return len(self.genes)

    def snapped(self, genes: Floats) -> Floats:
        """The same points, so that equal values have equal genes."""
        context = self._context
        if context.space.real.all() or not len(genes):
            return genes
        return np.where(context.space.real, genes, context.encode(context.decode(genes)))

    def preconditions(self, genes: Floats) -> Floats:
        """The problem's cheap checks of these points, a column each, which holds where it is at most 0."""
        columns = (
            self._context.problem.check_preconditions(self._context.decode(genes.clip(0, 1))) if len(genes) else None
        )
        if columns is None:
            return genes[:, :0]
        return np.nan_to_num(np.reshape(columns, (len(genes), -1)), nan=HUGE).clip(-HUGE, HUGE)

    def usual_penalty(self) -> Floats:
        """For each limit, a price of breaking it that is high against the spread of the costs."""
        return 10 * spread(self.cost[self.usable, :1]) / spread(self.limits[self.usable])

    def merit(self, penalty: Floats) -> Floats:
        """The cost plus the price of the broken limits; infinite where the evaluation failed."""
        merit = np.full(len(self), np.inf)
        merit[self.usable] = self.cost[self.usable, 0] + np.maximum(self.limits[self.usable], 0) @ penalty
        return merit

    def distinct(self, order: Ints, gap: float, count: int) -> Ints:
        """The first `count` rows of `order`, without those that lie within `gap` of an earlier one."""
        order = order[: 4 * count]
        genes = self.genes[order] - self.genes[order[0]]
        norms = (genes * genes).sum(axis=1)
        is_near = norms[:, None] + norms - 2 * genes @ genes.T < (gap**2 or -np.inf)
        is_kept = np.ones(len(order), bool)
        for row in np.flatnonzero(is_near.sum(axis=1) > 1):
            is_kept[row] = not (is_near[row, :row] & is_kept[:row]).any()
        return order[is_kept][:count]
