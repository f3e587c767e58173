"""Adaptive operator selection."""

import numpy as np
from pydantic import Field

from metaopt import Context, Population
from metaopt_plugins.control.sequence import Sequence


class Adaptive(Sequence):
    """Run one of the steps per generation, favouring those that lately improved the most individuals per evaluation."""

    memory: float = Field(0.8, ge=0, lt=1, description="How much of a step's record survives each new trial.")
    exploration: float = Field(0.2, gt=0, le=1, description="The share of generations that choose evenly.")

    def step(self, population: Population, context: Context) -> Population:
        if not self.steps:
            return population
        before, spent = context.evaluate(population), context.spent
        merit = context.state.setdefault("merit", np.ones(len(self.steps)))
        chances = (1 - self.exploration) * (merit + 1e-12) / (merit + 1e-12).sum() + self.exploration / len(merit)
        chosen = int(context.rng.choice(len(merit), p=chances))
        after = context.evaluate(context.run([self.steps[chosen]], before, scope=chosen))
        count = min(len(before), len(after))
        reward = after.fittest(count).beats(before.fittest(count)).sum() / max(context.spent - spent, 1)
        merit[chosen] += (1 - self.memory) * (reward - merit[chosen])
        return after
