"""Linear population size reduction."""

from dataclasses import dataclass

from pydantic import Field

from metaopt import Context, Operator, Population


@dataclass
class Decline:
    """Where the line begins."""

    began: tuple[int, float]  # the population's size, and the run's progress


class Shrink(Operator):
    """Drop the worst individuals, so that the population falls linearly over the run."""

    final: int = Field(4, ge=1, description="The population at the end.")
    until: float = Field(1, gt=0, le=1, description="The share of the run at which it gets there.")

    def step(self, population: Population, context: Context) -> Population:
        decline = context.state_as(Decline, lambda: Decline((len(population), context.progress)))
        size, since = decline.began
        wanted = round(size + (self.final - size) * (context.progress - since) / max(self.until - since, 1e-9))
        wanted = max(wanted, min(self.final, size))
        return context.evaluate(population).fittest(wanted) if wanted < len(population) else population
