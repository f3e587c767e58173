"""200 real variables: separable, mixed in small groups, or all mixed."""

import numpy as np

from metaopt import Space
from tests.benchmarks.league import landscapes as f
from tests.benchmarks.league.peers import bridged, pycma
from tests.benchmarks.league.rules import ProblemClass, Task, log_targets

COUNT = 200


def planted(function, block: int) -> Task:
    def build(seed):
        return f.Formula(f.placed(function, COUNT, np.random.default_rng(seed), block), Space.box([(-5, 5)] * COUNT))

    return Task(f"{function.__name__}, mixed in blocks of {block}", build, log_targets(1e4, 1e-8, 49))


def scaled(function, block: int, condition: float) -> Task:
    """The variables are in unlike units, and mixed after that."""

    def build(seed):
        rng = np.random.default_rng(seed)
        optimum = rng.uniform(1, 4, COUNT) * rng.choice((-1, 1), COUNT)
        matrix = np.sqrt(condition ** rng.random((COUNT, 1))) * f.rotation(COUNT, rng, block)
        return f.Formula(lambda x: function((x - optimum) @ matrix), Space.box([(-5, 5)] * COUNT))

    return Task(f"{function.__name__}, in unlike units, blocks of {block}", build, log_targets(1e4, 1e-8, 49))


def chain(z):
    return f.sphere(z) + 10 * f.sphere(np.diff(z, axis=1))


def largest(z):
    return np.abs(z).max(axis=1) + 0.01 * f.sphere(z)


def terraces(z):
    return f.mild_ellipsoid(np.rint(10 * z) / 10) + 1e-4 * f.sphere(z)


CLASS = ProblemClass(
    "Large",
    budget=40_000,
    tuning=[
        planted(f.ellipsoid, 1),
        planted(f.ellipsoid, 10),
        planted(f.mild_ellipsoid, COUNT),
        planted(f.rosenbrock, 1),
        planted(f.rastrigin, 1),
        planted(f.ackley, COUNT),
        planted(f.absolute, 5),
        planted(f.sector, COUNT),
        planted(terraces, 4),
        scaled(chain, 1, 1e4),
    ],
    kept_back=[
        planted(f.cigar, COUNT),
        planted(f.different_powers, 20),
        planted(f.partial_sums, 1),
        planted(f.griewank, COUNT),
        planted(f.levy, 1),
        planted(f.rastrigin, 10),
        planted(f.sharp_ridge, COUNT),
        planted(largest, 1),
        scaled(f.mild_ellipsoid, 5, 1e4),
    ],
    peers=[pycma("diagonal pycma", CMA_diagonal=True), bridged("scipy:L-BFGS-B")],
    seeds=2,
)
