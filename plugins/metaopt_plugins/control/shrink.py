"""Linear population size reduction."""

from pydantic import Field

from metaopt import Context, Operator, Population


class Shrink(Operator):
    """Drop the worst individuals, so that the population falls linearly over the run."""

    final: int = Field(4, ge=1, description="The population at the end.")

    def step(self, population: Population, context: Context) -> Population:
        size, since = context.state.setdefault("began", (len(population), context.progress))
        wanted = round(size + (self.final - size) * (context.progress - since) / max(1 - since, 1e-9))
        return context.evaluate(population).fittest(wanted) if wanted < len(population) else population
