"""One search: its parts, put together."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from metaopt.core.budget import Budget
from metaopt.core.context import Context, Stop
from metaopt.core.errors import InputError
from metaopt.core.population import Population
from metaopt.core.problem import Problem
from metaopt.core.recipe import Recipe
from metaopt.core.space import Values
from metaopt.engine.archive import Archive
from metaopt.engine.evaluation.evaluator import Evaluator, InProcess
from metaopt.engine.front import Front
from metaopt.engine.gate import Books, Gate, Payer
from metaopt.engine.loop import Loop
from metaopt.engine.meter import Meter
from metaopt.engine.observer import Audience, Observer
from metaopt.engine.observers.history import History
from metaopt.engine.observers.noise import Noise, Reserve
from metaopt.engine.observers.profiler import Profiler
from metaopt.engine.observers.trace import Trace
from metaopt.engine.outset import Outset
from metaopt.engine.pinned import Pinned
from metaopt.engine.place import Place, Surroundings, check_size
from metaopt.engine.record import Record
from metaopt.engine.repeats import Repeats, repeats_are_likely
from metaopt.engine.seeds import LABELS, OPERATORS, stream


class Engine:
    """Runs `recipe` on `problem` within a finite `budget`."""

    def __init__(
        self, problem: Problem, recipe: Recipe, budget: Budget, seed: int, top: int = 1, outset: Outset | None = None
    ) -> None:
        self.problem = problem
        self.recipe = recipe
        self.seed = seed
        self.top = top
        self.outset = outset = outset or Outset()
        if budget.target is not None and problem.objectives > 1:
            raise InputError("a target is one value, but there are several objectives; remove it", ("budget",))
        space = problem.space.shuffled(stream(seed, LABELS))
        check_size(recipe.size(space.dimension), space)
        self.prior = problem.prior(space) if space.dimension else None
        is_through_prior = recipe.prior and self.prior is not None
        self.coding = Pinned(self.prior if self.prior and is_through_prior else space)

        inherited = len(outset.known or ())
        self._reserve = Reserve.of(problem, budget, top)
        self.meter = Meter(budget, self._reserve.evaluations, self._reserve.time_share)
        self.record = Record(problem, self.coding, inherited + (budget.evaluations or math.inf))
        empty = self.record.population(range(0))
        kind = Archive if problem.objectives == 1 else Front
        self.archive = kind(empty, max(top, self._reserve.finalists), self.coding)
        self.history = History(self.meter, problem.signs[0])
        self.profiler = Profiler()
        self.loop = Loop(recipe, self.meter, empty)
        self.states: dict[str, dict[str, Any]] = {}
        self.trace = Trace(recipe, space.dimension, self.meter, self.profiler, self.states)
        self._rng = stream(seed, OPERATORS)

        given = self._take_in(outset, empty)
        self._widths = {kind: columns.shape[1] for kind, columns in given.memory.items()}
        self._repeats = None
        if problem.repeats == 1 and (inherited or repeats_are_likely(problem)):
            self._repeats = Repeats(self.record, inherited, grows=repeats_are_likely(problem))
        begun = len(given) + (0 if outset.under_way is None else len(outset.under_way))
        self._surroundings = Surroundings(
            problem=problem,
            recipe=recipe,
            space=space.unit_cube if is_through_prior else space,
            prior=None if is_through_prior else self.prior,
            rng=self._rng,
            top=top,
            given=given,
            first_generation=self.meter.generation,
            continuation=stream(seed, OPERATORS, begun, outset.number) if begun else None,
            states=self.states,
            meter=self.meter,
            record=self.record,
            archive=self.archive,
            profiler=self.profiler,
            trace=self.trace,
        )

    def _take_in(self, outset: Outset, empty: Population) -> Population:
        """Enter what is known, and return the individuals to start from: the new points, and then the best known."""
        if outset.effort:
            for part in (self.meter, self.history, self.profiler, self.trace):
                part.restore(outset.effort)
        given = empty if outset.points is None else empty.spawn(self.coding.pin(outset.points))
        if not outset.known:
            return given
        genes = self.coding.pin(outset.known.values)
        self.record.add(genes, outset.known.scores)
        known = Population.scored(genes, outset.known.scores, self.record.signs)
        self.archive.add(known)
        if self.problem.objectives == 1 and not self.history.milestones:
            self.history.improved(self.archive.best, self.meter.spent())
        return given.join(known.fittest(len(known)))

    def start_clock(self) -> None:
        """Leave out the time since the engine was made."""
        self.meter.set_seconds(self.outset.effort["seconds"] if self.outset.effort else 0)

    def books(self, observers: Sequence[Observer] = ()) -> Books:
        """Where one `run` enters its evaluations."""
        noise = Noise(self._reserve, self.meter, self.archive, self.top)
        audience = Audience([self.archive, self.history, self.profiler, self.trace, noise, *observers])
        return Books(self.meter, self.record, self._repeats, self.archive, audience, self._widths)

    def run(self, evaluator: Evaluator | None = None, observers: Sequence[Observer] = ()) -> str:
        """Search until something ends it, and return what did. By default, candidates are evaluated here."""
        books = self.books(observers)
        return self.run_with(books, partial(books.enter_all, evaluator or InProcess(self.problem)))

    def run_with(self, books: Books, pay: Payer, under_way: Callable[[], Values] | None = None) -> str:
        """Like `run`, for a caller that enters the evaluations itself, and may have others `under_way`."""
        gate = Gate(self.problem, books, pay)
        self.profiler.skip()
        try:
            if not len(self.loop.population):
                books.check_budget()  # what is known may be good enough
            self.loop.run(Place(self._surroundings, gate, under_way or self._under_way), books.audience)
        except Stop as stop:
            stopped_by = str(stop)
        books.is_searching = False
        for tell in books.audience.search_ended:
            tell(self.loop.population, gate.measure)
        return stopped_by

    def context(self) -> Context:
        """A context in which to apply operators by hand."""
        books = self.books()
        gate = Gate(self.problem, books, partial(books.enter_all, InProcess(self.problem)))
        return Place(self._surroundings, gate, self._under_way)

    def _under_way(self) -> Values:
        return self.problem.space.no_points if self.outset.under_way is None else self.outset.under_way

    def pay_for_repeats(self) -> None:
        """Evaluate known candidates again, as a search must that was begun without a record."""
        self._repeats = None

    def snapshot(self) -> dict[str, Any]:
        """All that the search needs to go on from the end of a generation."""
        own = {"states": self.states, "rng": self._rng.bit_generator.state}
        return self.outcome() | own | self.loop.snapshot() | self.record.snapshot() | self.trace.snapshot()

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.restore_outcome(snapshot)
        self._rng.bit_generator.state = snapshot["rng"]
        self.loop.restore(snapshot)
        if self._repeats:
            self._repeats.rebuild()

    def outcome(self) -> dict[str, Any]:
        """The part of a snapshot from which a result is made."""
        states = {name: self.states.get(name, {}) for name in ("findings", "notes")}
        parts = (self.meter, self.archive, self.history, self.profiler)
        return {"states": states} | {key: value for part in parts for key, value in part.snapshot().items()}

    def restore_outcome(self, outcome: dict[str, Any]) -> None:
        self.states.update(outcome["states"])
        for part in (self.meter, self.archive, self.history, self.profiler, self.trace):
            part.restore(outcome)
        if "record" in outcome:
            self.record.restore(outcome)
