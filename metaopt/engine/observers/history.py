"""The best value over time."""

import math
from typing import Any

from metaopt.core.population import Population
from metaopt.core.result import Milestone
from metaopt.engine.meter import Meter
from metaopt.engine.observer import Observer

MOST_MILESTONES = 2000


class History(Observer):
    """A milestone for each batch that improved the best feasible value. `sign` turns a cost into that value."""

    def __init__(self, meter: Meter, sign: float) -> None:
        self._meter = meter
        self._sign = float(sign)
        self.milestones: list[Milestone] = []

    def improved(self, best: Population, spent: float) -> None:
        cost = best.cost.item(0)
        if best.violation.item(0) > 0 or not math.isfinite(cost):
            return
        # One milestone per batch, so that the history does not depend on how the batch was cut into pieces.
        if self.milestones and self.milestones[-1].evaluations == spent:
            self.milestones.pop()
        self.milestones.append(Milestone(spent, self._meter.generation, self._meter.seconds(), cost * self._sign))
        if len(self.milestones) > MOST_MILESTONES:
            self._thin_out()

    def _thin_out(self) -> None:
        """Keep the last milestone in each of equal steps on a logarithmic axis."""
        step = math.log(self.milestones[-1].evaluations + 1) / (MOST_MILESTONES // 2)
        by_step = {int(math.log(milestone.evaluations or 1) / step): milestone for milestone in self.milestones}
        self.milestones = list(by_step.values())

    @property
    def best_value(self) -> float | None:
        return self.milestones[-1].value if self.milestones else None

    def snapshot(self) -> dict[str, Any]:
        return {"history": [list(milestone) for milestone in self.milestones]}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.milestones = [Milestone(*milestone) for milestone in snapshot["history"]]
