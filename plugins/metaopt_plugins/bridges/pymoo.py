"""pymoo's algorithms as optimizers, under this engine's budget and seed."""

import inspect
import io
import math
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from copy import deepcopy
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from numpy.random import Generator
from pydantic import BeforeValidator, Field, model_validator

from metaopt import (
    Budget,
    Context,
    Floats,
    InputError,
    Operator,
    Optimizer,
    Population,
    Problem,
    Recipe,
    literal,
    unknown,
)

WORST = 1e100  # in place of NaN and infinity, on which some of the algorithms hang
OURS = {"self", "seed", "termination", "kwargs"}
Options = Annotated[dict[str, Any], BeforeValidator(literal)]


class PymooAlgorithm(Operator):
    """One iteration of a pymoo algorithm, which makes and keeps its own population, and begins again when it ends."""

    variant: str = Field("GA", description="The name of the algorithm's class, such as DE, CMAES or NSGA2.")
    options: Options = Field({}, description="The class's keyword arguments.")

    @model_validator(mode="after")
    def _known_options(self) -> Self:
        valid = _keywords(_algorithm_class(self.variant))
        if misspelt := [key for key in self.options if key not in valid]:  # pymoo would ignore it
            raise unknown(f"pymoo's {self.variant} has no option", misspelt[0], valid, ("options", misspelt[0]))
        if points := [key for key in ("x0", "sampling") if isinstance(self.options.get(key), list | np.ndarray)]:
            raise InputError(f"pymoo searches the unit cube here, so {points[0]} cannot hold points", ("options",))
        return self

    def refusal(self, problem: Problem) -> str | None:
        if (".moo." in _algorithm_class(self.variant).__module__) != (problem.objectives > 1):
            return f"{self.variant} is for {'one objective' if problem.objectives > 1 else 'several objectives'}"
        try:  # a trial set-up, which ends where it would first evaluate
            with _contained(np.random.default_rng(0)), suppress(StopIteration):
                self._begin(problem, Budget(evaluations=10**6), lambda _: next(iter(())), 1)
        except Exception as error:
            return f"{self.variant} refuses it: {error}"
        return None

    def step(self, population: Population, context: Context) -> Population:
        state, batches = context.state, [population]

        def evaluate(genes: Floats) -> Population:
            batches.append(context.evaluate(population.spawn(np.nan_to_num(genes, nan=0.5, posinf=1, neginf=0))))
            return batches[-1]

        with _contained(context.rng):
            if "algorithm" not in state or not state["algorithm"].has_next():
                seed = int(context.rng.integers(1, 2**31))  # CMA-ES takes 0 for no seed
                state["algorithm"] = self._begin(context.problem, context.budget, evaluate, seed)
            algorithm = state["algorithm"]
            algorithm.problem.data["evaluate"] = evaluate
            candidates = algorithm.ask()
        if candidates is not None:
            algorithm.evaluator.eval(algorithm.problem, candidates, algorithm=algorithm)
        with _contained(context.rng):
            algorithm.tell(candidates)
        return batches[-1]

    def _begin(self, problem: Problem, budget: Budget, evaluate: Any, seed: int) -> Any:
        from pymoo.core.problem import Problem as PymooProblem
        from pymoo.util.ref_dirs import get_reference_directions

        kind, options, objectives = _algorithm_class(self.variant), dict(self.options), problem.objectives
        options |= {key: np.array(value) for key, value in options.items() if isinstance(value, list)}
        if "ref_dirs" not in options and "ref_dirs" in inspect.signature(kind).parameters:
            most = options.pop("pop_size", 100)
            cuts = max(cuts for cuts in range(most + 1) if math.comb(cuts + objectives - 1, cuts) <= most)
            options["ref_dirs"] = get_reference_directions("das-dennis", objectives, n_partitions=cuts)
        cube = PymooProblem(problem.space.dimension, objectives, int(problem.constrained), xl=0.0, xu=1.0)

        def score(genes: Floats, out: dict[str, Any], *_: Any, **__: Any) -> None:
            scored = cube.data["evaluate"](genes)
            out["F"] = scored.cost.clip(-WORST, WORST)
            if problem.constrained:
                out["G"] = scored.violation.clip(max=WORST)

        cube._evaluate, cube.data["evaluate"] = score, evaluate
        end = ("n_eval", budget.evaluations) if budget.evaluations else ("n_gen", budget.generations or 10**6)
        # A copy, because some classes keep state in their default arguments.
        return deepcopy(kind(**options)).setup(cube, seed=seed, termination=end)


class Pymoo(Optimizer):
    """A pymoo algorithm as a whole optimizer."""

    variant: str = PymooAlgorithm.model_fields["variant"]  # type: ignore[assignment]
    population: int | None = Field(None, ge=1, description="pymoo's pop_size; left out, the algorithm's own.")
    options: Options = PymooAlgorithm.model_fields["options"]  # type: ignore[assignment]

    @model_validator(mode="after")
    def _valid(self) -> Self:
        if self.variant != "GA" or self.options:  # the default must not import pymoo when it is only listed
            self._operator()
        return self

    def _operator(self) -> PymooAlgorithm:
        size = {"pop_size": self.population} if self.population else {}
        return PymooAlgorithm(variant=self.variant, options=self.options | size)

    def recipe(self, problem: Problem, budget: Budget) -> Recipe:
        return Recipe(name=self.name, population=1, steps=[self._operator()], prior=True).recipe(problem, budget)


PYMOO = Pymoo(
    name="pymoo",
    about="Any algorithm of pymoo, as pymoo:DE, pymoo:CMAES or pymoo:NSGA2.\n\nBlank and Deb 2020.",
)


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


def _keywords(kind: type) -> list[str]:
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
    return sorted(names - OURS)


@contextmanager
def _contained(rng: Generator) -> Iterator[None]:
    """Keep pymoo's prints to itself, and give the run's seed to its draws from global and unseeded generators."""
    global_state, default_rng = np.random.get_state(), np.random.default_rng  # noqa: NPY002
    np.random.seed(rng.integers(2**32))  # noqa: NPY002
    np.random.default_rng = lambda seed=None: default_rng(rng.integers(2**63) if seed is None else seed)
    try:
        with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        np.random.default_rng = default_rng
        np.random.set_state(global_state)  # noqa: NPY002
