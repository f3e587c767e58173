"""An operator's view of the search."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NoReturn, Protocol

from numpy.random import Generator

from metaopt.core.arrays import Floats
from metaopt.core.budget import Budget
from metaopt.core.population import Population
from metaopt.core.problem import Problem
from metaopt.core.space import Space, Values


class Stop(BaseException):
    """Ends the search from any depth. It is no `Exception`, so that no handler in an operator swallows it."""


class Context(Protocol):
    """Everything that an operator may know and do. Each place in a recipe has its own.

    Attributes:
        rng: The only source of randomness that an operator may use.
        problem: What is being solved.
        budget: The limits of the search.
        space: The variables as the genes see them: all real when the recipe searches through the prior.
        top: The number of distinct solutions that the user asked for.
        decode: From genes to the problem's values.
        encode: From the problem's values to genes.
        state: What this place remembers, for a quick operator; see `state_as`.
        shared: What operators tell each other.
        findings: What goes to the result's `details`.

    Checkpoints save the last three, so keep to arrays, populations, numbers, text, lists and dicts.
    """

    rng: Generator
    problem: Problem
    budget: Budget
    space: Space
    top: int
    decode: Callable[[Floats], Values]
    encode: Callable[[Values], Floats]
    state: dict[str, Any]
    shared: dict[str, Any]
    findings: dict[str, Any]

    @property
    def generation(self) -> int:
        """The number of the current generation, from 1; 0 during the start."""

    @property
    def progress(self) -> float:
        """From 0 to 1, by evaluations or generations, and by time only when no other limit is set."""

    @property
    def spent(self) -> float:
        """Evaluations so far, with the work that was charged."""

    @property
    def remaining(self) -> float:
        """Evaluations left; infinite if they have no limit."""

    @property
    def seconds(self) -> float:
        """The time that the search has taken."""

    @property
    def best(self) -> Population:
        """The best individual so far, as a population of one; with several objectives, a random one of the front."""

    @property
    def under_way(self) -> Floats:
        """The genes of points that are being evaluated elsewhere, as in an asynchronous search."""

    def record(self, latest: int | None = None) -> Population:
        """All that has been evaluated, or the `latest` so many, in order. Of a very long search, the latest only."""

    def state_as[State](self, kind: type[State], create: Callable[[], State] | None = None) -> State:
        """What this place remembers, as an instance of the dataclass `kind`. Assign to its fields to change it.

        The first call, and the first after a restart, makes it with `create`, or else with `kind()`.
        """

    def evaluate(self, population: Population) -> Population:
        """The population with its pending rows scored. When the budget runs out, the search ends inside this call."""

    def run(self, steps: Sequence[Any], population: Population, scope: object = "") -> Population:
        """Apply the operators in `steps` in order. Calls with different `scope` keep separate state."""

    def draw(self, uniform: Floats) -> Floats:
        """Genes for a start: points of the unit cube, made plausible by the problem's prior if it has one."""

    def start(self, size: int) -> Population:
        """A new, evaluated population from the recipe's start."""

    def forget(self) -> None:
        """Clear the state of all operators inside this one."""

    def charge(self, evaluations: float) -> None:
        """Pay for work that bypasses the objective, in whole-evaluation equivalents, before doing it.

        The search ends here if less than that remains.
        """

    def note(self, line: str) -> None:
        """Tell the user something in the result, once."""

    def untimed(self) -> AbstractContextManager[None]:
        """Keep an import or a compilation off the clock: `with context.untimed(): ...`."""

    def stop(self, reason: str) -> NoReturn:
        """End the search; `reason` becomes the result's `stopped_by`."""
        raise Stop(reason)
