"""Ask and tell: the caller evaluates."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metaopt.api.exchange import Exchange
from metaopt.api.function_problem import Bounds, FunctionProblem
from metaopt.api.keeping import Keeper, Setup
from metaopt.api.minimize import checking_keywords, directions, goals_of, in_own_terms
from metaopt.api.runner import Means, Runner
from metaopt.api.scipy_habits import bound_pairs
from metaopt.api.starting import as_rows, point_of
from metaopt.core.errors import InputError
from metaopt.core.goals import Direction
from metaopt.core.result import Result
from metaopt.core.scores import Scores, as_constraints, as_numbers
from metaopt.core.space import Values
from metaopt.storage.folder import Folder


class AskTell:
    """A search that you drive. Told whole batches, it takes the same path as `minimize` with the same seed.

    Args:
        bounds: (low, high) pairs, or a `Space`.
        optimizer: A name, a dict with `name` and parameters, or a recipe.
        direction: "minimize" or "maximize"; a tuple of them for several objectives.
        constrained: Whether you will tell violations too.
        seed: Left out, one is drawn.
        top: How many of the best distinct solutions to report.
        evaluations, generations, seconds, target: The limits, as for `minimize`.
        objectives, limits: As for `minimize`. With names, tell a dict of outputs for each candidate.
        preconditions, x0: As for `minimize`.
        out: A new folder, to which each ask and tell is written at once.
        resume: Go on with the search in `out`. Candidates that were not told are handed out again.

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
        objectives: int | str | Sequence[str] = 1,
        limits: Mapping[str, Mapping[str, float]] | None = None,
        preconditions: Any = None,
        x0: Any = None,
        out: str | Path | None = None,
        resume: bool = False,
    ) -> None:
        goals = goals_of(objectives, direction, limits, 1e-4)
        bounds = bound_pairs(bounds, x0)
        self._problem = FunctionProblem(
            float, bounds, directions(objectives, direction), goals=goals, preconditions=preconditions
        )
        self._problem.constrained |= constrained
        self._problem.has_own_constraints = constrained or None  # violations may be told all the same
        self._folder = None if out is None else Folder(out)
        budget = {"evaluations": evaluations, "generations": generations, "seconds": seconds, "target": target}
        config = {
            "problem": self._problem,
            "optimizer": optimizer,
            "budget": budget,
            "seed": seed,
            "top": top,
            "x0": x0,
        }
        self._setup = Setup(config, usual_seed=self._folder.seed if self._folder and resume else None)
        self._asked: Values | None = None
        self._result: Result | None = None
        self._exchange: Exchange | None = None
        self._keeper: Keeper | None = None
        if self._folder is None:
            self._setup.search.engine.start_clock()
            self._exchange = Exchange(self._setup.search.engine)
            return
        with Keeper(self._setup, self._folder, resume) as keeper:  # the lock is not held between calls
            if self._folder.is_finished:
                self._result = in_own_terms(keeper.stored_result(), self._problem)
                return
            self._keeper = keeper
            self._setup.search.engine.start_clock()
            self._exchange = Exchange(self._setup.search.engine, [keeper.table], keeper.checkpoints.exchange_log)
            self._finish_if_done()

    @property
    def done(self) -> bool:
        """Whether the search has ended."""
        return self._exchange is None or self._exchange.stopped_by is not None

    def ask(self, count: int | None = None) -> Any:
        """The next candidates: a matrix for a list of bounds, a list of dicts for a `Space`.

        Args:
            count: How many new ones to hand out; there are fewer, or none, as the budget ends. Without it, the
                optimizer's next batch, with all candidates that have not been told yet.
        """
        if count is not None and (not isinstance(count, int | np.integer) or count < 1):
            raise InputError(f"ask takes a whole number from 1, not {count}")
        self._asked = values = self._running().ask(count)
        return [self._problem.space.solution(row) for row in values] if self._problem.by_name else values.copy()

    def tell(self, values: Any, violations: ArrayLike | None = None, candidates: Any = None) -> None:
        """Give results. Each counts towards the budget.

        Args:
            values: For each candidate, its value or its dict of outputs; NaN for one that failed.
            violations: A number for each, or a row with one per constraint; up to 0 is feasible.
            candidates: Any that were asked, in any order, or points that never were. Left out, those of the last ask.
        """
        exchange = self._running() if candidates is None or self._exchange is None else self._exchange
        points = self._last_asked(exchange) if candidates is None else self._points(candidates)
        if not len(points):
            raise InputError(
                f"there is nothing to tell, and {len(exchange.under_way)} candidates are under way; "
                "ask() without a count gives them again"
            )
        exchange.tell(points, self._scores(values, violations, len(points)))
        self._asked = None if candidates is None else self._asked
        self._result = None
        if self._keeper:
            self._finish_if_done()

    def result(self) -> Result:
        """The result. This ends a search that is not done, which can still be resumed from its folder."""
        if self._result is None:
            assert self._exchange is not None
            self._result = self._setup.search.conclude(self._exchange.close(), Runner(Means()))
        return self._result

    def _running(self) -> Exchange:
        if self._exchange is None or self._exchange.stopped_by:
            raise InputError("the search is done; its answer is in result()")
        return self._exchange

    def _last_asked(self, exchange: Exchange) -> Values:
        if self._asked is None:
            return exchange.under_way if len(exchange.under_way) else exchange.ask()
        if self._asked is not exchange.under_way and not exchange.is_under_way(self._asked):
            raise InputError("some candidates of the last ask were told already; say which these are, with candidates=")
        return self._asked

    def _points(self, candidates: Any) -> Values:
        space = self._problem.space
        points = []
        for place, row in as_rows(candidates, space, "candidates").items():
            try:
                points.append(point_of(row, space))
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
        return np.array(points)

    def _scores(self, values: Any, violations: ArrayLike | None, count: int) -> Scores:
        goals = self._problem.output_goals
        if goals:
            calls = [values] if isinstance(values, Mapping) else list(values)
            calls = [
                call if isinstance(call, Mapping) else dict.fromkeys(goals.names, _failure(call)) for call in calls
            ]
            for call in calls:
                goals.check(call)
            scores = goals.scores_of_calls(calls)
        else:
            scores = Scores(np.array(as_numbers(values), ndmin=1))
        objectives = self._problem.objectives
        shape = scores.objectives.shape
        if scores.objectives.size != count * objectives or (shape[0] != count and count > 1):
            raise InputError(f"{count} candidates were asked, so tell needs {count} values, not shape {shape}")
        scores.objectives = scores.objectives.reshape((count, objectives) if objectives > 1 else count)
        if violations is None:
            return scores
        columns = np.array(as_constraints(violations), ndmin=1)
        if len(columns) != count and count > 1:
            raise InputError(f"{count} candidates were asked, so tell needs {count} rows of violations")
        return scores.with_constraints(columns.reshape(count, -1), None, scores.tolerance)

    def _finish_if_done(self) -> None:
        assert self._keeper is not None and self._exchange is not None
        self._keeper.table.write()
        if self._exchange.stopped_by not in (None, "closed"):
            self._keeper.finish(self.result())


def _failure(told: Any) -> float:
    if told is not None and not (isinstance(told, float) and np.isnan(told)):
        raise InputError(f"the objectives have names, so tell a dict of outputs for each candidate, not {told!r:.60}")
    return np.nan
