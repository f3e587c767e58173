"""Search by Gaussian processes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic import Field

from metaopt import Context, Operator, Population, Problem

if TYPE_CHECKING:
    from metaopt_plugins.models.proposer import Proposer

MOST_VARIABLES = 100
OPENING = 10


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
        opening = int(min(OPENING * context.space.dimension, (context.budget.evaluations or 10**9) / 2))
        with proposing(context, max(opening, 1), int(max(1, min(self.batch, context.remaining)))) as proposer:
            genes = proposer.propose()
            kept = population
            if proposer.is_noisy and proposer.seen.usable.sum() > 1:  # the best single values are mostly luck
                record = proposer.seen.population
                kept = record[proposer.by_prediction(record)[: len(population)]]
        new = context.evaluate(population.spawn(genes))
        return kept if proposer.is_noisy else population.join(new).fittest(len(population))


def model_refusal(problem: Problem) -> str | None:
    """Why no model can be fitted to `problem`, if none can."""
    if problem.space.permutations:
        return "has no model of a permutation"
    return f"takes at most {MOST_VARIABLES} variables" if problem.space.dimension > MOST_VARIABLES else None


@contextmanager
def proposing(context: Context, opening: int, count: int) -> Iterator[Proposer]:
    """A proposer on one thread: more would slow its small matrices down, and their number would change the rounding."""
    with context.untimed():
        from metaopt_plugins.models.proposer import Proposer

        pools = _thread_pools()
    with pools.limit(limits=1, user_api="blas"):
        yield Proposer(context, opening, count)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
