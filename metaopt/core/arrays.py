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


@cache
def _row_type(width: int) -> np.dtype[np.void]:
    return np.dtype((np.void, 8 * width))


@lru_cache(maxsize=256)
def zeros(count: int, kind: type) -> NDArray[Any]:
    """A read-only array that all callers share, so that `is` tells at once that two columns are the same."""
    array: NDArray[Any] = np.zeros(count, kind)
    array.setflags(write=False)
    return array
