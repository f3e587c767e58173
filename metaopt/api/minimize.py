"""`minimize` and `maximize`."""

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

from metaopt.api.function_problem import Bounds, Function, FunctionProblem
from metaopt.api.runs import run
from metaopt.core.errors import InputError, unknown
from metaopt.core.problem import Direction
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
    function: Function,
    bounds: Bounds,
    optimizer: Any = "auto",
    *,
    evaluations: int | None = None,
    generations: int | None = None,
    seconds: float | None = None,
    target: float | None = None,
    seed: int | None = None,
    top: int = 1,
    objectives: int = 1,
    direction: Direction | tuple[Direction, ...] = "minimize",
    vectorized: bool = False,
    constraints: Function | Sequence[Function] | None = None,
    equalities: Function | Sequence[Function] | None = None,
    tolerance: float = 1e-4,
    repeats: int = 1,
    reference: Sequence[float] | None = None,
    workers: int = 1,
    callback: Callback | None = None,
    out: str | Path | None = None,
    resume: bool = False,
) -> Result:
    """Find where `function` is least. `maximize` takes the same arguments, and finds where it is largest.

    Args:
        function: Takes an array if `bounds` is a list, or a dict by name if it is a `Space`. It returns a number, or
            one for each objective. NaN counts as a failure, and ranks last.
        bounds: (low, high) pairs, or a `Space`.
        optimizer: A name from `metaopt list`, a dict with `name` and parameters, or a recipe.
        evaluations: The most calls of `function`. With no limit at all, 1,000 per variable.
        generations: The most generations.
        seconds: The most time.
        target: A value that is good enough.
        seed: Left out, one is drawn, and recorded in the result.
        top: How many of the best distinct solutions to report.
        objectives: How many numbers `function` returns. With several, the answer is `result.front`.
        direction: "minimize" or "maximize"; a tuple of them for several objectives.
        vectorized: Whether the functions get many candidates at once, as a matrix or a dict of columns.
        constraints: Functions whose values must be at most 0. Each is called right after `function`.
        equalities: Functions whose values must be within `tolerance` of 0.
        tolerance: How far from 0 an equality may be.
        repeats: Above 1, the function is noisy, and the result is a mean of so many fresh values.
        reference: The corner from which a front's hypervolume is measured.
        workers: The number of processes that share each batch.
        callback: Called with a `Status` after each generation. Returning True ends the run.
        out: A new folder for the result and the checkpoints.
        resume: Go on with the run that was begun in `out`.

    Returns:
        The result, with the best point as `x` and its `value`.

    >>> minimize(lambda x: (x[0] - 2) ** 2, [(-5, 5)], evaluations=200, seed=1).x.round(3)
    array([2.])
    """
    problem = FunctionProblem(
        function,
        bounds,
        (direction,) * objectives if isinstance(direction, str) else tuple(direction),
        vectorized=vectorized,
        constraints=constraints,
        equalities=equalities,
        tolerance=tolerance,
        repeats=repeats,
        reference=reference,
    )
    budget = {"evaluations": evaluations, "generations": generations, "seconds": seconds, "target": target}
    config = {"problem": problem, "optimizer": optimizer, "budget": budget, "seed": seed, "top": top}
    result = run(config, out, resume=resume, workers=workers, callback=callback)
    if result.x is None:  # read from a finished folder
        variables = problem.space.variables
        for entry in [*result.top, *result.front]:
            entry["solution"] = {name: _revived(variables[name], value) for name, value in entry["solution"].items()}
        result.solution = result.top[0]["solution"] if result.top else None
        problem.shape_answer(result)
    return result


def maximize(function: Function, bounds: Bounds, optimizer: Any = "auto", **options: Any) -> Result:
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
