"""Opposition-based learning."""

from pydantic import Field

from metaopt import Context, Operator, Population, Steps


class Opposition(Operator):
    """Set each individual's mirror image beside it, and keep the better half (Tizhoosh 2005)."""

    steps: Steps = Field((), description="The start to mirror; left out, the population as it is.")

    def step(self, population: Population, context: Context) -> Population:
        population = context.run(self.steps, population)
        opposites = population.spawn(1 - population.genes)
        return context.evaluate(population.join(opposites)).fittest(len(population))
