"""Every evaluation of a search, in order, as arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaopt.core.arrays import Floats, Ints
from metaopt.core.evaluations import Evaluations
from metaopt.core.population import Population
from metaopt.core.problem import Problem
from metaopt.core.scores import OUTPUT, Scores
from metaopt.core.space import Coding
from metaopt.engine.ring import Ring

MOST_NUMBERS = 5_000_000
# Scores and small batches of genes wait in lists, since joining many at once is cheaper.
FEW_GENES = 500
WAITING_ROWS = 20_000
WAITING_BATCHES = 200


class Record:
    """The rows are numbered from 0 in the order of evaluation. Past `MOST_NUMBERS`, the oldest are dropped."""

    def __init__(self, problem: Problem, coding: Coding, expected_rows: float) -> None:
        self.space = problem.space
        self.coding = coding
        self.signs = problem.signs
        self._goals = problem.output_goals
        self._expected_rows = expected_rows
        self._begin_at(0)

    def _begin_at(self, first: int) -> None:
        self.count = first  # of all rows, dropped ones included
        self._first = first
        self._stored = first  # the count without the waiting scores
        self._most = 0  # rows that are kept
        self._genes: Ring | None = None
        self._columns: dict[str, Ring] = {}
        self._tolerance = 0.0
        self._waiting: list[Scores] = []
        self._waiting_genes: list[Floats] = []

    def add(self, genes: Floats, scores: Scores) -> None:
        if self._genes is None:
            width = genes.shape[1] + sum(math.prod(column.shape[1:]) for column in scores.columns().values())
            self._most = max(1, MOST_NUMBERS // width)
            self._genes = self._new_ring(genes)
        self._waiting_genes.append(genes)
        if genes.size > FEW_GENES:
            self._store_genes()
        self._waiting.append(scores)
        self.count += len(genes)
        if self.count - self._stored > WAITING_ROWS or len(self._waiting) > WAITING_BATCHES:
            self._store_waiting()

    def kept(self) -> range:
        """The numbers of the rows that have not been dropped."""
        return range(max(self._first, self.count - self._most), self.count)

    def has_dropped_rows(self) -> bool:
        return len(self.kept()) < self.count

    def has_outputs(self) -> bool:
        self._store_waiting()
        return any(name.startswith(OUTPUT) for name in self._columns)

    def first_error(self) -> str:
        """The cause of the first kept failure that has one, or ""."""
        self._store_waiting()
        errors = self._columns["errors"].take(np.array(self.kept())) if "errors" in self._columns else ()
        return next(filter(None, errors), "")

    def rows(self, numbers: Ints | range) -> tuple[Floats, Scores]:
        """The genes and scores of these kept rows."""
        if self._genes is None or not len(numbers):
            shape = (0,) if len(self.signs) == 1 else (0, len(self.signs))
            return np.empty((0, self.space.dimension)), Scores(np.empty(shape))
        self._store_waiting()
        rows = np.arange(numbers.start, numbers.stop) if isinstance(numbers, range) else numbers
        columns = {name: ring.take(rows) for name, ring in self._columns.items()}
        return self._genes.take(rows), Scores.from_columns(columns, self._tolerance)

    def population(self, numbers: Ints | range) -> Population:
        """These kept rows as operators see them."""
        return Population.scored(*self.rows(numbers), self.signs)

    def evaluations(self, first: int = 0) -> Evaluations:
        """The kept rows from number `first` on, in the problem's own terms."""
        genes, scores = self.rows(range(max(first, self.kept().start), self.count))
        values = self.coding.decode(genes) if len(genes) else self.space.no_points
        return Evaluations(self.space, values, scores, self._goals)

    def _store_genes(self) -> None:
        batches = self._waiting_genes
        if batches and self._genes:
            self._genes.append(batches[0] if len(batches) == 1 else np.concatenate(batches))
            batches.clear()

    def _store_waiting(self) -> None:
        if not self._waiting:
            return
        self._store_genes()
        scores = Scores.join(self._waiting)
        self._waiting = []
        self._tolerance = scores.tolerance
        for name, column in scores.columns().items():
            if name not in self._columns:
                self._columns[name] = self._new_ring(column)
                self._columns[name].skip_to(self._stored)
            self._columns[name].append(column)
        for ring in self._columns.values():
            ring.skip_to(self.count)
        self._stored = self.count

    def _new_ring(self, column: NDArray[Any]) -> Ring:
        return Ring(column.shape[1:], max(self._first, self._stored - self._most), self._most, self._expected_rows)

    def snapshot(self) -> dict[str, Any]:
        genes, scores = self.rows(self.kept())
        return {"record": {"count": self.count, "genes": genes, "scores": scores}}

    def restore(self, snapshot: dict[str, Any]) -> None:
        saved = snapshot["record"]
        self._begin_at(saved["count"] - len(saved["genes"]))
        if len(saved["genes"]):
            self.add(saved["genes"], saved["scores"])
