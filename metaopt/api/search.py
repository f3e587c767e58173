"""From a problem and an optimizer to a result."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from metaopt.api.runner import Means, Runner
from metaopt.core.budget import Budget
from metaopt.core.component import plain_errors
from metaopt.core.evaluations import Evaluations
from metaopt.core.problem import Problem
from metaopt.core.recipe import read_optimizer
from metaopt.core.result import Result
from metaopt.core.space import Values
from metaopt.engine.engine import Engine
from metaopt.engine.observers.callback import Callback, Caller
from metaopt.engine.outset import Outset
from metaopt.engine.result import result_of
from metaopt.engine.seeds import FOLLOW_UP, draw_seed, stream

EVALUATIONS_PER_VARIABLE = 1000


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a search; `result` holds the best so far."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


class Search:
    """One optimizer on one problem. Making it checks everything, and `run` does the work.

    Args:
        problem: What to solve.
        optimizer: A name, a name with parameters, a recipe as a dict, or an `Optimizer`.
        budget: When to stop; left out, the problem's suggestion, or 1,000 evaluations per variable.
        seed: Left out, one is drawn.
        top: How many of the best distinct solutions to report.
        record: Evaluations to start from, such as another result's `record`. They cost nothing, and are not made again.
        points: Rows of values that are evaluated first.
        outset: In place of these two, what a run folder keeps of them.

    >>> Search(FunctionProblem(lambda x: x @ x, [(-5, 5)] * 3), "de", Budget(evaluations=500), seed=1).run().evaluations
    500
    """

    def __init__(
        self,
        problem: Problem,
        optimizer: Any = "auto",
        budget: Budget | None = None,
        seed: int | None = None,
        top: int = 1,
        record: Evaluations | None = None,
        points: Values | None = None,
        *,
        outset: Outset | None = None,
    ) -> None:
        with plain_errors():
            self.optimizer = read_optimizer(optimizer)
        self.budget = budget = budget or Budget()
        self.notes = []
        if not budget.is_finite:
            usual = Budget(evaluations=EVALUATIONS_PER_VARIABLE * max(problem.space.dimension, 1))
            budget = (problem.suggested_budget or usual).replace(target=budget.target)
            self.notes.append(f"No limit was given, so the budget is {budget}.")
        budget = budget.sized(problem.space.dimension)
        recipe = self.optimizer.recipe(problem, budget)
        if recipe.name != self.optimizer.name:
            self.notes.append(f"{self.optimizer.name} picked {recipe.name}: {recipe.about.splitlines()[0]}")
        seed = draw_seed() if seed is None else seed
        self.engine = Engine(problem, recipe, budget, seed, top, outset or Outset(record, points))

    def run(self, workers: int = 1, callback: Callback | None = None) -> Result:
        """Search on so many processes, calling `callback` after each generation, and let the problem conclude."""
        with Runner(Means(workers)) as runner:
            return self.run_on(runner, callback)

    def run_on(self, runner: Runner, callback: Callback | None = None) -> Result:
        """Like `run`, with a runner that the follow-up searches share."""
        engine = self.engine
        if engine.problem.objectives > 1:
            import moocore  # noqa: F401  (before the clock starts)
        with self._interruptible():
            stopped_by = runner.run(engine, [Caller(callback, engine.meter, engine.history)] if callback else [])
            return self.conclude(stopped_by, runner)

    def conclude(self, stopped_by: str, runner: Runner) -> Result:
        """The result of the search, which has stopped, as its problem completes it."""
        engine = self.engine
        result = self._result(stopped_by)
        if result.top:
            engine.problem.space.check_resolution(result.x)
        engine.problem.conclude(result, _FollowUps(self, runner))
        result.seconds = engine.meter.seconds()
        return result

    def _result(self, stopped_by: str) -> Result:
        result = result_of(self.engine, stopped_by)
        result.notes[:0] = self.notes
        return result

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        try:
            yield
        except (KeyboardInterrupt, SystemError) as error:
            cause: BaseException | None = error
            while isinstance(cause, SystemError):  # as which Ctrl-C leaves a function that numba has compiled
                cause = cause.__cause__
            if not isinstance(cause, KeyboardInterrupt):
                raise
            raise Interrupted(self._result("interrupted")) from None


class _FollowUps:
    """The `Solve` that a problem concludes with."""

    def __init__(self, main: Search, runner: Runner) -> None:
        self._main = main
        self._runner = runner
        self._seeds = stream(main.engine.seed, FOLLOW_UP)

    def __call__(self, problem: Problem, budget: Budget | None = None) -> Result:
        main = self._main
        seed = int(self._seeds.integers(2**32))
        return Search(problem, main.optimizer, budget or main.budget, seed, main.engine.top).run_on(self._runner)

    def keep[Data](self, compute: Callable[[], Data]) -> Data:
        return self._runner.keep(compute)
