"""Discretising columns, and counting the runs of each combination."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from metaopt import Bools, Floats, Ints
from metaopt_problems.table import Column, Condition

MOST_KEPT = 12  # a column with up to so many values keeps them


@dataclass(frozen=True)
class Levels:
    """A discretised column. Each level stands for a value that was really run: the median of a bin."""

    name: str
    of_run: Ints
    values: list[Any]
    ranges: list[list[float]] | None  # for a binned column, the least and greatest value in each bin
    allowed: Bools
    is_label: bool

    @classmethod
    def cut(cls, column: Column, bins: int, limit: Condition | None = None) -> Self:
        """Bins hold about equally many runs, and none straddles a limit."""
        distinct, of_run = np.unique(column.values, return_inverse=True)
        allowed = limit.holds(replace(column, values=distinct)) if limit else np.ones(len(distinct), bool)
        if column.categories is not None:
            return cls(column.name, of_run, [column.categories[int(each)] for each in distinct], None, allowed, True)
        if len(distinct) <= max(MOST_KEPT, bins):
            return cls(column.name, of_run, [plain(value) for value in distinct], None, allowed, False)
        counts = np.bincount(of_run)
        quantile = (bins * (np.cumsum(counts) - counts / 2) / len(of_run)).astype(np.intp)
        starts = np.r_[True, (np.diff(quantile) > 0) | np.diff(allowed)]
        of_run = (np.cumsum(starts) - 1)[of_run]
        members = [column.values[of_run == level] for level in range(starts.sum())]
        ranges = [[plain(each.min()), plain(each.max())] for each in members]
        return cls(column.name, of_run, [plain(middle(each)) for each in members], ranges, allowed[starts], False)

    def describe(self, level: int) -> str:
        """The name and value of a level, with the range of its bin."""
        value = self.values[level] if self.is_label else f"{self.values[level]:g}"
        low, high = self.ranges[level] if self.ranges else (0, 0)
        return f"{self.name} {value}" + (f" ({low:g} to {high:g})" if low < high else "")


def plain(value: float) -> float:
    """A whole number as an int, so that it is shown without a decimal point."""
    return int(value) if value % 1 == 0 and abs(value) < 1e15 else float(value)


def middle(values: Floats) -> float:
    """The median, or the value just below it: one that occurs."""
    return float(np.quantile(values, 0.5, method="lower"))


class Combinations:
    """The combinations of levels that were run, in sorted order."""

    def __init__(self, columns: list[Levels], runs: int) -> None:
        levels = np.array([column.of_run for column in columns], np.intp).reshape(len(columns), runs).T
        self._keys, first, self.of_run = np.unique(_keys(levels), return_index=True, return_inverse=True)
        self.levels: Ints = levels[first]
        self.runs: Ints = np.bincount(self.of_run)

    def __len__(self) -> int:
        return len(self.levels)

    def find(self, levels: Ints) -> Ints:
        """The index of each row of `levels`, or -1 if it was never run."""
        keys = _keys(levels)
        index = np.searchsorted(self._keys, keys).clip(max=len(self) - 1)
        return np.where(self._keys[index] == keys, index, -1)


def _keys(levels: Ints) -> Any:
    """One byte string per row that sorts as the row does, however many columns there are."""
    padded = np.ones((len(levels), levels.shape[1] + 1), ">u4")  # numpy would drop zero bytes at the end
    padded[:, :-1] = levels
    return padded.view(f"S{4 * padded.shape[1]}").ravel()
