"""The answer to a noisy problem: a mean of fresh evaluations, since the best single value is mostly luck."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.budget import Budget
from metaopt.core.errors import InputError
from metaopt.core.population import Population
from metaopt.core.problem import Problem
from metaopt.engine.archive import Archive
from metaopt.engine.meter import Meter
from metaopt.engine.observer import Observer

FINALISTS = 5  # from the archive, and as many from the last population
MOST_SHARE = 0.25  # of the budget


@dataclass(frozen=True)
class Reserve:
    """What is held back from the search, to evaluate each of the finalists `repeats` times."""

    evaluations: int = 0
    time_share: float = 0
    finalists: int = 0
    repeats: int = 1

    @classmethod
    def of(cls, problem: Problem, budget: Budget, top: int) -> Reserve:
        if problem.repeats == 1:
            return cls()
        if problem.objectives > 1:
            raise InputError("repeats of a noisy objective work only with one objective")
        if budget.target is not None:
            raise InputError("a noisy objective could reach a target by luck; remove the target", ("budget",))
        evaluations = 2 * max(top, FINALISTS) * problem.repeats
        if budget.evaluations:
            evaluations = min(evaluations, int(MOST_SHARE * budget.evaluations))
        return cls(evaluations, MOST_SHARE, FINALISTS, problem.repeats)


@dataclass
class Noise(Observer):
    """Spends the reserve when the search has ended, and leaves the `top` finalists in the archive."""

    reserve: Reserve
    meter: Meter
    archive: Archive
    top: int

    def search_ended(self, population: Population, measure: Callable[[Floats], Population]) -> None:
        if not self.reserve.evaluations or not len(self.archive.members):
            return
        count = self.reserve.evaluations
        if self.meter.seconds() >= self.meter.deadline:  # as many as fit in the time that was held back
            count = min(count, self.meter.evaluations // 3 + 1)
        pool = population[population.cost < np.inf].fittest(FINALISTS).join(self.archive.members)
        finalists = self.archive.distinct(pool, max(1, count // self.reserve.repeats))
        owner = np.arange(count) % len(finalists)
        fresh = measure(finalists.genes[owner])
        cost, violation = np.transpose([_summary(fresh[owner == row]) for row in range(len(finalists))])
        self.archive.reset(replace(finalists, cost=cost, violation=violation).fittest(self.top))


def _summary(repeats: Population) -> tuple[float, float]:
    """The mean cost and the median violation, so that most repeats must be feasible. A failed one says nothing."""
    usable = repeats[repeats.violation < np.inf] or repeats
    return float(usable.cost.mean()), float(np.median(usable.violation))
