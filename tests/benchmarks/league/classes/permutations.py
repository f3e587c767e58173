"""25 to 60 items, as black boxes. The error is the excess over the best that long annealings find."""

import numba
import numpy as np

from metaopt import Permutation, Space
from tests.benchmarks.league.landscapes import Formula
from tests.benchmarks.league.rules import ProblemClass, Task, log_targets, relative_gap
from tests.benchmarks.league.walks import ANY, annealing, best_known, iterated_local_search


@numba.njit(cache=True)
def makespan(order, times):
    done = np.zeros(times.shape[1])
    for job in order:
        ready = 0.0
        for machine in range(len(done)):
            ready = done[machine] = max(ready, done[machine]) + times[job, machine]
    return done[-1]


@numba.njit(cache=True)
def flow_time(order, times):
    done, total = np.zeros(times.shape[1]), 0.0
    for job in order:
        ready = 0.0
        for machine in range(len(done)):
            ready = done[machine] = max(ready, done[machine]) + times[job, machine]
        total += ready
    return total


@numba.njit(cache=True)
def assignment(order, flows, distances):
    total = 0.0
    for a in range(len(order)):
        for b in range(len(order)):
            total += distances[a, b] * flows[order[a], order[b]]
    return total


@numba.njit(cache=True)
def round_trip(order, distances):
    total = 0.0
    for place in range(len(order)):
        total += distances[order[place - 1], order[place]]
    return total


@numba.njit(cache=True)
def tardiness(order, times, weights, due, setups):
    now, total = 0.0, 0.0
    for place, job in enumerate(order):
        now += times[job] + (setups[order[place - 1], job] if place else 0)
        total += weights[job] * max(0, now - due[job])
    return total


def _apart(places):
    return np.linalg.norm(places[:, None] - places, axis=2)


def flow_shop(count, rng):
    return makespan, (rng.integers(1, 100, (count, 10)),)  # as Taillard's


def flow_shop_by_flow_time(count, rng):
    return flow_time, (rng.integers(1, 100, (count, 5)),)


def layout(count, rng):
    flows = rng.integers(1, 10, (count, count)) * (rng.random((count, count)) < 0.3)
    return assignment, (flows, _apart(rng.random((count, 2))))


def uniform_assignment(count, rng):
    return assignment, (rng.integers(100, size=(count, count)), rng.integers(100, size=(count, count)) * 1.0)


def linear_ordering(count, rng):
    return assignment, (rng.geometric(0.1, (count, count)), np.tri(count, k=-1))


def linear_arrangement(count, rng):
    return assignment, ((rng.random((count, count)) < 0.06) * 1, _apart(np.arange(count)[:, None]))


def tour(count, rng):
    return round_trip, (_apart(rng.random((count, 2))),)


def one_way_tour(count, rng):
    return round_trip, (_apart(rng.random((count, 2))) + 0.5 * rng.random((count, count)),)


def late_jobs(count, rng, longest_setup=0):
    times = rng.integers(1, 100, count)
    due = times.sum() * rng.uniform(0.1, 0.7, count)
    return tardiness, (times, rng.integers(1, 10, count), due, rng.integers(longest_setup + 1, size=(count, count)))


def late_jobs_with_setups(count, rng):
    return late_jobs(count, rng, longest_setup=40)


def task(generate, count: int) -> Task:
    name = f"{generate.__name__}, {count} items"

    def build(seed):
        cost, data = generate(count, np.random.default_rng(count))
        space = Space({"order": Permutation(range(count))})
        optimum = best_known(name, cost, data, count, ANY)
        return Formula(lambda orders: np.array([cost(order, *data) for order in orders]), space, optimum)

    return Task(name, build, log_targets(0.3, 1e-3, 26), relative_gap)


CLASS = ProblemClass(
    "Permutations",
    budget=20_000,
    tuning=[
        task(flow_shop, 30),
        task(flow_shop, 50),
        task(layout, 30),
        task(uniform_assignment, 25),
        task(linear_ordering, 50),
        task(tour, 50),
        task(one_way_tour, 30),
        task(late_jobs, 50),
        task(late_jobs_with_setups, 30),
    ],
    kept_back=[
        task(flow_shop, 40),
        task(flow_shop_by_flow_time, 35),
        task(layout, 36),
        task(uniform_assignment, 28),
        task(linear_ordering, 60),
        task(linear_arrangement, 40),
        task(tour, 60),
        task(one_way_tour, 25),
        task(late_jobs, 60),
        task(late_jobs_with_setups, 40),
    ],
    peers=[annealing(ANY, 0.3, 0.005), iterated_local_search(ANY)],
    seeds=3,
)
