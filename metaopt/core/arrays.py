"""The array types that pass between the core and its plugins, and quick forms of calls made in every generation."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def least(array: Floats) -> float:
    """The minimum, or NaN if there is one; on a small array a third of the time of `min`."""
    return array.item(array.argmin())


def rows_differ(first: Floats, second: Floats) -> Bools:
    """Row by row, whether two contiguous matrices differ in any bit."""
    row = _row_type(first.shape[1])
    differ: Bools = (first.view(row) != second.view(row)).ravel()
    return differ


def chosen_rows(chosen: Bools, new: NDArray[Any], old: NDArray[Any]) -> NDArray[Any]:
    """The `chosen` rows of `new`, and the others of `old`. Whole rows are copied, which `np.where` does not do."""
    if new.dtype != old.dtype or new.shape != old.shape:
        return np.where(chosen.reshape(-1, *[1] * (new.ndim - 1)), new, old)
    rows = old.copy()
    if rows.ndim == 1:
        np.putmask(rows, chosen, new)
    elif rows.ndim == 2 and rows.size and rows.dtype == float and new.flags.c_contiguous:
        row = _row_type(rows.shape[1])
        np.putmask(rows.view(row), chosen, new.view(row))
    else:
        rows[chosen] = new[chosen]
    return rows


@cache
def _row_type(width: int) -> np.dtype[np.void]:
    return np.dtype((np.void, 8 * width))


@lru_cache(maxsize=256)
def zeros(count: int, kind: type) -> NDArray[Any]:
    """A read-only array that all callers share, so that `is` tells at once that two columns are the same."""
    array: NDArray[Any] = np.zeros(count, kind)
    array.setflags(write=False)
    return array
