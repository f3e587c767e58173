"""Population size reduction."""

from dataclasses import dataclass

from pydantic import Field

from metaopt import Context, Operator, Population


@dataclass
class Decline:
    """Where the line begins."""

    began: tuple[int, float]  # the population's size, and the run's progress


class Shrink(Operator):
    """Drop the worst individuals, so that the population falls over the run: linearly, unless given a power."""

    final: int = Field(4, ge=1, description="The population at the end.")
    until: float = Field(1, gt=0, le=1, description="The share of the run at which it gets there.")
    power: float = Field(1, ge=1, le=10, description="Above 1, it falls fast at first and slowly later.")

    def step(self, population: Population, context: Context) -> Population:
        decline = context.state_as(Decline, lambda: Decline((len(population), context.progress)))
        size, since = decline.began
        share = min((context.progress - since) / max(self.until - since, 1e-9), 1)
        wanted = round(size + (self.final - size) * (share if self.power == 1 else 1 - (1 - share) ** self.power))
        return context.evaluate(population).fittest(wanted) if wanted < len(population) else population
