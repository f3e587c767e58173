"""5 to 10 reals, with additive, relative or heavy-tailed noise. The error is that of the answer without noise."""

import numpy as np

from metaopt import Space
from tests.benchmarks.league import landscapes as f
from tests.benchmarks.league.peers import pycma
from tests.benchmarks.league.rules import ProblemClass, Task, log_targets

NOISES = {
    "additive": lambda values, size, rng: values + size * rng.normal(size=len(values)),
    "relative": lambda values, size, rng: values * np.exp(size * rng.normal(size=len(values))),
    "heavy-tailed": lambda values, size, rng: values + size * rng.standard_t(1.5, len(values)),
}


def noisy(function, count: int, noise: str, size: float) -> Task:
    def build(seed):
        rng = np.random.default_rng([seed, count])
        truth = f.placed(function, count, rng)
        problem = f.Formula(lambda x: NOISES[noise](truth(x), size, rng), Space.box([(-5, 5)] * count), repeats=10)
        problem.truth = truth
        return problem

    name = f"{function.__name__}, {count} variables, {noise} {size}"
    return Task(name, build, log_targets(1e2, 1e-4, 31), error=lambda problem, answer: problem.truth(answer)[0])


CLASS = ProblemClass(
    "Noisy",
    budget=3000,
    tuning=[
        noisy(f.sphere, 10, "additive", 1),
        noisy(f.sphere, 5, "heavy-tailed", 0.3),
        noisy(f.sphere, 8, "relative", 1),
        noisy(f.mild_ellipsoid, 8, "additive", 1),
        noisy(f.mild_ellipsoid, 10, "relative", 0.3),
        noisy(f.discus, 6, "heavy-tailed", 0.1),
        noisy(f.rosenbrock, 5, "additive", 0.1),
        noisy(f.absolute, 6, "additive", 0.5),
        noisy(f.sector, 7, "heavy-tailed", 1),
        noisy(f.ackley, 6, "additive", 0.5),
        noisy(f.rastrigin, 5, "additive", 1),
    ],
    kept_back=[
        noisy(f.sphere, 7, "additive", 3),
        noisy(f.partial_sums, 10, "additive", 0.3),
        noisy(f.partial_sums, 6, "relative", 0.7),
        noisy(f.cigar, 5, "additive", 0.1),
        noisy(f.different_powers, 8, "heavy-tailed", 0.1),
        noisy(f.mild_ellipsoid, 6, "heavy-tailed", 1),
        noisy(f.sharp_ridge, 5, "relative", 0.2),
        noisy(f.levy, 8, "additive", 0.2),
        noisy(f.rosenbrock, 6, "relative", 0.1),
        noisy(f.griewank, 10, "heavy-tailed", 0.05),
    ],
    peers=[pycma("pycma, 20", popsize=20), pycma("pycma, 50", popsize=50)],
)
