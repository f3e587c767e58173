"""Finding the candidates that the record already holds."""

import math
from itertools import count
from typing import NamedTuple

import numpy as np

from metaopt.core.problem import Problem
from metaopt.core.space import Space, Values
from metaopt.engine.record import Record

WINDOW = 200_000  # of the latest rows that are looked up, which bounds the memory


def repeats_are_likely(problem: Problem) -> bool:
    """Whether candidates recur, and cost more to evaluate than to look up."""
    return not problem.space.real.any() and (problem.rowwise or problem.slow)


class Lookup(NamedTuple):
    rows: list[int]  # of each candidate, its row in the record, or else ~i for the i-th of the new ones
    new: list[int]  # the candidates that the record lacks; of equal ones, the first


class Repeats:
    """An index of the record by the candidates' values.

    It holds the `inherited` rows that the search started from and, if it `grows`, those that it evaluates itself.
    """

    def __init__(self, record: Record, inherited: int, grows: bool) -> None:
        self._record = record
        self._inherited = inherited
        self._grows = grows
        self._combinations = record.space.combinations if record.space.combinations <= WINDOW else math.inf
        self._key_type = _narrowest_type(record.space)
        self._rows: dict[bytes, int] = {}
        self.rebuild()

    def rebuild(self) -> None:
        """Index the record anew, as after it was restored."""
        rows = self._window()
        rows = rows if self._grows else range(rows.start, self._inherited)
        genes, _ = self._record.rows(rows)
        keys = self._keys(self._record.coding.decode(genes)) if len(rows) else []
        self._rows = dict(zip(keys, rows, strict=True))

    @property
    def is_exhausted(self) -> bool:
        """Whether every point of the space is known."""
        return len(self._rows) >= self._combinations

    def find(self, values: Values) -> Lookup:
        window = self._window()
        rows: list[int] = []
        new: list[int] = []
        places: dict[bytes, int] = {}
        for candidate, key in enumerate(self._keys(values)):
            row = self._rows.get(key, -1)
            if row < window.start:
                row = places.setdefault(key, ~len(new))
                if row == ~len(new):
                    new.append(candidate)
            rows.append(row)
        return Lookup(rows, new)

    def add(self, values: Values) -> None:
        """Index the rows that the record gets next."""
        if not self._grows:
            return
        if len(self._rows) > self._inherited + 1.5 * WINDOW:
            window = self._window()
            self._rows = {key: row for key, row in self._rows.items() if row in window}
        self._rows.update(zip(self._keys(values), count(self._record.count), strict=False))

    def _window(self) -> range:
        kept = self._record.kept()
        return kept[-(WINDOW + self._inherited) :] if self._grows else kept

    def _keys(self, values: Values) -> list[bytes]:
        packed = np.ascontiguousarray(values + 0, self._key_type)  # adding 0 turns -0.0 into 0.0
        keys: list[bytes] = packed.view(f"V{packed[0].nbytes}").ravel().tolist()
        return keys


def _narrowest_type(space: Space) -> np.dtype[np.generic]:
    """A type that tells a column's values apart. Whole numbers may wrap around, as long as no two meet."""
    if space.real.any() or space.template.dtype.kind == "f":
        return np.dtype(float)
    return np.min_scalar_type(max(int(space.states.max(initial=1)), space.dimension if space.permutations else 1))
