"""A problem's `distances` as the kernels need them: always symmetric, and with a list of neighbours for each city."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError
from scipy.spatial import Delaunay, KDTree

from metaopt import Context, Floats, InputError, Ints, Population
from metaopt_plugins.tours.kernels import NONE, Neighbours, Roads, chained_search, edge_lengths, follow_path, join_paths

NEAREST = 5  # neighbours by distance alone
MOST_NEIGHBOURS = 10
JITTER = 1e-7  # of the places' extent


class Cities:
    """The cities of a run. What takes time to find is kept in `context.shared`, for all operators and checkpoints.

    Where distances depend on the direction, each city becomes an arrival and a departure, joined by an edge that no
    move removes (Jonker and Volgenant 1983). With n cities, the departure of city c is c + n.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self.count = context.space.dimension
        offered = context.problem.distances()  # type: ignore[attr-defined]
        table, self.metric = offered if isinstance(offered, tuple) else (offered, None)
        self.table = np.require(table, float, ["C_CONTIGUOUS", "WRITEABLE"])
        self.known: dict[str, Any] = context.shared.setdefault("cities", {})
        if not self.known:
            self._check()
            is_symmetric = self.metric is not None or np.array_equal(self.table, self.table.T, equal_nan=True)
            self.known["is_directed"] = not is_symmetric
        self.is_directed: bool = self.known["is_directed"]
        self.size = 2 * self.count if self.is_directed else self.count

        with context.untimed():
            _load_kernels()
            measure = _measure_of(self.metric, self.is_directed)
        self.roads = Roads(measure.ctypes, self.table)

    @property
    def neighbours(self) -> Neighbours:
        """For each city, the nearest ones, and some in other directions, which lead out of its cluster."""
        if "neighbours" not in self.known:
            self.known["neighbours"] = tuple(self._neighbour_lists())
        return Neighbours(*self.known["neighbours"])

    def _check(self) -> None:
        shape = self.table.shape
        if len(shape) != 2 or shape[0] != self.count or (self.metric is None and shape[1] != self.count):
            raise InputError(f"distances() must give a square matrix or places for {self.count} cities, not {shape}")
        is_finite = np.isfinite(self.table)
        if self.metric is None:
            np.fill_diagonal(is_finite, True)
        if not is_finite.all():
            raise InputError("distances() must give finite numbers; use a large one where there is no road")
        if self.metric:
            self.metric(self.table[0], self.table[-1])  # compiled, it could not raise its errors

    def order_of(self, individual: Population) -> Ints:
        """An individual's tour, for the kernels."""
        order = self.context.decode(individual.genes)[0].astype(np.intp)
        return np.column_stack([order, order + self.count]).ravel() if self.is_directed else order

    def evaluate(self, order: Ints, like: Population) -> Population:
        """A new, evaluated individual for a tour of the kernels. It begins at the first city."""
        lengths = edge_lengths(self.roads, order, np.roll(order, 1))
        lengths = lengths[lengths > -np.inf]
        order = np.roll(order, -order.argmin())
        if self.is_directed:
            is_forward = order[1] == self.count
            order = (order if is_forward else np.roll(order[::-1], 1))[::2]
        individual = self.context.evaluate(like.spawn(self.context.encode(order[None])))
        cost = individual.cost.item()
        if not abs(cost - lengths.sum()) <= 1e-6 * np.abs(lengths).sum():
            fault = f"a tour costs {cost:g}, but its distances() sum to {lengths.sum():g}"
            raise InputError(f"{fault}; offer distances only if the objective is the length of the round trip")
        return individual

    @property
    def lookups_left(self) -> float:
        """What the budget allows, with room to evaluate the outcome."""
        return (self.context.remaining - 1) * self.count

    def charge(self, lookups: float) -> None:
        """Pay for work that is done, as far as the budget goes. An evaluation looks up one distance per city."""
        evaluations = math.ceil(lookups / self.count)  # whole ones, so that no rounding eats into the last
        self.context.charge(max(0, min(evaluations, self.context.remaining - 1)))

    def greedy_order(self) -> Ints:
        """The tour that takes the shortest edges first, unless they would close a loop or make a fork."""
        links = np.full((self.size, 2), NONE)
        far_end = np.arange(self.size)
        ends = np.arange(self.size)
        while len(ends) > 2 or (links[:, 0] == NONE).any():
            first, second = self._nearest_pairs(ends)
            shortest_first = self._lengths(first, second).argsort(kind="stable")
            join_paths(first[shortest_first], second[shortest_first], links, far_end)
            ends = np.flatnonzero(links[:, 1] == NONE)
        return follow_path(links, int(ends[0]))

    def _neighbour_lists(self) -> Neighbours:
        nearest = self._nearest_pairs(np.arange(self.size))
        around = _delaunay_pairs(_jittered(self.table)) if self.metric else self._unscreened_pairs()
        first, second = np.hstack([nearest, around])
        first, second = np.divmod(np.unique(first * self.size + second), self.size)
        lengths = self._lengths(first, second)
        if not np.allclose(lengths, self._lengths(second, first), rtol=1e-9, atol=0):
            raise InputError("the metric of distances() must be the same in both directions; or give a matrix")

        usable = np.flatnonzero((first != second) & np.isfinite(lengths))
        usable = usable[np.lexsort((lengths[usable], first[usable]))]
        first, second, lengths = first[usable], second[usable], lengths[usable]
        rank = np.arange(len(first)) - first.searchsorted(first)
        kept = rank < MOST_NEIGHBOURS
        own = np.arange(self.size)[:, None].repeat(MOST_NEIGHBOURS, axis=1)
        near = Neighbours(own, np.full(own.shape, np.inf))
        near.cities[first[kept], rank[kept]] = second[kept]
        near.lengths[first[kept], rank[kept]] = lengths[kept]
        return near

    def _nearest_pairs(self, among: Ints) -> tuple[Ints, Ints]:
        """The edges from each of these cities to the nearest of them, which may include itself."""
        each = min(NEAREST + 1, len(among))
        if self.metric:
            places = _jittered(self.table)[among]
            nearest = among[KDTree(places).query(places, each)[1]]
        else:
            nearest = np.empty((len(among), each), np.intp)
            for row, city in enumerate(among):
                others = np.roll(among, -row)  # so that ties do not lead every city to the same few
                lengths = self._lengths(np.full(len(others), city), others)
                nearest[row] = others[lengths.argpartition(each - 1)[:each]]
        return among.repeat(each), nearest.ravel()

    def _unscreened_pairs(self) -> tuple[Ints, Ints]:
        """For a matrix: edges both ways from each city to its nearest, to the nearest not behind that, and so on.

        A city lies behind another if it is nearer to that one. Few remain, as in the relative neighbourhood graph.
        """
        pairs = []
        lookups = 0
        for city, distances in enumerate(self.table):
            in_view = np.roll(np.arange(self.count), -city)[1:]
            for _ in range(MOST_NEIGHBOURS):
                if not len(in_view):
                    break
                lookups += 2 * len(in_view)
                nearest = in_view[distances[in_view].argmin()]
                pairs.append((city, nearest))
                in_view = in_view[(self.table[nearest, in_view] >= distances[in_view]) & (in_view != nearest)]
        self.charge(lookups)
        origins, targets = np.transpose(pairs)
        departures = origins + self.count * self.is_directed
        return np.append(departures, targets), np.append(targets, departures)

    def _lengths(self, first: Ints, second: Ints) -> Floats:
        self.charge(len(first))
        return edge_lengths(self.roads, first, second)


def _jittered(places: Floats) -> Floats:
    """The places in general position, since grids, lines and repeated places would defeat the geometry."""
    extents = np.ptp(places, axis=0)
    if not extents.any():
        return np.arange(len(places), dtype=float)[:, None]
    scaled = ((places - places.min(axis=0)) / extents.max())[:, extents > 0]
    jittered: Floats = scaled + JITTER * np.random.default_rng(0).standard_normal(scaled.shape)
    return jittered


def _delaunay_pairs(places: Floats) -> tuple[Ints, Ints]:
    """The edges of the Delaunay triangulation, in the plane or in space."""
    count, axes = places.shape
    if axes not in (2, 3) or count <= NEAREST:
        return np.empty(0, np.intp), np.empty(0, np.intp)
    starts, second = Delaunay(places, qhull_options="QJ Qbb").vertex_neighbor_vertices
    return np.arange(count).repeat(np.diff(starts)), second


@lru_cache(maxsize=32)
def _measure_of(metric: Callable[[Any, Any], Any] | None, is_directed: bool) -> Any:
    """The distance as a C function, so that the cached kernels serve every metric."""
    between = metric and numba.njit(getattr(metric, "py_func", metric), error_model="numpy")

    def by_metric(address: Any, rows: int, columns: int, a: int, b: int) -> Any:
        places = numba.carray(address, (rows, columns))
        return between(places[a], places[b])  # type: ignore[misc]

    def by_matrix(address: Any, rows: int, columns: int, a: int, b: int) -> Any:
        return address[a * columns + b]

    def by_directed_matrix(address: Any, rows: int, columns: int, a: int, b: int) -> Any:
        arrival, departure = min(a, b), max(a, b) - rows
        if arrival >= rows or departure < 0:  # two of a kind
            return np.inf
        return -np.inf if arrival == departure else address[departure * columns + arrival]

    signature = numba.float64(numba.types.CPointer(numba.float64), *[numba.intp] * 4)
    measure = by_metric if metric else by_directed_matrix if is_directed else by_matrix
    try:
        return numba.cfunc(signature)(measure)
    except NumbaError as error:
        raise InputError(f"numba cannot compile the metric of distances(): {error}") from None


@lru_cache(maxsize=1)
def _load_kernels() -> None:
    """Load or compile every kernel, by running it on one city."""
    city, links = np.zeros(1, np.intp), np.full((1, 2), NONE)
    roads = Roads(_measure_of(None, False).ctypes, np.zeros((1, 1)))
    near = Neighbours(np.zeros((1, 1), np.intp), np.zeros((1, 1)))
    edge_lengths(roads, city, city)
    join_paths(city, city, links, city)
    chained_search(roads, near, follow_path(links, 0), np.zeros(1, bool), 1, 1, 0.0, np.random.default_rng(0))
