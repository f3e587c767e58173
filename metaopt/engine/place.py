"""The context of one place in a recipe."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from metaopt.core.arrays import Floats, zeros
from metaopt.core.context import Context
from metaopt.core.errors import InputError
from metaopt.core.operator import Operator
from metaopt.core.population import Population
from metaopt.core.problem import Problem
from metaopt.core.recipe import Recipe
from metaopt.core.space import Coding, Space, Values
from metaopt.engine.archive import Archive
from metaopt.engine.gate import Gate
from metaopt.engine.meter import Meter
from metaopt.engine.observers.profiler import Profiler
from metaopt.engine.observers.trace import Trace
from metaopt.engine.preconditions import admissible_start
from metaopt.engine.record import Record

MOST_GENES = 200_000_000  # population x variables; operators hold several copies at 8 bytes each


@dataclass(frozen=True)
class Surroundings:
    """What all places of one search share."""

    problem: Problem
    recipe: Recipe
    space: Space  # as the genes see it
    prior: Coding | None  # through which starts draw, unless the whole search goes through it
    rng: Generator
    top: int
    given: Population  # the points that the search was given to start from, best first
    first_generation: int  # above 0 in an extension
    continuation: Generator | None  # takes over from `rng` after the start, if the search goes on from other points
    states: dict[str, dict[str, Any]]  # by place, and "shared", "findings" and "notes"
    meter: Meter
    record: Record
    archive: Archive
    profiler: Profiler
    trace: Trace


class Place(Context):
    """An operator's view of the search. `Context` documents it."""

    def __init__(
        self, search: Surroundings, gate: Gate, under_way: Callable[[], Values], path: str = "", name: str = ""
    ) -> None:
        self._under_way = under_way
        self._search = search
        self._gate = gate
        self._path = path
        self._meter = search.meter
        self._turn_to = search.profiler.turn_to
        self._account = search.profiler.account(name)
        self._inner: dict[tuple[object, int], Place] = {}
        self.rng = search.rng
        self.problem = search.problem
        self.budget = search.meter.budget
        self.space = search.space
        self.top = search.top
        self.decode = search.record.coding.decode
        self.encode = search.record.coding.encode
        self.state = search.states.setdefault(path, {})
        self.shared = search.states.setdefault("shared", {})
        self.findings = search.states.setdefault("findings", {})

    @property
    def generation(self) -> int:
        return self._meter.generation

    @property
    def progress(self) -> float:
        return self._meter.progress()

    @property
    def spent(self) -> float:
        return self._meter.spent()

    @property
    def remaining(self) -> float:
        return self._meter.remaining()

    @property
    def seconds(self) -> float:
        return self._meter.seconds()

    @property
    def best(self) -> Population:
        return self._search.archive.leader(self.rng)

    @property
    def under_way(self) -> Floats:
        values = self._under_way()
        return self.encode(values) if len(values) else np.empty((0, self.space.dimension))

    def record(self, latest: int | None = None) -> Population:
        rows = self._search.record.kept()
        return self._search.record.population(rows if latest is None else rows[max(len(rows) - latest, 0) :])

    def state_as[State](self, kind: type[State], create: Callable[[], State] | None = None) -> State:
        if not self.state:
            self.state.update(vars((create or kind)()))
        state = object.__new__(kind)
        state.__dict__ = self.state  # a view, so that one dict serves checkpoints and `forget`
        return state

    def evaluate(self, population: Population) -> Population:
        pending = population.pending
        if pending is zeros(len(pending), bool) or not len(rows := pending.nonzero()[0]):
            return population
        self._turn_to(population.mover or self._account)
        population = self._gate.evaluate(population, rows)
        self._turn_to(self._account)
        return population

    def run(self, steps: Sequence[Operator], population: Population, scope: object = "") -> Population:
        for index, operator in enumerate(steps):
            inner = self._inner.get((scope, index))
            if inner is None:
                inner = Place(self._search, self._gate, self._under_way, f"{self._path}/{scope}.{index}", operator.name)
                self._inner[scope, index] = inner
                self._search.trace.watch(inner._path, operator.name)
            self._turn_to(inner._account)
            if operator.schedules:
                operator = operator.at(self._meter.progress())
            population = operator.step(population, inner)
            if not isinstance(population, Population) or not len(population.genes):
                found = "an empty one" if isinstance(population, Population) else type(population).__name__
                raise TypeError(f"{operator.name} must return a Population, as population.moved(genes) is, not {found}")
            population.credit(inner._account)
        self._turn_to(self._account)
        return population

    def draw(self, uniform: Floats) -> Floats:
        prior = self._search.prior
        return uniform if prior is None else self.encode(prior.decode(uniform))

    def start(self, size: int) -> Population:
        check_size(size, self.problem.space)
        search = self._search
        start = search.recipe.start
        uniform = self.rng.random((size, self.space.dimension))
        population = self.run(start, search.given.spawn(uniform if start else self.draw(uniform)), "start")
        if not search.continuation or self.generation > search.first_generation:  # a restart begins afresh
            return self.evaluate(self._admissible(population))
        given = search.given[: max(len(population), search.given.pending.sum())]
        begun = len(search.given) + len(self._under_way())
        rest = self._admissible(population)[begun:] if begun < len(population) else population[:0]
        self.rng.bit_generator.state = search.continuation.bit_generator.state
        return self.evaluate(given.join(rest))

    def _admissible(self, population: Population) -> Population:
        search = self._search
        is_first = not search.record.count and not search.continuation
        genes = admissible_start(population.genes, self.problem, self.space, search.record.coding, self.rng, is_first)
        return population if genes is population.genes else population.moved(genes)

    def forget(self) -> None:
        for path, state in self._search.states.items():
            if path.startswith(f"{self._path}/"):
                state.clear()

    def charge(self, evaluations: float) -> None:
        self._meter.charge(evaluations)

    def note(self, line: str) -> None:
        self._search.states.setdefault("notes", {})[line] = True

    @contextmanager
    def untimed(self) -> Iterator[None]:
        seconds = self._meter.seconds()
        try:
            yield
        finally:
            self._meter.set_seconds(seconds)
            self._search.profiler.skip()


def check_size(size: int, space: Space) -> None:
    """Refuse a population that would not fit in memory."""
    if size * max(len(space.template), 10) > MOST_GENES:
        message = f"a population of {size:,} is too large: population x variables may be at most {MOST_GENES:,}"
        raise InputError(message, ("optimizer", "population"))
