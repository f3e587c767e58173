"""The events of a search."""

from collections.abc import Callable, Sequence
from typing import Any

from metaopt.core.arrays import Floats
from metaopt.core.population import Population
from metaopt.core.scores import Scores


class Observer:
    """Overrides the events that it cares about."""

    def evaluated(self, genes: Floats, scores: Scores) -> None:
        """Some candidates were evaluated, counted and recorded."""

    def improved(self, best: Population, spent: float) -> None:
        """There is a new best individual. Its batch ends when `spent` evaluations are spent."""

    def generation_ended(self, population: Population) -> None:
        """A generation has ended with this evaluated population."""

    def search_ended(self, population: Population, measure: Callable[[Floats], Population]) -> None:
        """The search has stopped. `measure` still evaluates genes, for an observer that holds a reserve."""


class Audience:
    """For each event, the methods of the observers that override it. The others cost nothing."""

    def __init__(self, observers: Sequence[Observer]) -> None:
        def listeners(event: str) -> list[Callable[..., Any]]:
            unheard = getattr(Observer, event)
            return [getattr(each, event) for each in observers if getattr(type(each), event) is not unheard]

        self.evaluated = listeners("evaluated")
        self.improved = listeners("improved")
        self.generation_ended = listeners("generation_ended")
        self.search_ended = listeners("search_ended")
