"""A Python function as a problem."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from metaopt.api.scipy_habits import Function, split_constraints
from metaopt.core.arrays import Floats
from metaopt.core.errors import InputError
from metaopt.core.goals import Direction, Goals
from metaopt.core.problem import Problem, Solve, keep_finished
from metaopt.core.result import Result
from metaopt.core.scores import Scores, as_constraints, as_numbers
from metaopt.core.space import Space, Values

type Bounds = Space | Iterable[Sequence[float]]


class FunctionProblem(Problem):
    """A function of one argument: an array if `space` is a list of bounds, a dict by name if it is a `Space`.

    Args:
        function: Returns a number, one for each objective, or with `goals` a dict. NaN and masked values are failures.
        space: (low, high) pairs, or a `Space`.
        direction: "minimize" or "maximize"; a tuple of them for several objectives.
        goals: Which of the function's named outputs are the objectives, and which have limits.
        vectorized: Whether the functions get many candidates at once, as a matrix or a dict of columns.
        constraints: Functions whose values must be at most 0, or scipy's constraints. Each is called right after
            `function`, with the same candidates, and may return several numbers.
        equalities: Functions like them, whose values must be within `tolerance` of 0.
        preconditions: Cheap functions like them, which are called first. Who breaks one is not evaluated.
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
        goals: Goals | None = None,
        vectorized: bool = False,
        constraints: Any = None,
        equalities: Function | Sequence[Function] | None = None,
        preconditions: Any = None,
        tolerance: float = 1e-4,
        repeats: int = 1,
        reference: Sequence[float] | None = None,
    ) -> None:
        self.function = function
        self.output_goals = goals
        self.direction = goals.direction if goals else direction
        self.tolerance = tolerance
        self.repeats = repeats
        self.by_name = isinstance(space, Space)
        self.rowwise = not vectorized
        self.space = space if isinstance(space, Space) else Space.box(space)
        self.constraints, self.equalities = split_constraints(constraints, vectorized)
        self.equalities += [each for kind in split_constraints(equalities, vectorized) for each in kind]
        self.checks, exact_checks = split_constraints(preconditions, vectorized)
        if exact_checks:
            raise InputError("hardly any design would keep an equality as a precondition; make it a constraint")
        self.reference = None if reference is None else tuple(map(float, reference))
        if self.reference and len(self.reference) != self.objectives:
            raise InputError(f"the reference point needs a number for each of the {self.objectives} objectives")
        self.has_own_constraints: bool | None = bool(self.constraints or self.equalities)
        self.constrained = bool(self.has_own_constraints or (goals and goals.limits))

    def check_preconditions(self, values: Values) -> Floats | None:
        if not self.checks:
            return None
        returned: list[list[Any]] = [[] for _ in self.checks]
        self._call(self.checks, values, returned)
        return self._columns(self.checks, returned, len(values))

    def evaluate(self, values: Values) -> Scores | Floats:
        """Call the function and then its constraints: for each candidate in turn, or once for all if vectorised."""
        if not (self.rowwise or self.constrained or self.output_goals):
            numbers = self.function(self.arguments(values))
            return numbers if type(numbers) is np.ndarray else self._numbers(self.function, [numbers], as_numbers)
        functions = [self._outputs if self.output_goals else self.function, *self.constraints, *self.equalities]
        returned: list[list[Any]] = [[] for _ in functions]
        try:
            self._call(functions, values, returned)
        except BaseException as error:
            with suppress(InputError):
                self._keep_finished(error, returned)
            raise
        return self._scores(returned, len(values))

    def _call(self, functions: list[Function], values: Values, returned: list[list[Any]]) -> None:
        """Add to each function's list what it returns: an entry for each candidate, or one for all."""
        if not self.rowwise:
            for function, entries in zip(functions, returned, strict=True):
                entries.append(function(self.arguments(values)))
        elif len(functions) == 1 and self.objectives == 1 and functions[0] is self.function:
            returned[0].extend(map(self.function, self.arguments(values)))
        else:
            for arguments in zip(*(self.arguments(values) for _ in functions), strict=True):
                for function, argument, entries in zip(functions, arguments, returned, strict=True):
                    entries.append(_copied(function(argument)))

    def _outputs(self, argument: Any) -> Any:
        outputs = self.function(argument)
        outputs = outputs._asdict() if hasattr(outputs, "_asdict") else outputs
        if self.output_goals is None or not hasattr(outputs, "keys"):
            raise InputError(f"to pick outputs by name, the function must return a dict, not {outputs!r:.60}")
        outputs = {name: _copied(outputs[name]) for name in outputs.keys()}  # noqa: SIM118  (a Series iterates values)
        try:
            self.output_goals.check(outputs if self.rowwise else _calls(outputs, None)[0])
        except InputError as error:
            raise _UnfitOutputs(str(error), outputs) from None
        return outputs

    def _keep_finished(self, error: BaseException, returned: list[list[Any]]) -> None:
        """The calls before an error were paid for, and so was one whose outputs are unfit."""
        count = len(returned[-1])
        if not self.rowwise:
            return
        parts = [self._scores([entries[:count] for entries in returned], count)] if count else []
        if isinstance(error, _UnfitOutputs) and self.output_goals:
            unfit = self.output_goals.scores_of_calls([error.outputs], [str(error)])
            parts.append(Scores(unfit.objectives * np.nan, outputs=unfit.outputs, errors=unfit.errors))
        if parts:
            keep_finished(error, Scores.join(parts))

    def _scores(self, returned: list[list[Any]], count: int) -> Scores:
        if self.output_goals:
            scores = self.output_goals.scores_of_calls(returned[0] if self.rowwise else _calls(returned[0][0], count))
        else:
            scores = Scores(self._numbers(self.function, returned[0], as_numbers))
        if len(returned) == 1:
            return scores
        split = 1 + len(self.constraints)
        constraints = self._columns(self.constraints, returned[1:split], count)
        equalities = self._columns(self.equalities, returned[split:], count)
        return scores.with_constraints(constraints, equalities, self.tolerance)

    def _columns(self, functions: list[Function], returned: list[list[Any]], count: int) -> Floats | None:
        columns = [self._numbers(*pair, as_constraints) for pair in zip(functions, returned, strict=True)]
        if any(column.shape[:1] != (count,) for column in columns):
            raise InputError("a vectorized constraint must return one row per candidate, or a tuple of columns")
        return np.column_stack(columns) if columns else None

    def _numbers(self, function: Function, entries: list[Any], read: Callable[[Any], Floats]) -> Floats:
        name = getattr(function, "__name__", "the function")
        if isinstance(entries[0], dict) and function is self.function:
            raise InputError(
                f"{name} returned the outputs {', '.join(map(str, entries[0]))}; "
                "say which to optimise, with `objectives`, or in a config with `minimize` or `maximize`"
            )
        returned = entries if self.rowwise else entries[0]
        try:
            if type(None) in set(map(type, entries)):
                raise TypeError("it returned None")
            return np.column_stack(list(map(read, returned))) if isinstance(returned, tuple) else read(returned)
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must return numbers: {error}") from None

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


class _UnfitOutputs(InputError):
    def __init__(self, message: str, outputs: Any = None) -> None:
        super().__init__(message)
        self.outputs = outputs


def _calls(columns: dict[Any, Any], count: int | None) -> list[dict[Any, Any]]:
    """The outputs of a vectorised function for each of `count` candidates, or for the first."""
    for name, column in columns.items():
        if count and np.ndim(column) and len(column) != count:
            raise InputError(f"the output {name} has {len(column)} entries for {count} candidates")
    cells = {name: list(column) if np.ndim(column) else [column] * (count or 1) for name, column in columns.items()}
    return [{name: column[row] for name, column in cells.items()} for row in range(count or 1)]


def _copied(returned: Any) -> Any:
    """A function may fill the same array or list in every call."""
    return returned.copy() if type(returned) in (np.ndarray, list) else returned
