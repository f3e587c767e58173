"""2 to 10 reals, smooth or with a few basins, in 80 evaluations."""

import numpy as np

from metaopt import Problem, Space, Values, score
from tests.benchmarks.league import landscapes as f
from tests.benchmarks.league.peers import bridged
from tests.benchmarks.league.rules import ProblemClass, Task, gap, log_targets

TARGETS = log_targets(1e-1, 1e-7)


def gap_by_typical(problem: Problem, answer: Values) -> float:
    """The gap as a share of a random point's median gap."""
    genes = np.random.default_rng(0).random((500, problem.space.dimension))
    values = score(problem, problem.space.decode(genes)).objectives
    return gap(problem, answer) / np.median(values - problem.optimum)


def planted(function, count: int, block: int | None = None) -> Task:
    def build(seed):
        rng = np.random.default_rng([seed, count, len(function.__name__)])
        return f.Formula(f.placed(function, count, rng, block), Space.box([(-5, 5)] * count))

    return Task(f"{function.__name__}, {count} variables", build, TARGETS, gap_by_typical)


def basins(count: int, wells: int) -> Task:
    """Gaussian wells of unlike depths and shapes, of which the deepest counts at each point."""

    def build(seed):
        rng = np.random.default_rng([seed, count, wells])
        centres = rng.uniform(1, 4, (wells, count)) * rng.choice((-1, 1), (wells, count))
        shapes = np.array([f.rotation(count, rng) * rng.uniform(0.3, 0.9, count) for _ in range(wells)])
        depths = np.append(1, rng.uniform(0.5, 0.9, wells - 1))

        def function(x):
            z = np.einsum("pwi,wij->pwj", x[:, None] - centres, shapes)
            return 1 - (depths * np.exp(-(z**2).mean(axis=2) / 2)).max(axis=1)

        return f.Formula(function, Space.box([(-5, 5)] * count))

    return Task(f"{wells} basins, {count} variables", build, TARGETS, gap_by_typical)


def classic(function, bounds, optimum: float) -> Task:
    def build(seed):
        return f.Formula(lambda x: function(*x.T), Space.box(bounds), optimum)

    return Task(function.__name__, build, TARGETS, gap_by_typical)


def branin(x, y):
    return (y - 5.1 / (4 * np.pi**2) * x**2 + 5 / np.pi * x - 6) ** 2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10


def camel(x, y):
    return (4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + (4 * y**2 - 4) * y**2


def goldstein_price(x, y):
    first = 1 + (x + y + 1) ** 2 * (19 - 14 * x + 3 * x**2 - 14 * y + 6 * x * y + 3 * y**2)
    return first * (30 + (2 * x - 3 * y) ** 2 * (18 - 32 * x + 12 * x**2 + 48 * y - 36 * x * y + 27 * y**2))


def beale(x, y):
    return (1.5 - x + x * y) ** 2 + (2.25 - x + x * y**2) ** 2 + (2.625 - x + x * y**3) ** 2


def decay_fit(a, b, c, d):
    time = np.linspace(0, 4, 12)[:, None]
    return ((a * np.exp(-b * time) + c * np.exp(-d * time) - 3 * np.exp(-0.4 * time) - np.exp(-2 * time)) ** 2).sum(0)


def growth_fit(top, rate, middle):
    time = np.linspace(0, 10, 15)[:, None]
    return ((top / (1 + np.exp(rate * (middle - time))) - 7 / (1 + np.exp(0.9 * (3 - time)))) ** 2).sum(axis=0)


def log_cosh(z):
    return np.log(np.cosh(z)) @ 5 ** f.ramp(z)


def exponential(z):
    return (np.exp(z / 2) - z / 2 - 1) @ 3 ** f.ramp(z)


def saturating(z):
    return np.log1p(f.ellipsoid(z, 10) / 4)


def hyperbola(z):
    return np.sqrt(1 + f.ellipsoid(z, 30)) - 1


def quartic(z):
    return f.sphere(z) + f.sphere(z.cumsum(axis=1)) ** 2 / 100


def wavy(z):
    return (z**2 + 3 * (1 - np.cos(2 * z))).sum(axis=1)


def banana(z):
    return f.sphere(z[:, :1]) + 4 * f.sphere(z[:, 1:] - 0.2 * z[:, :1] ** 2)


def steep_ellipsoid(z):
    return f.ellipsoid(z, 1e4)


CLASS = ProblemClass(
    "Few evaluations",
    budget=80,
    tuning=[
        classic(branin, [(-5, 10), (0, 15)], 5 / (4 * np.pi)),
        classic(goldstein_price, [(-2, 2)] * 2, 3),
        classic(decay_fit, [(0, 5), (0, 3), (0, 5), (0, 3)], 0),
        basins(3, 4),
        basins(5, 2),
        planted(f.rosenbrock, 4, block=1),
        planted(steep_ellipsoid, 5),
        planted(f.mild_ellipsoid, 10),
        planted(log_cosh, 6),
        planted(exponential, 8, block=1),
        planted(saturating, 9),
        planted(wavy, 3, block=1),
    ],
    kept_back=[
        classic(camel, [(-3, 3), (-2, 2)], -1.031628453489877),
        classic(beale, [(-4.5, 4.5)] * 2, 0),
        classic(growth_fit, [(1, 20), (0.1, 3), (0, 10)], 0),
        basins(2, 5),
        basins(4, 3),
        planted(banana, 5),
        planted(f.cigar, 4),
        planted(f.partial_sums, 8, block=1),
        planted(f.different_powers, 6),
        planted(hyperbola, 7),
        planted(quartic, 10, block=1),
        planted(f.levy, 3, block=1),
    ],
    peers=[bridged("scipy:COBYQA"), bridged("scipy:SLSQP"), bridged("optuna:TPE")],
    seeds=3,
)
