"""Calls the objective, here or on workers, and checks what comes back."""

from collections.abc import Iterator
from time import perf_counter
from typing import Any, Protocol

from metaopt.core.arrays import Floats
from metaopt.core.problem import Problem
from metaopt.core.problem import score as checked
from metaopt.core.space import Values

Piece = tuple[Floats, Floats]
"""The values and violations of some consecutive rows."""

PIECE_SECONDS = 0.02  # long enough to hide the engine's own work, short enough to stop and save in time


class Source(Protocol):
    def __call__(self, values: Values, done: int) -> Iterator[Piece]:
        """Score all rows, piece by piece. `done` counts the run's earlier evaluations."""


def score(problem: Problem, values: Values) -> Piece:
    """One checked call of `problem.evaluate`."""
    scores = checked(problem, values)
    return scores.objectives, scores.violation


class Evaluator:
    """Scores batches in pieces: whole if the problem is vectorised, and in short runs of rows if it is not."""

    def __init__(self, problem: Problem, workers: int = 1) -> None:
        self.problem, self.workers = problem, workers
        self._rows = 1
        self._pool: Any = None
        if workers > 1:
            from metaopt.engine.workers import process_pool

            self._pool = process_pool(workers, shared=problem)

    def __call__(self, values: Values, done: int) -> Iterator[Piece]:
        if self._pool:
            return self._on_workers(values)
        return self._in_runs(values) if self.problem.rowwise else iter((score(self.problem, values),))

    def _in_runs(self, values: Values) -> Iterator[Piece]:
        while len(values):
            rows, values, started = values[: self._rows], values[self._rows :], perf_counter()
            piece = score(self.problem, rows)
            self._adapt(len(rows), perf_counter() - started)
            yield piece

    def _on_workers(self, values: Values) -> Iterator[Piece]:
        from metaopt.engine.workers import with_shared

        share, started = -(-len(values) // self.workers), perf_counter()
        rows = min(self._rows, share) if self.problem.rowwise else share
        jobs = [self._pool.submit(with_shared, score, values[at : at + rows]) for at in range(0, len(values), rows)]
        for job in jobs:
            yield job.result()
        self._adapt(len(values), (perf_counter() - started) * self.workers)

    def _adapt(self, rows: int, seconds: float) -> None:
        self._rows = max(1, min(int(PIECE_SECONDS * rows / (seconds + 1e-9)), 4 * self._rows, 10_000))

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
