"""The island model."""

import numpy as np
from pydantic import Field

from metaopt import Context, Population
from metaopt_plugins.control.sequence import Sequence


class Islands(Sequence):
    """Run the steps on separate parts of the population, whose best now and then migrate round a ring."""

    count: int = Field(4, ge=1, le=100, description="The number of islands.")
    interval: int = Field(20, ge=1, description="Generations between migrations.")
    migrants: int = Field(1, ge=0, description="Individuals that replace the next island's worst.")

    def step(self, population: Population, context: Context) -> Population:
        sizes = context.state.get("sizes", [])  # steps may resize their islands
        count = min(self.count, len(population))
        cuts = np.cumsum(sizes[:-1]) if (sum(sizes), len(sizes)) == (len(population), count) else count
        parts = np.array_split(np.arange(len(population)), cuts)
        islands = [context.run(self.steps, population[rows], scope=index) for index, rows in enumerate(parts)]
        if context.generation % self.interval == 0 and len(islands) > 1:
            islands = [context.evaluate(island) for island in islands]
            arrivals = [islands[index - 1].fittest(min(self.migrants, len(home))) for index, home in enumerate(islands)]
            islands = [
                home.fittest(len(home) - len(new)).join(new) for home, new in zip(islands, arrivals, strict=True)
            ]
        context.state["sizes"] = [len(island) for island in islands]
        return islands[0].join(*islands[1:])
