"""Operators that choose points by Gaussian processes of the record."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Operator, Population, Problem, Steps
from metaopt_plugins.models.cache import Cache

if TYPE_CHECKING:
    from metaopt_plugins.models.proposer import Proposer

MOST_VARIABLES = 100
LONGEST_BESIDE = 1000  # evaluations; a longer search is likely to have an objective that is quicker than the models
OPENING = 10  # evaluations per variable over the whole box, before the first trust region
SHARE = 0.4  # of the evaluations, which the opening never exceeds


class ModelSearch(Operator):
    """Evaluate where Gaussian processes of the record expect most: over the whole box, then in a trust region.

    Each constraint and equality has a model, and so has the region where evaluations fail. The population keeps the
    best points.
    """

    batch: int = Field(1, ge=1, le=100, description="Points per generation, which workers can share.")

    def refusal(self, problem: Problem) -> str | None:
        return model_refusal(problem)

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        new = context.evaluate(population.spawn(self.proposals(context, context.budget.evaluations or math.inf)))
        if context.problem.repeats == 1:
            return population.join(new).fittest(len(population))
        with proposing(context) as proposer:  # the best single values are mostly luck
            return proposer.most_trusted(len(population)) or population

    def proposals(self, context: Context, evaluations: float) -> Floats:
        """The genes of the next batch, where the models have so many evaluations in all."""
        opening = math.ceil(min(OPENING * context.space.dimension, SHARE * evaluations))
        with proposing(context) as proposer:
            return proposer.propose(int(max(1, min(self.batch, context.remaining))), opening)


@dataclass
class Turn(Cache):
    """Whether the models have had their turn."""

    is_over: bool = False


class ModelFirst(ModelSearch):
    """Give the first evaluations to model-search, and then run the steps, with the best point in their population.

    Proposals beside a running search, as for idle workers, come from the models to the end.
    """

    steps: Steps = Field(description="The operators that take over.")
    evaluations: int = Field(50, ge=0, description="The steps take over when so many are spent.")
    slower_than: float = Field(0, ge=0, description="They take over at once if an evaluation takes fewer seconds.")

    def step(self, population: Population, context: Context) -> Population:
        turn = context.state_as(Turn)
        if turn.is_over:
            return context.run(self.steps, population)
        population = context.evaluate(population)
        is_first = context.generation <= 1
        is_beside = is_first and len(context.under_way) > 0 and context.spent <= LONGEST_BESIDE
        is_quick = is_first and context.seconds < self.slower_than * context.spent
        if not is_beside and (is_quick or context.spent >= self.evaluations):
            turn.is_over = True
            return context.run(self.steps, _with_best(population, context))

        new = population.spawn(self.proposals(context, max(self.evaluations, 1)))
        started = context.seconds
        context.evaluate(new)
        turn.is_over = context.seconds - started < self.slower_than
        return _with_best(population, context) if turn.is_over else population


def _with_best(population: Population, context: Context) -> Population:
    """The population with the best of the run in place of its worst, unless it holds one as good."""
    if not context.best.beats(population).all():
        return population
    return context.best.join(population.fittest(len(population) - 1))


class Screen(Operator):
    """Run the steps, and keep only the children that models of the record favour; the others stay as their parents.

    Put it inside a selection, around moves that do not evaluate, such as differential or antlion-walk.
    """

    steps: Steps = Field(description="The operators that make the children.")
    share: float = Field(0.1, gt=0, le=1, description="The share of the children that is evaluated.")

    def refusal(self, problem: Problem) -> str | None:
        return model_refusal(problem)

    def step(self, population: Population, context: Context) -> Population:
        parents = context.evaluate(population)
        children = context.run(self.steps, parents)
        pending = np.flatnonzero(children.pending)
        count = math.ceil(self.share * len(pending))
        if count == len(pending):
            return children
        with proposing(context) as proposer:
            order = proposer.by_promise(children.genes[pending])
        is_dropped = np.isin(np.arange(len(children)), pending[order[count:]])
        return children.replaced(is_dropped, parents) if len(children) == len(parents) else children[~is_dropped]


def model_refusal(problem: Problem) -> str | None:
    """Why no model can be fitted to `problem`, if none can."""
    if problem.space.permutations:
        return "has no model of a permutation"
    return f"takes at most {MOST_VARIABLES} variables" if problem.space.dimension > MOST_VARIABLES else None


@contextmanager
def proposing(context: Context) -> Iterator[Proposer]:
    """A proposer on one thread: more would slow its small matrices down, and their number would change the rounding."""
    with context.untimed():
        from metaopt_plugins.models.proposer import Proposer

        pools = _thread_pools()
    with pools.limit(limits=1, user_api="blas"):
        yield Proposer(context)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
