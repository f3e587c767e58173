"""A local plugin with the two readings of the ALO-ELM paper that `alo` departs from, and a box far from the origin."""

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Context, FunctionProblem, Operator, Population, Problem, ProblemSpec
from metaopt_plugins.antlion import WORD, shrinkage, walk_positions


class LetterWalk(Operator):
    """The antlion walk for real variables, with a walk of 512 steps for every ant and variable."""

    from_origin: bool = Field(False, description="Eq. 11 and 12 as printed: a trap spans the bounds divided by I.")
    by_value: bool = Field(False, description="Weigh the roulette by 1/f, which needs positive values.")

    def step(self, population: Population, context: Context) -> Population:
        rng = context.rng
        antlions = context.evaluate(population)
        words = rng.integers(2**WORD, size=(512 // WORD, 2 * antlions.genes.size), dtype=np.uint16)
        walks = walk_positions(words, round(context.progress * 512)).reshape(2, *antlions.genes.shape)
        low, high = context.decode(np.outer([0, 1], np.ones(context.space.dimension)))
        offsets = (walks + (low / (high - low) if self.from_origin else -0.5)) / shrinkage(context.progress)
        weights = 1 / (antlions.cost + 1e-300) if self.by_value else (len(antlions) - antlions.ranks()) ** 0.3
        chosen = rng.choice(len(antlions), len(antlions), p=weights / weights.sum())
        return antlions.moved((antlions.genes[chosen] + antlions.fittest(1).genes + offsets.sum(axis=0)) / 2)


class FarSphere(ProblemSpec):
    """The sum of squares in the box [900, 1100], with its minimum at 1030."""

    def build(self, rng: Generator) -> Problem:
        problem = FunctionProblem(lambda x: ((x - 1030) ** 2).sum(axis=1), [(900, 1100)] * 10, vectorized=True)
        problem.optimum = 0
        return problem
