"""`minimize` and `maximize`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from metaopt.api.function_problem import Bounds, FunctionProblem
from metaopt.api.runs import run
from metaopt.api.scipy_habits import Function, bound_pairs, with_arguments
from metaopt.core.component import plain_errors
from metaopt.core.errors import InputError, unknown
from metaopt.core.goals import Direction, Goals, Limit
from metaopt.core.result import Result, strict
from metaopt.core.variables import Labelled, Permutation, Variable
from metaopt.engine.observers.callback import Callback


def checking_keywords[**Call, Returned](function: Callable[Call, Returned]) -> Callable[Call, Returned]:
    """Answer a misspelt keyword as a config's key is answered."""
    keywords = [name for name in inspect.signature(function).parameters if name != "self"]

    @wraps(function)
    def checked(*arguments: Call.args, **options: Call.kwargs) -> Returned:
        if "population" in options:
            raise InputError('the population belongs to the optimizer, as in {"name": "de", "population": 20}')
        if misspelt := [key for key in options if key not in keywords]:
            raise unknown("there is no option", misspelt[0], keywords)
        return function(*arguments, **options)

    return checked


@checking_keywords
def minimize(
    function: Callable[..., Any],
    bounds: Bounds,
    optimizer: Any = "auto",
    *,
    evaluations: int | None = None,
    generations: int | None = None,
    seconds: float | None = None,
    target: float | None = None,
    seed: int | None = None,
    top: int = 1,
    objectives: int | str | Sequence[str] = 1,
    limits: Mapping[str, Mapping[str, float]] | None = None,
    direction: Direction | tuple[Direction, ...] = "minimize",
    vectorized: bool = False,
    args: Any = (),
    constraints: Any = None,
    equalities: Function | Sequence[Function] | None = None,
    preconditions: Any = None,
    tolerance: float = 1e-4,
    repeats: int = 1,
    reference: Sequence[float] | None = None,
    x0: Any = None,
    workers: int = 1,
    cluster: str | None = None,
    asynchronous: bool = False,
    callback: Callback | None = None,
    out: str | Path | None = None,
    resume: bool = False,
) -> Result:
    """Find where `function` is least. `maximize` takes the same arguments, and finds where it is largest.

    Args:
        function: Takes an array if `bounds` is a list, or a dict by name if it is a `Space`. It returns a number, one
            for each objective, or a dict of named outputs. NaN counts as a failure, and ranks last.
        bounds: (low, high) pairs, a `Space`, or scipy's `Bounds`.
        optimizer: A name from `metaopt list`, a dict with `name` and parameters, or a recipe.
        evaluations: The most calls of `function`. With no limit at all, 1,000 per variable.
        generations: The most generations.
        seconds: The most time.
        target: A value that is good enough.
        seed: Left out, one is drawn, and recorded in the result.
        top: How many of the best distinct solutions to report.
        objectives: The name of the output to optimise, a list of names, or how many numbers `function` returns. With
            several, the answer is `result.front`.
        limits: For named outputs, `min`, `max` or both, as in {"stress": {"max": 200}}.
        direction: "minimize" or "maximize"; a tuple of them for several objectives.
        vectorized: Whether the functions get many candidates at once, as a matrix or a dict of columns.
        args: Further arguments of `function`.
        constraints: Functions whose values must be at most 0, or scipy's constraints. They are called after it.
        equalities: Functions whose values must be within `tolerance` of 0.
        preconditions: Cheap constraints that are checked first. Who breaks one is never evaluated or charged.
        tolerance: How far from 0 an equality may be.
        repeats: Above 1, the function is noisy, and the result is a mean of so many fresh values.
        reference: The corner from which a front's hypervolume is measured.
        x0: Where to start: a point, points, a table, a result or a run folder. Rows with results cost nothing.
        workers: The number of processes that evaluate.
        cluster: The address of a Dask scheduler, in place of `workers`.
        asynchronous: Give a free worker its next design at once. The path then depends on timing as well as the seed.
        callback: Called with a `Status` after each generation. Returning True ends the run.
        out: A new folder for the result, evaluations.csv and the checkpoints.
        resume: Go on with the run that was begun in `out`. With a larger budget than it had, this extends it.

    Returns:
        The result, with the best point as `x` and its `value`.

    >>> minimize(lambda x: (x[0] - 2) ** 2, [(-5, 5)], evaluations=200, seed=1).x.round(3)
    array([2.])
    """
    problem = FunctionProblem(
        with_arguments(function, args),
        bound_pairs(bounds, x0),
        directions(objectives, direction),
        goals=goals_of(objectives, direction, limits, tolerance),
        preconditions=preconditions,
        vectorized=vectorized,
        constraints=constraints,
        equalities=equalities,
        tolerance=tolerance,
        repeats=repeats,
        reference=reference,
    )
    budget = {"evaluations": evaluations, "generations": generations, "seconds": seconds, "target": target}
    config = {"problem": problem, "optimizer": optimizer, "budget": budget, "seed": seed, "top": top}
    config |= {"x0": x0, "asynchronous": asynchronous}
    return in_own_terms(run(config, out, resume=resume, workers=workers, cluster=cluster, callback=callback), problem)


def directions(objectives: int | str | Sequence[str], direction: Any) -> tuple[Direction, ...]:
    """One for each objective."""
    count = (
        objectives
        if isinstance(objectives, int | np.integer)
        else 1
        if isinstance(objectives, str)
        else len(objectives)
    )
    each: tuple[Any, ...] = (direction,) * count if isinstance(direction, str) else tuple(direction)
    if len(each) != count and objectives != 1:
        raise InputError(f"there are {count} objectives, but {len(each)} directions")
    return each


def goals_of(objectives: int | str | Sequence[str], direction: Any, limits: Any, tolerance: float) -> Goals | None:
    """None if the objectives are counted, and not named."""
    if isinstance(objectives, int | np.integer):
        if limits:
            raise InputError('limits apply to named outputs, so name the objective too, as in objectives="mass"')
        return None
    names = [objectives] if isinstance(objectives, str) else list(objectives)
    if not 0 < len(names) == len(set(names)):
        raise InputError("objectives must name one output or more, each once")
    with plain_errors():
        read = TypeAdapter(dict[str, Limit]).validate_python(limits or {})
    return Goals(dict(zip(names, directions(objectives, direction), strict=True)), read, tolerance)


def in_own_terms(result: Result, problem: FunctionProblem) -> Result:
    """A result with the space's own labels and with `x`, even if it was read from a finished folder."""
    if result.x is None:
        variables = problem.space.variables
        for entry in [*result.top, *result.front]:
            entry["solution"] = {name: _revived(variables[name], value) for name, value in entry["solution"].items()}
        result.solution = result.top[0]["solution"] if result.top else None
        problem.shape_answer(result)
    return result


def maximize(function: Callable[..., Any], bounds: Bounds, optimizer: Any = "auto", **options: Any) -> Result:
    """Find where `function` is largest. `minimize` describes the arguments.

    >>> maximize(lambda x: -((x[0] - 2) ** 2), [(-5, 5)], evaluations=200, seed=1).x.round(3)
    array([2.])
    """
    return minimize(function, bounds, optimizer, direction="maximize", **options)


_signature = inspect.signature(minimize)
maximize.__signature__ = _signature.replace(  # type: ignore[attr-defined]
    parameters=[parameter for parameter in _signature.parameters.values() if parameter.name != "direction"]
)


def _revived(variable: Variable, stored: Any) -> Any:
    """A value that went through JSON, with the space's own labels again."""
    if not isinstance(variable, Labelled):
        return stored
    labels = {str(strict(label)): label for label in variable.values}
    if isinstance(variable, Permutation):
        return [labels.get(str(item), item) for item in stored]
    return labels.get(str(stored), stored)
