"""Ask and tell: the caller evaluates, and the search waits for it on another thread."""

import threading
import weakref
from queue import SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metaopt.api.functions import Bounds, FunctionProblem
from metaopt.api.search import Search
from metaopt.core.budget import Budget
from metaopt.core.component import plain_errors
from metaopt.core.context import Stop
from metaopt.core.errors import InputError
from metaopt.core.problem import Direction
from metaopt.core.result import Result
from metaopt.core.scores import Scores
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
    """A search that you drive: `while not search.done: search.tell(f(search.ask()))`, then `search.result()`.

    `limits` are those of a budget. It takes the same path as `minimize` with the same seed.
    """

    def __init__(
        self,
        bounds: Bounds,
        optimizer: Any = "auto",
        *,
        direction: Direction | tuple[Direction, ...] = "minimize",
        constrained: bool = False,
        seed: int | None = None,
        top: int = 1,
        **limits: float,
    ) -> None:
        self._problem = _Waiting(bounds, direction, constrained)
        with plain_errors():
            search = Search(self._problem, optimizer, Budget.model_validate(limits), seed, top)
        threading.Thread(target=self._problem.serve, args=(search,), daemon=True).start()
        weakref.finalize(self, self._problem.answers.put, None)  # an abandoned search ends its thread
        self._wait()

    def _wait(self) -> None:
        if isinstance(question := self._problem.questions.get(), BaseException):
            raise question
        self._current = question

    @property
    def done(self) -> bool:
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
        value = np.array(values, dtype=float, ndmin=1)
        violation = np.zeros(count) if violations is None else np.array(violations, dtype=float, ndmin=1)
        if len(violation) != count:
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
