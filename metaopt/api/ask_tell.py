"""Ask and tell: the caller evaluates, and the search waits for it on another thread."""

import threading
import weakref
from queue import SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metaopt.api.function_problem import Bounds, FunctionProblem
from metaopt.api.minimize import checking_keywords
from metaopt.api.search import Search
from metaopt.core.budget import Budget
from metaopt.core.component import plain_errors
from metaopt.core.context import Stop
from metaopt.core.errors import InputError
from metaopt.core.problem import Direction
from metaopt.core.result import Result
from metaopt.core.scores import Scores, as_constraints, as_numbers
from metaopt.core.space import Values


class _Waiting(FunctionProblem):
    """An objective that blocks until it is told its values."""

    def __init__(self, bounds: Bounds, direction: Direction | tuple[Direction, ...], constrained: bool) -> None:
        super().__init__(float, bounds, direction, vectorized=True)
        self.constrained = constrained
        self.questions: SimpleQueue[Values | Result | BaseException] = SimpleQueue()
        self.answers: SimpleQueue[Scores | None] = SimpleQueue()

    def evaluate(self, values: Values) -> Scores:
        self.questions.put(values)
        if (scores := self.answers.get()) is None:
            raise Stop("closed")
        return scores

    def serve(self, search: Search) -> None:
        try:
            self.questions.put(search.run())
        except BaseException as error:
            self.questions.put(error)


class AskTell:
    """A search that you drive. It takes the same path as `minimize` with the same seed.

    Args:
        bounds: (low, high) pairs, or a `Space`.
        optimizer: A name, a dict with `name` and parameters, or a recipe.
        direction: "minimize" or "maximize"; a tuple of them for several objectives.
        constrained: Whether you will tell violations too.
        seed: Left out, one is drawn.
        top: How many of the best distinct solutions to report.
        evaluations, generations, seconds, target: The limits, as for `minimize`.

    >>> search = AskTell([(-5, 5)] * 2, evaluations=100, seed=1)
    >>> while not search.done:
    ...     search.tell([x @ x for x in search.ask()])
    >>> search.result().evaluations
    100
    """

    @checking_keywords
    def __init__(
        self,
        bounds: Bounds,
        optimizer: Any = "auto",
        *,
        direction: Direction | tuple[Direction, ...] = "minimize",
        constrained: bool = False,
        seed: int | None = None,
        top: int = 1,
        evaluations: int | None = None,
        generations: int | None = None,
        seconds: float | None = None,
        target: float | None = None,
    ) -> None:
        self._problem = _Waiting(bounds, direction, constrained)
        with plain_errors():
            budget = Budget(evaluations=evaluations, generations=generations, seconds=seconds, target=target)
            search = Search(self._problem, optimizer, budget, seed, top)
        threading.Thread(target=self._problem.serve, args=(search,), daemon=True).start()
        weakref.finalize(self, self._problem.answers.put, None)  # an abandoned search ends its thread
        self._wait()

    def _wait(self) -> None:
        if isinstance(question := self._problem.questions.get(), BaseException):
            raise question
        self._current = question

    @property
    def done(self) -> bool:
        """Whether the search has ended."""
        return isinstance(self._current, Result)

    def _candidates(self) -> Values:
        if isinstance(self._current, Result):
            raise InputError("the search is done; its answer is in result()")
        return self._current

    def ask(self) -> Any:
        """The next candidates: a matrix for a list of bounds, a list of dicts for a `Space`."""
        values = self._candidates()
        return [self._problem.space.solution(row) for row in values] if self._problem.by_name else values.copy()

    def tell(self, values: ArrayLike, violations: ArrayLike | None = None) -> None:
        """Give the values of the candidates that were asked, in order; NaN for one that failed.

        `violations` has a number for each, or a row with one per constraint; up to 0 is feasible.
        """
        count, objectives = len(self._candidates()), self._problem.objectives
        value = np.atleast_1d(as_numbers(values))
        violation = None if violations is None else np.atleast_1d(as_constraints(violations))
        if violation is not None and len(violation) != count:
            raise InputError(f"{count} candidates were asked, so tell needs {count} rows of violations")
        if (len(value), value.size) != (count, count * objectives):
            raise InputError(f"{count} candidates were asked, so tell needs {count} values, not shape {value.shape}")
        self._problem.answers.put(Scores(value, violation))
        self._wait()

    def result(self) -> Result:
        """The result. This ends a search that is not done."""
        while not isinstance(self._current, Result):
            self._problem.answers.put(None)
            self._wait()
        return self._current
