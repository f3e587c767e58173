"""How much of its budget a search has used."""

import math
from time import perf_counter
from typing import Any

from metaopt.core.budget import Budget
from metaopt.core.context import Stop

# Repeats cost no budget, so a search that proposes little else needs another end.
FREE_REPEATS = 20_000
REPEATS_PER_EVALUATION = 20
COUNTS = ("generation", "evaluations", "work", "failed", "repeats")


class Meter:
    """Counts generations, evaluations and time. It holds `reserve` evaluations and a `reserve_share` of time back."""

    def __init__(self, budget: Budget, reserve: int = 0, reserve_share: float = 0) -> None:
        self.budget = budget
        self.limit = (budget.evaluations or math.inf) - reserve
        self.deadline = (budget.seconds or math.inf) * (1 - reserve_share)
        self.generation = 0
        self.evaluations = 0
        self.work = 0.0  # what operators charged, in evaluations
        self.failed = 0
        self.repeats = 0  # candidates that were answered from the record
        self._started = perf_counter()

    def seconds(self) -> float:
        return perf_counter() - self._started

    def set_seconds(self, seconds: float) -> None:
        self._started = perf_counter() - seconds

    def spent(self) -> float:
        return self.evaluations + self.work

    def remaining(self) -> float:
        return self.limit - self.evaluations - self.work

    def progress(self) -> float:
        """From 0 to 1. Time counts only when nothing else does, so that other runs stay repeatable."""
        if not self.budget.evaluations and not self.budget.generations:
            return min(1.0, self.seconds() / self.deadline)
        by_generations = self.generation / (self.budget.generations or math.inf)
        return min(1.0, max(by_generations, (self.evaluations + self.work) / self.limit))

    def check_time(self) -> None:
        if perf_counter() - self._started >= self.deadline:
            raise Stop("seconds")

    def begin_generation(self) -> None:
        if self.generation == self.budget.generations:
            raise Stop("generations")
        self.check_time()
        self.generation += 1

    def count(self, evaluations: int, failed: int) -> None:
        self.evaluations += evaluations
        self.failed += failed

    def count_repeats(self, repeats: int) -> None:
        self.repeats += repeats
        if self.repeats > FREE_REPEATS + REPEATS_PER_EVALUATION * self.evaluations:
            raise Stop("stalled")

    def charge(self, work: float) -> None:
        if work > self.remaining():
            raise Stop("evaluations")
        self.work += work

    def snapshot(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in COUNTS} | {"seconds": self.seconds()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        for name in COUNTS:
            setattr(self, name, snapshot[name])
        self.set_seconds(snapshot["seconds"])
