"""All that evaluating a batch of candidates gives."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from numbers import Number
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaopt.core.arrays import Bools, Floats, Ints
from metaopt.core.errors import InputError

OUTPUT = "output "  # before a name of the user's, which may be any
_FIELDS = attrgetter("objectives", "constraints", "equalities", "outputs", "errors", "seconds")


@dataclass(slots=True, eq=False)
class Scores:
    """The scores of a batch, one row per candidate. `Problem.evaluate` may return them.

    Attributes:
        objectives: A value per row, or a column per objective, in the problem's own direction. NaN marks a failure.
        constraints: A column per constraint, which holds where it is at most 0.
        equalities: A column per equality, which holds where it is within `tolerance` of 0.
        tolerance: How far from 0 an equality may be.
        outputs: Further results by name, each an array with an entry per row.
        errors: For each row, why its evaluation failed, or "".
        seconds: The time that each row took. The engine fills it in.

    >>> Scores(np.array([3.0, 5.0]), constraints=np.array([[-1.0, 2.0], [0.0, -4.0]])).violation
    array([2., 0.])
    """

    objectives: Floats
    constraints: Floats | None = None
    equalities: Floats | None = None
    tolerance: float = 1e-4
    outputs: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    errors: Sequence[str] | NDArray[Any] | None = None
    seconds: Floats | float = math.nan

    def __len__(self) -> int:
        return len(self.objectives)

    @property
    def violation(self) -> Floats:
        """For each row, the sum of the amounts by which it breaks its constraints and equalities."""
        total = np.zeros(len(self.objectives))
        if self.constraints is not None:
            total += np.maximum(self.constraints, 0).sum(axis=1)
        if self.equalities is not None:
            total += np.maximum(np.abs(self.equalities) - self.tolerance, 0).sum(axis=1)
        return total

    @property
    def failed(self) -> Bools:
        """For each row, whether an objective or a constraint is NaN."""
        objectives = self.objectives if self.objectives.ndim == 2 else self.objectives[:, None]
        failed: Bools = np.isnan(objectives).any(axis=1) | np.isnan(self.violation)
        return failed

    def with_constraints(self, constraints: Floats | None, equalities: Floats | None, tolerance: float) -> Scores:
        """The same scores with more columns, before those that are there."""

        def beside(*parts: Floats | None) -> Floats | None:
            present = [part for part in parts if part is not None]
            return np.hstack(present) if present else None

        return replace(
            self,
            constraints=beside(constraints, self.constraints),
            equalities=beside(equalities, self.equalities),
            tolerance=tolerance,
        )

    def __getitem__(self, rows: Ints | Bools | slice) -> Scores:
        return self.from_columns({name: column[rows] for name, column in self.columns().items()}, self.tolerance)

    def columns(self) -> dict[str, NDArray[Any]]:
        """Every array that is present, by name."""
        arrays = {name: getattr(self, name) for name in ("objectives", "constraints", "equalities", "errors")}
        arrays["seconds"] = self.seconds if np.ndim(self.seconds) else np.full(len(self), self.seconds)
        arrays |= {OUTPUT + name: column for name, column in self.outputs.items()}
        return {name: np.asarray(array) for name, array in arrays.items() if array is not None}

    @classmethod
    def from_columns(cls, columns: Mapping[str, Any], tolerance: float) -> Scores:
        """The inverse of `columns`."""
        own = {name: column for name, column in columns.items() if not name.startswith(OUTPUT)}
        outputs = {name.removeprefix(OUTPUT): column for name, column in columns.items() if name not in own}
        return cls(**own, tolerance=tolerance, outputs=outputs)

    @staticmethod
    def join(parts: Sequence[Scores]) -> Scores:
        """The rows of all `parts`, in order. What a part lacks, as one that failed may, is NaN or ""."""
        if len(parts) == 1:
            return parts[0]
        objectives, constraints, equalities, outputs, errors, seconds = zip(*map(_FIELDS, parts), strict=True)
        counts = list(map(len, objectives))
        names = dict.fromkeys(chain.from_iterable(outputs))
        is_mean = set(map(type, seconds)) == {float}
        return Scores(
            np.concatenate(objectives),
            _stacked(constraints, counts),
            _stacked(equalities, counts),
            parts[-1].tolerance,
            {name: _stacked([each.get(name) for each in outputs], counts) for name in names},
            _stacked(errors, counts),
            np.repeat(seconds, counts) if is_mean else np.concatenate(list(map(np.full, counts, seconds, strict=True))),
        )


def _stacked(columns: Sequence[Any], counts: list[int]) -> Any:
    """One column from each part's, or None if no part has one."""
    present = [np.asarray(column) for column in columns if column is not None]
    if not present:
        return None
    is_text = any(column.dtype.kind in "OU" for column in present)
    if len(present) < len(columns):
        blank = "" if is_text else np.nan
        shape = present[0].shape[1:]
        present = [
            np.full((count, *shape), blank) if column is None else column
            for column, count in zip(columns, counts, strict=True)
        ]
    return np.concatenate(present, dtype=object if is_text else None)


def output_columns(rows: Sequence[Mapping[Any, Any]]) -> dict[str, NDArray[Any]]:
    """A column for each name in `rows`: floats if it has only numbers, and otherwise text. A gap is NaN or ""."""
    columns = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        cells = [_cell(row.get(name)) for row in rows]
        if any(isinstance(cell, str) for cell in cells):
            columns[str(name)] = np.array(["" if cell is None else cell for cell in cells], object)
        else:
            columns[str(name)] = np.array(cells, float)
    return columns


def _cell(output: Any) -> float | str | None:
    if isinstance(output, np.ndarray) and output.size == 1:
        output = as_numbers(output).item() if output.dtype.kind in "fiuc" else output.item()
    if output is None or isinstance(output, bool | np.bool_):
        return output if output is None else str(output)
    if isinstance(output, Number):
        return float(as_numbers(output))
    return str(output.tolist() if isinstance(output, np.ndarray) else output)


def as_numbers(returned: Any) -> Floats:
    """What an objective returned, as floats. Masked entries, and complex ones such as (-1) ** 0.5, become NaN."""
    if type(returned) is np.ndarray and returned.dtype == np.float64:
        return returned
    if any(hasattr(kind, "filled") for kind in _types(returned)):
        return as_numbers(_unmasked(returned))
    array = np.asarray(returned)
    if array.dtype.kind == "c":
        array = np.where(array.imag == 0, array.real, np.nan)
    return array.astype(float, copy=False)


def as_constraints(returned: Any) -> Floats:
    """Like `as_numbers`, but refusing True and False, of which either could mean that a constraint holds."""
    if _types(returned) & {bool, np.bool_}:
        raise InputError(
            "a constraint gave True or False, but must give a number that is at most 0 where it holds; "
            "for x[0] >= 1, write 1 - x[0]"
        )
    return as_numbers(returned)


def _types(data: Any) -> set[type]:
    """The types in nested lists and arrays, before numpy would merge them into one."""
    if isinstance(data, np.ndarray):
        return {type(data)} | (_types(data.tolist()) if data.dtype.hasobject else {data.dtype.type})
    if not isinstance(data, list | tuple):
        return {type(data), getattr(getattr(data, "dtype", None), "type", type(data))}  # a Series has a dtype too
    types = set(map(type, data))
    if types <= {float, np.float64, int}:
        return types
    return set().union(*map(_types, data))


def _unmasked(data: Any) -> Any:
    if isinstance(data, list | tuple):
        return [_unmasked(item) for item in data]
    return np.ma.filled(np.ma.asarray(data, dtype=float), np.nan)
