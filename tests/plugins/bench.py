"""A context in which one operator can be applied by hand."""

import numpy as np

from metaopt import Budget, Population, Problem, Recipe
from metaopt.engine.engine import Engine


class Bench(Problem):
    """Minimises the sum of the values, unless given a function, and keeps every batch."""

    def __init__(self, space, function=lambda values: values.sum(axis=1), ideal=None, progress=0):
        self.space, self.function, self.ideal, self.batches = space, function, ideal, []
        self.engine = Engine(self, Recipe(steps=[]), Budget(generations=100), seed=0)
        self.engine.meter.generation = round(100 * progress)
        self.context = self.engine.context()

    def evaluate(self, values):
        self.batches.append(values)
        return self.function(values)

    def start(self, genes):
        """An evaluated population of these genes, or of so many random individuals."""
        if isinstance(genes, int):
            return self.context.start(genes)
        return self.context.evaluate(self.context.record(0).spawn(np.array(genes, float)))

    def apply(self, operator, population):
        population = population if isinstance(population, Population) else self.start(population)
        return self.context.run([operator], population, scope=repr(operator))

    def values(self, population):
        return self.context.decode(population.genes)
