"""Niching by crowding."""

import numpy as np

from metaopt import Context, Floats, Population
from metaopt_plugins.moves.discrete_swarm import in_states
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
        half = len(parents) // 2
        own = np.arange(len(parents))
        mates = np.concatenate([own[half : 2 * half], own[:half], own[2 * half :]])
        old = in_states(parents.genes, context.space)
        new = in_states(children.genes, context.space)
        straight = _distance(old, new)
        crossed = _distance(old, new[mates])
        stays_straight = straight + straight[mates] <= crossed + crossed[mates]
        rivals = children[np.where(stays_straight, own, mates)]
        return rivals.replaced(parents.beats(rivals), parents)


def _distance(first: Floats, second: Floats) -> Floats:
    """Row by row, the sum of the differences, where another state counts as 1."""
    distance: Floats = np.minimum(np.abs(first - second), 1).sum(axis=1)
    return distance
