"""Rugged functions of 10 reals with a long budget: the CEC suites, through minionpy, and our own."""

import numpy as np

from metaopt import Space
from tests.benchmarks.league import landscapes as f
from tests.benchmarks.league.peers import import_minionpy, minion
from tests.benchmarks.league.rules import ProblemClass, Task, log_targets

TARGETS = log_targets(1e3, 1e-8, 45)
OPTIMA_2022 = (300, 400, 600, 800, 900, 1800, 2000, 2200, 2300, 2400, 2600, 2700)


def cec(year: int, number: int) -> Task:
    def build(seed):
        suite = getattr(import_minionpy(), f"CEC{year}Functions")(number, 10)
        optimum = OPTIMA_2022[number - 1] if year == 2022 else 100 * number
        return f.Formula(lambda x: np.array(suite(x.tolist())), Space.box([(-100, 100)] * 10), optimum)

    return Task(f"CEC {year} F{number}", build, TARGETS)


def planted(function, block: int | None = None) -> Task:
    def build(seed):
        return f.Formula(f.placed(function, 10, np.random.default_rng(seed), block), Space.box([(-5, 5)] * 10))

    return Task(f"{function.__name__}, mixed in blocks of {block or 10}", build, TARGETS)


def salomon(z):
    radius = 4 * np.sqrt(f.sphere(z))
    return 1 - np.cos(2 * np.pi * radius) + 0.1 * radius


def schaffer(z):
    radii = 4 * np.hypot(z[:, :-1], z[:, 1:])
    return (np.sqrt(radii) * (1 + np.sin(50 * radii**0.2) ** 2)).mean(axis=1) ** 2


def weierstrass(z):
    k = np.arange(12)
    return (0.5**k * (1 - np.cos(2 * np.pi * 3.0**k * z[..., None] / 10))).sum(axis=(1, 2))


def hybrid(z):
    return f.rastrigin(z[:, :4]) + f.ackley(z[:, 4:7]) + f.cigar(z[:, 7:])


CLASS = ProblemClass(
    "Long",
    budget=100_000,
    tuning=[
        *(cec(2017, number) for number in (5, 7, 10, 11, 13, 16, 17, 20, 22, 27)),
        planted(f.rastrigin),
        planted(f.griewank),
        planted(f.rastrigin, block=2),
        planted(schaffer),
    ],
    kept_back=[
        *(cec(2022, number) for number in (2, 3, 4, 6, 7, 8, 10)),
        planted(f.ackley),
        planted(f.levy),
        planted(salomon),
        planted(weierstrass),
        planted(hybrid),
    ],
    peers=[minion("ARRDE")],
    seeds=2,
)
