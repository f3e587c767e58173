"""The island model."""

from dataclasses import dataclass, field

import numpy as np
from pydantic import Field

from metaopt import Context, Ints, Population
from metaopt_plugins.control.sequence import Sequence


@dataclass
class Archipelago:
    """The islands' sizes after the last generation, since the steps may change them."""

    sizes: list[int] = field(default_factory=list)


class Islands(Sequence):
    """Run the steps on separate parts of the population, whose best now and then migrate round a ring."""

    count: int = Field(4, ge=1, le=100, description="The number of islands.")
    interval: int = Field(20, ge=1, description="Generations between migrations.")
    migrants: int = Field(1, ge=0, description="Individuals that replace the next island's worst.")

    def step(self, population: Population, context: Context) -> Population:
        archipelago = context.state_as(Archipelago)
        parts = self._parts(len(population), archipelago.sizes)
        islands = [context.run(self.steps, population[rows], scope=index) for index, rows in enumerate(parts)]
        if context.generation % self.interval == 0 and len(islands) > 1:
            islands = [context.evaluate(island) for island in islands]
            islands = [self._after_migration(home, islands[index - 1]) for index, home in enumerate(islands)]
        archipelago.sizes = [len(island) for island in islands]
        return islands[0].join(*islands[1:])

    def _parts(self, total: int, sizes: list[int]) -> list[Ints]:
        """The rows of each island: as before if the sizes still fit, and otherwise in equal parts."""
        count = min(self.count, total)
        still_fit = sum(sizes) == total and len(sizes) == count
        return np.array_split(np.arange(total), np.cumsum(sizes[:-1]) if still_fit else count)

    def _after_migration(self, home: Population, neighbour: Population) -> Population:
        arrivals = neighbour.fittest(min(self.migrants, len(home)))
        return home.fittest(len(home) - len(arrivals)).join(arrivals)
