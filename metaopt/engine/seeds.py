"""One seed gives a separate stream of random numbers for each purpose."""

import secrets

import numpy as np

DATA, LABELS, OPERATORS, FOLLOW_UP = range(4)


def stream(seed: int, *purpose: int) -> np.random.Generator:
    """The random numbers that a seed gives for one purpose, independent of those for any other."""
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=purpose)))


def draw_seed() -> int:
    """A seed for a run that was given none."""
    return secrets.randbelow(2**32)
