"""Functions of real variables for the classes to build on. Each is 0 at the origin, and takes a row per point."""

from collections.abc import Callable

import numpy as np

from metaopt import Floats, Problem, Space, Values


class Formula(Problem):
    """A function of a matrix of values. Like a user's function, it is not charged for a repeat on a discrete space."""

    slow = True

    def __init__(self, function: Callable[[Values], Floats], space: Space, optimum: float = 0, repeats: int = 1):
        self.function = function
        self.space = space
        self.optimum = optimum
        self.repeats = repeats

    def evaluate(self, values: Values) -> Floats:
        return self.function(values)


def rotation(count: int, rng: np.random.Generator, block: int | None = None) -> Floats:
    """A random orthogonal matrix; with `block`, one that mixes the variables only in random groups of that size."""
    matrix = np.zeros((count, count))
    for group in np.array_split(rng.permutation(count), count // (block or count)):
        matrix[np.ix_(group, group)] = np.linalg.qr(rng.normal(size=(len(group), len(group)))).Q
    return matrix


def ramp(z: Floats) -> Floats:
    return np.linspace(0, 1, z.shape[1])


def sphere(z):
    return (z**2).sum(axis=1)


def ellipsoid(z, condition=1e6):
    return z**2 @ condition ** ramp(z)


def mild_ellipsoid(z):
    return ellipsoid(z, 100)


def cigar(z):
    return z[:, 0] ** 2 + 1e4 * sphere(z[:, 1:])


def discus(z):
    return 1e4 * z[:, 0] ** 2 + sphere(z[:, 1:])


def rosenbrock(z):
    x = z / 2 + 1
    return (100 * (x[:, :-1] ** 2 - x[:, 1:]) ** 2 + (x[:, :-1] - 1) ** 2).sum(axis=1)


def different_powers(z):
    return (np.abs(z) ** (2 + 4 * ramp(z))).sum(axis=1)


def absolute(z):
    return np.abs(z) @ 10 ** ramp(z)


def sharp_ridge(z):
    return z[:, 0] ** 2 + 10 * np.sqrt(sphere(z[:, 1:]))


def partial_sums(z):
    return sphere(z.cumsum(axis=1))


def sector(z):
    return sphere(np.where(z > 0, 10 * z, z))


def rastrigin(z):
    return (z**2 + 10 * (1 - np.cos(2 * np.pi * z))).sum(axis=1)


def ackley(z):
    x = 4 * z
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(axis=1))) - np.exp(np.cos(2 * np.pi * x).mean(axis=1))


def griewank(z):
    x = 60 * z
    return 1 + sphere(x) / 4000 - np.cos(x / np.sqrt(1 + np.arange(z.shape[1]))).prod(axis=1)


def levy(z):
    w = 1 + z / 2
    inner = ((w[:, :-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:, :-1] + 1) ** 2)).sum(axis=1)
    return np.sin(np.pi * w[:, 0]) ** 2 + inner + (w[:, -1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[:, -1]) ** 2)


def placed(function: Callable, count: int, rng: np.random.Generator, block: int | None = None) -> Callable:
    """The function on [-5, 5]^count, rotated in blocks, with its optimum away from the centre and the walls."""
    optimum = rng.uniform(1, 4, count) * rng.choice((-1, 1), count)
    matrix = rotation(count, rng, block)
    return lambda x: function((x - optimum) @ matrix)
