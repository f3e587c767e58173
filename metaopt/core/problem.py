"""Problems, and the specifications that build them from a config."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any, Protocol, get_args

import numpy as np
from numpy.random import Generator
from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from metaopt.core import catalog
from metaopt.core.arrays import Floats
from metaopt.core.budget import Budget
from metaopt.core.component import Component, python_name
from metaopt.core.errors import InputError, unknown
from metaopt.core.goals import Direction, Goals
from metaopt.core.pareto import MOST_OBJECTIVES
from metaopt.core.result import Result
from metaopt.core.scores import Scores, as_constraints, as_numbers
from metaopt.core.space import Coding, Space, Values

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Problem:
    """A space, a direction and a batched `evaluate`. Everything else is optional.

    >>> class Sphere(Problem):
    ...     space = Space.box([(-5, 5)] * 3)
    ...
    ...     def evaluate(self, values):
    ...         return (values**2).sum(axis=1)
    """

    space: Space
    direction: Direction | tuple[Direction, ...] = "minimize"  # one each for several objectives
    constrained = False  # whether `evaluate` returns violations too; a hint for choosing a recipe
    smooth = True  # False if coarse rounding or fine ripples make finite differences useless; a hint too
    rowwise = False  # whether it works row by row anyway, so that a slow batch may be cut and saved in pieces
    slow = False  # whether a row costs more than looking it up in the record, as it does in any row-wise problem
    repeats = 1  # above 1, the objective is noisy, and the result is a mean of so many fresh evaluations
    optimum: float | None = None  # the best value, if it is known; for reports, never for the search
    precision = 0.0  # by the rules of a suite, a smaller distance to the optimum counts as 0; for reports too
    ideal: float | None = None  # the natural end of the scale, such as 0 for the logarithm of a probability
    reference: Sequence[float] | None = None  # the corner from which a front's hypervolume is measured
    output_goals: Goals | None = None  # which named outputs are its objectives, and which have limits
    suggested_budget: Budget | None = None  # a few seconds' work, never stated in time

    def evaluate(self, values: Values) -> Scores | Floats | tuple[Floats, Floats]:
        """Score each row of `values`. A row's score must not depend on the other rows.

        Return a value per row (a column per objective if there are several), a pair of those and a violation per
        row, or `Scores`, which has a column for each constraint, named outputs and the causes of failures.
        """
        raise NotImplementedError(f"{type(self).__name__} has no evaluate method")

    def check_preconditions(self, values: Values) -> Floats | None:
        """Cheap checks: a column each, which holds where it is at most 0. A row that breaks one is never evaluated."""
        return None

    def use_folder(self, folder: Path) -> None:
        """Called before a search that has a run folder, where the problem may keep files as it goes."""

    def prior(self, space: Space) -> Coding | None:
        """A map from the unit cube, one gene per gene of `space`, to plausible points.

        `space` is the problem's own, with this run's shuffled `labels`.
        """
        return None

    def true_front(self) -> Floats | None:
        """Points spread over the Pareto front, if it is known: a row each, as `evaluate` would give their objectives.

        They are for reports, such as a study's IGD+, and never for the search.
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
        if len(directions) > MOST_OBJECTIVES:
            raise InputError(f"a problem may have {MOST_OBJECTIVES} objectives, not {len(directions)}")
        return np.where(directions == "maximize", -1.0, 1.0)

    @property
    def objectives(self) -> int:
        """The number of objectives."""
        return 1 if isinstance(self.direction, str) else len(self.direction)


def score(problem: Problem, values: Values) -> Scores:
    """Call `problem.evaluate` on the rows of `values`, and give what it returns as `Scores` of checked shapes."""
    started = perf_counter()
    try:
        returned = problem.evaluate(values)
    except BaseException as error:
        if finished := finished_before(error):
            keep_finished(error, _checked(problem, finished, len(finished), perf_counter() - started))
        raise
    seconds = perf_counter() - started
    count = len(values)
    if (
        type(returned) is np.ndarray
        and returned.shape == (count,)
        and returned.dtype == float
        and problem.objectives == 1
    ):
        return Scores(returned.copy(), seconds=seconds / count)  # as most do, in every generation
    return _checked(problem, returned, count, seconds)


def keep_finished(error: BaseException, scores: Scores) -> None:
    """For a row-wise `evaluate` that is about to raise `error`: have the `scores` of its first rows recorded."""
    vars(error)["finished_scores"] = scores


def finished_before(error: BaseException) -> Scores | None:
    """What `keep_finished` left with an error. It is given once, so that no enclosing search takes it for its own."""
    scores: Scores | None = vars(error).pop("finished_scores", None)
    return scores


def _checked(problem: Problem, returned: Any, count: int, seconds: float) -> Scores:
    if not isinstance(returned, Scores):
        returned = Scores(*returned) if isinstance(returned, tuple) else Scores(returned)
    return Scores(
        _objectives(returned.objectives, count, problem.objectives),
        None if returned.constraints is None else _columns(returned.constraints, count),
        None if returned.equalities is None else _columns(returned.equalities, count),
        returned.tolerance,
        returned.outputs,
        returned.errors,
        seconds / count,
    )


def _objectives(returned: Any, count: int, objectives: int) -> Floats:
    numbers = as_numbers(returned)
    shape = (count, objectives) if objectives > 1 else (count,)
    if numbers.shape == shape:
        return numbers.copy()  # the problem may use its array again
    if objectives == 1 and numbers.shape == (count, 1):
        return numbers.flatten()
    hint = "declare the number of objectives" if numbers.ndim == 2 and len(numbers) == count else "return one per row"
    raise InputError(f"the objective returned shape {numbers.shape} for {count} candidates, not {shape}; {hint}")


def _columns(returned: Any, count: int) -> Floats | None:
    numbers = np.atleast_1d(as_constraints(returned))
    if len(numbers) != count:
        raise InputError(f"the constraints have shape {numbers.shape}, but need a row for each of {count} candidates")
    return numbers.reshape(count, -1).copy() if numbers.size else None


class Solve(Protocol):
    """Runs the same optimizer on another problem: a fold, a case, a work step. The budget applies to each anew.

    These follow-up searches get the run's workers, progress bar and checkpoints. Start them in a fixed order, so that
    an interrupted run finds those that it has finished.
    """

    def __call__(self, problem: Problem, budget: Budget | None = None) -> Result: ...

    def keep[Data](self, compute: Callable[[], Data]) -> Data:
        """Do other work in that order. If it gives arrays and plain data, an interrupted run finds those too."""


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
        return catalog.name_of("problem", type(self))

    def dump(self) -> dict[str, Any]:
        return {"name": catalog.stored_name("problem", type(self))} | super().dump()


class Given(ProblemSpec):
    """A problem that was made in Python."""

    problem: Problem

    def build(self, rng: Generator) -> Problem:
        return self.problem

    def dump(self) -> dict[str, Any]:
        return {"name": python_name(self.problem)}


def read_problem(entry: Any, context: Any = None) -> ProblemSpec:
    """The specification for a name, a name with parameters, or a `Problem`."""
    if isinstance(entry, ProblemSpec):
        return entry
    if isinstance(entry, Mapping) and list(entry) == ["name"]:
        entry = entry["name"]
    if isinstance(entry, Problem):
        return Given(problem=entry)
    _, kind, parameters = catalog.lookup("problem", entry)
    spec: ProblemSpec = kind.model_validate(parameters, context=context)
    return spec


def _read(entry: Any, info: ValidationInfo) -> ProblemSpec:
    return read_problem(entry, info.context)


ProblemEntry = Annotated[ProblemSpec, PlainValidator(_read), PlainSerializer(lambda spec: spec.dump())]
"""A parameter that holds a problem, written as `read_problem` takes it."""
