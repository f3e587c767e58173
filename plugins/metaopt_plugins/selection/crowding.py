"""The parts of a niching genetic algorithm."""

import numpy as np

from metaopt import Context, Population
from metaopt_plugins.selection.survival import Selection, best_of_both


class Crowding(Selection):
    """Pair the parents at random, and let each child compete with the parent that it resembles (Mahfoud 1992).

    Mates lie half a population apart, as the crossovers expect. Distant optima survive side by side.
    """

    def step(self, population: Population, context: Context) -> Population:
        return super().step(population[context.rng.permutation(len(population))], context)

    def survivors(self, parents: Population, children: Population, context: Context) -> Population:
        if len(parents) != len(children):
            return best_of_both(parents, children)
        space, own, half = context.space, np.arange(len(parents)), len(parents) // 2
        mates = np.concatenate([own[half : 2 * half], own[:half], own[2 * half :]])
        old, new = (np.where(space.discrete, space.bins(side.genes), side.genes) for side in (parents, children))
        straight, crossed = (np.minimum(np.abs(old - new[rows]), 1).sum(axis=1) for rows in (own, mates))
        rivals = children[np.where(straight + straight[mates] <= crossed + crossed[mates], own, mates)]
        return rivals.replaced(parents.beats(rivals), parents)
