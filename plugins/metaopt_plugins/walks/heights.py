"""One number for cost and violation, since a walk adds and compares differences."""

from dataclasses import dataclass

import numpy as np

from metaopt import Floats, Population

HUGE = 1e100  # costs beyond cannot be squared


@dataclass
class Heights:
    """The range of the usable costs that a walk has met."""

    lowest: float = np.inf
    highest: float = -np.inf

    def of(self, scored: Population) -> Floats:
        """The costs. Who is infeasible or failed stands above all usable ones, and higher with a larger violation."""
        costs = scored.cost.tolist()
        if all(abs(cost) < HUGE for cost in costs) and not np.count_nonzero(scored.violation):
            self._widen(costs)
            return scored.cost
        is_usable = (scored.violation == 0) & (np.abs(scored.cost) < HUGE)
        self._widen(scored.cost[is_usable].tolist())
        ceiling = self.highest if self.lowest <= self.highest else 0
        span = self.highest - self.lowest if self.lowest < self.highest else 1
        return np.where(is_usable, scored.cost, ceiling + span * (1 + np.log1p(np.minimum(scored.violation, 1e6))))

    def _widen(self, costs: list[float]) -> None:
        self.lowest = min([self.lowest, *costs])
        self.highest = max([self.highest, *costs])


def with_best(population: Population, tried: Population) -> Population:
    """The population with the best of those tried in its first row, if that beats them all."""
    if tried.cost.min() >= population.cost[0] and population.violation[0] == 0:  # as nearly always
        return population
    return population.join(tried).fittest(len(population))
