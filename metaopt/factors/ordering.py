"""The order of elimination, which settles the size of every table before any is allocated."""

import heapq
from collections.abc import Callable
from math import inf, prod
from random import Random
from typing import Literal, NamedTuple, get_args

from metaopt.factors.graph import FactorGraph

Tick = Callable[[float], None]
"""Hears from a long computation what share of it is done. It may raise to end it."""

MEMORY_MB = 768  # the usual limit on the tables of an exact solution
BYTES_PER_COST = 8
TOO_WIDE = 40  # neighbours; no memory holds such a table, and sizing it at every step would take quadratic time
WORTH_AN_ATTEMPT = 50_000  # cells per variable, from which ordering again is cheap beside eliminating
MOST_ATTEMPTS = 30
Rule = Literal["fill", "weighted fill", "cells"]
"""What an order keeps least at each step: the new edges, the cells of tables over them, or the new table."""
RULES: tuple[Rule, ...] = get_args(Rule)


class Plan(NamedTuple):
    """An order, the cells that eliminating in it visits, and the most bytes that it holds at once."""

    order: list[int]
    cells: int
    memory: int


def plan(graph: FactorGraph, memory: float, tick: Tick = lambda _: None) -> Plan | None:
    """The cheapest of a few greedy orders that fits into `memory` bytes, or None if none does."""
    sizes: list[int] = graph.sizes.tolist()
    neighbours: dict[int, set[int]] = {variable: set() for variable, size in enumerate(sizes) if size > 1}
    for scope in graph.scope_lists():
        for variable in scope:
            neighbours[variable].update(scope)
    for variable, around in neighbours.items():
        around.discard(variable)

    # Variables with at most two neighbours go first under every rule, and they are most of a real network.
    shared = _Ordering(sizes, neighbours, tick)
    shared.peel()
    best = None
    for number in range(MOST_ATTEMPTS):
        attempt = shared.copy()
        found = attempt.finish(RULES[number] if number < len(RULES) else "weighted fill", memory, number >= len(RULES))
        if found and (best is None or found.cells < best.cells):
            best = found
        is_hopeless = best is None and len(attempt.neighbours) > 2 * TOO_WIDE
        at_stake = best.cells - shared.cells if best else memory / 20
        if is_hopeless or at_stake <= (number + 1) * WORTH_AN_ATTEMPT * len(shared.neighbours):
            break
    return best


class _Ordering:
    """The interaction graph, as variables are taken out of it."""

    def __init__(self, sizes: list[int], neighbours: dict[int, set[int]], tick: Tick) -> None:
        self.sizes, self.neighbours, self.tick = sizes, neighbours, tick
        self.order: list[int] = []
        self.random = Random(0)
        self.cells = self.stored = self.largest = 0

    def copy(self) -> _Ordering:
        twin = _Ordering(self.sizes, {key: set(around) for key, around in self.neighbours.items()}, self.tick)
        twin.order, twin.cells, twin.stored, twin.largest = self.order.copy(), self.cells, self.stored, self.largest
        twin.random = self.random
        return twin

    @property
    def memory(self) -> int:
        """Every message is kept for decoding, and making the largest takes two more tables of its size."""
        return (self.stored + 2 * self.largest) * BYTES_PER_COST

    def remove(self, variable: int) -> set[int]:
        around = self.neighbours.pop(variable)
        for other in around:
            self.neighbours[other] |= around
            self.neighbours[other] -= {variable, other}
        message = prod([self.sizes[other] for other in around])
        self.order.append(variable)
        self.cells += message * self.sizes[variable]
        self.stored += message
        self.largest = max(self.largest, message)
        self.tick(0.0)
        return around

    def peel(self) -> None:
        """Remove leaves, and then links of chains wherever the new table is no larger than one that it replaces."""
        for degree in (1, 2):
            pending = list(self.neighbours)
            while pending:
                variable = pending.pop()
                around = self.neighbours.get(variable)
                if around is None or len(around) > degree:
                    continue
                if len(around) < 2 or min(self.sizes[other] for other in around) <= self.sizes[variable]:
                    pending.extend(self.remove(variable))

    def rank(self, variable: int, rule: Rule, memory: float, jitter: bool) -> tuple[float, float]:
        around, size = self.neighbours[variable], self.sizes.__getitem__
        message = prod(map(size, around)) if len(around) <= TOO_WIDE else inf
        if message * BYTES_PER_COST > memory:
            return inf, inf
        fill = 0
        if rule == "fill":
            joined = sum(map(len, map(around.intersection, map(self.neighbours.__getitem__, around))))
            fill = len(around) * (len(around) - 1) - joined
        elif rule == "weighted fill":
            fill = sum(
                size(other) * (sum(map(size, around - self.neighbours[other])) - size(other)) for other in around
            )
        return fill * (1 + 2 * self.random.random()) if jitter else fill, message * size(variable)

    def finish(self, rule: Rule, memory: float, jitter: bool) -> Plan | None:
        ranks = {}
        for variable in self.neighbours:
            ranks[variable] = self.rank(variable, rule, memory, jitter)
            self.tick(0.0)
        queue = [(rank, variable) for variable, rank in ranks.items()]
        heapq.heapify(queue)
        while self.neighbours and self.memory <= memory:
            rank, variable = heapq.heappop(queue)
            if variable not in self.neighbours or rank != ranks[variable]:
                continue
            if rank[0] == inf:
                return None
            for other in self.remove(variable):
                ranks[other] = self.rank(other, rule, memory, jitter)
                heapq.heappush(queue, (ranks[other], other))
        return Plan(self.order, self.cells, self.memory) if self.memory <= memory else None
