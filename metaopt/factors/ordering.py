"""The order of elimination, which settles the size of every table before any is allocated."""

import heapq
from collections.abc import Callable, Collection, Iterable
from copy import copy
from math import inf, prod
from random import Random
from typing import Literal, NamedTuple

from metaopt.factors.graph import FactorGraph

type Tick = Callable[[float], None]
"""Hears from a long computation what share of it is done. It may raise to end it."""
type Rule = Literal["fill", "weighted fill", "cells", "random fill"]
"""What an order keeps least at each step: the new edges, the cells of tables over them, the new table, or the second
of these with noise."""

FIRST_RULES: tuple[Rule, ...] = ("fill", "weighted fill", "cells")
MEMORY_MB = 768  # the usual limit on the tables of an exact solution
BYTES_PER_COST = 8
TOO_WIDE = 40  # neighbours; no memory holds such a table, and sizing it at every step would take quadratic time
WORTH_AN_ATTEMPT = 50_000  # cells per variable, from which ordering again is cheap beside eliminating
MOST_ATTEMPTS = 30


class Plan(NamedTuple):
    """An order, and what eliminating in it takes."""

    order: list[int]
    cells: int  # that it visits
    stored: int  # the cells of all new tables
    entries: int  # the lengths of their scopes together
    memory: int  # the most bytes that it holds at once


def unheard(share: float) -> None:
    """The `Tick` of a computation that nobody watches."""


def plan(graph: FactorGraph, memory: float, tick: Tick = unheard, *, spared: Collection[int] = ()) -> Plan | None:
    """The cheapest of a few greedy orders that fits into `memory` bytes, or None if none does.

    The order has every variable with more than one state, but for those `spared`.
    """
    # Variables with at most two neighbours go first under every rule, and they are most of a real network.
    peeled = _Ordering(graph, spared, tick)
    peeled.peel()
    best = None
    for number in range(MOST_ATTEMPTS):
        attempt = peeled.copy()
        found = attempt.finish(FIRST_RULES[number] if number < len(FIRST_RULES) else "random fill", memory)
        if found and (best is None or found.cells < best.cells):
            best = found
        is_hopeless = best is None and attempt.pending > 2 * TOO_WIDE
        at_stake = best.cells - peeled.cells if best else memory / 20
        if is_hopeless or at_stake <= (number + 1) * WORTH_AN_ATTEMPT * peeled.pending:
            break
    return best


def plan_in_order(graph: FactorGraph, order: Iterable[int]) -> Plan:
    """The plan that eliminates these variables, which have more than one state each, in the order given."""
    ordering = _Ordering(graph, (), unheard)
    for variable in order:
        ordering.remove(variable)
    return ordering.plan()


class _Ordering:
    """The interaction graph, as variables are taken out of it."""

    def __init__(self, graph: FactorGraph, spared: Collection[int], tick: Tick) -> None:
        self.sizes: list[int] = graph.sizes.tolist()
        self.neighbours: dict[int, set[int]] = {at: set() for at, size in enumerate(self.sizes) if size > 1}
        for scope in graph.scope_lists():
            for variable in scope:
                self.neighbours[variable].update(scope)
        for variable, around in self.neighbours.items():
            around.discard(variable)
        self.spared = self.neighbours.keys() & spared
        self.tick = tick
        self.random = Random(0)
        self.order: list[int] = []
        self.cells = 0
        self.stored = 0
        self.entries = 0
        self.largest = 0

    def copy(self) -> _Ordering:
        """A twin that shares the random stream, so that no two attempts are alike."""
        twin = copy(self)
        twin.neighbours = {variable: set(around) for variable, around in self.neighbours.items()}
        twin.order = self.order.copy()
        return twin

    @property
    def pending(self) -> int:
        return len(self.neighbours) - len(self.spared)

    @property
    def memory(self) -> int:
        """Every message is kept for decoding, and making the largest takes two more tables of its size."""
        return (self.stored + 2 * self.largest) * BYTES_PER_COST

    def plan(self) -> Plan:
        return Plan(self.order, self.cells, self.stored, self.entries, self.memory)

    def remove(self, variable: int) -> set[int]:
        """Take a variable out, and join its neighbours. Returns those of them that are still to be taken out."""
        around = self.neighbours.pop(variable)
        for other in around:
            self.neighbours[other] |= around
            self.neighbours[other] -= {variable, other}
        message = prod([self.sizes[other] for other in around])
        self.order.append(variable)
        self.cells += message * self.sizes[variable]
        self.stored += message
        self.entries += len(around)
        self.largest = max(self.largest, message)
        self.tick(0.0)
        return around - self.spared if self.spared else around

    def peel(self) -> None:
        """Remove leaves, and then links of chains wherever the new table is no larger than one that it replaces."""
        for degree in (1, 2):
            due = [variable for variable in self.neighbours if variable not in self.spared]
            while due:
                variable = due.pop()
                around = self.neighbours.get(variable)
                if around is None or len(around) > degree:
                    continue
                if len(around) < 2 or min(self.sizes[other] for other in around) <= self.sizes[variable]:
                    due.extend(self.remove(variable))

    def finish(self, rule: Rule, memory: float) -> Plan | None:
        """Remove the rest, always the variable of the least rank."""
        ranks = {}
        for variable in self.neighbours:
            if variable not in self.spared:
                ranks[variable] = self._rank(variable, rule, memory)
                self.tick(0.0)
        queue = [(rank, variable) for variable, rank in ranks.items()]
        heapq.heapify(queue)
        while self.pending and self.memory <= memory:
            rank, variable = heapq.heappop(queue)
            if variable not in self.neighbours or rank != ranks[variable]:
                continue
            if rank == (inf, inf):
                return None
            for other in self.remove(variable):
                ranks[other] = self._rank(other, rule, memory)
                heapq.heappush(queue, (ranks[other], other))
        return self.plan() if self.memory <= memory else None

    def _rank(self, variable: int, rule: Rule, memory: float) -> tuple[float, float]:
        around = self.neighbours[variable]
        message = prod(map(self.sizes.__getitem__, around)) if len(around) <= TOO_WIDE else inf
        if message * BYTES_PER_COST > memory:
            return inf, inf
        cells = message * self.sizes[variable]
        match rule:
            case "fill":
                return self._fill(around), cells
            case "weighted fill":
                return self._weighted_fill(around), cells
            case "random fill":
                return self._weighted_fill(around) * (1 + 2 * self.random.random()), cells
            case "cells":
                return 0, cells

    def _fill(self, around: set[int]) -> int:
        """The ordered pairs among these variables that are no neighbours yet."""
        joined = sum([len(around & self.neighbours[other]) for other in around])
        return len(around) * (len(around) - 1) - joined

    def _weighted_fill(self, around: set[int]) -> int:
        """The cells of tables over those pairs."""
        size = self.sizes.__getitem__
        return sum(size(other) * (sum(map(size, around - self.neighbours[other])) - size(other)) for other in around)
