"""The cells of a factor graph that whole batches of assignments select."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaopt.core.arrays import Bools, Floats, Ints
from metaopt.factors.graph import FactorGraph

DENSE_ENTRIES = 40_000  # up to here one matrix product beats gathering scope by scope
EXACT_IN_FLOAT32 = 2**24
CACHED_CELLS = 2**16  # rows are scored in blocks that stay in the processor's cache


class Lookup:
    """Scores rows of states. A row's cost does not depend on the batch that it comes in."""

    def __init__(self, graph: FactorGraph) -> None:
        self.costs = graph.costs
        self.block = max(1, CACHED_CELLS // max(1, graph.factor_count))
        self.matrix: NDArray[np.float32] | None = None
        strides = graph.strides()
        if len(graph.sizes) * graph.factor_count <= DENSE_ENTRIES and len(graph.costs) < EXACT_IN_FLOAT32:
            self.matrix = np.zeros((len(graph.sizes), graph.factor_count), np.float32)
            self.matrix[graph.scopes, graph.owners()] = strides
            self.first = graph.table_starts[:-1].astype(np.float32)
            return
        # With the widest factors first, those that have a k-th variable are a prefix.
        arities = graph.arities()
        order = np.argsort(-arities, kind="stable")
        self.first = graph.table_starts[order].astype(np.int32)
        self.axes = []
        for axis in range(arities.max(initial=0)):
            entries = graph.scope_starts[order[arities[order] > axis]] + axis
            self.axes.append((graph.scopes[entries], strides[entries].astype(np.int32)))

    def _cells(self, states: NDArray[Any]) -> Ints:
        """For each row, the position in `costs` of one cell per factor."""
        if self.matrix is not None:
            cells = states.astype(np.float32) @ self.matrix
            cells += self.first
            return np.asarray(cells, np.int64)
        states = states.astype(np.int32)
        cells = np.tile(self.first, (len(states), 1))
        for variables, strides in self.axes:
            cells[:, : len(variables)] += states.take(variables, axis=1) * strides
        return np.asarray(cells, np.int64)

    def __call__(self, states: NDArray[Any]) -> tuple[Floats, Floats]:
        """Each row's cost, and the number of forbidden cells that it selects."""
        totals = np.empty(len(states))
        forbidden = np.zeros(len(states))
        for start in range(0, len(states), self.block):
            rows = slice(start, start + self.block)
            costs = self.costs.take(self._cells(states[rows]))
            block_totals = costs.sum(axis=1, out=totals[rows])
            if block_totals.max() == np.inf:
                forbidden[rows] = _count_per_row(costs == np.inf)
        return totals, forbidden


def _count_per_row(flags: Bools) -> NDArray[np.float32]:
    """`flags.sum(axis=1)`, by a matrix product, which is faster."""
    return flags.astype(np.float32) @ np.ones(flags.shape[1], np.float32)
