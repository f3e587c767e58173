"""What happens to a move that leaves the box."""

from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Floats

Wall = Annotated[
    Literal["reflect", "clip", "bounce"],
    Field(description="Past a wall, a gene is mirrored, stops on the wall, or lands between its origin and the wall."),
]


def within_walls(genes: Floats, origin: Floats, wall: Wall, rng: Generator) -> Floats:
    """`genes`, which have moved from `origin`, as `wall` treats them. Reflection is left to `Population.moved`.

    Only clipping lands exactly on a wall, where many optima lie. Reflection favours no place.
    """
    if wall == "reflect":
        return genes
    clipped: Floats = genes.clip(0.0, 1.0)
    if wall == "bounce":
        is_outside = clipped != genes
        clipped[is_outside] += rng.random(np.count_nonzero(is_outside)) * (origin - clipped)[is_outside]
    return clipped
