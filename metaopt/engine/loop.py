"""The loop that runs a recipe's generations."""

from typing import Any, NoReturn

import numpy as np

from metaopt.core.context import Context, Stop
from metaopt.core.population import Population
from metaopt.core.recipe import Recipe
from metaopt.engine.meter import Meter
from metaopt.engine.observer import Audience

IDLE_GENERATIONS = 1000  # in a row without a new candidate, after which a search has stalled


class Loop:
    """Holds the population from one generation to the next."""

    def __init__(self, recipe: Recipe, meter: Meter, empty: Population) -> None:
        self._recipe = recipe
        self._meter = meter
        self._idle = 0
        self.population = empty

    def run(self, context: Context, audience: Audience) -> NoReturn:
        """Start, unless restored, and run generations until something raises `Stop`."""
        meter = self._meter
        if not context.space.dimension:
            context.evaluate(self.population.spawn(np.empty((1, 0))))
            raise Stop("exhausted")
        if not len(self.population):
            self.population = context.start(self._recipe.size(context.space.dimension))
        spent_before = meter.spent()
        while self._idle < IDLE_GENERATIONS or meter.generation == meter.budget.generations:
            meter.begin_generation()
            self.population = context.evaluate(context.run(self._recipe.steps, self.population))
            spent = meter.spent()
            self._idle = self._idle + 1 if spent == spent_before else 0
            spent_before = spent
            for tell in audience.generation_ended:
                tell(self.population)
        raise Stop("stalled")

    def snapshot(self) -> dict[str, Any]:
        return {"population": self.population, "idle": self._idle}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.population = snapshot["population"]
        self._idle = snapshot["idle"]
