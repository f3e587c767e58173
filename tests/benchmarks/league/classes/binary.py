"""60 to 100 bits, declared as integers or as categories: the PBO suite, and problems of our own."""

import ioh
import numba
import numpy as np

from metaopt import Categorical, Integer, Space
from tests.benchmarks.league.landscapes import Formula
from tests.benchmarks.league.rules import ProblemClass, Task, log_targets, relative_gap
from tests.benchmarks.league.walks import FLIP, annealing, best_known, fast_one_plus_one

TARGETS = log_targets(0.3, 1e-3, 26)


def bits(count: int, seed: int) -> Space:
    return Space({f"x{at}": Integer(0, 1) if seed % 2 else Categorical((0, 1)) for at in range(count)})


def _mask(count: int, seed: int):
    return np.random.default_rng([count, seed]).integers(2, size=count)  # not the stream from which a peer starts


def pbo(number: int, count: int) -> Task:
    """The first instance, behind a random mask, so that its optimum is no special point."""

    def build(seed):
        peer = ioh.get_problem(number, 1, count, ioh.ProblemClass.PBO)
        mask = _mask(count, seed)
        return Formula(lambda x: -np.array(peer((x ^ mask).tolist())), bits(count, seed), -peer.optimum.y)

    return Task(f"PBO {number}, {count} bits", build, TARGETS, relative_gap)


@numba.njit(cache=True)
def tables(x, scopes, entries):
    total = 0.0
    for term in range(len(scopes)):
        index = 0
        for bit in scopes[term]:
            index = 2 * index + x[bit]
        total += entries[term, index]
    return total


@numba.njit(cache=True)
def overloaded(x, profits, weights, capacities):
    excess = np.maximum((weights * x).sum(axis=1) - capacities, 0).sum()
    return 3 * excess - (profits * x).sum()


@numba.njit(cache=True)
def covering(x, prices, covers):
    return (prices * x).sum() + 12 * ((covers * x).sum(axis=1) == 0).sum()


@numba.njit(cache=True)
def serving(x, prices, distances):
    nearest = np.full(distances.shape[1], 2.0)
    for site in np.flatnonzero(x):
        nearest = np.minimum(nearest, distances[site])
    return (prices * x).sum() + nearest.sum()


@numba.njit(cache=True)
def misfit(x, gram, moments, ridge):
    chosen = np.flatnonzero(x)
    if not len(chosen):
        return 1.0
    return 1 - moments[chosen] @ np.linalg.solve(gram[chosen][:, chosen], moments[chosen]) + ridge * len(chosen)


def _scopes(terms, size, count, rng):
    return np.array([rng.choice(count, size, replace=False) for _ in range(terms)])


def nk_landscape(count, rng):
    return tables, (_scopes(count, 4, count, rng), -rng.random((count, 16)))


def max_cut(count, rng):
    return tables, (_scopes(4 * count, 2, count, rng), np.tile([0.0, -1, -1, 0], (4 * count, 1)))


def spin_glass(count, rng):
    return tables, (_scopes(3 * count, 2, count, rng), rng.normal(size=(3 * count, 1)) * [1, -1, -1, 1])


def dense_quadratic(count, rng):
    return tables, (_scopes(10 * count, 2, count, rng), rng.normal(size=(10 * count, 1)) * [0, 0, 0, 1])


def max_sat(count, rng):
    broken = np.eye(8)[rng.integers(8, size=6 * count)]
    return tables, (_scopes(6 * count, 3, count, rng), (broken - 1 / 8) * rng.integers(1, 10, (6 * count, 1)))


def knapsack(count, rng, limits=1):
    weights = rng.integers(1, 100, (limits, count))
    return overloaded, (weights.mean(axis=0) + rng.integers(50, size=count), weights, 0.4 * weights.sum(axis=1))


def knapsack_with_five_limits(count, rng):
    return knapsack(count, rng, 5)


def set_cover(count, rng):
    return covering, (rng.integers(1, 11, count), (rng.random((count, count)) < 0.07) * 1)


def facilities(count, rng):
    distances = np.linalg.norm(rng.random((count, 1, 2)) - rng.random((50, 2)), axis=2)
    return serving, (rng.uniform(0.2, 0.5, count), distances)


def feature_selection(count, rng):
    features = rng.normal(size=(120, count)) + rng.normal(size=(120, 5)) @ rng.normal(0, 0.5, (5, count))
    outcome = features[:, :12] @ rng.normal(size=12) + rng.normal(0, 2, 120)
    return misfit, (features.T @ features, features.T @ outcome / np.linalg.norm(outcome), 0.003)


def task(generate, count: int) -> Task:
    name = f"{generate.__name__}, {count} bits"

    def build(seed):
        cost, data = generate(count, np.random.default_rng(count))
        mask = _mask(count, seed)
        optimum = best_known(name, cost, data, count, FLIP)
        return Formula(lambda rows: np.array([cost(x, *data) for x in rows ^ mask]), bits(count, seed), optimum)

    return Task(name, build, TARGETS, relative_gap)


CLASS = ProblemClass(
    "Binary",
    budget=5000,
    tuning=[
        *(pbo(number, count) for number, count in ((2, 100), (7, 100), (10, 60), (19, 100), (22, 64), (24, 60))),
        task(nk_landscape, 80),
        task(max_cut, 100),
        task(spin_glass, 60),
        task(max_sat, 70),
        task(knapsack, 100),
        task(set_cover, 80),
        task(facilities, 60),
    ],
    kept_back=[
        *(pbo(number, count) for number, count in ((6, 90), (9, 100), (13, 60), (20, 100), (23, 64))),
        task(nk_landscape, 64),
        task(spin_glass, 100),
        task(dense_quadratic, 80),
        task(max_sat, 90),
        task(knapsack_with_five_limits, 70),
        task(set_cover, 100),
        task(feature_selection, 60),
    ],
    peers=[annealing(FLIP, 0.5, 0.03), fast_one_plus_one()],
    seeds=4,
)
