"""An operator's view of the run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.operator import Operator
from metaopt.core.population import Population

if TYPE_CHECKING:
    from metaopt.engine.engine import Engine


def new_account() -> dict[str, float]:
    return {"evaluations": 0, "improvements": 0, "seconds": 0.0}


class Stop(BaseException):
    """Ends the run from any depth; not an `Exception`, so that no handler in an operator swallows it."""


class Context:
    """Everything that an operator may know and do. Each place in a recipe has its own."""

    def __init__(self, engine: Engine, place: str = "", name: str = "") -> None:
        self._engine, self._place = engine, place
        self._inner: dict[tuple[object, int], Context] = {}
        self._account = engine.accounts.setdefault(name, new_account())
        self.rng = engine.rng  # the only source of randomness that an operator may use
        self.problem, self.budget = engine.problem, engine.budget
        self.space = engine.space  # as the genes see it: all real when the recipe searches through the prior
        self.decode, self.encode = engine.coding.decode, engine.coding.encode  # genes to the problem's values and back
        # These three are saved in checkpoints: keep to arrays, populations, numbers, text, lists and dicts.
        self.state: dict[str, Any] = engine.states.setdefault(place, {})  # what this place remembers
        self.shared: dict[str, Any] = engine.states.setdefault("shared", {})  # what operators tell each other
        self.findings: dict[str, Any] = engine.states.setdefault("findings", {})  # goes to the result's details

    @property
    def generation(self) -> int:
        """The number of the current generation, from 1; 0 during the start."""
        return self._engine.generation

    @property
    def progress(self) -> float:
        """From 0 to 1, by evaluations or generations, and by time only when no other limit is set."""
        return self._engine.progress()

    @property
    def spent(self) -> float:
        """Evaluations so far, with the work that was charged."""
        return self._engine.evaluations + self._engine.work

    @property
    def remaining(self) -> float:
        """Evaluations left; infinite if they have no limit."""
        return self._engine.limit - self.spent

    @property
    def seconds(self) -> float:
        """The time that the run has taken."""
        return self._engine.clock()

    @property
    def top(self) -> int:
        """The number of distinct solutions that the user asked for."""
        return self._engine.top

    @property
    def best(self) -> Population:
        """The best individual so far, as a population of one; with several objectives, a random one of the front."""
        if self.problem.objectives == 1:
            return self._engine.archive.best
        front = self._engine.archive.settled()
        return front[self.rng.integers(len(front), size=1)]

    def state_as[State](self, kind: type[State], create: Callable[[], State] | None = None) -> State:
        """What this place in the recipe remembers, as an instance of the dataclass `kind`.

        The first call, and the first after a restart, makes it with `create`, or else with `kind()`.
        """
        if not self.state:
            self.state.update(vars((create or kind)()))
        state = object.__new__(kind)
        state.__dict__ = self.state  # a view, so that one dict serves checkpoints and `forget`
        return state

    def evaluate(self, population: Population) -> Population:
        """The population with its pending rows scored. When the budget runs out, the run ends inside this call."""
        if not np.count_nonzero(population.pending):
            return population
        self._engine.turn_to(population.mover or self._account)
        population = self._engine.evaluate(population)
        self._engine.turn_to(self._account)
        return population

    def run(self, steps: Sequence[Operator], population: Population, scope: object = "") -> Population:
        """Apply inner operators in order. Calls with different `scope` keep separate state."""
        engine = self._engine
        for index, operator in enumerate(steps):
            if (inner := self._inner.get((scope, index))) is None:
                inner = self._inner[scope, index] = Context(engine, f"{self._place}/{scope}.{index}", operator.name)
            engine.turn_to(inner._account)
            after = (operator.at(self.progress) if operator.schedules else operator).step(population, inner)
            if not isinstance(after, Population) or not len(after.genes):
                found = "an empty one" if isinstance(after, Population) else type(after).__name__
                raise TypeError(f"{operator.name} must return a Population, as population.moved(genes) is, not {found}")
            if after.mover is None:
                after.mover = inner._account
            population = after
        engine.turn_to(self._account)
        return population

    def draw(self, uniform: Floats) -> Floats:
        """Genes for a start: points of the unit cube, made plausible by the problem's prior if it has one."""
        prior = self._engine.prior
        return uniform if prior is None or prior is self._engine.coding else self.encode(prior.decode(uniform))

    def start(self, size: int) -> Population:
        """A new, evaluated population from the recipe's start."""
        self._engine.check_size(size)
        start, uniform = self._engine.recipe.start, self.rng.random((size, self.space.dimension))
        population = self._engine.empty.spawn(uniform if start else self.draw(uniform))
        return self.evaluate(self.run(start, population, "start"))

    def forget(self) -> None:
        """Clear the state of all operators inside this one."""
        for place, state in self._engine.states.items():
            if place.startswith(f"{self._place}/"):
                state.clear()

    def charge(self, evaluations: float) -> None:
        """Pay for work that bypasses the objective, in whole-evaluation equivalents, before doing it.

        The run ends here if less than that remains.
        """
        if evaluations > self.remaining:
            self.stop("evaluations")
        self._engine.work += evaluations

    def note(self, line: str) -> None:
        """Tell the user something in the result, once."""
        self._engine.states.setdefault("notes", {})[line] = True

    def stop(self, reason: str) -> NoReturn:
        """End the run; `reason` becomes the result's `stopped_by`."""
        raise Stop(reason)

    @contextmanager
    def untimed(self) -> Iterator[None]:
        """Keep an import or a compilation off the run's clock."""
        started = self._engine.clock()
        try:
            yield
        finally:
            self._engine.set_clock(started)
