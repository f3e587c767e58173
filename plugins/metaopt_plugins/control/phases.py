"""One method after another."""

import math
from dataclasses import dataclass
from itertools import accumulate
from typing import Annotated, Self

from pydantic import Field, model_validator

from metaopt import Context, InputError, Population
from metaopt_plugins.control.sequence import Sequence


@dataclass
class Stage:
    """The earliest phase that may still run."""

    phase: int = 0
    gained_at: float = -math.inf  # the evaluations that were spent when it last improved on the run's best


class Phases(Sequence):
    """Run one step after another, each for its share of the budget."""

    shares: tuple[Annotated[float, Field(gt=0)], ...] = Field((), description="One weight per step; left out, equal.")
    hurry: bool = Field(True, description="End a phase early once it proposes nothing new; the next inherits its rest.")
    patience: float = Field(
        0, ge=0, description="A phase outlasts its share while it finds a new best in so many evaluations per variable."
    )

    @model_validator(mode="after")
    def _one_share_each(self) -> Self:
        if not self.steps or len(self.shares) not in (0, len(self.steps)):
            raise InputError(f"phases needs one share per step, not {len(self.shares)} for {len(self.steps)}")
        return self

    def step(self, population: Population, context: Context) -> Population:
        stage = context.state_as(Stage)
        *ends, total = accumulate(self.shares or [1.0] * len(self.steps))
        due = sum(context.progress * total >= end for end in ends)
        is_gaining = context.spent - stage.gained_at < self.patience * context.space.dimension
        phase = stage.phase if is_gaining else max(stage.phase, due)

        population = context.evaluate(population)
        spent = context.spent
        best = context.best if self.patience else None
        population = context.evaluate(context.run([self.steps[phase]], population, scope=phase))
        is_over = self.hurry and context.spent == spent
        stage.phase = min(phase + is_over, len(ends))
        if is_over:
            stage.gained_at = -math.inf
        elif best is not None and context.best.beats(best).any():
            stage.gained_at = context.spent
        return population
