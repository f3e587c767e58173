"""From a problem and an optimizer to a result."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.budget import Budget
from metaopt.core.component import plain_errors
from metaopt.core.context import Stop
from metaopt.core.errors import InputError
from metaopt.core.pareto import default_reference, hypervolume
from metaopt.core.population import Population
from metaopt.core.problem import Problem
from metaopt.core.recipe import read_optimizer
from metaopt.core.result import Entry, Milestone, Result
from metaopt.engine.engine import Engine
from metaopt.engine.evaluator import Evaluator
from metaopt.engine.seeds import FOLLOW_UP, draw_seed, stream

EVALUATIONS_PER_VARIABLE = 1000


@dataclass(frozen=True)
class Status:
    """What a callback learns after each generation."""

    generation: int
    evaluations: int
    progress: float
    value: float | None  # the best feasible one so far
    population: Population


Callback = Callable[[Status], bool | None]
"""Called after each generation. Returning True ends the run."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a search; `result` holds the best so far."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


class Search:
    """One optimizer on one problem. Making it checks everything; `run` does the work."""

    def __init__(
        self,
        problem: Problem,
        optimizer: Any = "auto",
        budget: Budget | None = None,
        seed: int | None = None,
        top: int = 1,
    ) -> None:
        with plain_errors():
            self.optimizer = read_optimizer(optimizer)
        self.budget = budget = budget or Budget()
        self.notes = []
        if not budget.is_finite:
            usual = Budget(evaluations=EVALUATIONS_PER_VARIABLE * max(problem.space.dimension, 1))
            budget = (problem.suggested_budget or usual).replace(target=budget.target)
            self.notes.append(f"No limit was given, so the budget is {budget}.")
        recipe = self.optimizer.recipe(problem, budget)
        if recipe.name != self.optimizer.name:
            self.notes.append(f"{self.optimizer.name} picked {recipe.name}: {recipe.about.splitlines()[0]}")
        self.engine = Engine(problem, recipe, budget, draw_seed() if seed is None else seed, top)

    def run(
        self, workers: int = 1, callback: Callback | None = None, attach: Callable[[Engine], None] | None = None
    ) -> Result:
        """Search and conclude. `attach` may restore and observe the engine first."""
        if not isinstance(workers, int | np.integer) or workers < 1:
            raise InputError(f"workers must be a whole number from 1, not {workers}")
        engine = self.engine
        if engine.problem.objectives > 1:
            import moocore  # noqa: F401  (before the clock starts)
        if callback:
            engine.after_generation.append(lambda engine: _report(engine, callback))
        with closing(Evaluator(engine.problem, workers)) as engine.source:
            engine.set_clock(0)
            if attach:
                attach(engine)
            with self._interruptible():
                stopped_by = engine.run()
        result = self._result(stopped_by)
        seeds = stream(engine.seed, FOLLOW_UP)

        def solve(problem: Problem, budget: Budget | None = None) -> Result:
            return Search(problem, self.optimizer, budget or self.budget, int(seeds.integers(2**32)), engine.top).run()

        with self._interruptible():
            engine.problem.conclude(result, solve)
        result.seconds = engine.clock()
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

    def _result(self, stopped_by: str) -> Result:
        engine, problem = self.engine, self.engine.problem
        members = engine.archive.settled()
        is_answer = (members.violation == 0) & (members.cost < np.inf).all(axis=tuple(range(1, members.cost.ndim)))
        answers = members[is_answer]
        if is_front := problem.objectives > 1:
            answers = answers[np.lexsort(answers.cost.T[::-1])]
        rows = engine.coding.decode(answers.genes)
        values = (answers.cost * engine.signs).tolist()
        entries = [Entry(value=v, solution=problem.space.solution(row)) for v, row in zip(values, rows, strict=True)]
        result = Result(
            value=None,
            solution=None,
            feasible=bool(entries),
            top=[] if is_front else entries[: engine.top],
            front=entries if is_front else [],
            evaluations=engine.evaluations,
            work=engine.work,
            failed=engine.failed,
            generations=engine.generation,
            seconds=engine.clock(),
            stopped_by=stopped_by,
            seed=engine.seed,
            optimizer=engine.recipe.name,
            direction="maximize" if is_front or engine.signs[0] < 0 else "minimize",
            details=dict(engine.states.get("findings", {})),
            notes=[*self.notes, *engine.states.get("notes", {})],
            operators={name: account for name, account in engine.accounts.items() if name},
            history=list(engine.history),
            seconds_left=(engine.budget.seconds or np.inf) - engine.clock(),
        )
        if entries and is_front:
            result.x = rows
            _measure_front(result, answers.cost, problem)
        elif entries:
            result.value, result.solution, result.x = entries[0]["value"], entries[0]["solution"], rows[0]
        if engine.failed:
            result.notes.append(f"{engine.failed:,} of {engine.evaluations:,} evaluations failed or gave NaN.")
        if not entries and engine.history:
            result.notes.append(
                "On repetition, the best candidates broke their noisy constraints; add a margin to those."
            )
        if stopped_by == "stalled":
            result.notes.append("The search stopped early because it proposed nothing new.")
        return result


def _measure_front(result: Result, cost: Floats, problem: Problem) -> None:
    reference = default_reference(cost) if problem.reference is None else problem.reference * problem.signs
    result.value = hypervolume(cost, reference)
    result.details |= {"hypervolume": result.value, "reference_point": (reference * problem.signs).tolist()}
    if problem.reference is None:
        result.notes.append(
            "The hypervolume is measured from this front's own corner, so it compares with no other run's."
        )
    result.details["directions"] = list(problem.direction)
    result.history = [Milestone(result.evaluations + result.work, result.generations, result.seconds, result.value)]


def _report(engine: Engine, callback: Callback) -> None:
    value = engine.history[-1].value if engine.history else None
    answer = callback(Status(engine.generation, engine.evaluations, engine.progress(), value, engine.population))
    if isinstance(answer, bool | np.bool_) and answer:
        raise Stop("callback")
