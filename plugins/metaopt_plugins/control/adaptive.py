"""Adaptive operator selection."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Population
from metaopt_plugins.control.sequence import Sequence


@dataclass
class Credit:
    """For each step, a running mean of the individuals that it improved per evaluation."""

    merit: Floats


class Adaptive(Sequence):
    """Run one of the steps per generation, favouring those that lately improved the most individuals per evaluation."""

    memory: float = Field(0.8, ge=0, lt=1, description="How much of a step's record survives each new trial.")
    exploration: float = Field(0.2, gt=0, le=1, description="The share of generations that choose evenly.")

    def step(self, population: Population, context: Context) -> Population:
        if not self.steps:
            return population
        before = context.evaluate(population)
        merit = context.state_as(Credit, lambda: Credit(np.ones(len(self.steps)))).merit
        weights = merit + 1e-12  # all merits may have fallen to 0
        chances = (1 - self.exploration) * weights / weights.sum() + self.exploration / len(merit)
        chosen = int(context.rng.choice(len(merit), p=chances))

        spent = context.spent
        after = context.evaluate(context.run([self.steps[chosen]], before, scope=chosen))
        count = min(len(before), len(after))
        improved = after.fittest(count).beats(before.fittest(count)).sum()
        reward = improved / max(context.spent - spent, 1)
        merit[chosen] += (1 - self.memory) * (reward - merit[chosen])
        return after
