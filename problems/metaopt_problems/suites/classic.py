"""The usual test functions. Each has its minimum, 0, away from the centre of its box."""

from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Floats, InputError, Problem, ProblemSpec, Space


class Benchmark(ProblemSpec):
    """A function with its minimum at the origin, moved and turned."""

    bound: ClassVar[float]

    dimension: int = Field(10, ge=1, le=1_000_000, description="The number of variables.")
    shift: bool = Field(True, description="Move the minimum off the centre, where biased optimizers find it for free.")
    rotate: bool = Field(False, description="Turn the axes, so that the variables interact; up to 2,000 variables.")
    instance: int = Field(1, ge=0, description="Picks the shift and the rotation, which are the same for every seed.")

    @staticmethod
    def function(z: Floats) -> Floats:
        """The value of each row of `z`, the point as seen from the minimum."""
        raise NotImplementedError

    @cached_property
    def problem(self) -> Shifted:
        return Shifted(self)

    def build(self, rng: Generator) -> Problem:
        return self.problem


class Shifted(Problem):
    """A benchmark's function, at the place and the angle that its instance picks."""

    optimum = 0.0

    def __init__(self, spec: Benchmark) -> None:
        rng = np.random.default_rng(spec.instance)
        size = spec.dimension
        if spec.rotate and size > 2000:
            raise InputError("rotate takes at most 2,000 variables", ("rotate",))
        self.function = spec.function
        self.space = Space.box([(-spec.bound, spec.bound)] * size)
        self.centre = rng.uniform(-0.8, 0.8, size) * spec.bound * spec.shift
        self.rotation = np.linalg.qr(rng.standard_normal((size, size)))[0] if spec.rotate else None

    def evaluate(self, values: Floats) -> Floats:
        z = values - self.centre
        # einsum, because a matrix product rounds differently in batches of different sizes
        return self.function(z if self.rotation is None else np.einsum("ij,kj->ik", z, self.rotation))


def _squares(z: Floats) -> Floats:
    sums: Floats = np.einsum("ij,ij->i", z, z)
    return sums


class Sphere(Benchmark):
    """The sum of squares."""

    bound = 100.0

    @staticmethod
    def function(z: Floats) -> Floats:
        return _squares(z)


class Ellipsoid(Benchmark):
    """A sum of squares whose weights span six decades."""

    bound = 5.0

    @staticmethod
    def function(z: Floats) -> Floats:
        return _squares(z * np.logspace(0, 3, z.shape[1]))


class Rastrigin(Benchmark):
    """A bowl with a local minimum near every whole-numbered point."""

    bound = 5.12

    @staticmethod
    def function(z: Floats) -> Floats:
        # 10 - 10 cos(2 pi z) as 20 sin^2(pi z), which keeps its digits near the minimum
        return _squares(z) + 20 * _squares(np.sin(np.pi * z))


class Rosenbrock(Benchmark):
    """A narrow curved valley."""

    bound = 5.0

    @staticmethod
    def function(z: Floats) -> Floats:
        # 100 (x[i+1] - x[i]^2)^2 + (x[i] - 1)^2, with x = z + 1
        head = z[:, :-1] if z.shape[1] > 1 else z
        tail = z[:, 1:] if z.shape[1] > 1 else z
        return 100 * _squares(tail - head * (head + 2)) + _squares(head)


class Ackley(Benchmark):
    """A funnel in a rippled plain."""

    bound = 32.768

    @staticmethod
    def function(z: Floats) -> Floats:
        funnel = np.sqrt(_squares(z) / z.shape[1])
        ripple = 2 * _squares(np.sin(np.pi * z)) / z.shape[1]  # 1 - mean(cos(2 pi z))
        return np.asarray(-20 * np.expm1(-0.2 * funnel) - np.e * np.expm1(-ripple))


class Griewank(Benchmark):
    """A wide bowl with fine ripples that couple the variables."""

    bound = 600.0

    @staticmethod
    def function(z: Floats) -> Floats:
        ripple: Floats = np.cos(z / np.sqrt(np.arange(1, z.shape[1] + 1))).prod(axis=1)
        return _squares(z) / 4000 + (1 - ripple)
