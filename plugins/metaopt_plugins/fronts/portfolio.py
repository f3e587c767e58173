"""Adaptive operator selection, child by child."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Ints, Operator, Population, Steps
from metaopt_plugins.fronts.sorting import HUGE, normalised, usable_rows
from metaopt_plugins.fronts.spread import shortfalls

BIRTH = "birth"  # in memory: the generation in which an individual was made, and the number of the step
FILLING = 0.2  # what it is worth to fill a gap, against pushing the front on by as much


@dataclass
class Ledger:
    """What each step has achieved."""

    merit: Floats  # a running mean of the gain per child
    children: Ints  # in the last generation
    parents: Population  # of the last generation
    generation: int = 0


class Portfolio(Operator):
    """Let one of the steps move each individual, favouring those whose children lately advanced the front.

    It belongs inside a selection: the survivors that it sees in the next generation tell it what each step gained.
    """

    steps: Steps = Field(description="The moves to choose from, which keep each child in its parent's row.")
    share: float = Field(0.3, gt=0, le=1, description="The share of the individuals that move.")
    least: int = Field(16, ge=1, description="So many move in any case.")
    memory: int = Field(25, ge=1, description="The number of children over which a step's gain is averaged.")
    exploration: float = Field(0.2, gt=0, le=1, description="The share of children whose step is chosen evenly.")

    def step(self, population: Population, context: Context) -> Population:
        if not self.steps:
            return population
        parents = context.evaluate(population)
        arms = len(self.steps)
        ledger = context.state_as(Ledger, lambda: Ledger(np.full(arms, 0.2), np.zeros(arms, np.intp), parents))
        self._learn(ledger, parents)
        ledger.parents = parents
        ledger.generation += 1

        weights = ledger.merit + 1e-12  # all merits may have fallen to 0
        chances = (1 - self.exploration) * weights / weights.sum() + self.exploration / arms
        count = min(len(parents), max(self.least, round(self.share * len(parents))))
        ledger.children = context.rng.multinomial(count, chances / chances.sum())
        makers = np.full(len(parents), -1.0)
        makers[:count] = np.arange(arms).repeat(ledger.children)
        context.rng.shuffle(makers)

        genes = parents.genes.copy()
        for arm in ledger.children.nonzero()[0].tolist():
            moved = context.run([self.steps[arm]], parents, scope=arm).genes
            rows = (makers[: len(moved)] == arm).nonzero()[0]
            genes[rows] = moved[rows]
        births = np.column_stack([np.where(makers < 0, 0, ledger.generation), makers])
        return parents.moved(genes).remember(**{BIRTH: births})

    def _learn(self, ledger: Ledger, survivors: Population) -> None:
        """Children that did not survive have gained nothing."""
        if (births := survivors.memory.get(BIRTH)) is None or not ledger.generation:
            return
        generations, makers = births.T
        is_child = (generations == ledger.generation) & (makers < len(self.steps))
        gains = _gains(survivors[is_child], ledger.parents)
        totals = np.bincount(makers[is_child].astype(np.intp), gains, len(self.steps))
        weight = 1 - (1 - 1 / self.memory) ** ledger.children
        ledger.merit = ledger.merit + weight * (totals / np.maximum(ledger.children, 1) - ledger.merit)


def _gains(children: Population, parents: Population) -> Floats:
    """How far each child is ahead of a parent that it dominates, and how large a gap it fills.

    Their roots are taken, so that one leap does not outweigh steady progress. Until there is a front, to survive is 1.
    """
    front = parents.cost[usable_rows(parents)].clip(-HUGE, HUGE)
    if len(front) < 2 or front.ndim == 1 or not len(children):
        return np.ones(len(children))
    old, new = np.split(normalised(np.vstack([front, children.cost.clip(-HUGE, HUGE)]), front), [len(front)])
    is_dominated = shortfalls(old, new).T == 0
    advance = np.where(is_dominated, old.sum(axis=1) - new.sum(axis=1, keepdims=True), 0).max(axis=1)
    gap = np.sqrt(shortfalls(new, old).min(axis=1))
    gains = np.sqrt(advance.clip(0, 1)) + FILLING * np.sqrt(gap.clip(0, 1))
    return np.where(children.violation == 0, gains, 0)
