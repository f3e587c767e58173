"""One method after another."""

from itertools import accumulate
from typing import Annotated, Self

from pydantic import Field, model_validator

from metaopt import Context, InputError, Population
from metaopt_plugins.control.sequence import Sequence


class Phases(Sequence):
    """Run one step after another, each for its share of the budget."""

    shares: tuple[Annotated[float, Field(gt=0)], ...] = Field((), description="One weight per step; left out, equal.")
    hurry: bool = Field(True, description="End a phase early once it proposes nothing new; the next inherits its rest.")

    @model_validator(mode="after")
    def _one_share_each(self) -> Self:
        if not self.steps or len(self.shares) not in (0, len(self.steps)):
            raise InputError(f"phases needs one share per step, not {len(self.shares)} for {len(self.steps)}")
        return self

    def step(self, population: Population, context: Context) -> Population:
        *ends, total = accumulate(self.shares or [1.0] * len(self.steps))
        phase = max(context.state.get("phase", 0), sum(context.progress * total >= end for end in ends))
        population, spent = context.evaluate(population), context.spent
        population = context.evaluate(context.run([self.steps[phase]], population, scope=phase))
        context.state["phase"] = min(phase + (self.hurry and context.spent == spent), len(ends))
        return population
