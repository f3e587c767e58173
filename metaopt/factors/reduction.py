"""Elimination without a plan, compiled: always the variable with the smallest new table, while that is small."""

import heapq
from typing import Any, NamedTuple

import numpy as np

from metaopt.core.arrays import Bools, Floats, Ints
from metaopt.factors import buckets as steps
from metaopt.factors.buckets import (
    NONE,
    Buckets,
    add_state_costs,
    empty_buckets,
    enter_next,
    find_bucket,
    replace_bucket,
    scope_of,
    with_room,
    without_room,
)
from metaopt.factors.compiler import compiled, compiled_with, outermost
from metaopt.factors.graph import FactorGraph, Incidence

MAX_ARITY = 64
LARGEST_REPLACEMENT = 16.0  # log2 of the cells that a table may have when it is no larger than those it replaces
SLACK = 1e-9  # for rounding in sums of logarithms

uses_steps = compiled_with(steps)


class Reduced(NamedTuple):
    """What `reduce` leaves, and `complete` needs."""

    buckets: Buckets
    order: Ints  # the eliminated variables
    partners: Ints  # for each variable, the one to whose state it is tied, or NONE


@outermost
@uses_steps
def reduce(graph: FactorGraph, most_cells: int, tie: bool) -> tuple[Reduced, int]:
    """Eliminate variables, the one with the smallest new table first, while that has at most `most_cells`.

    With `tie`, which needs binary variables, go on to the end: where no table is small enough, a variable takes the
    state of its closest neighbour. Without, also eliminate where the new table is no larger than those it replaces.
    Returns the outcome and the number of look-ups.
    """
    count = len(graph.sizes)
    tables = len(graph.scope_starts) - 1
    buckets = _enlarged(empty_buckets(graph), count)
    for _ in range(tables):
        enter_next(buckets)
    order = np.full(count, 0)
    partners = np.full(count, NONE)
    remains = np.ones(count, np.bool_)
    eliminated = 0
    lookups = 0

    # A width is log2 of the cells of a variable's new table. Those in the queue are lower bounds, checked when due.
    bits: Any = np.log2(graph.sizes)
    limit = np.log2(most_cells) + SLACK
    widths = np.zeros(count)
    queue: list[Any] = [(0.0, variable) for variable in range(count)]

    found = np.full(tables + count, 0)
    around = np.full(count + 1, 0)
    is_seen = np.zeros(count, np.bool_)
    counters = np.full(2 * MAX_ARITY, 0)
    while queue:
        least_width, variable = heapq.heappop(queue)
        if not remains[variable] or least_width != widths[variable]:
            continue
        bucket = find_bucket(buckets, variable, found)
        degree = _find_neighbours(buckets.tables, bucket, variable, around, is_seen)
        width = 0.0
        for other in around[:degree]:
            width += bits[other]
        widths[variable] = width
        if width > least_width + SLACK:
            heapq.heappush(queue, (width, variable))
            continue
        if width > limit and tie:
            partners[variable] = _closest(buckets.tables, bucket, variable, around[:degree])
        elif width > limit and width > _replaced_width(buckets.tables, bucket):
            continue

        remains[variable] = False
        order[eliminated] = variable
        eliminated += 1
        for other in around[:degree]:
            widths[other] = max(0.0, widths[other] - bits[variable])
            heapq.heappush(queue, (widths[other], other))

        # A tied variable's bucket is replaced in parts, so that no table grows.
        is_tied = partners[variable] != NONE
        done = 0
        while done < len(bucket):
            taken = len(bucket)
            if is_tied:
                taken, degree = _tied_part(buckets.tables, bucket[done:], variable, partners[variable], around, is_seen)
            around[degree] = variable
            cells = _cells(graph, around[: degree + 1])
            if not _has_room(buckets, cells):
                buckets = _enlarged(buckets, cells)
            _eliminate(buckets, bucket[done : done + taken], around[: degree + 1], is_tied, counters)
            lookups += cells * taken
            done += taken
    return Reduced(without_room(buckets), order[:eliminated], partners), lookups


@outermost
@uses_steps
def complete(reduced: Reduced, states: Ints) -> None:
    """Give the eliminated variables their best states, in place, given those of the others."""
    buckets, order, partners = reduced
    sizes = buckets.tables.sizes
    totals = np.zeros(sizes.max() if len(sizes) else 0)
    for variable in order[::-1]:
        if partners[variable] != NONE:
            states[variable] = states[partners[variable]]
            continue
        add_state_costs(buckets, variable, states, totals)
        states[variable] = _cheapest(totals, 0, sizes[variable])
        totals[: sizes[variable]] = 0.0


@outermost
@uses_steps
def merge_covered(graph: FactorGraph, incidence: Incidence) -> Bools:
    """Add each factor to one whose scope covers its own, in place, and return which factors remain."""
    remains = np.ones(len(graph.scope_starts) - 1, np.bool_)
    counters = np.full(2 * MAX_ARITY, 0)
    marks = np.full(len(graph.sizes), NONE)
    for factor in range(len(remains)):
        scope = scope_of(graph, factor)
        first = 0  # of the links of the variable that has the fewest
        fewest = 0
        for variable in scope:
            marks[variable] = factor
            links = incidence.starts[variable + 1] - incidence.starts[variable]
            if fewest == 0 or links < fewest:
                first = incidence.starts[variable]
                fewest = links
        for other in incidence.factors[first : first + fewest]:
            cover = scope_of(graph, other)
            shared = 0
            for variable in cover:
                shared += marks[variable] == factor
            if other != factor and remains[other] and shared == len(scope):
                _add_table(_costs(graph, other), cover, graph, factor, counters)
                remains[factor] = False
                break
    return remains


@compiled
@uses_steps
def _eliminate(buckets: Buckets, bucket: Ints, axes: Ints, is_tied: bool, counters: Ints) -> None:
    """Replace a bucket by a table over all `axes` but the last, which is the bucket's variable.

    That takes its best state, or if it is tied, the state of the axis before it.
    """
    graph = buckets.tables
    size = graph.sizes[axes[-1]]
    message = replace_bucket(buckets, axes[-1], bucket, axes[:-1])
    start = graph.table_starts[message]
    cells = graph.table_starts[message + 1] - start
    joint = graph.costs[start : start + cells * size]  # the new table shrinks into its front
    joint[:] = 0.0
    for table in bucket:
        _add_table(joint, axes, graph, table, counters)
    for cell in range(cells):
        state = cell % 2 if is_tied else _cheapest(joint, cell * size, size)
        joint[cell] = joint[cell * size + state]


@compiled
def _add_table(out: Floats, axes: Ints, graph: FactorGraph, table: int, counters: Ints) -> None:
    """Add a table to `out`, whose `axes` cover its scope. An odometer over the axes keeps track of its cell."""
    strides = counters[:MAX_ARITY]
    digits = counters[MAX_ARITY:]
    for axis in range(len(axes)):
        strides[axis] = 0
        digits[axis] = 0
    stride = 1
    for entry in range(graph.scope_starts[table + 1] - 1, graph.scope_starts[table] - 1, -1):
        for axis in range(len(axes)):
            if axes[axis] == graph.scopes[entry]:
                strides[axis] = stride
        stride *= graph.sizes[graph.scopes[entry]]

    last = len(axes) - 1
    last_size = graph.sizes[axes[last]]
    last_stride = strides[last]
    cell = graph.table_starts[table]
    for start in range(0, len(out), last_size):
        for state in range(last_size):
            out[start + state] += graph.costs[cell + state * last_stride]
        for axis in range(last - 1, -1, -1):
            digits[axis] += 1
            cell += strides[axis]
            if digits[axis] < graph.sizes[axes[axis]]:
                break
            cell -= strides[axis] * digits[axis]
            digits[axis] = 0


@compiled
def _cheapest(costs: Floats, start: int, size: int) -> int:
    """The first of `size` states with the least cost, where their costs begin at `start`."""
    best = 0
    for state in range(1, size):
        if costs[start + state] < costs[start + best]:
            best = state
    return best


@compiled
def _find_neighbours(graph: FactorGraph, bucket: Ints, variable: int, around: Ints, is_seen: Bools) -> int:
    """Write the other variables of a bucket to `around`, and return their number."""
    degree = 0
    for table in bucket:
        for entry in range(graph.scope_starts[table], graph.scope_starts[table + 1]):
            other = graph.scopes[entry]
            if other != variable and not is_seen[other]:
                is_seen[other] = True
                around[degree] = other
                degree += 1
    for index in range(degree):
        is_seen[around[index]] = False
    return degree


@compiled
def _replaced_width(graph: FactorGraph, bucket: Ints) -> float:
    """The width of a new table that is as large as those of a bucket together."""
    cells = 0
    for table in bucket:
        cells += graph.table_starts[table + 1] - graph.table_starts[table]
    return min(float(np.log2(cells)) + SLACK, LARGEST_REPLACEMENT)


@compiled
@uses_steps
def _closest(graph: FactorGraph, bucket: Ints, variable: int, neighbours: Ints) -> int:
    """Of a binary variable's neighbours, the one from whose state it costs the most to differ."""
    regrets = np.zeros(len(neighbours))
    for table in bucket:
        by_bit = scope_of(graph, table)[::-1]  # bit i of a cell's number is the state of the i-th of these
        own_bit = 0
        while by_bit[own_bit] != variable:
            own_bit += 1
        for bit in range(len(by_bit)):
            regret = _regret(_costs(graph, table), own_bit, bit)
            for index in range(len(neighbours)):
                if neighbours[index] == by_bit[bit]:
                    regrets[index] += regret
    return int(neighbours[regrets.argmax()])


@compiled
def _regret(costs: Floats, first_bit: int, second_bit: int) -> float:
    """How much more the best cell costs in which two variables differ than the best in which they are alike."""
    alike = np.inf
    unlike = np.inf
    for cell in range(len(costs)):
        if (cell >> first_bit ^ cell >> second_bit) & 1:
            unlike = min(unlike, costs[cell])
        else:
            alike = min(alike, costs[cell])
    return unlike - alike


@compiled
@uses_steps
def _tied_part(
    graph: FactorGraph, bucket: Ints, variable: int, partner: int, around: Ints, is_seen: Bools
) -> tuple[int, int]:
    """Move to the front the widest table and those that it covers once `partner` stands for `variable`.

    Their new scope goes to `around`, with the partner last. Returns how many tables and variables that is.
    """
    widest = bucket[0]
    for table in bucket:
        if len(scope_of(graph, table)) > len(scope_of(graph, widest)):
            widest = table
    is_seen[variable] = True
    is_seen[partner] = True
    degree = 0
    for other in scope_of(graph, widest):
        if not is_seen[other]:
            is_seen[other] = True
            around[degree] = other
            degree += 1
    around[degree] = partner
    degree += 1

    taken = 0
    for index in range(len(bucket)):
        is_covered = True
        for other in scope_of(graph, bucket[index]):
            is_covered &= is_seen[other]
        if is_covered:
            bucket[taken], bucket[index] = bucket[index], bucket[taken]
            taken += 1
    is_seen[variable] = False
    for other in around[:degree]:
        is_seen[other] = False
    return taken, degree


@compiled
def _costs(graph: FactorGraph, table: int) -> Floats:
    return graph.costs[graph.table_starts[table] : graph.table_starts[table + 1]]


@compiled
def _cells(graph: FactorGraph, scope: Ints) -> int:
    cells = 1
    for variable in scope:
        cells *= graph.sizes[variable]
    return cells


@compiled
def _has_room(buckets: Buckets, cells: int) -> bool:
    graph = buckets.tables
    table = buckets.entered[0]
    has_entries = graph.scope_starts[table] + MAX_ARITY <= len(graph.scopes)
    has_cells = graph.table_starts[table] + cells <= len(graph.costs)
    return bool(table + 2 <= len(graph.scope_starts) and has_entries and has_cells)


@compiled
@uses_steps
def _enlarged(buckets: Buckets, cells: int) -> Buckets:
    graph = buckets.tables
    tables = len(graph.scope_starts) + 2
    return with_room(buckets, tables, 2 * len(graph.scopes) + MAX_ARITY, 2 * len(graph.costs) + cells)
