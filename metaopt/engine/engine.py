"""One search: its parts, put together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from metaopt.core.budget import Budget
from metaopt.core.context import Context, Stop
from metaopt.core.errors import InputError
from metaopt.core.evaluations import Evaluations
from metaopt.core.population import Population
from metaopt.core.problem import Problem
from metaopt.core.recipe import Recipe
from metaopt.core.space import Coding, Values
from metaopt.engine.archive import Archive
from metaopt.engine.evaluator import Evaluator, InProcess
from metaopt.engine.front import Front
from metaopt.engine.gate import Gate
from metaopt.engine.loop import Loop
from metaopt.engine.meter import Meter
from metaopt.engine.observers.history import History
from metaopt.engine.observers.noise import Noise, Reserve
from metaopt.engine.observers.observer import Audience, Observer
from metaopt.engine.observers.profiler import Profiler
from metaopt.engine.observers.trace import Trace
from metaopt.engine.pinned import Pinned
from metaopt.engine.place import Place, Surroundings, check_size
from metaopt.engine.record import Record
from metaopt.engine.repeats import Repeats, repeats_are_likely
from metaopt.engine.seeds import LABELS, OPERATORS, stream


@dataclass(frozen=True)
class Outset:
    """What a search is given to start from."""

    known: Evaluations | None = None  # they cost nothing
    points: Values | None = None  # they are evaluated first
    under_way: Values | None = None  # they are being evaluated elsewhere
    attempt: int = 0  # tells searches apart that have the same seed and the same points


class Engine:
    """Runs `recipe` on `problem` within a finite `budget`."""

    def __init__(
        self, problem: Problem, recipe: Recipe, budget: Budget, seed: int, top: int = 1, outset: Outset | None = None
    ) -> None:
        outset = outset or Outset()
        known = outset.known
        self.problem = problem
        self.recipe = recipe
        self.seed = seed
        self.top = top
        if budget.target is not None and problem.objectives > 1:
            raise InputError("a target is one value, but there are several objectives; remove it", ("budget",))
        space = problem.space.shuffled(stream(seed, LABELS))
        check_size(recipe.size(space.dimension), space)
        self.prior = problem.prior(space) if space.dimension else None
        is_through_prior = recipe.prior and self.prior is not None
        coding: Coding = self.prior if recipe.prior and self.prior is not None else space

        inherited = len(known or ())
        outside = [
            rows for rows in (known and known.values, outset.points) if isinstance(rows, np.ndarray) and len(rows)
        ]
        given_genes = np.empty((0, space.dimension))
        if outside:
            coding = Pinned(coding, np.concatenate(outside))
            given_genes = coding.genes

        self._reserve = Reserve.of(problem, budget, top)
        self.meter = Meter(budget, self._reserve.evaluations, self._reserve.time_share)
        self.record = Record(problem.space, coding, problem.signs, inherited + (budget.evaluations or math.inf))
        empty = self.record.population(range(0))
        kind = Archive if problem.objectives == 1 else Front
        self.archive = kind(empty, max(top, self._reserve.finalists), coding)
        self.history = History(self.meter, problem.signs[0])
        self.profiler = Profiler()
        self.loop = Loop(recipe, self.meter, empty)

        given = empty.spawn(given_genes[inherited:])
        if known:
            self.record.add(given_genes[:inherited], known.scores)
            scored = Population.scored(given_genes[:inherited], known.scores, problem.signs)
            self.archive.add(scored)
            given = given.join(scored.fittest(inherited))
        self._repeats = None
        if problem.repeats == 1 and (inherited or repeats_are_likely(problem)):
            self._repeats = Repeats(self.record, inherited, grows=repeats_are_likely(problem))

        under_way = given_genes[:0] if outset.under_way is None else coding.encode(outset.under_way)
        begun = len(given) + len(under_way)

        self.states: dict[str, dict[str, Any]] = {}
        self.trace = Trace(recipe, space.dimension, self.meter, self.profiler, self.states)
        self._rng = stream(seed, OPERATORS)
        self._surroundings = Surroundings(
            problem=problem,
            recipe=recipe,
            space=space.unit_cube if is_through_prior else space,
            prior=None if is_through_prior else self.prior,
            rng=self._rng,
            top=top,
            given=given,
            under_way=under_way,
            continuation=stream(seed, OPERATORS, begun, outset.attempt) if begun else None,
            states=self.states,
            meter=self.meter,
            record=self.record,
            archive=self.archive,
            profiler=self.profiler,
            trace=self.trace,
        )

    def run(self, evaluator: Evaluator | None = None, observers: Sequence[Observer] = ()) -> str:
        """Search until something ends it, and return what did. By default, candidates are evaluated here."""
        audience = self._audience(observers)
        gate = self._gate(evaluator, audience)
        stopped_by = self._loop_until_stopped(gate, audience)
        for tell in audience.search_ended:
            tell(self.loop.population, gate.measure)
        return stopped_by

    def search(self, evaluator: Evaluator) -> str:
        """Like `run`, without the measurements that settle a noisy answer."""
        audience = self._audience(())
        return self._loop_until_stopped(self._gate(evaluator, audience), audience)

    def _loop_until_stopped(self, gate: Gate, audience: Audience) -> str:
        self.profiler.skip()
        try:
            self.loop.run(Place(self._surroundings, gate), audience)
        except Stop as stop:
            return str(stop)

    def context(self) -> Context:
        """A context in which to apply operators by hand."""
        return Place(self._surroundings, self._gate(None, self._audience(())))

    def _audience(self, observers: Sequence[Observer]) -> Audience:
        noise = Noise(self._reserve, self.meter, self.archive, self.top)
        return Audience([self.archive, self.history, self.profiler, self.trace, noise, *observers])

    def _gate(self, evaluator: Evaluator | None, audience: Audience) -> Gate:
        evaluator = evaluator or InProcess(self.problem)
        return Gate(self.meter, self.record, self._repeats, self.archive, evaluator, audience)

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
