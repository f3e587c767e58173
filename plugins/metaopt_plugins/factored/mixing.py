"""The compiled first step of recombination: what there is to choose between two assignments."""

import numpy as np

from metaopt import Ints
from metaopt.factors import FactorGraph
from metaopt.factors.compiler import outermost


@outermost
def between(graph: FactorGraph, first: Ints, second: Ints) -> tuple[FactorGraph, Ints]:
    """The graph over the variables in which two assignments differ, and those variables. State 0 is the first's."""
    differing = np.full(len(first), 0)
    numbers = np.full(len(first), 0)  # of those variables in the new graph
    count = 0
    for variable in range(len(first)):
        if first[variable] != second[variable]:
            differing[count] = variable
            numbers[variable] = count
            count += 1

    scope_starts = np.full(len(graph.scope_starts), 0)
    table_starts = np.full(len(graph.scope_starts), 0)
    scopes = np.empty(len(graph.scopes), np.intp)
    costs = np.empty(len(graph.costs))
    shifts = np.full(len(first), 0)  # how far a cell moves when one variable of a scope takes the second's state
    kept = 0
    for factor in range(len(graph.scope_starts) - 1):
        cell = graph.table_starts[factor]
        stride = 1
        arity = 0
        for entry in range(graph.scope_starts[factor + 1] - 1, graph.scope_starts[factor] - 1, -1):
            variable = graph.scopes[entry]
            cell += first[variable] * stride
            if first[variable] != second[variable]:
                scopes[scope_starts[kept] + arity] = numbers[variable]
                shifts[arity] = (second[variable] - first[variable]) * stride
                arity += 1
            stride *= graph.sizes[variable]
        if arity == 0:
            continue
        for corner in range(1 << arity):  # its bits say which variables take the second's state
            source = cell
            for axis in range(arity):
                source += shifts[axis] * (corner >> (arity - 1 - axis) & 1)
            costs[table_starts[kept] + corner] = graph.costs[source]
        scope_starts[kept + 1] = scope_starts[kept] + arity
        table_starts[kept + 1] = table_starts[kept] + (1 << arity)
        kept += 1

    scopes = scopes[: scope_starts[kept]]
    costs = costs[: table_starts[kept]]
    choice = FactorGraph(np.full(count, 2), scope_starts[: kept + 1], scopes, table_starts[: kept + 1], costs)
    return choice, differing[:count]
