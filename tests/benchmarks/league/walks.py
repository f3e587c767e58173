"""The classic peers on bits and permutations, which take one step at a time, and the references that they give."""

import math
from collections.abc import Callable
from functools import cache

import numba
import numpy as np

from tests.benchmarks.league.matches import cached
from tests.benchmarks.league.peers import Referee, direct
from tests.benchmarks.league.rules import Entrant

FLIP, SWAP, INSERT, REVERSE, ANY = range(5)
FREE_REPEATS = 5  # in a row, so that a walk that is stuck still ends
MOVES = ("flips", "swaps", "insertions", "reversals", "all moves")


@numba.njit(cache=True)
def neighbour(point, move, first, second):
    """The point after a move between two places."""
    point = point.copy()
    low, high = min(first, second), max(first, second)
    if move == FLIP:
        point[first] = 1 - point[first]
    elif move == SWAP:
        point[first], point[second] = point[second], point[first]
    elif move == INSERT:
        point[low : high + 1] = np.roll(point[low : high + 1], 1 if first > second else -1)
    else:
        point[low : high + 1] = point[low : high + 1][::-1].copy()
    return point


@numba.njit(cache=True)
def random_neighbour(point, move, uniform):
    first = int(uniform[0] * len(point))
    second = (first + 1 + int(uniform[1] * (len(point) - 1))) % len(point)
    return neighbour(point, SWAP + int(3 * uniform[2]) if move == ANY else move, first, second)


def _start(referee: Referee, rng: np.random.Generator):
    """A random point, and a cost function that pays once for each point, as our own searches do."""
    space = referee.problem.space
    known = {}
    repeats = 0

    def cost(point) -> float:
        nonlocal repeats
        key = point.tobytes()
        repeats += 1
        if key not in known or repeats > FREE_REPEATS:
            known[key] = referee(point[None])[0]
            repeats = 0
        return known[key]

    return rng.permutation(space.dimension) if space.permutations else rng.integers(2, size=space.dimension), cost


def annealing(move: int, hottest: float, coldest: float) -> Entrant:
    """Cooled geometrically over the budget. Temperatures are multiples of the mean change of 30 first moves."""

    def search(referee, rng):
        point, cost = _start(referee, rng)
        here = cost(point)
        unit = np.mean([abs(cost(random_neighbour(point, move, rng.random(3))) - here) for _ in range(30)])
        while True:
            temperature = unit * coldest * (hottest / coldest) ** (referee.left / referee.budget)
            candidate = random_neighbour(point, move, rng.random(3))
            if (there := cost(candidate)) <= here + temperature * rng.exponential():
                point, here = candidate, there

    return direct(f"annealing, {MOVES[move]}", search, f"2 {hottest} {coldest}")


def iterated_local_search(move: int) -> Entrant:
    """First improvement in a random order, then a kick of three moves from the best local optimum."""

    def search(referee, rng):
        best, cost = _start(referee, rng)
        point, lowest, count = best, math.inf, len(best)
        kinds = (SWAP, INSERT, REVERSE) if move == ANY else (move,)
        pairs = [(a, b) for a in range(count) for b in range(count) if a != b]
        moves = [(kind, a, b) for kind in kinds for a, b in pairs if kind == INSERT or a < b]
        rng.shuffle(moves)
        turn = 0
        while True:
            here, failures = cost(point), 0
            while failures < len(moves):
                turn += 1
                failures += 1
                candidate = neighbour(point, *moves[turn % len(moves)])
                if (there := cost(candidate)) < here:
                    point, here, failures = candidate, there, 0
            if here <= lowest:
                best, lowest = point, here
            point = best
            for _ in range(3):
                point = random_neighbour(point, move, rng.random(3))

    return direct(f"iterated local search, {MOVES[move]}", search, "2")


def fast_one_plus_one() -> Entrant:
    """The (1+1) EA that flips at least one bit, at a rate with a heavy tail (Doerr et al. 2017)."""

    def search(referee, rng):
        point, cost = _start(referee, rng)
        here, count = cost(point), len(point)
        chances = np.cumsum(np.arange(1, count // 2 + 1) ** -1.5)
        while True:
            strength = 1 + chances.searchsorted(rng.random() * chances[-1])
            flips = rng.random(count) < strength / count
            if flips.any() and (there := cost(point ^ flips)) <= here:
                point, here = point ^ flips, there

    return direct("fast (1+1) EA", search, "2")


def best_known(name: str, cost: Callable, data: tuple, count: int, move: int) -> float:
    """The lowest cost in eight annealings of 300,000 steps; `cost(point, *data)` is compiled."""
    key = ("best known", name, [np.sum(part) for part in data], count, move)
    return float(
        cached(key, lambda: {"cost": min(_long_annealing()(cost, data, count, move, s) for s in range(8))})["cost"]
    )


@cache
def _long_annealing() -> Callable:
    @numba.njit
    def anneal(cost, data, count, move, seed):
        np.random.seed(seed)  # noqa: NPY002  (numba's own generator)
        random = np.random.random
        point = (random(count) < 0.5).astype(np.int64) if move == FLIP else random(count).argsort()
        here = lowest = cost(point, *data)
        unit = np.mean(np.array([abs(cost(random_neighbour(point, move, random(3)), *data) - here) for _ in range(99)]))
        for temperature in unit * np.exp(np.linspace(math.log(0.5), math.log(0.005), 300_000)):
            candidate = random_neighbour(point, move, random(3))
            there = cost(candidate, *data)
            if there <= here - temperature * math.log(random()):
                point, here = candidate, there
                lowest = min(lowest, here)
        return lowest

    return anneal
