"""The compiled first step of recombination: what there is to choose between two assignments."""

import numpy as np

from metaopt import Ints
from metaopt.factors import FactorGraph
from metaopt_plugins.compiler import outermost


@outermost
def between(graph: FactorGraph, first: Ints, second: Ints) -> tuple[FactorGraph, Ints]:
    """The graph over the variables in which two assignments differ, and those variables. State 0 is the first's."""
    differing, numbers, count = np.full(len(first), 0), np.full(len(first), -1), 0
    for variable in range(len(first)):
        if first[variable] != second[variable]:
            differing[count], numbers[variable], count = variable, count, count + 1
    scope_starts, table_starts = np.full(len(graph.scope_starts), 0), np.full(len(graph.scope_starts), 0)
    scopes, costs = np.empty(len(graph.scopes), np.intp), np.empty(len(graph.costs))
    shifts, factors = np.full(len(first), 0), 0
    for factor in range(len(graph.scope_starts) - 1):
        cell, stride, arity = graph.table_starts[factor], 1, 0
        for entry in range(graph.scope_starts[factor + 1] - 1, graph.scope_starts[factor] - 1, -1):
            variable = graph.scopes[entry]
            cell += first[variable] * stride
            if numbers[variable] >= 0:
                scopes[scope_starts[factors] + arity] = numbers[variable]
                shifts[arity], arity = (second[variable] - first[variable]) * stride, arity + 1
            stride *= graph.sizes[variable]
        if arity:
            for corner in range(1 << arity):
                source = cell
                for axis in range(arity):
                    source += shifts[axis] * (corner >> (arity - 1 - axis) & 1)
                costs[table_starts[factors] + corner] = graph.costs[source]
            scope_starts[factors + 1] = scope_starts[factors] + arity
            table_starts[factors + 1] = table_starts[factors] + (1 << arity)
            factors += 1
    scopes, costs, ends = scopes[: scope_starts[factors]], costs[: table_starts[factors]], factors + 1
    return FactorGraph(np.full(count, 2), scope_starts[:ends], scopes, table_starts[:ends], costs), differing[:count]
