"""Genes for points that come from outside a search."""

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.space import Coding, Values


class Pinned:
    """A coding under which the `genes` of the given points decode to exactly those points.

    Plain encoding rounds: a width of 20 may come back as 20.000000000000004.
    """

    def __init__(self, coding: Coding, points: Values) -> None:
        self._coding = coding
        self._points: dict[bytes, Values] = {}
        self.genes = np.ascontiguousarray(coding.encode(points))
        for genes, point in zip(self.genes, points, strict=True):
            step = np.spacing(1.0) * (-1 if genes[:1].sum() > 0.5 else 1)
            while not np.array_equal(self._points.setdefault(genes.tobytes(), point), point):
                genes[0] += step  # two points met in one gene
        self.genes.setflags(write=False)
        self._sums = np.unique(self.genes.sum(axis=1))

    def decode(self, genes: Floats) -> Values:
        values = self._coding.decode(genes)
        sums = np.ascontiguousarray(genes).sum(axis=1)  # a quick sieve, which few other rows pass
        nearest = self._sums.take(self._sums.searchsorted(sums), mode="clip")
        for row in np.flatnonzero(nearest == sums):
            values[row] = self._points.get(genes[row].tobytes(), values[row])
        return values

    def encode(self, values: Values) -> Floats:
        return self._coding.encode(values)
