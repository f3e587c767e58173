"""The ant lion optimizer's move, with the equations of the ALO-ELM paper."""

import math
from functools import cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from metaopt import Context, Floats, Ints, Operator, Population
from metaopt_plugins.draws import random_below, random_words

WORD = 16  # steps of a walk that one table look-up takes


class AntlionWalk(Operator):
    """Let each ant walk in the shrinking traps of the elite and of an antlion chosen by roulette (Eq. 8 to 15).

    Traps are centred on their antlion, so the origin of the box does not matter. The roulette weighs by rank, so
    zero and negative values are as good as any.
    """

    pressure: float = Field(1.3, ge=1, le=10, description="How much likelier the roulette picks the best than average.")
    length: int = Field(128, ge=WORD, le=4096, multiple_of=WORD, description="Steps of a walk, spread over the run.")
    walks: int = Field(1024, ge=1, description="The most walks made anew per generation; further ants share them.")

    def step(self, population: Population, context: Context) -> Population:
        antlions = context.evaluate(population)
        order = antlions.order()
        near_chosen, near_elite = self._walks(antlions.genes.shape, context)
        chosen = order[self._roulette(len(order), context.rng)]
        near_chosen += antlions.genes.take(chosen, axis=0)  # Eq. 11
        near_elite += antlions.genes[order[0]]
        return antlions.moved((near_chosen + near_elite) / 2)  # Eq. 15

    def _walks(self, shape: tuple[int, ...], context: Context) -> Floats:
        """Where two walks for each gene stand now, measured from the centres of their traps."""
        needed = 2 * math.prod(shape)
        progress = context.progress
        words = random_words(context.rng, (self.length // WORD, min(needed, self.walks)))
        time = round(progress * WORD * len(words))
        offsets = (walk_positions(words, time) - 0.5) / shrinkage(progress)
        if needed > self.walks:
            offsets = offsets.take(random_below(context.rng, self.walks, needed))
        return offsets.reshape(2, *shape)

    def _roulette(self, count: int, rng: Generator) -> Ints:
        """Ranks, each drawn like the best of `pressure` uniform ones."""
        share = 1 - (1 - rng.random(count)) ** (1 / self.pressure)
        return (count * share).astype(np.intp)


def shrinkage(progress: float) -> float:
    """I of Eq. 12 and 13, as in Mirjalili's reference implementation."""
    passed = sum(progress > share for share in (0.1, 0.5, 0.75, 0.9, 0.95))
    return 1 + 10.0 ** (passed + 1) * progress if passed else 1.0


def walk_positions(words: NDArray[np.uint16], time: int) -> Floats:
    """Where each column's walk stands after `time` steps, from 0 at its lowest to 1 at its highest (Eq. 8 to 10).

    The bits of the words are the steps, lowest first: 1 is up and 0 is down.
    """
    net, low, high = _word_tables().take(words, axis=0).transpose(2, 0, 1)[:3]
    before = _running_sums(net)  # where the walk stands before each word
    lowest = (before[:-1] + low).min(axis=0)
    highest = (before[:-1] + high).max(axis=0)
    whole, rest = divmod(time, WORD)
    position = before[whole]
    if rest:
        ups = np.bitwise_count(words[whole] & (2**rest - 1))
        position = position + 2 * ups - rest
    positions: Floats = (position - lowest) / (highest - lowest)
    return positions


def _running_sums(rows: NDArray[np.int16]) -> NDArray[np.int16]:
    """The sums of the first 0, 1, 2, ... rows; faster than cumsum across a few long ones."""
    sums = np.zeros((len(rows) + 1, rows.shape[1]), np.int16)
    for index, row in enumerate(rows):
        np.add(sums[index], row, out=sums[index + 1])
    return sums


@cache
def _word_tables() -> NDArray[np.int16]:
    """For every word: its net gain, its lowest and its highest point, and padding."""
    net = low = high = np.zeros(1, np.int16)
    for _ in range(WORD):
        net = np.concatenate([net - 1, net + 1])
        low = np.minimum(np.tile(low, 2), net)
        high = np.maximum(np.tile(high, 2), net)
    return np.column_stack([net, low, high, net])
