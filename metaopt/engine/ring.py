"""One column of the record."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaopt.core.arrays import Ints

GROWTH = 16


class Ring:
    """Keeps the latest `most` rows, which are numbered on from `first`. Row i lies at i modulo the array's length.

    Numbers are held as floats, so that NaN can mark a gap. Text has no fixed length, so it is held as objects.
    """

    def __init__(self, shape: tuple[int, ...], first: int, most: int, expected: float) -> None:
        self.count = self._first = first
        self._most = most
        self._expected = expected
        self._array: NDArray[Any] = np.empty((0, *shape))

    def append(self, rows: NDArray[Any]) -> None:
        if rows.dtype.kind in "OU" and not self._array.dtype.hasobject:
            self._move_to(len(self._array), object)
        count = self.count + len(rows)
        if len(self._array) < self._most and count - self._first > len(self._array):
            needed = count - self._first
            roomy = self._expected if needed <= self._expected < np.inf else GROWTH * needed  # untouched pages are free
            self._move_to(int(min(roomy, self._most)), self._array.dtype)
        self.count = count
        self._write(rows)

    def skip_to(self, count: int) -> None:
        """Add blank rows up to this count."""
        if count > self.count:
            shape = (count - self.count, *self._array.shape[1:])
            self.append(np.full(shape, "" if self._array.dtype.hasobject else np.nan))

    def take(self, numbers: Ints) -> NDArray[Any]:
        return self._array.take(numbers % max(len(self._array), 1), axis=0)

    def _write(self, rows: NDArray[Any]) -> None:
        """Put `rows` in as the latest."""
        array = self._array
        stop = self.count % len(array) or len(array)
        if len(rows) <= stop:
            array[stop - len(rows) : stop] = rows
        else:
            wrapped = rows[-len(array) : -stop]
            array[:stop] = rows[-stop:]
            array[len(array) - len(wrapped) :] = wrapped

    def _move_to(self, length: int, kind: Any) -> None:
        kept = self.take(np.arange(max(self._first, self.count - len(self._array)), self.count))
        if kind is object:
            kept = np.where(np.isnan(kept), "", kept.astype(object))
        self._array = np.empty((length, *self._array.shape[1:]), kind)
        if len(kept):
            self._write(kept)
