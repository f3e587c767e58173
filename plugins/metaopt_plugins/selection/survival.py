"""Selection: operators that run others, and then decide who survives."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from metaopt import Bools, Context, Operator, Population, Problem, Steps


class Selection(Operator):
    """Evaluates the parents, lets `steps` make children, and evaluates those."""

    steps: Steps = Field(description="The operators that make the children.")

    def refusal(self, problem: Problem) -> str | None:
        several = f"compares by one objective, and there are {problem.objectives}; use keep-nondominated or nsga2"
        return several if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        parents = context.evaluate(population)
        return self.survivors(parents, context.evaluate(context.run(self.steps, parents)), context)

    def survivors(self, parents: Population, children: Population, context: Context) -> Population:
        return best_of_both(parents, children)


class KeepBest(Selection):
    """Keep the best of parents and children together, and a copy only when there is nobody else."""

    copies: Literal["genes", "costs"] = Field("genes", description="What two individuals share if they are copies.")

    def survivors(self, parents: Population, children: Population, context: Context) -> Population:
        return best_of_both(parents, children, by_genes=self.copies == "genes")


class KeepNondominated(Selection):
    """Keep the best fronts of parents and children, and in the last one the least crowded (Deb et al. 2002)."""

    def refusal(self, problem: Problem) -> str | None:
        return None


class KeepBetter(Selection):
    """Let each child replace its own parent, unless it is worse.

    If the steps resize the population, rows no longer pair up, and the best of both survive.
    """

    relax: float = Field(0, ge=0, le=1, description="The share of the run during which small violations count as none.")

    def survivors(self, parents: Population, children: Population, context: Context) -> Population:
        if len(parents) != len(children):
            return best_of_both(parents, children)
        return children.replaced(self.rejected(parents, children, context), parents)

    def rejected(self, parents: Population, children: Population, context: Context) -> Bools:
        if not self.relax or context.progress >= self.relax:
            return parents.beats(children)
        # The epsilon level (Takahama and Sakai 2006) opens up the thin feasible regions of equalities.
        if "level" not in context.state:
            context.state["level"] = float(np.nan_to_num(np.sort(parents.violation)[len(parents) // 5], posinf=0))
        level = context.state["level"] * (1 - context.progress / self.relax) ** 5
        lenient = [replace(side, violation=np.maximum(side.violation, level)) for side in (parents, children)]
        return lenient[0].beats(lenient[1])


def best_of_both(parents: Population, children: Population, by_genes: bool = True) -> Population:
    pool = children.join(parents)  # children first, so that they win ties and the search can cross plateaus
    order = pool.order()
    first_cost = pool.cost if pool.cost.ndim == 1 else pool.cost[:, 0]
    by_cost = order if pool.cost.ndim == 1 else order[first_cost[order].argsort(kind="stable")]
    in_order = first_cost[by_cost]
    if len(ties := (in_order[1:] == in_order[:-1]).nonzero()[0]):
        earlier, later = by_cost[ties], by_cost[ties + 1]
        is_copy = np.zeros(len(pool), bool)
        shared = pool.genes if by_genes else pool.violation[:, None]
        is_copy[later] = (shared.take(earlier, axis=0) == shared.take(later, axis=0)).all(axis=1)
        order = order[is_copy[order].argsort(kind="stable")]
    return pool[order[: len(children)]]
