"""The best of everything that a run has evaluated."""

from typing import Any

import numpy as np

from metaopt.core.population import Population
from metaopt.core.space import Coding


class Archive:
    """The `size` best individuals that decode to distinct points, best first. Of equals, the first seen wins."""

    def __init__(self, empty: Population, size: int, coding: Coding) -> None:
        self.size, self.coding = size, coding
        self.members = self.best = empty

    def add(self, batch: Population) -> bool:
        """Take in evaluated individuals, and say whether the best has improved."""
        members = self.members
        if len(members.genes) == self.size:
            cheapest = int(batch.cost.argmin())
            if members.violation.item(-1) == 0 and not batch.cost.item(cheapest) < members.cost.item(-1):
                return False
            if self.size == 1 and batch.violation.item(cheapest) == 0:
                self.members = self.best = batch[cheapest : cheapest + 1]
                return True
            if not len(rows := batch.beats(members[-1:]).nonzero()[0]):
                return False
            batch = batch[rows]
        pool = members.join(batch)
        order = pool.order()
        self.members = self.distinct(pool[order], self.size)
        self.best = self.members[:1]
        return bool(order[0] >= len(members))

    def distinct(self, population: Population, count: int) -> Population:
        """The first `count` individuals that stand for different points."""
        if count == 1:
            return population[:1]
        first: dict[bytes, int] = {}
        for row, values in enumerate(self.coding.decode(population.genes)):
            first.setdefault(values.tobytes(), row)
            if len(first) == count:
                break
        return population[np.array(list(first.values()), np.intp)]

    def settled(self) -> Population:
        return self.members

    def end_generation(self) -> None:
        """Do what must happen at the same moments in every repeat of a run."""

    def snapshot(self) -> dict[str, Any]:
        return {"members": self.settled()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        vars(self).update(snapshot, best=snapshot["members"][:1])
