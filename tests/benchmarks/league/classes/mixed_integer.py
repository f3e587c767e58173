"""10 to 20 variables, a third to all of them integers: BBOB's functions on a grid, as in bbob-mixint, and our own."""

import ioh
import numpy as np

from metaopt import Integer, Real, Space
from tests.benchmarks.league import landscapes as f
from tests.benchmarks.league.peers import pycma
from tests.benchmarks.league.rules import ProblemClass, Task, log_targets

TARGETS = log_targets(1e2, 1e-6)


def on_a_grid(function, optimum, states) -> f.Formula:
    """Variables with `states` are integers, which stand for even steps over [-4, 4], shifted to hit the optimum."""
    is_integer = states > 0
    step = np.where(is_integer, 8 / (states + 1), 1)
    nearest = np.rint((optimum + 4) / step - 1).clip(0, states - 1)
    origin = np.where(is_integer, optimum - nearest * step, 0)
    space = Space({f"x{at}": Integer(0, int(count) - 1) if count else Real(-5, 5) for at, count in enumerate(states)})
    return f.Formula(lambda x: function(origin + x * step), space)


def mixint(number: int, count: int) -> Task:
    """After Tušar, Brockhoff and Hansen (2019): a fifth each with 2, 4, 8 and 16 states, and a fifth real."""

    def build(seed):
        peer = ioh.get_problem(number, seed, count)
        states = np.repeat([2, 4, 8, 16, 0], count // 5)
        return on_a_grid(lambda x: np.array(peer(x.tolist())) - peer.optimum.y, peer.optimum.x, states)

    return Task(f"bbob {number}, {count} variables", build, TARGETS)


def planted(function, count: int, integers: int, states: int, block: int | None = None) -> Task:
    def build(seed):
        rng = np.random.default_rng([seed, count, integers, states])
        optimum = rng.uniform(0.8, 3, count) * rng.choice((-1, 1), count)
        matrix = f.rotation(count, rng, block)
        counts = states * (rng.permutation(count) < integers)
        return on_a_grid(lambda x: function((x - optimum) @ matrix), optimum, counts)

    return Task(f"{function.__name__}, {integers} of {count} with {states} states", build, TARGETS)


CLASS = ProblemClass(
    "Mixed-integer",
    budget=2000,
    tuning=[
        *(mixint(number, 10) for number in (2, 6, 8, 13, 15, 21)),
        planted(f.sphere, 20, 10, 21, block=1),
        planted(f.ellipsoid, 12, 6, 21, block=1),
        planted(f.mild_ellipsoid, 15, 15, 21),
        planted(f.mild_ellipsoid, 16, 6, 11),
        planted(f.discus, 10, 5, 101),
        planted(f.rosenbrock, 10, 4, 11, block=1),
        planted(f.absolute, 14, 7, 31, block=2),
        planted(f.ackley, 12, 8, 15),
    ],
    kept_back=[
        *(mixint(number, 10) for number in (3, 7, 10, 14, 17)),
        mixint(1, 20),
        planted(f.cigar, 12, 4, 17),
        planted(f.partial_sums, 15, 10, 25, block=1),
        planted(f.different_powers, 18, 9, 13),
        planted(f.sector, 10, 10, 41),
        planted(f.levy, 12, 6, 21, block=1),
        planted(f.mild_ellipsoid, 20, 14, 9, block=4),
    ],
    peers=[pycma()],
)
