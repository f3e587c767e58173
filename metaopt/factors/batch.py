"""One graph under many sets of evidence, so that one elimination serves them all."""

from collections.abc import Collection

import numpy as np

from metaopt.core.arrays import Ints
from metaopt.factors.graph import FactorGraph

UNOBSERVED = -1


class Batch:
    """Makes a graph with one more variable, `case`, whose states are rows of evidence. An elimination spares it.

    The variables that are `always` observed leave the tables, which makes the graph narrower. Those that are observed
    `sometimes` get a table that forbids their other states.

    >>> from metaopt.factors import Elimination, plan
    >>> batch = Batch(FactorGraph.of([2, 2], [[0, 1]], [[4.0, 1.0, 2.0, 3.0]]), always=[], sometimes=[0])
    >>> rows = np.array([[1, UNOBSERVED], [UNOBSERVED, UNOBSERVED]])
    >>> graph = batch.graph(rows)
    >>> Elimination(graph, plan(graph, 1e6, spared=[batch.case])).costs(batch.numbered(rows)).tolist()
    [2.0, 1.0]
    """

    def __init__(self, graph: FactorGraph, always: Collection[int], sometimes: Collection[int] = ()) -> None:
        self.case = len(graph.sizes)
        self._sometimes = sometimes
        self._sizes: list[int] = graph.sizes.tolist()
        self._scopes = []
        self._tables = []  # each with its observed variables, whose axes come last
        always = set(always)
        for scope, costs in zip(graph.scope_lists(), np.split(graph.costs, graph.table_starts[1:-1]), strict=False):
            observed = [variable for variable in scope if variable in always]
            others = [variable for variable in scope if variable not in always]
            table = costs.reshape(graph.sizes[scope]).transpose([scope.index(at) for at in others + observed])
            self._scopes.append([*others, self.case] if observed else others)
            self._tables.append((table, observed))
        for variable in always:
            self._sizes[variable] = 1
        self._scopes += [[variable, self.case] for variable in sometimes]

    def graph(self, rows: Ints) -> FactorGraph:
        """The graph for some cases. Each row has a state for each variable, or `UNOBSERVED`."""
        columns = rows.T if len(rows) > 1 else rows[[0, 0]].T  # a variable with one state would leave the scopes
        tables = [table[..., *columns[observed]] for table, observed in self._tables]
        for variable in self._sometimes:
            states = np.arange(self._sizes[variable])[:, None]
            is_allowed = (columns[variable] == states) | (columns[variable] == UNOBSERVED)
            tables.append(np.where(is_allowed, 0.0, np.inf))
        return FactorGraph.of([*self._sizes, columns.shape[1]], self._scopes, tables)

    def numbered(self, rows: Ints) -> Ints:
        """The rows as assignments of their graph: with their numbers as `case`, and first states where unobserved."""
        return np.column_stack([np.maximum(rows, 0), np.arange(len(rows))])
