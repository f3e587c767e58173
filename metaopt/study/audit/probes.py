"""The problems with which an audit examines an optimizer."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from metaopt.api.function_problem import FunctionProblem
from metaopt.api.search import Search
from metaopt.core.arrays import Floats
from metaopt.core.budget import Budget
from metaopt.core.problem import ProblemEntry, ProblemSpec, read_problem
from metaopt.core.recipe import Optimizer, OptimizerEntry, read_optimizer
from metaopt.core.space import Space
from metaopt.core.variables import Categorical
from metaopt.study.execute.record import RunRecord
from metaopt.study.execute.runs import run_once

type Group = Literal["centred", "shifted", "baseline", "places", "rotation", "noise", "labels"]
type ProbeKey = tuple[Group, str]  # and the probe's name within the group

FUNCTIONS = ("sphere", "ellipsoid", "rastrigin", "ackley", "griewank")
DIMENSION = 30  # as in Kudela 2023
SHIFT = 0.1  # of each range, as there
UNIT_CUBE = [(0, 1)] * DIMENSION
MARGIN = 0.05  # of each range, between a wall and an optimum near it
LABEL_COSTS = {
    "best first": (0, 1, 2, 3, 4, 5, 6),
    "best last": (6, 5, 4, 3, 2, 1, 0),
    "best midway": (6, 4, 2, 0, 1, 3, 5),
    "scrambled": (3, 0, 6, 2, 5, 1, 4),
}
NOISE_RUNS = 4  # per round


class Moved(ProblemSpec):
    """A function with its optimum moved by `shift`, up or down at random in each variable."""

    centred: ProblemEntry
    shift: float

    def build(self, rng: Generator) -> FunctionProblem:
        inner = self.centred.build(rng)
        bounds = inner.space.decode(np.outer([0, 1], np.ones(inner.space.dimension)))
        offset = self.shift * np.ptp(bounds, axis=0) * rng.choice((-1, 1), inner.space.dimension)
        return FunctionProblem(lambda x: inner.evaluate(x - offset), bounds.T, vectorized=True)


class Cornered(ProblemSpec):
    """A sphere with its optimum at the same share of every range."""

    share: float

    def build(self, rng: Generator) -> FunctionProblem:
        return _sphere_at(np.full(DIMENSION, self.share))


class Favoured(ProblemSpec):
    """A sphere with its optimum where `optimizer` drifts on a random objective, or `opposite` that place."""

    optimizer: OptimizerEntry
    opposite: bool
    scouting: int = 1  # the evaluations in which that place is found

    def build(self, rng: Generator) -> FunctionProblem:
        visited = []

        def noise(x: Floats) -> Floats:
            visited.append(x.copy())
            return rng.random(len(x))

        problem = FunctionProblem(noise, UNIT_CUBE, vectorized=True)
        Search(problem, self.optimizer, Budget(evaluations=self.scouting), int(rng.integers(2**32))).run()
        points = np.vstack(visited)
        place = np.median(points[len(points) // 2 :], axis=0).clip(MARGIN, 1 - MARGIN)
        return _sphere_at(1 - place if self.opposite else place)


def _sphere_at(optimum: Floats) -> FunctionProblem:
    return FunctionProblem(lambda x: ((x - optimum) ** 2).sum(axis=1), UNIT_CUBE, vectorized=True)


class EllipsoidInBall(ProblemSpec):
    """An ellipsoid whose weights span six decades, inside a ball; outside, a cone that leads to the ball.

    The walls of a box lie along the axes, and would cut a rotated valley differently. A ball has no such sides.
    """

    rotated: bool

    def build(self, rng: Generator) -> FunctionProblem:
        dimension = 10
        radius = 4.0  # in a box from -5 to 5
        direction = rng.standard_normal(dimension)
        optimum = radius / 2 * direction / np.linalg.norm(direction)
        axes = np.linalg.qr(rng.standard_normal((dimension, dimension)))[0] if self.rotated else np.eye(dimension)
        scales = np.logspace(0, 3, dimension)
        rim = (1.5 * radius * scales.max()) ** 2  # no point of the ball is worse

        def function(x: Floats) -> Floats:
            distance = np.linalg.norm(x, axis=1)
            ellipsoid = (((x - optimum) @ axes * scales) ** 2).sum(axis=1)
            return np.where(distance <= radius, ellipsoid, rim * distance / radius)

        return FunctionProblem(function, [(-5, 5)] * dimension, vectorized=True)


class Noise(ProblemSpec):
    """Values that have nothing to do with the place, so that any preference for a place is the optimizer's own."""

    def build(self, rng: Generator) -> FunctionProblem:
        return FunctionProblem(lambda x: rng.random(len(x)), UNIT_CUBE, vectorized=True)


class Labels(ProblemSpec):
    """Unordered variables, each of whose labels has its cost."""

    costs: tuple[int, ...]

    def build(self, rng: Generator) -> FunctionProblem:
        space = Space({f"x{index}": Categorical(self.costs) for index in range(DIMENSION)})
        return FunctionProblem(lambda columns: sum(columns.values()), space, vectorized=True)


class Probe(NamedTuple):
    """One experiment, which each round of an audit repeats."""

    problem: ProblemSpec
    optimizer: Optimizer
    evaluations: int


type Probes = dict[ProbeKey, Probe]


def probes_for(optimizer: Optimizer) -> Probes:
    """The probes of all checks."""
    probes: Probes = {}
    for name in FUNCTIONS:
        centred = read_problem({"name": name, "dimension": DIMENSION, "shift": False})
        shifted = Moved(centred=centred, shift=SHIFT)
        probes["centred", name] = Probe(Moved(centred=centred, shift=0), optimizer, 6000)
        probes["shifted", name] = Probe(shifted, optimizer, 6000)
        probes["baseline", name] = Probe(shifted, read_optimizer("random-search"), 6000)
    probes["places", "lower corner"] = Probe(Cornered(share=MARGIN), optimizer, 6000)
    probes["places", "upper corner"] = Probe(Cornered(share=1 - MARGIN), optimizer, 6000)
    probes["places", "where it drifts"] = Probe(Favoured(optimizer=optimizer, opposite=False), optimizer, 6000)
    probes["places", "opposite"] = Probe(Favoured(optimizer=optimizer, opposite=True), optimizer, 6000)
    probes["rotation", "aligned"] = Probe(EllipsoidInBall(rotated=False), optimizer, 4000)
    probes["rotation", "rotated"] = Probe(EllipsoidInBall(rotated=True), optimizer, 4000)
    for run in range(NOISE_RUNS):
        probes["noise", str(run)] = Probe(Noise(), optimizer, 1500)
    for name, costs in LABEL_COSTS.items():
        probes["labels", name] = Probe(Labels(costs=costs), optimizer, 600)
    return probes


def run_probe(probes: Probes, key: ProbeKey, effort: float, seed: int) -> RunRecord:
    """`effort` is the share of the probe's evaluations to spend."""
    problem, optimizer, usual_evaluations = probes[key]
    evaluations = round(effort * usual_evaluations)
    if isinstance(problem, Favoured):
        problem = problem.replace(scouting=evaluations // 4)
    return run_once(problem, optimizer, Budget(evaluations=evaluations), seed)
