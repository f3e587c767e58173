"""A run folder's evaluations: a table for people, and arrays from which the run can be extended."""

import json
import warnings
from collections.abc import Iterable
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.errors import InputError
from metaopt.core.evaluations import Evaluations
from metaopt.core.problem import Problem
from metaopt.core.result import strict
from metaopt.core.scores import Scores
from metaopt.core.space import Space
from metaopt.engine.engine import Engine
from metaopt.engine.observer import Observer
from metaopt.engine.outset import Outset
from metaopt.storage.arrays import pack_arrays, unpack_arrays
from metaopt.storage.files import csv_text, write_atomically

TABLE, RECORD, OUTSET = "evaluations.csv", "record.npz", "outset.npz"
WRITE_SECONDS = 2.0  # between writes, unless a call takes longer than writing its row
SLOW_SECONDS = 2e-3
CELL_SECONDS = 1e-6
FREE_CELLS = {True: 1_000_000, False: 50_000}  # by whether the problem works row by row


class EvaluationsFile(Observer):
    """Keeps evaluations.csv level with the record, unless that would take far longer than the evaluations do."""

    def __init__(self, folder: Path, engine: Engine) -> None:
        self.is_whole = True
        self._folder = folder
        self._record = engine.record
        self._width = len(engine.problem.space.template) + 4
        self._free_cells = FREE_CELLS[engine.problem.rowwise]
        self._header: list[str] = []
        self._written = 0
        self._seconds_per_row = 0.0
        self._due = perf_counter() + WRITE_SECONDS

    def evaluated(self, genes: Floats, scores: Scores) -> None:
        seconds = scores.seconds if type(scores.seconds) is float else np.max(scores.seconds)
        self._seconds_per_row = seconds
        if not seconds < SLOW_SECONDS or perf_counter() > self._due:
            self.write()

    def write(self) -> None:
        """Append the new rows. The first time, and when a new column appears, write all."""
        self._due = perf_counter() + WRITE_SECONDS
        is_too_quick = self._seconds_per_row < 10 * CELL_SECONDS * self._width
        if is_too_quick and (self._record.count + 20) * self._width > self._free_cells:
            self.is_whole = False
        if not self.is_whole or self._written == self._record.count:
            return
        columns = self._record.evaluations(self._written).columns()
        try:
            if list(columns) == self._header:
                with (self._folder / TABLE).open("a", encoding="utf-8", newline="") as file:
                    file.write(csv_text(None, _rows(columns)))
            else:
                columns = self._record.evaluations().columns() if self._written else columns
                write_atomically(self._folder / TABLE, csv_text(list(columns), _rows(columns)))
        except OSError as error:  # as on Windows, while a spreadsheet has the file open
            warnings.warn(f"the run goes on, but {TABLE} cannot be written now: {error.strerror}", stacklevel=1)
            self._header = []
            return
        self._header = list(columns)
        self._written = self._record.count

    def finish(self) -> None:
        """Write the rest, and the arrays. A table that could not keep up is removed."""
        self.write()
        if not self.is_whole:
            (self._folder / TABLE).unlink(missing_ok=True)
            (self._folder / RECORD).unlink(missing_ok=True)
            return
        record = self._record.evaluations()
        write_atomically(self._folder / RECORD, pack_arrays([record.values, record.scores]))


def _rows(columns: dict[str, Any]) -> Iterable[Iterable[Any]]:
    return zip(*map(_cells, columns.values()), strict=True)


def _cells(column: Any) -> list[Any]:
    column = np.asarray(column)
    if column.ndim > 1:
        return [json.dumps(strict(row), ensure_ascii=False) for row in column]
    if column.dtype.kind == "f" and np.isnan(column).any():
        return np.where(np.isnan(column), "", column.astype(object)).tolist()  # type: ignore[no-any-return]
    cells: list[Any] = column.tolist()
    if column.dtype.hasobject:  # whatever is no number becomes text here, so that it is kept from being a formula
        return [("" if cell != cell else cell) if isinstance(cell, int | float) else str(cell) for cell in cells]
    return cells


def stored_record(folder: Path, problem: Problem) -> Evaluations | None:
    """The evaluations of a finished run, if it kept them."""
    if not (folder / RECORD).exists():
        return None
    values, scores = _read(folder / RECORD)
    return Evaluations(problem.space, values, scores, problem.output_goals)


def save_outset(folder: Path, outset: Outset) -> None:
    """Keep what the folder's search starts from, so that resuming needs no other file."""
    known = None if outset.known is None else [outset.known.values, outset.known.scores]
    write_atomically(folder / OUTSET, pack_arrays([known, outset.points, outset.effort, outset.number]))


def stored_outset(folder: Path, space: Space) -> Outset:
    """What `save_outset` kept."""
    if not (folder / OUTSET).exists():
        return Outset()
    known, points, effort, number = _read(folder / OUTSET)
    return Outset(known and Evaluations(space, *known), points, None, effort, number)


def _read(file: Path) -> Any:
    try:
        return unpack_arrays(file.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{file} is damaged: {error}") from None
