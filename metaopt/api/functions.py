"""Python functions as problems."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from metaopt.api.runs import run
from metaopt.api.search import Callback
from metaopt.core.arrays import Floats
from metaopt.core.errors import InputError, unknown
from metaopt.core.problem import Direction, Problem, Solve
from metaopt.core.result import Result, strict
from metaopt.core.scores import Scores
from metaopt.core.space import Space, Values
from metaopt.core.variables import Integer, Labelled, Permutation, Variable

Bounds = Space | Iterable[Sequence[float]]
Function = Callable[[Any], Any]


class FunctionProblem(Problem):
    """A function of one argument: an array if `space` is a list of bounds, a dict by name if it is a `Space`.

    A `vectorized` function gets many candidates at once, as a matrix or a dict of columns. Each of `constraints`
    must be at most 0, and each of `equalities` within `tolerance` of 0; they are called like the function, and may
    return several numbers. A front's hypervolume is measured from the `reference` point.
    """

    def __init__(
        self,
        function: Function,
        space: Bounds,
        direction: Direction | tuple[Direction, ...] = "minimize",
        *,
        vectorized: bool = False,
        constraints: Function | Sequence[Function] | None = None,
        equalities: Function | Sequence[Function] | None = None,
        tolerance: float = 1e-4,
        repeats: int = 1,
        reference: Sequence[float] | None = None,
    ) -> None:
        self.function, self.direction, self.tolerance, self.repeats = function, direction, tolerance, repeats
        self.by_name, self.rowwise = isinstance(space, Space), not vectorized
        self.space = space if isinstance(space, Space) else Space.box(space)
        self.constraints, self.equalities = _functions(constraints), _functions(equalities)
        self.reference = None if reference is None else tuple(map(float, reference))
        if self.reference and len(self.reference) != self.objectives:
            raise InputError(f"the reference point needs a number for each of the {self.objectives} objectives")
        self.constrained = bool(self.constraints or self.equalities)

    def evaluate(self, values: Values) -> Scores | Floats | tuple[Floats, Floats]:
        if not self.constrained:
            return self._call(self.function, values)
        excess = [self._call(limit, values) for limit in self.constraints]
        excess += [np.abs(self._call(equality, values)) - self.tolerance for equality in self.equalities]
        if any(each.shape[:1] != (len(values),) for each in excess):
            raise InputError("a vectorized constraint must return one row per candidate, or a tuple of columns")
        return self._call(self.function, values), np.column_stack(excess).clip(min=0).sum(axis=1)

    def _call(self, function: Function, values: Values) -> Floats:
        argument = self.arguments(values)
        returned = list(map(function, argument)) if self.rowwise else function(argument)
        try:
            if returned is None or (self.rowwise and any(item is None for item in returned)):
                raise TypeError("it returned None")
            if isinstance(returned, tuple):  # one column each
                return np.column_stack(returned)
            return np.asarray(returned, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{getattr(function, '__name__', 'the function')} must return numbers: {error}") from None

    def arguments(self, values: Values) -> Any:
        """The candidates as the function takes them. They are copies, which it may change."""
        if not self.by_name:
            return values.copy()
        if self.rowwise:
            return [self.space.solution(row) for row in values]
        return {name: self._column(name, values[:, at]) for name, at in self.space.columns.items()}

    def _column(self, name: str, numbers: Values) -> Values:
        variable = self.space.variables[name]
        if not isinstance(variable, Labelled):
            return numbers[:, 0].astype(int if isinstance(variable, Integer) else float)
        is_uniform = len(set(map(type, variable.values))) == 1 and np.isscalar(variable.values[0])
        labels = np.array(variable.values) if is_uniform else np.fromiter(variable.values, object)
        return labels.take((numbers if isinstance(variable, Permutation) else numbers[:, 0]).astype(int))

    def conclude(self, result: Result, solve: Solve) -> None:
        self.shape_answer(result)

    def shape_answer(self, result: Result) -> None:
        """Set `result.x` to the solution, or the front's solutions, as the function takes one."""
        if result.feasible:
            solutions = [entry["solution"] for entry in result.front or result.top]
            points: Any = solutions if self.by_name else np.array([list(point.values()) for point in solutions])
            result.x = points if result.front else points[0]


def _functions(given: Any) -> list[Function]:
    functions = [given] if callable(given) else list(given or ())
    if not all(map(callable, functions)):
        raise InputError("write a constraint as a function that is at most 0 where it holds")
    return functions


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
    workers: int = 1,
    callback: Callback | None = None,
    out: str | Path | None = None,
    resume: bool = False,
    **problem_options: Any,
) -> Result:
    """Minimise `function` over `bounds`, a list of (low, high) pairs or a `Space`.

    `vectorized`, `constraints`, `equalities`, `tolerance`, `repeats` and `reference` go to `FunctionProblem`;
    `workers`, `callback`, `out` and `resume` to `run`.
    """
    keywords = [*minimize.__kwdefaults__, *FunctionProblem.__init__.__kwdefaults__]  # type: ignore[misc]
    if "population" in problem_options:
        raise InputError('the population belongs to the optimizer, as in {"name": "de", "population": 20}')
    if misspelt := [key for key in problem_options if key not in keywords]:
        raise unknown("there is no option", misspelt[0], keywords)
    directions = (direction,) * objectives if isinstance(direction, str) else tuple(direction)
    problem = FunctionProblem(function, bounds, directions, **problem_options)
    budget = {"evaluations": evaluations, "generations": generations, "seconds": seconds, "target": target}
    config = {"problem": problem, "optimizer": optimizer, "budget": budget, "seed": seed, "top": top}
    result = run(config, out, resume=resume, workers=workers, callback=callback)
    if result.x is None:  # read from a finished folder
        for entry in [*result.top, *result.front]:
            entry["solution"] = {
                name: _revived(problem.space.variables[name], at) for name, at in entry["solution"].items()
            }
        result.solution = result.top[0]["solution"] if result.top else None
        problem.shape_answer(result)
    return result


def _revived(variable: Variable, stored: Any) -> Any:
    """A value that went through JSON, with the space's own labels again."""
    if not isinstance(variable, Labelled):
        return stored
    labels = {str(strict(label)): label for label in variable.values}
    if isinstance(variable, Permutation):
        return [labels.get(str(item), item) for item in stored]
    return labels.get(str(stored), stored)


def maximize(function: Function, bounds: Bounds, optimizer: Any = "auto", **options: Any) -> Result:
    """Like `minimize`, for the largest value."""
    return minimize(function, bounds, optimizer, direction="maximize", **options)
