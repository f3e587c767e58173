"""All that evaluating a batch of candidates gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaopt.core.arrays import Floats, Ints
from metaopt.core.errors import InputError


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

    >>> Scores(np.array([3.0, 5.0]), constraints=np.array([[-1.0, 2.0], [0.0, -4.0]])).violation
    array([2., 0.])
    """

    objectives: Floats
    constraints: Floats | None = None
    equalities: Floats | None = None
    tolerance: float = 1e-4
    outputs: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    errors: Sequence[str] | NDArray[Any] | None = None

    def __len__(self) -> int:
        return len(self.objectives)

    @property
    def violation(self) -> Floats:
        """For each row, the sum of the amounts by which it breaks its constraints and equalities."""
        excess = [] if self.constraints is None else [self.constraints]
        if self.equalities is not None:
            excess.append(np.abs(self.equalities) - self.tolerance)
        if not excess:
            return np.zeros(len(self.objectives))
        total: Floats = np.maximum(np.column_stack(excess), 0.0).sum(axis=1)
        return total

    def __getitem__(self, rows: Ints | slice) -> Scores:
        return Scores(
            self.objectives[rows],
            None if self.constraints is None else self.constraints[rows],
            None if self.equalities is None else self.equalities[rows],
            self.tolerance,
            {name: column[rows] for name, column in self.outputs.items()},
            None if self.errors is None else np.asarray(self.errors)[rows],
        )

    @staticmethod
    def join(parts: Sequence[Scores]) -> Scores:
        """The rows of all `parts`, in order. What a part lacks, as one that failed may, is NaN or ""."""
        if len(parts) == 1:
            return parts[0]

        def stacked(columns: list[Any], blank: Any = np.nan) -> Any:
            present = [column for column in columns if column is not None]
            if 0 < len(present) < len(parts):
                shape = np.shape(present[0])[1:]
                present = [
                    np.full((len(part), *shape), blank) if column is None else column
                    for part, column in zip(parts, columns, strict=True)
                ]
            return np.concatenate(present) if present else None

        names = {name: column.dtype for part in parts for name, column in part.outputs.items()}
        return Scores(
            np.concatenate([part.objectives for part in parts]),
            stacked([part.constraints for part in parts]),
            stacked([part.equalities for part in parts]),
            parts[-1].tolerance,
            {
                name: stacked([part.outputs.get(name) for part in parts], "" if kind.kind == "U" else np.nan)
                for name, kind in names.items()
            },
            stacked([part.errors for part in parts], ""),
        )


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
