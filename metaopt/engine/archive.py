"""The best of everything that a search has evaluated."""

from typing import Any

import numpy as np
from numpy.random import Generator

from metaopt.core.population import Population
from metaopt.core.space import Coding
from metaopt.engine.observer import Observer


class Archive(Observer):
    """The `size` best individuals that decode to distinct points, best first. Of equals, the first seen wins."""

    def __init__(self, empty: Population, size: int, coding: Coding) -> None:
        self.size = size
        self.coding = coding
        self.members = self.best = empty

    def add(self, batch: Population) -> bool:
        """Take in evaluated individuals, and say whether the best has improved."""
        members = self.members
        if len(members.genes) == self.size:  # most batches are settled by their cheapest row
            cheapest = int(batch.cost.argmin())
            if members.violation.item(-1) == 0 and not batch.cost.item(cheapest) < members.cost.item(-1):
                return False
            if self.size == 1 and batch.violation.item(cheapest) == 0:
                self.members = self.best = batch[cheapest : cheapest + 1]
                return True
            batch = batch[batch.beats(members[-1:])]
            if not len(batch):
                return False
        pool = members.join(batch)
        order = pool.order()
        self.reset(self.distinct(pool[order], self.size))
        return bool(order[0] >= len(members))

    def reset(self, members: Population) -> None:
        self.members = members
        self.best = members[:1]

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

    def leader(self, rng: Generator) -> Population:
        """The individual that operators see as the best."""
        return self.best

    def reaches(self, cost: float) -> bool:
        """Whether a feasible individual is as cheap as this."""
        return len(self.best) > 0 and self.best.violation.item(0) == 0 and self.best.cost.item(0) <= cost

    def settled(self) -> Population:
        """The members, with every batch taken in."""
        return self.members

    def snapshot(self) -> dict[str, Any]:
        return {"archive": {"members": self.settled()}}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.reset(snapshot["archive"]["members"])
