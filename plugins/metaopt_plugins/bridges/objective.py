"""The adapter for a library that owns its loop, and calls the objective and each constraint as separate functions."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from metaopt import Context, Floats, Population
from metaopt_plugins.bridges.bridge import WORST, Constraints, evaluate
from metaopt_plugins.bridges.containment import released

REMEMBERED = 2000  # points, at least; enough for a population or a gradient


class Point(NamedTuple):
    """What a library learns of one point."""

    cost: float
    inequalities: Floats
    equalities: Floats


class Objective:
    """The problem as plain functions on the unit cube, for one run of the library, made inside one operator's step.

    All functions share one evaluation of a point. When the budget is spent, the search ends inside whichever was
    called, so the library needs no limit of its own. It keeps no state between steps either: a checkpoint falls
    between two runs, and the evaluations since are replayed.

    Attributes:
        constraints: The numbers of inequalities and equalities.
        best: The best individual of this run, which begins as `start`.
        units: By which the cost and each column are divided, if at all.
        failure: What the library is told where an evaluation fails.
    """

    def __init__(self, start: Population, context: Context) -> None:
        self._context = context
        self._known: dict[bytes, Point] = {}
        self.best = start
        self.units: Point | None = None
        self.constraints = Constraints.of(start, context.problem)
        self.failure = Point(
            WORST, np.full(self.constraints.inequalities, WORST), np.full(self.constraints.equalities, WORST)
        )
        self._remember(start.genes, start)

    def cost(self, x: Floats) -> float:
        """The cost at `x`."""
        return self.at(x).cost

    def at(self, x: Floats) -> Point:
        """All that is known of `x`, which is evaluated if it is new."""
        key = _key(x)
        if key not in self._known:
            self._evaluate(np.atleast_2d(x))
        point = self._known[key]
        if self.units is None:
            return point
        return Point(
            point.cost / self.units.cost,
            point.inequalities / self.units.inequalities,
            point.equalities / self.units.equalities,
        )

    def map(self, function: Callable[[Floats], Any], points: Iterable[Floats]) -> list[Any]:
        """Like the built-in `map`, but new points are first evaluated as one batch, which workers can share."""
        points = list(points)
        new = {_key(x): x for x in points if _key(x) not in self._known}
        if new:
            self._evaluate(np.array(list(new.values())))
        return [function(x) for x in points]

    def _evaluate(self, genes: Floats) -> None:
        with released():
            scored = evaluate(genes, self.best, self._context)
        if len(self._known) > 2 * REMEMBERED:
            self._known = dict(list(self._known.items())[-REMEMBERED:])
        self._remember(genes, scored)
        leader = scored if len(scored) == 1 else scored.fittest(1)
        if leader.beats(self.best)[0]:
            self.best = leader

    def _remember(self, genes: Floats, scored: Population) -> None:
        inequalities, equalities = self.constraints.columns(scored)
        for row, cost in enumerate(scored.cost.tolist()):
            point = Point(max(cost, -WORST), inequalities[row], equalities[row])
            self._known[_key(genes[row])] = point if cost < WORST else self.failure


def _key(x: Floats) -> bytes:
    return np.asarray(x, float).tobytes()
