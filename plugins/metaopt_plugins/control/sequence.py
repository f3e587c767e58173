"""Running steps in order: always, now and then, or on a few individuals."""

from pydantic import Field

from metaopt import Context, Operator, Population, Steps


class Sequence(Operator):
    """Run several operators as one, for a place that takes one, such as a phase."""

    steps: Steps = Field(description="The operators to run.")

    def step(self, population: Population, context: Context) -> Population:
        return context.run(self.steps, population)


class Every(Sequence):
    """Run the steps in every n-th generation."""

    generations: int = Field(10, ge=1, le=1000, description="n.")

    def step(self, population: Population, context: Context) -> Population:
        return population if context.generation % self.generations else super().step(population, context)


class Sometimes(Sequence):
    """Run the steps in a generation with some probability."""

    probability: float = Field(0.5, ge=0, le=1, description="The chance in each generation.")

    def step(self, population: Population, context: Context) -> Population:
        return super().step(population, context) if context.rng.random() < self.probability else population


class OnBest(Sequence):
    """Run the steps on the best few, and leave the others alone."""

    count: int = Field(1, ge=1, description="How many individuals take part.")

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        order = population.order()
        best, others = population[order[: self.count]], population[order[self.count :]]
        return context.evaluate(super().step(best, context)).join(others)
