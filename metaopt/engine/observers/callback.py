"""The user's callback."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from metaopt.core.context import Stop
from metaopt.core.population import Population
from metaopt.engine.meter import Meter
from metaopt.engine.observer import Observer
from metaopt.engine.observers.history import History


@dataclass(frozen=True)
class Status:
    """What a callback learns after each generation.

    Attributes:
        generation: The number of the generation that has ended, from 1.
        evaluations: Calls of the objective so far.
        progress: The share of the budget that is used.
        value: The best feasible value so far, or None.
        population: The evaluated population.
    """

    generation: int
    evaluations: int
    progress: float
    value: float | None
    population: Population


type Callback = Callable[[Status], bool | None]
"""Called after each generation. Returning True ends the run."""


@dataclass
class Caller(Observer):
    callback: Callback
    meter: Meter
    history: History

    def generation_ended(self, population: Population) -> None:
        meter = self.meter
        status = Status(meter.generation, meter.evaluations, meter.progress(), self.history.best_value, population)
        answer = self.callback(status)
        if isinstance(answer, bool | np.bool_) and answer:
            raise Stop("callback")
