"""Every evaluation of a search, in order, as arrays."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaopt.core.arrays import Floats, Ints
from metaopt.core.evaluations import Evaluations
from metaopt.core.population import Population
from metaopt.core.problem import Problem
from metaopt.core.scores import OUTPUT, Scores
from metaopt.core.space import Coding

MOST_NUMBERS = 5_000_000
# Batches wait in a list, since copying many at once is cheaper, but only for as long as they stay in the cache.
WAITING_NUMBERS = 30_000
WAITING_BATCHES = 200
GROWTH = 16


class Record:
    """The rows are numbered from 0 in the order of evaluation. Past `MOST_NUMBERS`, the oldest are dropped.

    Each column is a ring: row i lies at i modulo its length.
    """

    def __init__(self, problem: Problem, coding: Coding, expected_rows: float) -> None:
        self.space = problem.space
        self._goals = problem.output_goals
        self.coding = coding
        self.signs = problem.signs
        self.count = 0  # of all rows, dropped ones included
        self._expected_rows = expected_rows
        self._first = 0
        self._stored = 0  # the count without the waiting batches
        self._columns: dict[str, NDArray[Any]] = {}
        self._layout: list[tuple[str, np.dtype[Any]]] = []  # of the last batch
        self._length = 0  # of the rings
        self._most = 0  # rows that are kept
        self._tolerance = 0.0
        self._waiting: list[tuple[Floats, Scores]] = []
        self._waiting_rows = WAITING_NUMBERS // (self.space.dimension + 1)

    def add(self, genes: Floats, scores: Scores) -> None:
        self._waiting.append((genes, scores))
        self.count += len(genes)
        if self.count - self._stored > self._waiting_rows or len(self._waiting) > WAITING_BATCHES:
            self._store_waiting()

    def kept(self) -> range:
        """The numbers of the rows that have not been dropped."""
        self._store_waiting()
        return range(self._first, self.count)

    def has_dropped_rows(self) -> bool:
        return len(self.kept()) < self.count

    def has_outputs(self) -> bool:
        self._store_waiting()
        return any(name.startswith(OUTPUT) for name in self._columns)

    def first_error(self) -> str:
        """The cause of the first kept failure that has one, or ""."""
        rows = self.kept()
        return next(filter(None, self._take(rows, ["errors"])["errors"]), "") if "errors" in self._columns else ""

    def rows(self, numbers: Ints | range) -> tuple[Floats, Scores]:
        """The genes and scores of these kept rows."""
        self._store_waiting()
        if not len(numbers):
            shape = (0,) if len(self.signs) == 1 else (0, len(self.signs))
            return np.empty((0, self.space.dimension)), Scores(np.empty(shape))
        columns = self._take(numbers, self._columns)
        return columns.pop("genes"), Scores.from_columns(columns, self._tolerance)

    def population(self, numbers: Ints | range) -> Population:
        """These kept rows as operators see them."""
        return Population.scored(*self.rows(numbers), self.signs)

    def evaluations(self, first: int = 0) -> Evaluations:
        """The kept rows from number `first` on, in the problem's own terms."""
        genes, scores = self.rows(range(max(first, self.kept().start), self.count))
        values = self.coding.decode(genes) if len(genes) else self.space.no_points
        return Evaluations(self.space, values, scores, self._goals)

    def _store_waiting(self) -> None:
        if not self._waiting:
            return
        genes, parts = zip(*self._waiting, strict=True)
        self._waiting = []
        scores = Scores.join(parts)
        self._tolerance = scores.tolerance
        self._store({"genes": genes[0] if len(genes) == 1 else np.concatenate(genes)} | scores.columns())

    def _store(self, new: dict[str, NDArray[Any]]) -> None:
        """Write the columns of the rows that lead up to `count`."""
        if self._layout != _layout(new) or (self.count > self._length and self._length < self._most):
            self._make_room(new)
        self._first = max(self._first, self.count - self._most)
        self._write(new, max(self._first, self._stored), self.count)
        self._stored = self.count

    def _make_room(self, new: dict[str, NDArray[Any]]) -> None:
        """Move to rings that are long enough, and that have every column of `new`."""
        old = self._columns
        self._layout = _layout(new)
        columns = old | new
        kinds = {name: _kind(column, old.get(name)) for name, column in columns.items()}
        self._most = max(1, MOST_NUMBERS // sum(math.prod(column.shape[1:]) for column in columns.values()))
        is_long_enough = min(self.count, self._most) <= self._length <= self._most
        if is_long_enough and kinds == {name: ring.dtype for name, ring in old.items()}:
            return
        rows = range(max(self._first, self._stored - self._most), self._stored)
        kept = self._take(rows, old)
        self._length = int(min(self._most, max(self.count, min(GROWTH * self.count, self._expected_rows))))
        self._columns = {name: np.empty((self._length, *columns[name].shape[1:]), kinds[name]) for name in columns}
        self._write(kept, rows.start, rows.stop)

    def _take(self, numbers: Ints | range, names: Iterable[str]) -> dict[str, NDArray[Any]]:
        rows = np.arange(numbers.start, numbers.stop) if isinstance(numbers, range) else numbers
        rows = rows % max(self._length, 1)
        return {name: self._columns[name].take(rows, axis=0) for name in names}

    def _write(self, columns: dict[str, NDArray[Any]], start: int, stop: int) -> None:
        """Put the last rows of `columns` at these numbers, and blanks where a column is missing."""
        for name, ring in self._columns.items():
            if name in columns:
                rows = columns[name][len(columns[name]) - (stop - start) :]
            else:
                rows = np.full((stop - start, *ring.shape[1:]), "" if ring.dtype.hasobject else np.nan, ring.dtype)
            at = start % len(ring)
            before_end = min(len(rows), len(ring) - at)
            ring[at : at + before_end] = rows[:before_end]
            if before_end < len(rows):
                ring[: len(rows) - before_end] = rows[before_end:]

    def snapshot(self) -> dict[str, Any]:
        genes, scores = self.rows(self.kept())
        return {"record": {"count": self.count, "genes": genes, "scores": scores}}

    def restore(self, snapshot: dict[str, Any]) -> None:
        saved = snapshot["record"]
        self._waiting = []
        self._columns = {}
        self._layout = []
        self._length = 0
        self.count = self._first = self._stored = saved["count"] - len(saved["genes"])
        if len(saved["genes"]):
            self.add(saved["genes"], saved["scores"])


def _layout(columns: dict[str, NDArray[Any]]) -> list[tuple[str, np.dtype[Any]]]:
    return [(name, column.dtype) for name, column in columns.items()]


def _kind(column: NDArray[Any], ring: NDArray[Any] | None) -> np.dtype[Any]:
    """Numbers are floats, so that NaN can mark a gap. Text has no fixed length, so it is held as objects."""
    is_number = column.dtype.kind in "fiub" and (ring is None or not ring.dtype.hasobject)
    return np.dtype(float if is_number else object)
