"""Calling the objective, in this process or on workers."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, as_completed
from time import perf_counter

from metaopt.core.problem import Problem, score
from metaopt.core.scores import Scores
from metaopt.core.space import Values

type Evaluator = Callable[[Values], Iterator[tuple[int, Scores]]]
"""Scores a batch in pieces of consecutive rows. It yields each piece's first row and scores, in any order."""

PIECE_SECONDS = 0.02  # long enough to hide the engine's own work, short enough to stop and save in time
MOST_ROWS = 10_000  # in a piece of a row-wise problem


class InProcess:
    """Scores a batch whole if the problem is vectorised, and in short pieces if it works row by row."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._rows = 1

    def __call__(self, values: Values) -> Iterator[tuple[int, Scores]]:
        if self._problem.rowwise:
            return self._in_pieces(values)
        return iter([(0, score(self._problem, values))])

    def _in_pieces(self, values: Values) -> Iterator[tuple[int, Scores]]:
        start = 0
        while start < len(values):
            started = perf_counter()
            scores = score(self._problem, values[start : start + self._rows])
            self._rows = _piece_rows((perf_counter() - started) / len(scores), self._rows)
            yield start, scores
            start += len(scores)


class OnWorkers:
    """Shares each batch among `count` workers, to which `submit` sends a piece."""

    def __init__(self, problem: Problem, count: int, submit: Callable[[Values], Future[Scores]]) -> None:
        self._problem = problem
        self._count = count
        self._submit = submit
        self._rows = 1

    def __call__(self, values: Values) -> Iterator[tuple[int, Scores]]:
        started = perf_counter()
        share = -(-len(values) // self._count)
        rows = min(self._rows, share) if self._problem.rowwise else share
        starts = {self._submit(values[start : start + rows]): start for start in range(0, len(values), rows)}
        try:
            for job in as_completed(starts):
                yield starts[job], job.result()
        finally:
            for job in starts:
                job.cancel()
        self._rows = _piece_rows((perf_counter() - started) * self._count / len(values), self._rows)


def _piece_rows(seconds_per_row: float, before: int) -> int:
    """The size of the next piece. It grows slowly, since the first rows may be quicker than the others."""
    return max(1, min(int(PIECE_SECONDS / (seconds_per_row + 1e-12)), 4 * before, MOST_ROWS))
