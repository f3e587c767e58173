"""The parts of a genetic algorithm."""

from functools import lru_cache, reduce

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Ints, Operator, Population
from metaopt_plugins.draws import random_below, random_words
from metaopt_plugins.moves.permutation import Move, order_crossover, reorder
from metaopt_plugins.walls import Wall, within_walls


class Tournament(Operator):
    """Fill the population with the winners of random tournaments."""

    size: int = Field(2, ge=1, le=100, description="Individuals per tournament.")
    presorted: bool = Field(False, description="Go by the order in which the last selection left its survivors.")

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        count = len(population)
        entrants = context.rng.random((self.size, count))  # each one's rank, as a share of the population
        winners = (reduce(np.minimum, entrants) * count).astype(np.intp)
        is_sorted = self.presorted and context.generation > 1
        return population[winners if is_sorted else population.order()[winners]]


class Crossover(Operator):
    """Mate the population's first half with its second.

    Real and ordered variables cross by simulated binary crossover (Deb and Agrawal 1995), categorical ones
    uniformly, and permutations by order crossover.
    """

    rate: float = Field(0.9, ge=0, le=1, description="The share of pairs that mate.")
    eta: float = Field(15, ge=0, le=100, description="The larger, the nearer children lie to their parents.")
    wall: Wall = "reflect"

    def step(self, population: Population, context: Context) -> Population:
        rng = context.rng
        genes = population.genes
        half = len(genes) // 2
        mothers, fathers = genes[:half], genes[half : 2 * half]
        is_mating = rng.random((half, 1)) < self.rate

        share = self._shares(mothers.shape, context)
        share *= is_mating
        exchange = share * (fathers - mothers)
        children = genes.copy()
        children[:half] += exchange
        children[half : 2 * half] -= exchange
        children = within_walls(children, genes, self.wall, rng)

        for block in context.space.permutations:
            parents = genes[: 2 * half, block]
            crossed = order_crossover(parents, np.vstack([fathers[:, block], mothers[:, block]]), rng)
            children[: 2 * half, block] = np.where(np.vstack([is_mating, is_mating]), crossed, parents)
        return population.moved(children)

    def _shares(self, shape: tuple[int, ...], context: Context) -> Floats:
        """For each gene, how far a child goes from its own parent, at 0, towards the other, at 1."""
        draws = random_words(context.rng, shape) >> 4  # below 4,096
        shares = _sbx_shares(self.eta).take(draws)
        categorical = context.space.categorical
        return np.where(categorical, draws & 1, shares) if np.count_nonzero(categorical) else shares


@lru_cache(maxsize=16)
def _sbx_shares(eta: float) -> Floats:
    """4,096 equally likely shares, since a look-up is faster than a power for each gene.

    Half of the genes stay. The others lie around the parents' mean, beta times as far from it, on either side.
    """
    u = (np.arange(512) + 0.5) / 512
    contracting = u ** (1 / (eta + 1))
    beta = np.concatenate([contracting, 1 / contracting])
    return np.concatenate([np.zeros(2048), (1 - beta) / 2, (1 + beta) / 2])


class SegmentCrossover(Operator):
    """Let the population's first half exchange one run of variables with its second (two-point crossover).

    Variables that stand together, as related ones do in a network's file, are mostly inherited together.
    """

    rate: float = Field(0.9, ge=0, le=1, description="The share of pairs that mate.")

    def step(self, population: Population, context: Context) -> Population:
        genes = population.genes
        half = len(genes) // 2
        mothers, fathers, single = genes[:half], genes[half : 2 * half], genes[2 * half :]
        columns = np.arange(genes.shape[1])
        first, last = np.sort(context.rng.integers(len(columns) + 1, size=(2, half, 1)), axis=0)
        is_mating = context.rng.random((half, 1)) < self.rate
        is_exchanged = (first <= columns) & (columns < last) & is_mating
        daughters = np.where(is_exchanged, fathers, mothers)
        sons = np.where(is_exchanged, mothers, fathers)
        return population.moved(np.vstack([daughters, sons, single]))


class Mutation(Operator):
    """Change random variables: reals by a step of random scale or by polynomial mutation, others to a neighbour.

    Polynomial mutation is that of Deb and Goyal (1996). With it, a `rate` of null hits one gene per individual on
    average, and not exactly one. `wall` applies to its steps alone.
    """

    rate: float | None = Field(None, ge=0, le=1, description="Each gene's chance; null for one gene per individual.")
    move: Move = Field("any", description="The kind of neighbour for permutations.")
    polynomial: float | None = Field(None, ge=0, le=1000, description="The distribution index; null for random scales.")
    wall: Wall = "reflect"

    def step(self, population: Population, context: Context) -> Population:
        rng = context.rng
        genes = population.genes
        count, width = genes.shape
        if self.rate is None and self.polynomial is None:
            cells = np.arange(0, genes.size, width) + random_below(rng, width, count)
        else:
            rate = 1 / width if self.rate is None else self.rate
            cells = (rng.random(genes.size) < rate).nonzero()[0]
        if self.polynomial is None:
            mutated = context.space.perturb(genes, cells, rng)
        else:
            mutated = self._polynomial(genes, cells, self.polynomial, context)
        for block in context.space.permutations:  # one that was hit makes a whole move instead
            rows = np.flatnonzero((mutated[:, block] != genes[:, block]).any(axis=1))
            mutated[rows, block] = reorder(genes[rows, block], self.move, rng)
        return population.moved(mutated)

    def _polynomial(self, genes: Floats, cells: Ints, eta: float, context: Context) -> Floats:
        """Real genes step by a delta whose density is proportional to (1 - |delta|)^eta."""
        rng = context.rng
        space = context.space
        if np.count_nonzero(space.real) == space.dimension:
            mutated = genes.copy()
        else:
            is_real = space.real[cells % space.dimension]
            mutated = space.perturb(genes, cells[~is_real], rng)
            cells = cells[is_real]
        u = rng.uniform(-1, 1, len(cells))
        delta = np.copysign(1 - np.abs(u) ** (1 / (eta + 1)), u)
        old = genes.take(cells)
        mutated.put(cells, within_walls(old + delta, old, self.wall, rng))
        return mutated
