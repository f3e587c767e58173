"""A start along the orbits of chaotic maps."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Population
from metaopt_plugins.starts.sampling import Start


def _arcsine_to_uniform(z: Floats) -> Floats:
    return 2 / np.pi * np.arcsin(np.sqrt(z))


# Each map on (0, 1), with the function that makes its orbit uniform.
MAPS: dict[str, tuple[Callable[[Floats], Floats], Callable[[Floats], Floats]]] = {
    "logistic": (lambda z: 4 * z * (1 - z), _arcsine_to_uniform),  # BAS-MPE, Eq. 6
    "chebyshev": (lambda z: z * (4 * z - 3) ** 2, _arcsine_to_uniform),
    "tent": (lambda z: np.minimum(z / 0.7, (1 - z) / 0.3), np.asarray),
    "bernoulli": (lambda z: np.where(z < 0.6, z / 0.6, (z - 0.6) / 0.4), np.asarray),
}


class ChaoticInit(Start):
    """Let each variable follow the orbit of a chaotic map from one individual to the next (BAS-MPE, Eq. 5 to 8)."""

    map: Literal["logistic", "chebyshev", "tent", "bernoulli"] = Field("logistic", description="The map to iterate.")
    uniform: bool = Field(True, description="Undo the pile-up of the logistic and Chebyshev maps at both ends.")
    retries: int = Field(3, ge=0, le=100, description="How often individuals that repeat another are drawn again.")

    def sample(self, shape: tuple[int, ...], context: Context) -> Floats:
        iterate, flatten = MAPS[self.map]
        orbit = context.rng.random(shape)
        for row in range(1, len(orbit)):
            last = orbit[row - 1]
            z = iterate(last)
            is_chaotic = (z > 0) & (z < 1) & (z != last)
            np.copyto(orbit[row], z, where=is_chaotic)  # the random number stays where the orbit would get stuck
        return flatten(orbit) if self.uniform else orbit

    def step(self, population: Population, context: Context) -> Population:
        genes = self.genes(population.genes.shape, context)
        for _ in range(self.retries):
            rows_by_point = {point.tobytes(): row for row, point in enumerate(context.decode(genes))}
            repeats = len(genes) - len(rows_by_point)
            if not repeats:
                break
            distinct = genes[list(rows_by_point.values())]
            genes = np.vstack([distinct, self.genes((repeats, genes.shape[1]), context)])
        return population.spawn(genes)
