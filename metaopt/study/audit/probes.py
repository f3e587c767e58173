"""The problems with which an audit examines an optimizer."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from metaopt.api.functions import FunctionProblem
from metaopt.core.budget import Budget
from metaopt.core.problem import ProblemEntry, ProblemSpec, read_problem
from metaopt.core.recipe import Optimizer, read_optimizer
from metaopt.core.space import Space
from metaopt.core.variables import Categorical
from metaopt.study.execute.trial import Record, run_trial

FUNCTIONS = ("sphere", "ellipsoid", "rastrigin", "ackley", "griewank")
DIMENSION, SHIFT = 30, 0.1  # as in Kudela 2023; the shift is a share of the range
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


class Noise(ProblemSpec):
    """Values that have nothing to do with the place, so that any preference for a place is the optimizer's own."""

    def build(self, rng: Generator) -> FunctionProblem:
        return FunctionProblem(lambda x: rng.random(len(x)), [(0, 1)] * DIMENSION, vectorized=True)


class Labels(ProblemSpec):
    """Unordered variables, each of whose labels has its cost."""

    costs: tuple[int, ...]

    def build(self, rng: Generator) -> FunctionProblem:
        space = Space({f"x{index}": Categorical(self.costs) for index in range(DIMENSION)})
        return FunctionProblem(lambda columns: sum(columns.values()), space, vectorized=True)


class Probe(NamedTuple):
    problem: ProblemSpec
    optimizer: Optimizer
    evaluations: int


Probes = dict[tuple[str, str], Probe]  # by group, and by name within it


def probes_for(optimizer: Optimizer) -> Probes:
    probes: Probes = {}
    baseline = read_optimizer("random-search")
    for name in FUNCTIONS:
        centred = read_problem({"name": name, "dimension": DIMENSION, "shift": False})
        probes["centred", name] = Probe(Moved(centred=centred, shift=0), optimizer, 6000)
        probes["shifted", name] = Probe(Moved(centred=centred, shift=SHIFT), optimizer, 6000)
        probes["baseline", name] = Probe(Moved(centred=centred, shift=SHIFT), baseline, 6000)
    for name, rotate in (("aligned", False), ("rotated", True)):
        probes["rotation", name] = Probe(read_problem({"name": "ellipsoid", "rotate": rotate}), optimizer, 4000)
    probes |= {("noise", str(run)): Probe(Noise(), optimizer, 1500) for run in range(NOISE_RUNS)}
    return probes | {
        ("labels", name): Probe(Labels(costs=costs), optimizer, 600) for name, costs in LABEL_COSTS.items()
    }


def run_probe(probes: Probes, key: tuple[str, str], effort: float, seed: int) -> Record:
    """`effort` is the share of the probe's evaluations to spend."""
    problem, optimizer, evaluations = probes[key]
    return run_trial(problem, optimizer, Budget(evaluations=round(effort * evaluations)), seed)
