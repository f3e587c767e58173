"""Genes for points that come from outside a search."""

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.space import Coding, Values


class Pinned:
    """A coding under which the genes that `pin` gives decode to exactly the pinned points.

    Plain encoding rounds: a width of 20 may come back as 20.000000000000004.
    """

    def __init__(self, coding: Coding) -> None:
        self._coding = coding
        self._points: dict[bytes, bytes] = {}  # by their genes
        self._sums = np.empty(0)

    def pin(self, points: Values) -> Floats:
        pinned = np.ascontiguousarray(self._coding.encode(points))
        for genes, point in zip(pinned, map(np.ndarray.tobytes, points.astype(float)), strict=True):
            if self._points.setdefault(genes.tobytes(), point) != point:
                self._nudge(genes, point)
        self._sums = np.union1d(self._sums, pinned.sum(axis=1))
        pinned.setflags(write=False)
        return pinned

    def _nudge(self, genes: Floats, point: bytes) -> None:
        """Move genes that another point has too."""
        step = np.spacing(1.0) * (-1 if genes[0] > 0.5 else 1)
        while self._points.setdefault(genes.tobytes(), point) != point:
            genes[0] += step

    def decode(self, genes: Floats) -> Values:
        values = self._coding.decode(genes)
        if not self._points:
            return values
        sums = np.ascontiguousarray(genes).sum(axis=1)  # a quick sieve, which few other rows pass
        nearest = self._sums.take(self._sums.searchsorted(sums), mode="clip")
        for row in np.flatnonzero(nearest == sums):
            if point := self._points.get(genes[row].tobytes()):
                values[row] = np.frombuffer(point)
        return values

    def encode(self, values: Values) -> Floats:
        return self._coding.encode(values)
