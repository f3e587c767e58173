"""Problems, and the specifications that build them from a config."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol, get_args

import numpy as np
from numpy.random import Generator
from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from metaopt.config import registry
from metaopt.core.arrays import Floats
from metaopt.core.budget import Budget
from metaopt.core.component import Component
from metaopt.core.errors import InputError, unknown
from metaopt.core.result import Result
from metaopt.core.scores import Scores, as_constraints, as_numbers
from metaopt.core.space import Coding, Space, Values
from metaopt.storage.fingerprint import describe_code, describe_object

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Direction = Literal["minimize", "maximize"]


class Problem:
    """A space, a direction and a batched `evaluate`. Everything else is optional."""

    space: Space
    direction: Direction | tuple[Direction, ...] = "minimize"  # one each for several objectives
    constrained = False  # whether `evaluate` returns violations too; a hint for choosing a recipe
    smooth = True  # False if coarse rounding or fine ripples make finite differences useless; a hint too
    rowwise = False  # whether it works row by row anyway, so that a slow batch may be cut and saved in pieces
    repeats = 1  # above 1, the objective is noisy, and the result is a mean of so many fresh evaluations
    optimum: float | None = None  # the best value, if it is known; for reports, never for the search
    ideal: float | None = None  # the natural end of the scale, such as 0 for the logarithm of a probability
    reference: Sequence[float] | None = None  # the corner from which a front's hypervolume is measured
    suggested_budget: Budget | None = None  # a few seconds' work, never stated in time

    def evaluate(self, values: Values) -> Scores | Floats | tuple[Floats, Floats]:
        """Score each row. A row's score must not depend on the other rows."""
        raise NotImplementedError(f"{type(self).__name__} has no evaluate method")

    def prior(self, space: Space) -> Coding | None:
        """A map from the unit cube, one gene per gene of `space`, to plausible points.

        `space` is the problem's own, with this run's shuffled `labels`.
        """
        return None

    def conclude(self, result: Result, solve: Solve) -> None:
        """Complete a finished search's `details`, `notes` and `files`. It is called without an answer too."""

    @property
    def signs(self) -> Floats:
        """For each objective, the factor that turns a value into a cost."""
        directions = np.atleast_1d(self.direction)
        if misspelt := [direction for direction in directions if direction not in get_args(Direction)]:
            raise unknown("there is no direction", misspelt[0], get_args(Direction))
        return np.where(directions == "maximize", -1.0, 1.0)

    @property
    def objectives(self) -> int:
        return 1 if isinstance(self.direction, str) else len(self.direction)


def score(problem: Problem, values: Values) -> Scores:
    """Call `problem.evaluate` on the rows of `values`, and give what it returns as `Scores` of checked shapes."""
    returned = problem.evaluate(values)
    count, objectives = len(values), problem.objectives
    if isinstance(returned, Scores):
        scores = copy(returned)
    else:
        scores = Scores(*returned) if isinstance(returned, tuple) else Scores(returned)
    found = as_numbers(scores.objectives)
    shape = (count, objectives) if objectives > 1 else (count,)
    if found.shape != shape and (objectives > 1 or found.shape != (count, 1)):
        hint = "declare the number of objectives" if found.ndim == 2 and len(found) == count else "return one per row"
        raise InputError(f"the objective returned shape {found.shape} for {count} candidates, not {shape}; {hint}")
    scores.objectives = found.reshape(shape).copy()  # the problem may use its array again
    if scores.constraints is not None:
        scores.constraints = _columns(scores.constraints, count)
    if scores.equalities is not None:
        scores.equalities = _columns(scores.equalities, count)
    return scores


def _columns(returned: Any, count: int) -> Floats:
    numbers = np.atleast_1d(as_constraints(returned))
    if len(numbers) != count:
        raise InputError(f"the constraints have shape {numbers.shape}, but need a row for each of {count} candidates")
    return numbers.reshape(count, -1).copy()


class Solve(Protocol):
    """Runs the same optimizer on another problem: a fold, a case, a work step. The budget applies to each anew."""

    def __call__(self, problem: Problem, budget: Budget | None = None) -> Result: ...


class ProblemSpec(Component):
    """A problem as a config names it: its parameters as fields, and `build`.

    Read files in a `functools.cached_property`: a study builds once per seed, and sends the specification, with what
    it has read, to workers that may not see the files.
    """

    def build(self, rng: Generator) -> Problem:
        """The problem for one run. `rng` serves data splits, and is the same for every optimizer on one seed."""
        raise NotImplementedError(f"{type(self).__name__} has no build method")

    def figures(self, result: Result) -> dict[str, Figure]:
        """Figures of a stored result for its report, by caption."""
        return {}

    @property
    def name(self) -> str:
        return registry.name_of("problem", type(self))

    def dump(self) -> dict[str, Any]:
        return {"name": registry.stored_name("problem", type(self))} | super().dump()


class Given(ProblemSpec):
    """A problem that was made in Python."""

    problem: Problem

    def build(self, rng: Generator) -> Problem:
        return self.problem

    def dump(self) -> dict[str, Any]:
        bare = copy(self.problem)
        vars(bare).pop("space", None)  # by its variables, not by its inner workings
        variables = re.sub("0x[0-9a-f]+", "", repr(self.problem.space))
        return {"name": describe_code(bare), "space": describe_object((variables, self.problem.direction))}


def read_problem(entry: Any, context: Any = None) -> ProblemSpec:
    """The specification for a name, a name with parameters, or a `Problem`."""
    if isinstance(entry, ProblemSpec):
        return entry
    if isinstance(entry, Mapping) and list(entry) == ["name"]:
        entry = entry["name"]
    if isinstance(entry, Problem):
        return Given(problem=entry)
    _, kind, parameters = registry.lookup("problem", entry)
    spec: ProblemSpec = kind.model_validate(parameters, context=context)
    return spec


def _read(entry: Any, info: ValidationInfo) -> ProblemSpec:
    return read_problem(entry, info.context)


ProblemEntry = Annotated[ProblemSpec, PlainValidator(_read), PlainSerializer(lambda spec: spec.dump())]
"""A parameter that holds a problem, written as `read_problem` takes it."""
