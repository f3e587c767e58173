"""The parts of a genetic algorithm."""

from functools import lru_cache, reduce

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Operator, Population
from metaopt_plugins.draws import random_below, random_words
from metaopt_plugins.moves.permutation import Move, order_crossover, reorder


class Tournament(Operator):
    """Fill the population with the winners of random tournaments."""

    size: int = Field(2, ge=1, le=100, description="Individuals per tournament.")

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        best_ranks = reduce(np.minimum, context.rng.random((self.size, len(population)))) * len(population)
        return population[population.order()[best_ranks.astype(np.intp)]]


class Crossover(Operator):
    """Mate the population's first half with its second.

    Real and ordered variables cross by simulated binary crossover (Deb and Agrawal 1995), categorical ones
    uniformly, and permutations by order crossover.
    """

    rate: float = Field(0.9, ge=0, le=1, description="The share of pairs that mate.")
    eta: float = Field(15, ge=0, le=100, description="The larger, the nearer children lie to their parents.")

    def step(self, population: Population, context: Context) -> Population:
        rng, space, genes, half = context.rng, context.space, population.genes, len(population) // 2
        mothers, fathers = genes[:half], genes[half : 2 * half]
        mating = rng.random((half, 1)) < self.rate
        # Half of the genes stay. The others spread by a factor drawn from its quantiles, on either parent's side.
        share = _sbx_shares(self.eta).take(words := random_words(rng, mothers.shape) >> 4)
        if np.count_nonzero(space.categorical):
            share = np.where(space.categorical, words & 1, share)
        share *= mating
        exchange, children = share * (fathers - mothers), genes.copy()
        children[:half] += exchange
        children[half : 2 * half] -= exchange
        for block in space.permutations:
            kept, mates = genes[: 2 * half, block], np.vstack([fathers[:, block], mothers[:, block]])
            children[: 2 * half, block] = np.where(np.vstack([mating, mating]), order_crossover(kept, mates, rng), kept)
        return population.moved(children)


@lru_cache(maxsize=16)
def _sbx_shares(eta: float) -> Floats:
    """4,096 equally likely shares of the way from one parent to the other."""
    inner = ((np.arange(512) + 0.5) / 512) ** (1 / (eta + 1))
    spread = np.concatenate([inner, 1 / inner])
    return np.concatenate([np.zeros(2048), (1 - spread) / 2, (1 + spread) / 2])


class SegmentCrossover(Operator):
    """Let the population's first half exchange one run of variables with its second (two-point crossover).

    Variables that stand together, as related ones do in a network's file, are mostly inherited together.
    """

    rate: float = Field(0.9, ge=0, le=1, description="The share of pairs that mate.")

    def step(self, population: Population, context: Context) -> Population:
        genes, half, columns = population.genes, len(population) // 2, np.arange(population.genes.shape[1])
        first, last = np.sort(context.rng.integers(len(columns) + 1, size=(2, half, 1)), axis=0)
        exchanged = (first <= columns) & (columns < last) & (context.rng.random((half, 1)) < self.rate)
        mothers, fathers, single = genes[:half], genes[half : 2 * half], genes[2 * half :]
        daughters, sons = np.where(exchanged, fathers, mothers), np.where(exchanged, mothers, fathers)
        return population.moved(np.vstack([daughters, sons, single]))


class Mutation(Operator):
    """Change random variables: to another state, by a step of random scale, or to a neighbouring permutation."""

    rate: float | None = Field(None, ge=0, le=1, description="Each gene's chance; null for one gene per individual.")
    move: Move = Field("any", description="The kind of neighbour for permutations.")

    def step(self, population: Population, context: Context) -> Population:
        rng, genes, (count, width) = context.rng, population.genes, population.genes.shape
        if self.rate is None:
            cells = np.arange(0, genes.size, width) + random_below(rng, width, count)
        else:
            cells = np.flatnonzero(rng.random(genes.size) < self.rate)
        mutated = context.space.perturb(genes, cells, rng)
        for block in context.space.permutations:
            rows = np.flatnonzero((mutated[:, block] != genes[:, block]).any(axis=1))
            mutated[rows, block] = reorder(genes[rows, block], self.move, rng)
        return population.moved(mutated)
