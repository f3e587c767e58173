"""pymoo's algorithms as optimizers, under this engine's budget and seed."""

import inspect
import math
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from metaopt import Budget, Context, Floats, InputError, Operator, Population, Problem, unknown
from metaopt_plugins.bridges.bridge import (
    USUAL_TOLERANCE,
    WORST,
    Bridge,
    Constraints,
    Options,
    check_options,
    evaluate,
)
from metaopt_plugins.bridges.containment import Containment, install_stand_ins, released

OURS = {"self", "seed", "termination", "kwargs"}
type Evaluate = Callable[[Floats], Population]


@dataclass
class PymooState:
    """The algorithm under way. No checkpoint can hold it, so a run resumes by replaying its evaluations."""

    algorithm: Any = None


class PymooAlgorithm(Operator):
    """One iteration of a pymoo algorithm, which makes and keeps its own population, and begins again when it ends."""

    variant: str = Field("GA", description="The name of the algorithm's class, such as DE, CMAES or NSGA2.")
    options: Options = Field({}, description="The class's keyword arguments.")

    @model_validator(mode="after")
    def _known_options(self) -> Self:
        check_options(self.options, _keywords(_algorithm_class(self.variant)), f"pymoo's {self.variant}")
        for key in ("x0", "sampling"):
            if isinstance(self.options.get(key), list | np.ndarray):
                raise InputError(f"pymoo searches the unit cube here, so {key} cannot hold points", ("options",))
        return self

    def refusal(self, problem: Problem) -> str | None:
        """The wrong number of objectives, or whatever pymoo objects to in a trial set-up."""
        is_for_fronts = ".moo." in _algorithm_class(self.variant).__module__
        if is_for_fronts != (problem.objectives > 1):
            return f"{self.variant} is for {'several objectives' if is_for_fronts else 'one objective'}"
        constraints = Constraints(int(problem.constrained), 0, USUAL_TOLERANCE)
        try:
            with self._contained(np.random.default_rng(0)), suppress(_SetUp):
                self._begin(problem, constraints, Budget(evaluations=10**6), _end_trial, seed=1)
        except Exception as error:
            return f"{self.variant} refuses it: {error}"
        return None

    def step(self, population: Population, context: Context) -> Population:
        """Ask, evaluate and tell. The result is the last batch that the algorithm evaluated."""
        state = context.state_as(PymooState)
        latest = population

        def score(genes: Floats) -> Population:
            nonlocal latest
            with released():  # some algorithms evaluate while they ask or tell
                latest = evaluate(genes, population, context)
            return latest

        with self._contained(context.rng):
            if state.algorithm is None or not state.algorithm.has_next():
                seed = int(context.rng.integers(1, 2**31))  # CMA-ES takes 0 for no seed
                constraints = Constraints.of(population, context.problem)
                state.algorithm = self._begin(context.problem, constraints, context.budget, score, seed)
            algorithm = state.algorithm
            algorithm.problem.data["score"] = score
            candidates = algorithm.ask()
        if candidates is not None:
            algorithm.evaluator.eval(algorithm.problem, candidates, algorithm=algorithm)
        with self._contained(context.rng):
            algorithm.tell(candidates)
        return latest

    def _contained(self, rng: Generator) -> Containment:
        return Containment(rng, lends_global=any(map(_is_users_code, self.options.values())))

    def _begin(self, problem: Problem, constraints: Constraints, budget: Budget, score: Evaluate, seed: int) -> Any:
        kind = _algorithm_class(self.variant)
        options = {key: np.array(value) if isinstance(value, list) else value for key, value in self.options.items()}
        install_stand_ins()
        if "ref_dirs" not in options and "ref_dirs" in inspect.signature(kind).parameters:
            options["ref_dirs"] = _reference_directions(problem.objectives, most=int(options.pop("pop_size", 100)))
        end = ("n_eval", budget.evaluations) if budget.evaluations else ("n_gen", budget.generations or 10**6)
        algorithm = deepcopy(kind(**options))  # some classes keep state in their default arguments
        return algorithm.setup(_unit_cube(problem, constraints, score), seed=seed, termination=end)


class Pymoo(Bridge):
    """A pymoo algorithm as a whole optimizer."""

    variant: str = PymooAlgorithm.model_fields["variant"]  # type: ignore[assignment]
    population: int | None = Field(None, ge=1, description="pymoo's pop_size; left out, the algorithm's own.")
    options: Options = PymooAlgorithm.model_fields["options"]  # type: ignore[assignment]

    def operator(self) -> PymooAlgorithm:
        """The algorithm, with `population` as its pop_size."""
        size = {"pop_size": self.population} if self.population else {}
        return PymooAlgorithm(variant=self.variant, options=self.options | size)


PYMOO = Pymoo(
    name="pymoo",
    about="Any algorithm of pymoo, as pymoo:DE, pymoo:CMAES or pymoo:NSGA2.\n\nBlank and Deb 2020.",
)


class _SetUp(Exception):
    """A trial set-up has come as far as its first evaluation."""


def _end_trial(genes: Floats) -> NoReturn:
    raise _SetUp


def _is_users_code(option: Any) -> bool:
    owner = getattr(option, "__module__", None) or "builtins"
    return owner.partition(".")[0] not in ("builtins", "numpy", "pymoo")


def _unit_cube(problem: Problem, constraints: Constraints, score: Evaluate) -> Any:
    """`problem` as pymoo sees it. Each step puts its own `score` into the result's `data`."""
    from pymoo.core.problem import Problem as PymooProblem

    sizes = problem.space.dimension, problem.objectives, constraints.inequalities, constraints.equalities
    cube = PymooProblem(*sizes, xl=0.0, xu=1.0)

    def fill(genes: Floats, out: dict[str, Any], *_: Any, **__: Any) -> None:
        scored = cube.data["score"](genes)
        inequalities, equalities = constraints.columns(scored)
        out["F"] = scored.cost.clip(-WORST, WORST)
        out["G"] = inequalities
        out["H"] = equalities * (USUAL_TOLERANCE / max(constraints.tolerance, 1e-12))  # pymoo's tolerance is fixed

    cube._evaluate = fill
    cube.data["score"] = score
    return cube


def _reference_directions(objectives: int, most: int) -> Any:
    """Das and Dennis's directions, as many as fit in a population of `most`."""
    from pymoo.util.ref_dirs import get_reference_directions

    partitions = max(cuts for cuts in range(most + 1) if math.comb(cuts + objectives - 1, cuts) <= most)
    return get_reference_directions("das-dennis", objectives, n_partitions=partitions)


@cache
def _algorithm_class(name: str) -> Any:
    """Find a class by reading pymoo's files, since importing them all would take seconds."""
    root = Path(find_spec("pymoo").origin).parent  # type: ignore[union-attr, arg-type]
    modules = {
        found: ".".join(file.relative_to(root.parent).with_suffix("").parts)
        for folder in ("soo/nonconvex", "moo")
        for file in sorted((root / "algorithms" / folder).glob("*.py"))
        for found in re.findall(r"^class (\w+)\(", file.read_text("utf-8"), re.MULTILINE)
        if not re.search("Survival|Output|Selection|Termination|Variant|Mating|^Swarm|DM$", found)
    }
    if name not in modules:
        raise unknown("pymoo has no algorithm", name, modules)
    return getattr(import_module(modules[name]), name)


def _keywords(kind: type) -> set[str]:
    """The keywords of a class, of its bases, and of what DE and CMA-ES pass their others to."""
    module = sys.modules[kind.__module__]
    receivers = [*kind.__mro__[:-1], *([module.Variant] if hasattr(module, "Variant") else [])]
    names = {
        name
        for receiver in receivers
        for name in inspect.signature(vars(receiver).get("__init__", int.conjugate)).parameters
    }
    if "CMAES" in kind.__name__:
        names |= set(import_module("cma").CMAOptions())
    return names - OURS
