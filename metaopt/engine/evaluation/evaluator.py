"""Calling the objective, in this process or on workers."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, as_completed
from time import perf_counter

from metaopt.core.problem import Problem, finished_before, score
from metaopt.core.scores import Scores
from metaopt.core.space import Values

type Pieces = Iterable[tuple[int, Scores]]
type Evaluator = Callable[[Values], Pieces]
"""Scores a batch in pieces of consecutive rows. It yields each piece's first row and scores, in any order."""

type Submit = Callable[[Values], Future[Scores]]
"""Sends rows to a worker."""

PIECE_SECONDS = 0.02  # long enough to hide the engine's own work, short enough to stop and save in time
IDLE_SECONDS = 20  # that the average worker may wait for lack of candidates, before the user is told
MOST_ROWS = 10_000  # in a piece of a row-wise problem


class InProcess:
    """Scores a batch whole if the problem is vectorised, and in short pieces if it works row by row."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._pace = _Pace()

    def __call__(self, values: Values) -> Pieces:
        if self._problem.rowwise:
            return self._in_pieces(values)
        return [(0, score(self._problem, values))]

    def _in_pieces(self, values: Values) -> Pieces:
        start = 0
        while start < len(values):
            started = perf_counter()
            rows = values[start : start + self._pace.rows]
            try:
                scores = score(self._problem, rows)
            except BaseException as error:
                if finished := finished_before(error):
                    yield start, finished
                raise
            self._pace.add(len(rows), perf_counter() - started)
            yield start, scores
            start += len(rows)


class OnWorkers:
    """Shares each batch among `count` workers, to which `submit` sends a piece."""

    def __init__(self, problem: Problem, count: int, submit: Submit) -> None:
        self._problem = problem
        self._count = count
        self._submit = submit
        self._idle_seconds = 0.0
        self._pace = _Pace()

    def __call__(self, values: Values) -> Pieces:
        started = perf_counter()
        share = math.ceil(len(values) / self._count)
        rows = min(self._pace.rows, share) if self._problem.rowwise else share
        starts = {self._submit(values[start : start + rows]): start for start in range(0, len(values), rows)}
        try:
            for job in as_completed(starts):
                yield from outcomes(starts) if job.exception() else [(starts.pop(job), job.result())]
        finally:
            for job in starts:
                job.cancel()
        seconds = perf_counter() - started
        self._pace.add(len(values), seconds * self._count)
        self._note_idle(seconds * max(0, 1 - len(values) / self._count))

    def _note_idle(self, seconds: float) -> None:
        if self._idle_seconds <= IDLE_SECONDS < self._idle_seconds + seconds:
            message = "the batches are too small for all workers; `asynchronous` would keep them busy"
            warnings.warn(message, stacklevel=1)
        self._idle_seconds += seconds


def outcomes[Key](jobs: dict[Future[Scores], Key]) -> Iterator[tuple[Key, Scores]]:
    """Take the finished ones out of `jobs`, with all that they scored. Only then is an error of theirs raised."""
    errors = []
    for job in [job for job in jobs if job.done()]:
        key = jobs.pop(job)
        error = job.exception()
        errors += [error] if error else []
        if scores := finished_before(error) if error else job.result():
            yield key, scores
    if errors:
        raise errors[0]


class _Pace:
    """The number of `rows` in the next piece. Quick calls may have failed early, so slow ones are long remembered."""

    def __init__(self) -> None:
        self.rows = 1
        self._all_rows = 0
        self._all_seconds = 0.0

    def add(self, rows: int, seconds: float) -> None:
        self._all_rows += rows
        self._all_seconds += seconds
        seconds_per_row = max(seconds / rows, self._all_seconds / self._all_rows, 1e-12)
        self.rows = max(1, min(int(PIECE_SECONDS / seconds_per_row), self._all_rows // 4, MOST_ROWS))
