"""The compiled loops: the greedy tour's matching, and chained Lin-Kernighan search.

Cities are t1, t2, ... as in Lin and Kernighan (1973): a move removes the edges (t1, t2), (t3, t4), ... and adds
(t2, t3), (t4, t5), ... and a last one back to t1. An edge of length -inf is never removed.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from metaopt import Bools, Floats, Ints
from metaopt.factors.compiler import compiled, outermost

NONE = -1
ROUNDING = 1e-12  # a gain below this share of the removed length may be rounding error
SWAPS_PER_LOOKUP = 8  # so many swaps of a reversal take about as long as one distance, and are charged as one
MOST_REVERSALS = 10_000  # that can be undone
SWAPS, LOOKUPS, REVERSALS, ACTIVE = range(4)  # the places in `Tour.counts`


class Roads(NamedTuple):
    """The distances: a compiled function of the table's address, its shape and two cities."""

    measure: Any
    table: Floats


class Neighbours(NamedTuple):
    """For each city, the cities to which a move may join it, nearest first. An unused place has infinite length."""

    cities: Ints
    lengths: Floats


class Tour(NamedTuple):
    """A round trip as an array, with a log of reversals so that they can be undone."""

    order: Ints  # the city at each position
    position: Ints  # of each city
    log: Ints  # the first and last position of each reversal
    active: Ints  # a stack of the cities from which a move may still be found
    is_active: Bools
    counts: Ints


@compiled
def _distance(roads: Roads, a: int, b: int) -> float:
    length: float = roads.measure(roads.table.ctypes, roads.table.shape[0], roads.table.shape[1], a, b)
    return length


@outermost
def edge_lengths(roads: Roads, first: Ints, second: Ints) -> Floats:
    """The distance from each of `first` to the city at the same place in `second`."""
    lengths = np.empty(len(first))
    for edge in range(len(first)):
        lengths[edge] = _distance(roads, first[edge], second[edge])
    return lengths


@outermost
def join_paths(first: Ints, second: Ints, links: Ints, far_end: Ints) -> None:
    """Add, in turn, each of these edges that joins the ends of two different paths.

    `links` holds each city's two adjacent cities or NONE, and `far_end` the other end of the path that a city ends.
    """
    for edge in range(len(first)):
        a, b = first[edge], second[edge]
        if links[a, 1] == NONE and links[b, 1] == NONE and b != a and b != far_end[a]:
            links[a, int(links[a, 0] != NONE)] = b
            links[b, int(links[b, 0] != NONE)] = a
            start, end = far_end[a], far_end[b]
            far_end[start], far_end[end] = end, start


@outermost
def follow_path(links: Ints, start: int) -> Ints:
    """The cities in order, from one end of the path that holds them all."""
    order = np.empty(len(links), np.intp)
    previous, city = NONE, start
    for position in range(len(links)):
        order[position] = city
        previous, city = city, links[city, int(links[city, 0] == previous)]
    return order


@compiled
def _beside(tour: Tour, city: int, direction: int) -> int:
    """The next city for a direction of 1, and the previous one for -1."""
    position = tour.position[city] + direction
    beside: int = tour.order[0 if position == len(tour.order) else position]
    return beside


@compiled
def _is_between(tour: Tour, first: int, city: int, last: int, direction: int) -> bool:
    """Whether `city` is met on the way from `first` to `last`, both included."""
    to_city = direction * (tour.position[city] - tour.position[first])
    to_last = direction * (tour.position[last] - tour.position[first])
    return bool(to_city <= to_last if (to_city < 0) == (to_last < 0) else to_last < 0)


@compiled
def _reverse_positions(tour: Tour, first: int, last: int) -> None:
    """Reverse a stretch of the array, or the rest of it if that is shorter: the round trip is the same."""
    order, position, size = tour.order, tour.position, len(tour.order)
    length = (last - first) % size + 1
    if 2 * length > size:
        first, last = last + 1, first - 1
        length = size - length
    for _ in range(length // 2):
        first = 0 if first == size else first
        last = size - 1 if last < 0 else last
        order[first], order[last] = order[last], order[first]
        position[order[first]] = first
        position[order[last]] = last
        first += 1
        last -= 1
    tour.counts[SWAPS] += length // 2


@compiled
def _reverse(tour: Tour, before: int, first: int, last: int) -> None:
    """A 2-opt move: reverse the path from `first` to `last` that leads away from `before`."""
    if _beside(tour, before, 1) != first:
        first, last = last, first
    entry = tour.counts[REVERSALS]
    tour.log[entry, 0] = tour.position[first]
    tour.log[entry, 1] = tour.position[last]
    tour.counts[REVERSALS] += 1
    _reverse_positions(tour, tour.log[entry, 0], tour.log[entry, 1])


@compiled
def _undo(tour: Tour, kept: int) -> None:
    """Take back all but the first `kept` reversals."""
    for entry in range(tour.counts[REVERSALS] - 1, kept - 1, -1):
        _reverse_positions(tour, tour.log[entry, 0], tour.log[entry, 1])
    tour.counts[REVERSALS] = kept


@compiled
def _activate(tour: Tour, city: int) -> None:
    if not tour.is_active[city]:
        tour.is_active[city] = True
        tour.active[tour.counts[ACTIVE]] = city
        tour.counts[ACTIVE] += 1


@compiled
def _work(tour: Tour) -> int:
    work: int = tour.counts[LOOKUPS] + tour.counts[SWAPS] // SWAPS_PER_LOOKUP
    return work


@compiled
def _was_added(chain: Ints, steps: int, a: int, b: int) -> bool:
    """Whether one of the chain's steps added the edge (a, b), as its (t2, t3) or its (t4, t5)."""
    for step in range(steps):
        for at in (1, 3):
            start, end = chain[step, at], chain[step, at + 1]
            if (start == a and end == b) or (start == b and end == a):
                return True
    return False


@compiled
def _best_step(roads: Roads, near: Neighbours, tour: Tour, chain: Ints, step: int, gain: float) -> tuple[float, bool]:
    """Fill in t3 to t6 of `chain[step]` with a sequential 2-opt or 3-opt move. Or-opt's insertions are among those.

    `gain` is what the chain has gained with (t1, t2) removed. The first move that closes to a shorter tour is taken,
    and its total gain returned with True. Otherwise it is the move that gains most before closing, or a gain of 0.
    """
    t1, t2 = chain[step, 0], chain[step, 1]
    forward = 1 if _beside(tour, t1, 1) == t2 else -1
    best = 0.0
    for rank3 in range(near.cities.shape[1]):
        t3 = near.cities[t2, rank3]
        g1 = gain - near.lengths[t2, rank3]
        if not g1 > 0:  # the gain criterion
            break
        if t3 == t1 or t3 == _beside(tour, t2, forward):
            continue
        for side4 in (-forward, forward):
            t4 = _beside(tour, t3, side4)
            is_tour = side4 != forward  # else t2 to t3 is now a loop of its own, which the third edge must open
            g2 = g1 + _distance(roads, t3, t4)
            tour.counts[LOOKUPS] += 2 + is_tour
            if is_tour:
                closed = g2 - _distance(roads, t4, t1)
                if closed > ROUNDING * abs(g2):
                    _choose(chain, step, t3, t4, t4, t4)
                    return closed, True
            for rank5 in range(near.cities.shape[1]):
                t5 = near.cities[t4, rank5]
                g3 = g2 - near.lengths[t4, rank5]
                tour.counts[LOOKUPS] += 1
                if not g3 > 0:
                    break
                if t5 == t1 or t5 == _beside(tour, t4, 1) or t5 == _beside(tour, t4, -1):
                    continue
                is_inside = _is_between(tour, t2, t5, t3, forward)
                for side6 in (forward, -forward):
                    opens_loop = is_inside and (t5 != t2 or side6 == forward)
                    can_close = is_inside == (side6 == forward) if is_tour else opens_loop
                    if not can_close:
                        continue
                    t6 = _beside(tour, t5, side6)
                    g4 = g3 + _distance(roads, t5, t6)
                    closed = g4 - _distance(roads, t6, t1)
                    tour.counts[LOOKUPS] += 2
                    if closed > ROUNDING * abs(g4):
                        _choose(chain, step, t3, t4, t5, t6)
                        return closed, True
                    if g4 > best and not _was_added(chain, step, t5, t6):
                        best = g4
                        _choose(chain, step, t3, t4, t5, t6)
    return best, False


@compiled
def _choose(chain: Ints, step: int, t3: int, t4: int, t5: int, t6: int) -> None:
    chain[step, 2] = t3
    chain[step, 3] = t4
    chain[step, 4] = t5
    chain[step, 5] = t6


@compiled
def _make_move(tour: Tour, cities: Ints) -> None:
    """Carry out a step as reversals. A 2-opt move has t4 = t5 = t6."""
    t1, t2, t3, t4, t5, t6 = cities
    forward = 1 if _beside(tour, t1, 1) == t2 else -1
    if t4 != _beside(tour, t3, forward):  # one 2-opt move, or two
        _reverse(tour, t1, t2, t4)
        _reverse(tour, t1, t4, t6)
    elif t6 == _beside(tour, t5, forward):  # t2..t5 and t6..t3 change places
        _reverse(tour, t1, t2, t3)
        _reverse(tour, t1, t3, t6)
        _reverse(tour, t3, t5, t2)
    else:  # t2..t6 and t5..t3 each turn round
        _reverse(tour, t1, t2, t6)
        _reverse(tour, t2, t5, t3)


@compiled
def _improve_from(roads: Roads, near: Neighbours, tour: Tour, chain: Ints, t1: int) -> float:
    """Chain steps from one city until the tour is shorter, and return the gain; or take them back, and return 0."""
    kept = tour.counts[REVERSALS]
    for t2 in (_beside(tour, t1, 1), _beside(tour, t1, -1)):
        gain = _distance(roads, t1, t2)
        tour.counts[LOOKUPS] += 1
        for step in range(len(chain)):
            chain[step, 0] = t1
            chain[step, 1] = chain[step - 1, 5] if step else t2
            gain, is_closed = _best_step(roads, near, tour, chain, step, gain)
            if gain == 0:
                break
            _make_move(tour, chain[step])
            if is_closed:
                for city in chain[: step + 1].ravel():
                    _activate(tour, int(city))
                return gain
        _undo(tour, kept)
    return 0.0


@compiled
def _pop_active(tour: Tour) -> int:
    tour.counts[ACTIVE] -= 1
    city: int = tour.active[tour.counts[ACTIVE]]
    tour.is_active[city] = False
    return city


@compiled
def _kick(roads: Roads, near: Neighbours, tour: Tour, walk: int, rng: Generator) -> float:
    """A double bridge between four cities that a random walk along neighbours meets. Returns the gain."""
    cuts = np.empty(4, np.intp)  # the positions after which the tour is cut
    city = int(rng.random() * len(tour.order))
    for bridge in range(4):
        for _ in range(1 + int(rng.random() * walk)):
            rank = int(rng.random() * near.cities.shape[1])
            city = near.cities[city, rank]
        if _distance(roads, city, _beside(tour, city, 1)) == -np.inf:
            city = _beside(tour, city, 1)
        cuts[bridge] = tour.position[city]
        for at in range(bridge, 0, -1):  # keep them sorted
            cuts[at - 1], cuts[at] = min(cuts[at - 1], cuts[at]), max(cuts[at - 1], cuts[at])
    tour.counts[LOOKUPS] += 2 * walk + 12
    if not cuts[0] < cuts[1] < cuts[2] < cuts[3]:
        return 0.0

    a, b, c, d = tour.order[cuts[0]], tour.order[cuts[1]], tour.order[cuts[2]], tour.order[cuts[3]]
    after_a, after_b = _beside(tour, a, 1), _beside(tour, b, 1)
    after_c, after_d = _beside(tour, c, 1), _beside(tour, d, 1)
    _reverse(tour, a, after_a, b)  # each of the four stretches turns round
    _reverse(tour, after_a, after_b, c)
    _reverse(tour, after_b, after_c, d)
    _reverse(tour, after_c, after_d, a)
    gain = 0.0
    for city, old, new in ((a, after_a, after_c), (b, after_b, after_d), (c, after_c, after_a), (d, after_d, after_b)):
        gain += _distance(roads, city, old) - _distance(roads, city, new)
        _activate(tour, city)
        _activate(tour, old)
    return gain


@outermost
def chained_search(
    roads: Roads, near: Neighbours, order: Ints, is_active: Bools, depth: int, walk: int, allowed: float, rng: Generator
) -> int:
    """Shorten `order` in place until about `allowed` look-ups are spent, and return how many were.

    It descends from the active cities. Then it kicks, descends again, and keeps the outcome unless that is longer.
    """
    size = len(order)
    log = np.empty((MOST_REVERSALS + 3 * depth, 2), np.intp)
    tour = Tour(order, np.empty(size, np.intp), log, np.empty(size, np.intp), is_active, np.zeros(4, np.intp))
    for position in range(size):
        city = order[position]
        tour.position[city] = position
        if is_active[city]:
            is_active[city] = False
            _activate(tour, city)
    chain = np.empty((depth, 6), np.intp)

    while tour.counts[ACTIVE] and _work(tour) < allowed:
        _improve_from(roads, near, tour, chain, _pop_active(tour))
        tour.counts[REVERSALS] = 0

    while _work(tour) < allowed:
        gain = _kick(roads, near, tour, walk, rng)
        while tour.counts[ACTIVE]:
            city = _pop_active(tour)
            if _work(tour) < allowed and tour.counts[REVERSALS] < MOST_REVERSALS:
                gain += _improve_from(roads, near, tour, chain, city)
        if gain < 0:
            _undo(tour, 0)
        tour.counts[REVERSALS] = 0
    return _work(tour)
