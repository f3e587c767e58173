"""Compiled elimination for many small tables, which serves reduction and recombination alike."""

import heapq
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaopt import Bools, Floats, Ints
from metaopt.factors import FactorGraph, Incidence
from metaopt_plugins.compiler import compiled, outermost

MAX_ARITY = 64
LARGEST_REPLACEMENT = 16.0  # log2 of the cells that a table may have when it is no larger than those it replaces
SLACK = 1e-9
Trail = tuple[FactorGraph, Ints, Ints]
"""Every table that ever was, each one's eliminated variable (or -1), and that variable's best state for every cell."""


class Store(NamedTuple):
    """A graph with room to grow, in which each variable's factors are a linked list through the entries of `scopes`."""

    graph: FactorGraph
    choices: Ints
    removed: Ints  # for each factor, the variable whose elimination made it, or -1
    consumed: Ints  # and the variable whose elimination used it up, or -1
    first: Ints
    following: Ints
    owners: Ints
    counters: Ints  # scratch for `_spread`


@compiled
def _grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    larger = np.empty(length, array.dtype)
    for index in range(len(array)):
        larger[index] = array[index]
    return larger


@compiled
def _enlarged(store: Store, needed: int) -> Store:
    sizes, scope_starts, scopes, table_starts, costs = store.graph
    factors, entries, cells = 2 * len(scope_starts) + 2, 3 * len(scopes) + MAX_ARITY, 3 * len(costs) + needed
    scope_starts, table_starts = _grown(scope_starts, factors), _grown(table_starts, factors)
    graph = FactorGraph(sizes, scope_starts, _grown(scopes, entries), table_starts, _grown(costs, cells))
    removed, consumed = _grown(store.removed, factors), _grown(store.consumed, factors)
    following, owners = _grown(store.following, entries), _grown(store.owners, entries)
    return Store(graph, _grown(store.choices, cells), removed, consumed, store.first, following, owners, store.counters)


@compiled
def _has_room(graph: FactorGraph, factor: int, cells: int) -> bool:
    has_entries = graph.scope_starts[factor] + MAX_ARITY <= len(graph.scopes)
    has_cells = graph.table_starts[factor] + cells <= len(graph.costs)
    return bool(factor + 2 <= len(graph.scope_starts) and has_entries and has_cells)


@compiled
def _enter(store: Store, factor: int) -> None:
    store.removed[factor], store.consumed[factor] = -1, -1
    for entry in range(store.graph.scope_starts[factor], store.graph.scope_starts[factor + 1]):
        variable = store.graph.scopes[entry]
        store.following[entry], store.owners[entry], store.first[variable] = store.first[variable], factor, entry


@compiled
def _scope(graph: FactorGraph, factor: int) -> Ints:
    return graph.scopes[graph.scope_starts[factor] : graph.scope_starts[factor + 1]]


@compiled
def _cells(graph: FactorGraph, scope: Ints) -> int:
    cells = 1
    for variable in scope:
        cells *= graph.sizes[variable]
    return cells


@compiled
def _spread(out: Floats, scope: Ints, graph: FactorGraph, factor: int, counters: Ints) -> None:
    """Add a factor to the table `out`, whose `scope` covers the factor's."""
    steps, digits = counters[:MAX_ARITY], counters[MAX_ARITY:]
    for axis in range(len(scope)):
        steps[axis] = digits[axis] = 0
    stride = 1
    for entry in range(graph.scope_starts[factor + 1] - 1, graph.scope_starts[factor] - 1, -1):
        for axis in range(len(scope)):
            if scope[axis] == graph.scopes[entry]:
                steps[axis] = stride
        stride *= graph.sizes[graph.scopes[entry]]
    source, last = graph.table_starts[factor], len(scope) - 1
    run, step = graph.sizes[scope[last]], steps[last]
    for start in range(0, len(out), run):
        for state in range(run):
            out[start + state] += graph.costs[source + state * step]
        for axis in range(last - 1, -1, -1):
            digits[axis] += 1
            source += steps[axis]
            if digits[axis] < graph.sizes[scope[axis]]:
                break
            source -= steps[axis] * digits[axis]
            digits[axis] = 0


@compiled
def _closest(graph: FactorGraph, bucket: Ints, variable: int, around: Ints) -> int:
    """Of a binary variable's neighbours, the one from whose state it costs the most to differ."""
    regrets = np.zeros(len(around))
    for factor in bucket:
        scope = _scope(graph, factor)
        table, own_bit = graph.costs[graph.table_starts[factor] : graph.table_starts[factor + 1]], 0
        for bit in range(len(scope)):
            own_bit = bit if scope[-1 - bit] == variable else own_bit
        for bit in range(len(scope)):
            alike = unlike = np.inf
            for cell in range(len(table)):
                if (cell >> bit ^ cell >> own_bit) & 1:
                    unlike = min(unlike, table[cell])
                else:
                    alike = min(alike, table[cell])
            for index in range(len(around)):
                if around[index] == scope[-1 - bit]:
                    regrets[index] += unlike - alike
    return int(around[regrets.argmax()])


@compiled
def _join(store: Store, factor: int, joined: Ints, scope: Ints, is_tied: bool) -> int:
    """Make `factor` from the sum of those `joined`, without the last variable of `scope`; return the look-ups.

    That variable takes its best state, or if it is tied, the state of the one before it.
    """
    graph, variable = store.graph, scope[-1]
    cells, states, start = _cells(graph, scope[:-1]), graph.sizes[variable], graph.table_starts[factor]
    joint = graph.costs[start : start + cells * states]  # the new table shrinks into its front
    joint[:] = 0.0
    for other in joined:
        _spread(joint, scope, graph, other, store.counters)
        store.consumed[other] = variable
    for cell in range(cells):
        best = cell & 1 if is_tied else 0
        for state in range(1, 0 if is_tied else states):
            best = state if joint[cell * states + state] < joint[cell * states + best] else best
        joint[cell], store.choices[start + cell] = joint[cell * states + best], best
    for axis in range(len(scope) - 1):
        graph.scopes[graph.scope_starts[factor] + axis] = scope[axis]
    graph.scope_starts[factor + 1] = graph.scope_starts[factor] + len(scope) - 1
    graph.table_starts[factor + 1] = start + cells
    _enter(store, factor)
    store.removed[factor] = variable
    return len(joint) * len(joined)


@compiled
def _gather(store: Store, variable: int, bucket: Ints, around: Ints, is_seen: Bools) -> tuple[int, int, int]:
    """Collect a variable's factors and neighbours. Return how many there are of each, and the factors' cells."""
    graph, members, degree, cells, entry = store.graph, 0, 0, 0, store.first[variable]
    while entry >= 0:
        factor, entry = store.owners[entry], store.following[entry]
        if store.consumed[factor] < 0:
            bucket[members], members = factor, members + 1
            cells += graph.table_starts[factor + 1] - graph.table_starts[factor]
            for index in range(graph.scope_starts[factor], graph.scope_starts[factor + 1]):
                other = graph.scopes[index]
                if other != variable and not is_seen[other]:
                    is_seen[other], around[degree], degree = True, other, degree + 1
    for index in range(degree):
        is_seen[around[index]] = False
    return members, degree, cells


@compiled
def _tied_part(
    graph: FactorGraph, bucket: Ints, variable: int, partner: int, around: Ints, is_seen: Bools
) -> tuple[int, int]:
    """Move to the front the widest factor and those that it covers once `partner` stands for `variable`.

    Their new scope goes to `around`, with the partner last. Returns how many factors and variables that is.
    """
    widest, degree, taken = bucket[0], 0, 0
    for factor in bucket:
        widest = factor if len(_scope(graph, factor)) > len(_scope(graph, widest)) else widest
    is_seen[variable] = is_seen[partner] = True
    for other in _scope(graph, widest):
        if not is_seen[other]:
            is_seen[other], around[degree], degree = True, other, degree + 1
    around[degree], degree = partner, degree + 1
    for index in range(len(bucket)):
        is_covered = True
        for other in _scope(graph, bucket[index]):
            is_covered &= is_seen[other]
        if is_covered:
            bucket[taken], bucket[index], taken = bucket[index], bucket[taken], taken + 1
    is_seen[variable] = False
    for other in around[:degree]:
        is_seen[other] = False
    return taken, degree


@outermost
def eliminate(graph: FactorGraph, most_cells: int, tie: bool) -> tuple[Bools, Bools, Trail, int]:
    """Eliminate variables, the one with the smallest new table first, while that has at most `most_cells`.

    With `tie`, which needs binary variables, go on to the end: where no table is small enough, a variable takes the
    state of its closest neighbour. Without, also eliminate where the new table is no larger than those it replaces.
    Returns which variables and which of the trail's factors remain, the trail, and the number of look-ups.
    """
    count, factors, lookups = len(graph.sizes), len(graph.scope_starts) - 1, 0
    none, counters = np.full(0, 0), np.full(2 * MAX_ARITY, 0)
    store = _enlarged(Store(graph, none, none, none, np.full(count, -1), none, none, counters), count)
    for factor in range(factors):
        _enter(store, factor)
    remains, bits, limit = np.ones(count, np.bool_), np.log2(graph.sizes), np.log2(most_cells) + SLACK
    widths = np.zeros(count)  # a lower bound on log2 of the cells of each variable's new table
    queue: list[Any] = [(0.0, variable) for variable in range(count)]
    bucket, around, is_seen = np.full(factors + count, 0), np.full(count + 1, 0), np.zeros(count, np.bool_)
    while queue:
        least_width, variable = heapq.heappop(queue)
        if not remains[variable] or least_width != widths[variable]:
            continue
        members, degree, replaced = _gather(store, variable, bucket, around, is_seen)
        width = 0.0
        for index in range(degree):
            width += bits[around[index]]
        widths[variable] = width
        if width > least_width + SLACK:
            heapq.heappush(queue, (width, variable))
            continue
        is_tied = tie and width > limit
        if not tie and width > limit and width > min(np.log2(replaced) + SLACK, LARGEST_REPLACEMENT):
            continue

        remains[variable] = False
        for other in around[:degree]:
            widths[other] = max(0.0, widths[other] - bits[variable])
            heapq.heappush(queue, (widths[other], other))
        partner = _closest(store.graph, bucket[:members], variable, around[:degree]) if is_tied else -1
        done = 0
        while done < members:
            taken = members
            if is_tied:
                taken, degree = _tied_part(store.graph, bucket[done:members], variable, partner, around, is_seen)
            around[degree] = variable
            scope, joined = around[: degree + 1], bucket[done : done + taken]
            cells = _cells(graph, scope)
            if not _has_room(store.graph, factors, cells):
                store = _enlarged(store, cells)
            lookups += _join(store, factors, joined, scope, is_tied)
            factors, done = factors + 1, done + taken

    sizes, scope_starts, scopes, table_starts, costs = store.graph
    scopes, costs = scopes[: scope_starts[factors]], costs[: table_starts[factors]]
    every = FactorGraph(sizes, scope_starts[: factors + 1], scopes, table_starts[: factors + 1], costs)
    return remains, store.consumed[:factors] < 0, (every, store.removed[:factors], store.choices[: len(costs)]), lookups


@outermost
def complete(trail: Trail, states: Ints) -> None:
    """Give the eliminated variables their best states, in place, given those of the others."""
    store, removed, choices = trail
    for factor in range(len(removed) - 1, -1, -1):
        if removed[factor] >= 0:
            cell = 0
            for variable in _scope(store, factor):
                cell = cell * store.sizes[variable] + states[variable]
            states[removed[factor]] = choices[store.table_starts[factor] + cell]


@outermost
def merge_covered(graph: FactorGraph, incidence: Incidence) -> Bools:
    """Add each factor to one whose scope covers its own, in place, and return which factors remain."""
    remains = np.ones(len(graph.scope_starts) - 1, np.bool_)
    counters, marks = np.full(2 * MAX_ARITY, 0), np.full(len(graph.sizes), -1)
    for factor in range(len(remains)):
        scope = _scope(graph, factor)
        first, fewest = 0, 0  # the links of the variable that has the fewest
        for variable in scope:
            marks[variable], links = factor, incidence.starts[variable + 1] - incidence.starts[variable]
            if fewest == 0 or links < fewest:
                first, fewest = incidence.starts[variable], links
        for link in range(first, first + fewest):
            other, shared = incidence.factors[link], 0
            cover = _scope(graph, other)
            for variable in cover:
                shared += marks[variable] == factor
            if other != factor and remains[other] and shared == len(scope):
                table = graph.costs[graph.table_starts[other] : graph.table_starts[other + 1]]
                _spread(table, cover, graph, factor, counters)
                remains[factor] = False
                break
    return remains
