"""The steps of bucket elimination (Dechter 1999): find a variable's bucket, replace it by one table, and decode.

The functions are plain Python that numba can compile too. `elimination` runs them as they are, along a plan, and fills
each new table by numpy. `reduction` compiles them, for the many tiny tables of a huge graph, and fills cell by cell.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from metaopt.core.arrays import Ints
from metaopt.factors.graph import FactorGraph

NONE = -1


class Buckets(NamedTuple):
    """A graph that grows by a table for each step. A variable's tables are a linked list of the entries of `scopes`."""

    tables: FactorGraph  # every table that there ever was, and room for more
    entered: Ints  # one number: how many tables there are
    newest: Ints  # for each variable, the last entry that names it
    older: Ints  # for each entry, the one before it that names the same variable
    owners: Ints  # for each entry, its table
    used_by: Ints  # for each table, the variable whose elimination has replaced it


def empty_buckets(graph: FactorGraph) -> Buckets:
    """Buckets that hold a graph, but have none of its tables entered yet, and no room."""
    nothing = np.full(0, 0)
    return Buckets(graph, np.full(1, 0), np.full(len(graph.sizes), NONE), nothing, nothing, nothing)


def with_room(buckets: Buckets, tables: int, entries: int, cells: int) -> Buckets:
    """The same buckets in larger arrays, with room for so many more tables, entries of scopes and cells."""
    old = buckets.tables
    tables += len(old.scope_starts)
    entries += len(old.scopes)
    cells += len(old.costs)
    graph = FactorGraph(
        old.sizes,
        _grown(old.scope_starts, tables),
        _grown(old.scopes, entries),
        _grown(old.table_starts, tables),
        _grown(old.costs, cells),
    )
    older = _grown(buckets.older, entries)
    owners = _grown(buckets.owners, entries)
    return Buckets(graph, buckets.entered, buckets.newest, older, owners, _grown(buckets.used_by, tables))


def _grown(array: NDArray[Any], length: int) -> NDArray[Any]:
    larger = np.empty(length, array.dtype)
    np.positive(array, larger[: len(array)])  # a copy; assigning to the slice takes numba seconds to compile
    return larger


def without_room(buckets: Buckets) -> Buckets:
    """The same buckets, cut down to what is entered."""
    sizes, scope_starts, scopes, table_starts, costs = buckets.tables
    count = buckets.entered[0]
    entries = scope_starts[count]
    cells = table_starts[count]
    graph = FactorGraph(sizes, scope_starts[: count + 1], scopes[:entries], table_starts[: count + 1], costs[:cells])
    older = buckets.older[:entries]
    return Buckets(graph, buckets.entered, buckets.newest, older, buckets.owners[:entries], buckets.used_by[:count])


def remaining_graph(buckets: Buckets) -> FactorGraph:
    """The tables that no step has replaced. The eliminated variables keep their numbers, but are in no scope."""
    buckets = without_room(buckets)
    return buckets.tables.select(np.flatnonzero(buckets.used_by == NONE))


def scope_of(graph: FactorGraph, table: int) -> Ints:
    """The variables of one table."""
    return graph.scopes[graph.scope_starts[table] : graph.scope_starts[table + 1]]


def enter_next(buckets: Buckets) -> None:
    """Put the next table into the lists of its variables."""
    graph, entered, newest, older, owners, used_by = buckets
    table = entered[0]
    entered[0] = table + 1
    used_by[table] = NONE
    for entry in range(graph.scope_starts[table], graph.scope_starts[table + 1]):
        variable = graph.scopes[entry]
        owners[entry] = table
        older[entry] = newest[variable]
        newest[variable] = entry


def find_bucket(buckets: Buckets, variable: int, found: Ints) -> Ints:
    """The remaining tables over a variable, written to the front of `found`."""
    length = 0
    entry = buckets.newest[variable]
    while entry != NONE:
        table = buckets.owners[entry]
        if buckets.used_by[table] == NONE:
            found[length] = table
            length += 1
        entry = buckets.older[entry]
    return found[:length]


def replace_bucket(buckets: Buckets, variable: int, bucket: Ints, scope: Ints) -> int:
    """Replace the tables of a variable's bucket by a new one over `scope`. Returns its number, for it to be filled."""
    for table in bucket:
        buckets.used_by[table] = variable
    graph = buckets.tables
    message: int = buckets.entered[0]
    entry = graph.scope_starts[message]
    cells = 1
    for other in scope:
        graph.scopes[entry] = other
        entry += 1
        cells *= graph.sizes[other]
    graph.scope_starts[message + 1] = entry
    graph.table_starts[message + 1] = graph.table_starts[message] + cells
    enter_next(buckets)
    return message


def add_state_costs(buckets: Buckets, variable: int, states: Any, totals: Any) -> None:
    """Add to `totals` what each state of an eliminated variable costs, given the `states` of those that outlasted it.

    Both may have a second axis, for a batch.
    """
    sizes, scope_starts, scopes, table_starts, costs = buckets.tables
    entry = buckets.newest[variable]
    while entry != NONE:
        table = buckets.owners[entry]
        if buckets.used_by[table] == variable:
            cell = 0  # of the variable's first state
            stride = 0
            for place in range(scope_starts[table], scope_starts[table + 1]):
                other = scopes[place]
                if place == entry:
                    cell = cell * sizes[other]
                    stride = 1
                else:
                    cell = cell * sizes[other] + states[other]
                    stride *= sizes[other]
            cell = cell + table_starts[table]
            for state in range(sizes[variable]):
                totals[state] += costs[cell + state * stride]
        entry = buckets.older[entry]
