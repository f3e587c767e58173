"""Elimination along a plan: the least cost, the best assignments, and what is left of a graph."""

import heapq
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from math import prod
from typing import Any, NamedTuple

import numpy as np

from metaopt.core.arrays import Floats, Ints
from metaopt.factors.buckets import (
    Buckets,
    add_state_costs,
    empty_buckets,
    enter_next,
    find_bucket,
    remaining_graph,
    replace_bucket,
    scope_of,
    with_room,
)
from metaopt.factors.graph import FactorGraph
from metaopt.factors.lookup import Lookup
from metaopt.factors.ordering import Plan, Tick, unheard

BUCKET_OVERHEAD = 4_000  # cells that take as long as the Python calls around one bucket
TABLES_PER_TICK = 1024


class _Change(NamedTuple):
    """An assignment that is yet to be decoded: an earlier one, with another state at one position of the order."""

    cost: float
    ticket: int  # among equals, the first comes first
    states: list[int]
    position: int
    state: int


class Elimination:
    """A graph after the variables of a `plan` are eliminated, each by taking its best state.

    `tick` hears of the progress, and may raise to end it. If the plan has every variable, `cost` is the least cost,
    and `best` gives assignments. If it spares some, `remaining` is a graph over those.

    >>> from metaopt.factors import plan
    >>> graph = FactorGraph.of([2, 2], [[0, 1]], [[4.0, 1.0, 2.0, 3.0]])
    >>> solved = Elimination(graph, plan(graph, memory=1e6))
    >>> solved.cost, [states.tolist() for states in solved.best(2)]
    (1.0, [[0, 1], [1, 0]])
    """

    def __init__(self, graph: FactorGraph, plan: Plan, tick: Tick = unheard) -> None:
        self.order = plan.order
        self.buckets = with_room(empty_buckets(graph), len(plan.order), plan.entries, plan.stored)
        self._view = _with_plain_integers(self.buckets)
        self._sizes: list[int] = graph.sizes.tolist()
        self._tick = tick
        self._work = plan.cells + BUCKET_OVERHEAD * len(plan.order)
        self._done = 0
        for table in range(graph.factor_count):
            enter_next(self._view)
            if table % TABLES_PER_TICK == 0:
                tick(0.0)

        # With the axes of each new table in the order of elimination, a bucket's tables are contiguous for each state.
        positions = np.arange(len(graph.sizes)) + len(plan.order)
        positions[plan.order] = np.arange(len(plan.order))
        self._positions: list[int] = positions.tolist()
        scratch: Any = [0] * (graph.factor_count + len(plan.order))
        for variable in plan.order:
            self._eliminate(variable, find_bucket(self._view, variable, scratch))

    @property
    def cost(self) -> float:
        """The sum of the remaining tables' least costs, which is exact if no variable was spared."""
        return float(self.remaining().minima().sum())

    def remaining(self) -> FactorGraph:
        """The graph over the spared variables. The others keep their numbers, but are in no scope."""
        return remaining_graph(self.buckets)

    def costs(self, rows: Ints) -> Floats:
        """What the remaining tables cost, for each row of states. Only those of the spared variables matter."""
        return self._lookup(rows)[0]

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.remaining())

    def complete(self, rows: Ints) -> Ints:
        """Rows of states, with the best state of each eliminated variable given those of the spared ones."""
        states = rows.T.copy()
        for variable in reversed(self.order):
            totals = np.zeros((self._sizes[variable], len(rows)))
            add_state_costs(self._view, variable, states, totals)
            states[variable] = totals.argmin(axis=0)
        return states.T

    def best(self, most: int = 1, given: Ints | None = None) -> Iterator[Ints]:
        """The `most` best feasible assignments, best first. `given` has the states of any spared variables.

        The messages say exactly what each choice costs. So every assignment but the first is an earlier one with one
        choice changed and all later choices made greedily, and a heap of such changes yields them in order.
        """
        tickets = count()
        least = self.cost if given is None else float(self.costs(given[None])[0])
        states = [0] * len(self._sizes) if given is None else given.tolist()
        heap = [_Change(least, next(tickets), states, len(self.order), 0)]
        for wanted in range(most, 0, -1):
            if not heap or heap[0].cost == np.inf:
                return
            if len(heap) > 2 * wanted:
                heap = heapq.nsmallest(wanted, heap)
            change = heapq.heappop(heap)
            states, options = self._decode(change)
            yield np.array(states)
            if wanted == 1:
                return
            for position, totals in options.items():
                chosen = states[self.order[position]]
                for state, total in enumerate(totals):
                    if state != chosen and total < np.inf:
                        cost = change.cost + (total - totals[chosen])
                        heapq.heappush(heap, _Change(cost, next(tickets), states, position, state))

    def _decode(self, change: _Change) -> tuple[list[int], dict[int, list[float]]]:
        """The assignment, and what each state costs at each of the positions that were chosen greedily."""
        states = change.states.copy()
        if change.position < len(self.order):
            states[self.order[change.position]] = change.state
        view = self._view._replace(tables=self._view.tables._replace(costs=_plain(self.buckets.tables.costs)))
        options = {}
        for position in reversed(range(change.position)):
            variable = self.order[position]
            totals = [0.0] * self._sizes[variable]
            add_state_costs(view, variable, states, totals)
            states[variable] = totals.index(min(totals))
            options[position] = totals
        return states, options

    def _eliminate(self, variable: int, bucket: Ints) -> None:
        graph = self._view.tables
        neighbours = {other for table in bucket for other in scope_of(graph, table)} - {variable}
        scope: Any = sorted(neighbours, key=self._positions.__getitem__)
        axes = [variable, *scope]
        # Small tables are added first. Spared axes do not count, so that rounding is the same in a batch of any size.
        inner = sum(self._positions[other] < len(self.order) for other in axes)
        terms = sorted((self._aligned(table, axes) for table in bucket), key=lambda term: prod(term.shape[:inner]))
        message = self._costs(replace_bucket(self._view, variable, bucket, scope))
        self._done += BUCKET_OVERHEAD
        shape = [self._sizes[other] for other in scope]
        self._fill(message.reshape(shape), terms or [np.zeros(self._sizes[variable])], axes[:inner])

    def _fill(self, message: Floats, terms: list[Floats], variables: list[int]) -> None:
        """Fill in the table that replaces a bucket. `variables` are the axes of its `terms`, but for spared ones."""
        for state, costs in enumerate(_sums_by_state(terms, message.shape)):
            if state == 0:
                message[...] = costs
            else:
                np.minimum(message, costs, out=message)
            self._advance(message.size)

    def _advance(self, cells: int) -> None:
        self._tick(min(1.0, self._done / self._work))
        self._done += cells

    def _costs(self, table: int) -> Floats:
        graph = self._view.tables
        return graph.costs[graph.table_starts[table] : graph.table_starts[table + 1]]

    def _aligned(self, table: int, axes: list[int]) -> Floats:
        """A view of a table with one axis for each of `axes`, of length 1 where it lacks that variable."""
        scope = scope_of(self._view.tables, table).tolist()
        costs = self._costs(table).reshape([self._sizes[variable] for variable in scope])
        costs = costs.transpose([scope.index(variable) for variable in axes if variable in scope])
        return costs.reshape([self._sizes[variable] if variable in scope else 1 for variable in axes])


def _sums_by_state(terms: list[Floats], shape: tuple[int, ...]) -> Iterator[Floats]:
    """The sum of a bucket's tables, one state of its variable at a time, so that it is never held whole."""
    whole = np.empty(shape)  # reused, since fresh pages are slow
    for state in range(len(terms[0])):
        total = terms[0][state]
        for term in terms[1:]:
            is_whole = term is terms[-1] or total.size == whole.size
            total = np.add(total, term[state], out=whole if is_whole else None)
        yield total


def _with_plain_integers(buckets: Buckets) -> Buckets:
    graph, *lists = buckets
    *layout, costs = graph
    return Buckets(FactorGraph._make([*map(_plain, layout), costs]), *map(_plain, lists))


def _plain(array: Any) -> Any:
    """A view of an array whose items are Python's own numbers, with which a loop is several times as fast."""
    return memoryview(array)
