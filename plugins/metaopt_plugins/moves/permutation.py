"""Crossover and moves for permutations. A permutation's genes are keys, and an item's place is its key's rank."""

from typing import Literal, get_args

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Context, Floats, Ints, Operator, Population, Problem
from metaopt_plugins.draws import random_below, segment_ends

Move = Literal["reverse", "insert", "swap", "any"]
REVERSE, INSERT, SWAP = range(3)  # in the order of `Move`


class OnPermutations(Operator):
    """An operator that changes only permutation variables."""

    def refusal(self, problem: Problem) -> str | None:
        return None if problem.space.permutations else "needs a permutation variable"


class OrderCrossover(OnPermutations):
    """Keep a stretch of each permutation in place, and order the other items as the next individual does."""

    def step(self, population: Population, context: Context) -> Population:
        genes = population.genes.copy()
        for block in context.space.permutations:
            genes[:, block] = order_crossover(genes[:, block], np.roll(genes[:, block], -1, axis=0), context.rng)
        return population.moved(genes)


class Reorder(OnPermutations):
    """Move to a neighbouring permutation: reverse a stretch (2-opt), move one item, or swap two."""

    move: Move = Field("any", description="The kind of neighbour; any draws one for each individual.")

    def step(self, population: Population, context: Context) -> Population:
        genes = population.genes.copy()
        for block in context.space.permutations:
            genes[:, block] = reorder(genes[:, block], self.move, context.rng)
        return population.moved(genes)


def order_crossover(kept: Floats, mates: Floats, rng: Generator) -> Floats:
    """Row by row, the keys of a child with a stretch of `kept` in place, and the other items in the mate's order."""
    place = _places(kept)
    first, last = segment_ends(rng, *kept.shape)
    stays = (place >= first) & (place <= last)
    rank = _places(np.where(stays, 2, mates))  # among the others, since 2 sorts after every key
    around_stretch = rank + (rank >= first) * (last - first + 1)
    return _keys(np.where(stays, place, around_stretch))


def reorder(keys: Floats, move: Move, rng: Generator) -> Floats:
    """Row by row, the keys after one move between two random places."""
    count, length = keys.shape
    place = _places(keys)
    source = random_below(rng, length, (count, 1))
    target = (source + 1 + random_below(rng, length - 1, (count, 1))) % length
    kind = random_below(rng, 3, (count, 1)) if move == "any" else np.array(get_args(Move).index(move))

    # The item at the source always goes to the target, which is its mirror image in the stretch between them.
    in_stretch = (place >= np.minimum(source, target)) & (place <= np.maximum(source, target))
    is_mirrored = in_stretch & ((kind == REVERSE) | (place == source) | ((kind == SWAP) & (place == target)))
    shift = (in_stretch & (kind == INSERT)) * np.sign(source - target)
    return _keys(np.where(is_mirrored, source + target - place, place + shift))


def _places(keys: Floats) -> Ints:
    places = np.empty(keys.shape, np.intp)
    places[np.arange(len(keys))[:, None], keys.argsort(axis=1, kind="stable")] = np.arange(keys.shape[1])
    return places


def _keys(places: Ints) -> Floats:
    return (places + 0.5) / float(places.shape[1])
