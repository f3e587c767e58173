"""Crossover and moves for permutations. A permutation's genes are keys, and an item's place is its key's rank."""

from typing import Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Context, Floats, Ints, Operator, Population, Problem
from metaopt_plugins.draws import random_below, segment_ends

Move = Literal["reverse", "insert", "swap", "any"]


class OnPermutations(Operator):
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
    place, (first, last) = _places(kept), segment_ends(rng, *kept.shape)
    stays = (place >= first) & (place <= last)
    others = _places(np.where(stays, 2, mates))
    return _keys(np.where(stays, place, others + (others >= first) * (last - first + 1)))


def reorder(keys: Floats, move: Move, rng: Generator) -> Floats:
    place, (count, length) = _places(keys), keys.shape
    source = random_below(rng, length, (count, 1))
    target = (source + 1 + random_below(rng, length - 1, (count, 1))) % length
    between = (place >= np.minimum(source, target)) & (place <= np.maximum(source, target))
    kind = random_below(rng, 3, (count, 1)) if move == "any" else np.array(("reverse", "insert", "swap").index(move))
    is_mirrored = between & ((kind == 0) | (place == source) | ((kind == 2) & (place == target)))
    shift = (between & (kind == 1)) * np.sign(source - target)
    return _keys(np.where(is_mirrored, source + target - place, place + shift))


def _places(keys: Floats) -> Ints:
    places = np.empty(keys.shape, np.intp)
    places[np.arange(len(keys))[:, None], keys.argsort(axis=1, kind="stable")] = np.arange(keys.shape[1])
    return places


def _keys(places: Ints) -> Floats:
    return (places + 0.5) / float(places.shape[1])
