"""The loop that runs a recipe, and the one gate through which every evaluation passes."""

import math
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

from metaopt.core.arrays import Floats, least
from metaopt.core.budget import Budget
from metaopt.core.context import Context, Stop, new_account
from metaopt.core.errors import InputError
from metaopt.core.population import Population
from metaopt.core.problem import Problem
from metaopt.core.recipe import Recipe
from metaopt.core.result import Milestone
from metaopt.engine.archive import Archive
from metaopt.engine.evaluator import Evaluator, Source
from metaopt.engine.front import Front
from metaopt.engine.seeds import LABELS, OPERATORS, stream

MOST_GENES = 200_000_000  # population x variables; operators hold several copies at 8 bytes each
IDLE_GENERATIONS = 1000  # in a row without a new candidate, after which a search has stalled
MOST_MILESTONES = 2000
FINALISTS = 5  # of a noisy problem, from the archive and again from the last population
SAVED = ("generation", "evaluations", "work", "failed", "idle", "population", "states", "accounts")


class Engine:
    """One search. `budget` must be finite."""

    def __init__(self, problem: Problem, recipe: Recipe, budget: Budget, seed: int, top: int = 1) -> None:
        self.problem, self.recipe, self.budget, self.seed, self.top = problem, recipe, budget, seed, top
        self.source: Source = Evaluator(problem)
        self.after_batch: Callable[[Engine], None] | None = None
        self.after_generation: list[Callable[[Engine], None]] = []
        is_noisy, is_single = problem.repeats > 1, problem.objectives == 1
        if is_noisy and not is_single:
            raise InputError("repeats of a noisy objective work only with one objective")
        if budget.target is not None and (is_noisy or not is_single):
            raise InputError("a target needs one objective, and no noise by which luck could reach it", ("budget",))

        self.rng = stream(seed, OPERATORS)
        space = problem.space.shuffled(stream(seed, LABELS))
        self.prior = problem.prior(space) if space.dimension else None
        self.coding, self.space = (self.prior, space.unit_cube) if recipe.prior and self.prior else (space, space)
        self.check_size(recipe.size(space.dimension))
        self.signs = problem.signs
        self._sign = np.array(self.signs[0]) if is_single else self.signs
        costs = np.empty((0,) if is_single else (0, problem.objectives))
        self.empty = Population(np.empty((0, space.dimension)), costs, np.empty(0), np.empty(0, bool), {})
        self.archive = (Archive if is_single else Front)(self.empty, max(top, FINALISTS * is_noisy), self.coding)
        self.reserve = 2 * max(top, FINALISTS) * problem.repeats * is_noisy
        if budget.evaluations:
            self.reserve = min(self.reserve, budget.evaluations // 4)
        self.limit = (budget.evaluations or math.inf) - self.reserve
        self.deadline = (budget.seconds or math.inf) * (0.75 if is_noisy else 1)
        self._target = None if budget.target is None else budget.target * self.signs[0]

        self.generation = self.evaluations = self.failed = self.idle = 0
        self.work = 0.0
        self.population = self.empty
        self.states: dict[str, dict[str, Any]] = {}
        self.accounts: dict[str, dict[str, float]] = {}
        self._account = new_account()
        self.history: list[Milestone] = []
        self.set_clock(0)

    def clock(self) -> float:
        return perf_counter() - self._started

    def set_clock(self, seconds: float) -> None:
        self._turned = perf_counter()
        self._started = self._turned - seconds

    def turn_to(self, account: dict[str, float]) -> None:
        """Book time and evaluations to one operator from now on."""
        now = perf_counter()
        self._account["seconds"] += now - self._turned
        self._account, self._turned = account, now

    def progress(self) -> float:
        if not self.budget.evaluations and not self.budget.generations:
            return min(1.0, self.clock() / self.deadline)
        by_generations = self.generation / (self.budget.generations or math.inf)
        return min(1.0, max(by_generations, (self.evaluations + self.work) / self.limit))

    def check_size(self, size: int) -> None:
        if size * max(len(self.problem.space.template), 10) > MOST_GENES:
            message = f"a population of {size:,} is too large: population x variables may be at most {MOST_GENES:,}"
            raise InputError(message, ("optimizer", "population"))

    def run(self) -> str:
        """Search until something ends it, and return what did."""
        context = Context(self)
        try:
            if not self.space.dimension:
                context.evaluate(self.empty.spawn(np.empty((1, 0))))
                raise Stop("exhausted")
            if not len(self.population):
                self.population = context.start(self.recipe.size(self.space.dimension))
            while True:
                self._advance(context)
        except Stop as stop:
            self.turn_to(new_account())
            if self.reserve and len(self.archive.members):
                self._settle_noise()
            return str(stop)

    def _advance(self, context: Context) -> None:
        if self.generation == self.budget.generations:
            raise Stop("generations")
        if self.idle >= IDLE_GENERATIONS:
            raise Stop("stalled")
        if self.clock() >= self.deadline:
            raise Stop("seconds")
        self.generation += 1
        spent = self.evaluations + self.work
        self.population = context.evaluate(context.run(self.recipe.steps, self.population))
        self.idle = self.idle + 1 if self.evaluations + self.work == spent else 0
        self.archive.end_generation()
        for observer in self.after_generation:
            observer(self)

    def evaluate(self, population: Population) -> Population:
        """Score the pending rows, as far as the budget allows."""
        rows = population.pending.nonzero()[0]
        is_whole = len(rows) == len(population.genes)
        genes = population.genes if is_whole else population.genes.take(rows, axis=0)
        room = self.limit - self.evaluations - self.work
        if room < 1:
            raise Stop("evaluations")
        if room < len(genes):
            genes = genes[: int(room)]
        pieces, at = [], 0
        for value, violation in self.source(self.coding.decode(genes), self.evaluations):
            pieces.append(piece := self._scored(genes[at : (at := at + len(value))], value, violation))
            self._account["evaluations"] += len(value)
            if self.archive.add(piece):
                self._account["improvements"] += 1
                self._mark_milestone(len(genes) - at)
            if self.after_batch:
                self.after_batch(self)
            if self.clock() >= self.deadline:
                raise Stop("seconds")
        best = self.archive.best
        if self._target is not None and best.violation[0] == 0 and best.cost[0] <= self._target:
            raise Stop("target")
        if room - len(genes) < 1:
            raise Stop("evaluations")

        scored = pieces[0] if len(pieces) == 1 else pieces[0].join(*pieces[1:])
        if is_whole:
            return Population(population.genes, scored.cost, scored.violation, scored.pending, population.memory)
        cost, violation = population.cost.copy(), population.violation.copy()
        cost[rows], violation[rows] = scored.cost, scored.violation
        return Population(population.genes, cost, violation, np.zeros(len(cost), bool), population.memory)

    def _scored(self, genes: Floats, value: Floats, violation: Floats) -> Population:
        """Count evaluations, and turn their values into costs that rank NaN last."""
        self.evaluations += len(genes)
        cost = value * self._sign
        if math.isnan(least(cost) + least(violation)):
            failed = np.isnan(cost).reshape(len(cost), -1).any(axis=1) | np.isnan(violation)
            self.failed += int(failed.sum())
            cost[failed], violation = np.inf, np.where(failed, np.inf, violation)
        return Population(genes, cost, violation, np.zeros(len(genes), bool), {})

    def _mark_milestone(self, rows_to_come: int) -> None:
        best = self.archive.best
        if best.violation[0] == 0 and math.isfinite(cost := float(best.cost[0])):
            # Dated at its batch's end, so that the history does not depend on how the batch was cut.
            spent = self.evaluations + rows_to_come + self.work
            if self.history and self.history[-1].evaluations == spent:
                self.history.pop()
            self.history.append(Milestone(spent, self.generation, self.clock(), cost * float(self.signs[0])))
            if len(self.history) > MOST_MILESTONES:  # thin out evenly on a logarithmic axis
                step = math.log(spent + 1) / (MOST_MILESTONES // 2)
                self.history = list({int(math.log(mark.evaluations) / step): mark for mark in self.history}.values())

    def _settle_noise(self) -> None:
        """Spend the reserve on the finalists, and rank them by the mean of those fresh values alone."""
        count = self.reserve if self.clock() < self.deadline else min(self.reserve, self.evaluations // 3 + 1)
        pool = self.population.fittest(FINALISTS).join(self.archive.members)
        finalists = self.archive.distinct(pool, max(1, count // self.problem.repeats))
        owner = np.arange(count) % len(finalists)
        pieces = self.source(self.coding.decode(finalists.genes[owner]), self.evaluations)
        value, violation = map(np.concatenate, zip(*pieces, strict=True))
        fresh = self._scored(finalists.genes[owner], value, violation)
        for row in range(len(finalists)):  # a failed repeat says nothing, and most of the others must be feasible
            repeats = fresh[(owner == row) & (fresh.violation < np.inf)] or fresh[owner == row]
            finalists.cost[row], finalists.violation[row] = repeats.cost.mean(), np.median(repeats.violation)
        self.archive.members = finalists.fittest(self.top)

    def snapshot(self) -> dict[str, Any]:
        """All that a run needs to go on from the end of a generation."""
        return {name: getattr(self, name) for name in SAVED} | {
            "archive": self.archive.snapshot(),
            "history": [list(mark) for mark in self.history],
            "rng": self.rng.bit_generator.state,
            "seconds": self.clock(),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        for name in SAVED:
            setattr(self, name, snapshot[name])
        self.history = [Milestone(*mark) for mark in snapshot["history"]]
        self.archive.restore(snapshot["archive"])
        self.rng.bit_generator.state = snapshot["rng"]
        self.set_clock(snapshot["seconds"])
