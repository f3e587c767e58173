"""Elitism."""

from metaopt import Context, Operator, Population


class Elite(Operator):
    """Put the best individual of the whole run in place of the worst, unless the population is as good."""

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        if not context.best.beats(population).all():
            return population
        return population.fittest(len(population) - 1).join(context.best)
