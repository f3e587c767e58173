"""A Python function as a problem."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.errors import InputError
from metaopt.core.problem import Direction, Problem, Solve
from metaopt.core.result import Result
from metaopt.core.scores import Scores, as_constraints, as_numbers
from metaopt.core.space import Space, Values

type Bounds = Space | Iterable[Sequence[float]]
type Function = Callable[[Any], Any]


class FunctionProblem(Problem):
    """A function of one argument: an array if `space` is a list of bounds, a dict by name if it is a `Space`.

    Args:
        function: Returns a number, or one for each objective. NaN and masked values are failures.
        space: (low, high) pairs, or a `Space`.
        direction: "minimize" or "maximize"; a tuple of them for several objectives.
        vectorized: Whether the functions get many candidates at once, as a matrix or a dict of columns.
        constraints: Functions whose values must be at most 0. Each is called right after `function`, with the same
            candidates, and may return several numbers.
        equalities: Functions like them, whose values must be within `tolerance` of 0.
        tolerance: How far from 0 an equality may be.
        repeats: Above 1, the function is noisy, and the result is a mean of so many fresh values.
        reference: The corner from which a front's hypervolume is measured.

    >>> FunctionProblem(lambda x: x @ x, [(-5, 5)] * 2).evaluate(np.array([[3.0, 4.0]])).objectives
    array([25.])
    """

    slow = True  # for all that is known; so a seed takes one path, vectorised or not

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
        self.function = function
        self.direction = direction
        self.tolerance = tolerance
        self.repeats = repeats
        self.by_name = isinstance(space, Space)
        self.rowwise = not vectorized
        self.space = space if isinstance(space, Space) else Space.box(space)
        self.constraints = _functions(constraints)
        self.equalities = _functions(equalities)
        self.reference = None if reference is None else tuple(map(float, reference))
        if self.reference and len(self.reference) != self.objectives:
            raise InputError(f"the reference point needs a number for each of the {self.objectives} objectives")
        self.constrained = bool(self.constraints or self.equalities)

    def evaluate(self, values: Values) -> Scores:
        """Call the function and then its constraints: for each candidate in turn, or once for all if vectorised."""
        if not self.constrained:
            return Scores(self._numbers(self.function, self._call([self.function], values)[0], as_numbers))
        limits = [*self.constraints, *self.equalities]
        value, *returned = self._call([self.function, *limits], values)
        columns = [self._numbers(limit, each, as_constraints) for limit, each in zip(limits, returned, strict=True)]
        if any(column.shape[:1] != (len(values),) for column in columns):
            raise InputError("a vectorized constraint must return one row per candidate, or a tuple of columns")
        split = len(self.constraints)
        return Scores(
            self._numbers(self.function, value, as_numbers),
            np.column_stack(columns[:split]) if self.constraints else None,
            np.column_stack(columns[split:]) if self.equalities else None,
            self.tolerance,
        )

    def _call(self, functions: list[Function], values: Values) -> Sequence[Any]:
        """What each function returns for the candidates."""
        if not self.rowwise:
            return [function(self.arguments(values)) for function in functions]
        if not self.constrained and self.objectives == 1:
            return [list(map(self.function, self.arguments(values)))]
        returned: list[list[Any]] = [[] for _ in functions]
        for arguments in zip(*(self.arguments(values) for _ in functions), strict=True):
            for function, argument, column in zip(functions, arguments, returned, strict=True):
                column.append(_copied(function(argument)))
        return returned

    def _numbers(self, function: Function, returned: Any, read: Callable[[Any], Floats]) -> Floats:
        try:
            if returned is None or (self.rowwise and any(item is None for item in returned)):
                raise TypeError("it returned None")
            return np.column_stack(list(map(read, returned))) if isinstance(returned, tuple) else read(returned)
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"{getattr(function, '__name__', 'the function')} must return numbers: {error}") from None

    def arguments(self, values: Values) -> Any:
        """The candidates as the function takes them. They are copies, which it may change."""
        if not self.by_name:
            return values.copy()
        return [self.space.solution(row) for row in values] if self.rowwise else self.space.by_name(values)

    def conclude(self, result: Result, solve: Solve) -> None:
        self.shape_answer(result)

    def shape_answer(self, result: Result) -> None:
        """Set `result.x` to the solution, or the front's solutions, as the function takes one."""
        if result.feasible:
            solutions = [entry["solution"] for entry in result.front or result.top]
            points: Any = solutions if self.by_name else np.array([list(point.values()) for point in solutions])
            result.x = points if result.front else points[0]


def _copied(returned: Any) -> Any:
    """A function may fill the same array or list in every call."""
    return returned.copy() if type(returned) in (np.ndarray, list) else returned


def _functions(given: Any) -> list[Function]:
    functions = [given] if callable(given) else list(given or ())
    if not all(map(callable, functions)):
        raise InputError("write a constraint as a function that is at most 0 where it holds")
    return functions
