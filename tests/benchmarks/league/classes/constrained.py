"""2 to 20 reals under constraints: designs, g-problems, and planted optima, some kinked, rippled or rounded."""

import numpy as np
from pymoo.problems import get_problem

from metaopt import Problem, Scores, Space
from metaopt.core.problem import read_problem
from tests.benchmarks.league import landscapes as f
from tests.benchmarks.league.peers import bridged
from tests.benchmarks.league.rules import ProblemClass, Task, log_targets, relative_gap

TARGETS = log_targets(1e-1, 1e-6)
OPTIMUM = 10.0


def named(name: str, **parameters) -> Task:
    def build(seed):
        return read_problem({"name": name} | parameters).build(np.random.default_rng(seed))

    return Task(name, build, TARGETS, relative_gap)


def g_problem(number: int) -> Task:
    """Of CEC 2006 (Liang et al.), with the optimum that pymoo gives."""

    def build(seed):
        problem = named(f"pymoo:g{number}").build(seed)
        problem.optimum = float(get_problem(f"g{number}").pareto_front().min())
        return problem

    return Task(f"g{number}", build, TARGETS, relative_gap)


class Planted(Problem):
    """Curved constraints in unlike units, of which the first `active` balance the objective's slope at the optimum."""

    constrained = True
    slow = True
    optimum = OPTIMUM

    def __init__(self, rng, function, count, constraints, active, equalities, digits):
        self.space = Space.box([(-5, 5)] * count)
        self.function = function
        self.equalities = equalities
        self.digits = digits
        self.best = rng.uniform(1, 4, count) * rng.choice((-1, 1), count)
        self.rotation = f.rotation(count, rng)
        normals = rng.normal(size=(constraints, count))
        normals[:, 0] = np.abs(normals[:, 0]) + 0.3  # so that some direction leads inside all
        self.normals = normals / np.linalg.norm(normals, axis=1, keepdims=True)
        self.bends = rng.uniform(0, 0.1, (constraints, count)) * (rng.random((constraints, 1)) < 0.75)
        self.slack = rng.uniform(0.5, 3, constraints) * (np.arange(constraints) >= active)
        self.units = 10 ** rng.uniform(-2, 3, constraints)
        self.units[:equalities] = 1
        self.slope = -rng.uniform(0.3, 2, active) @ self.normals[:active]

    def evaluate(self, values):
        step = values - self.best
        cost = OPTIMUM + step @ self.slope + self.function(step @ self.rotation) / 5
        limits = self._rounded(self.units * (step @ self.normals.T + step**2 @ self.bends.T - self.slack))
        equalities = limits[:, : self.equalities] if self.equalities else None
        return Scores(self._rounded(cost), limits[:, self.equalities :], equalities)

    def _rounded(self, numbers):
        return np.vectorize(lambda x: float(f"{x:.{self.digits}g}"))(numbers) if self.digits else numbers


def planted(function, count: int, constraints: int, active: int, equalities: int = 0, digits: int = 0) -> Task:
    def build(seed):
        rng = np.random.default_rng([seed, count, constraints])
        return Planted(rng, function, count, constraints, active, equalities, digits)

    name = f"{function.__name__}, {count} variables, {active} of {constraints}"
    return Task(name + ", equal" * bool(equalities) + ", rounded" * bool(digits), build, TARGETS, relative_gap)


def kinked(z):
    return f.sphere(z) + 3 * np.abs(z[:, :2]).sum(axis=1)


def creased(z):
    return f.sphere(z) + 3 * np.abs(z[:, :3]).max(axis=1)


def rippled(z):
    return f.sphere(z) + 0.05 * (1 - np.cos(25 * z)).sum(axis=1)


def rough(z):
    return f.ellipsoid(z, 10) + 0.002 * (1 - np.cos(300 * z)).sum(axis=1)


def soft(z):
    return np.log(np.cosh(z)) @ 10 ** f.ramp(z)


CLASS = ProblemClass(
    "Constrained",
    budget=600,
    tuning=[
        named("spring"),
        named("three-bar-truss"),
        *map(g_problem, (1, 5, 8, 10)),
        planted(soft, 20, 12, 6),
        planted(f.rosenbrock, 8, 5, 3, equalities=1),
        planted(kinked, 6, 4, 2),
        planted(kinked, 14, 8, 4),
        planted(rippled, 5, 4, 2),
        planted(f.mild_ellipsoid, 10, 6, 3, digits=6),
    ],
    kept_back=[
        named("welded-beam"),
        named("pressure-vessel", continuous=True),
        *map(g_problem, (6, 7, 9, 18)),
        planted(f.mild_ellipsoid, 18, 10, 5),
        planted(f.different_powers, 12, 6, 4, equalities=2),
        planted(creased, 8, 5, 3),
        planted(rough, 7, 4, 2),
        planted(rippled, 3, 3, 1),
        planted(soft, 15, 8, 4, digits=5),
    ],
    peers=[bridged("scipy:SLSQP"), bridged("scipy:COBYQA")],
    seeds=3,
)
