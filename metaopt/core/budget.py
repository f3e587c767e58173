"""When a run ends."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import BeforeValidator, Field

from metaopt.core.component import Component


class PerVariable(Component):
    """A number of evaluations that grows with the problem."""

    per_variable: int = Field(ge=1, description="Evaluations for each of the problem's variables.")

    def __format__(self, spec: str) -> str:
        return f"{self.per_variable:{spec}} x variables"


def _read_count(count: Any) -> Any:
    """Before the union is tried, so that a fault in a mapping is not reported as "no whole number"."""
    return PerVariable.model_validate(count) if isinstance(count, Mapping) else count


if TYPE_CHECKING:
    Count = int  # as all see it who read it, since a search begins with `Budget.sized`
else:
    Count = Annotated[Annotated[int, Field(ge=1)] | PerVariable, BeforeValidator(_read_count)]


class Budget(Component):
    """Limits on a run. The first one that is reached ends it."""

    evaluations: Count | None = Field(
        None, description="Objective calls, plus the work that operators charge: a number, or `{per_variable: N}`."
    )
    generations: int | None = Field(None, ge=0, description="Passes through the recipe's steps, after the start.")
    seconds: float | None = Field(None, gt=0, description="Time, apart from imports, reading files and compiling.")
    target: float | None = Field(None, description="A value that is good enough, in the problem's own units.")

    @property
    def is_finite(self) -> bool:
        return (self.evaluations, self.generations, self.seconds) != (None, None, None)

    def sized(self, dimension: int) -> Self:
        """This budget for a problem with so many variables, with `evaluations` as a plain number."""
        count: object = self.evaluations
        if isinstance(count, PerVariable):
            return self.replace(evaluations=count.per_variable * max(dimension, 1))
        return self

    def __str__(self) -> str:
        limits = [f"{value:,} {key}" for key, value in self if value is not None and key != "target"]
        return " or ".join(limits + ([] if self.target is None else [f"a value of {self.target:g}"]))
