"""Operators that run others, and let the better of parents and children survive."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from pydantic import Field

from metaopt import Bools, Context, Ints, Operator, Population, Problem, Steps


class Selection(Operator):
    """Evaluates the parents, lets `steps` make children, and evaluates those."""

    steps: Steps = Field(description="The operators that make the children.")

    def refusal(self, problem: Problem) -> str | None:
        several = f"compares by one objective, and there are {problem.objectives}; use keep-nondominated or nsga2"
        return several if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        parents = context.evaluate(population)
        children = context.evaluate(context.run(self.steps, parents))
        return self.survivors(parents, children, context)

    def survivors(self, parents: Population, children: Population, context: Context) -> Population:
        """The next population, from evaluated parents and children."""
        return best_of_both(parents, children)


class KeepBest(Selection):
    """Keep the best of parents and children together. Whoever is a copy of the next better one ranks last."""

    copies: Literal["genes", "costs"] = Field("genes", description="What two individuals share if they are copies.")

    def survivors(self, parents: Population, children: Population, context: Context) -> Population:
        return best_of_both(parents, children, by_genes=self.copies == "genes")


class KeepNondominated(Selection):
    """Keep the best fronts of parents and children, and in the last one the least crowded (Deb et al. 2002)."""

    def refusal(self, problem: Problem) -> str | None:
        return None


@dataclass
class EpsilonLevel:
    """The violation that counts as none at the start."""

    level: float | None = None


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
        """Row by row, whether the parent stays."""
        if not self.relax or context.progress >= self.relax:
            return parents.beats(children)
        # The epsilon level (Takahama and Sakai 2006) opens up the thin feasible regions of equalities.
        first = context.state_as(EpsilonLevel)
        if first.level is None:
            first.level = float(np.nan_to_num(np.sort(parents.violation)[len(parents) // 5], posinf=0))
        epsilon = first.level * (1 - context.progress / self.relax) ** 5
        return _forgiven(parents, epsilon).beats(_forgiven(children, epsilon))


def _forgiven(population: Population, epsilon: float) -> Population:
    return replace(population, violation=np.maximum(population.violation, epsilon))


def best_of_both(parents: Population, children: Population, by_genes: bool = True) -> Population:
    """As many of the best of both as there are children. Copies, by genes or else by costs, rank last."""
    pool = children.join(parents)  # children first, so that they win ties and the search can cross plateaus
    order = _copies_last(pool, pool.order(), by_genes)
    return pool[order[: len(children)]]


def _copies_last(pool: Population, order: Ints, by_genes: bool) -> Ints:
    """Only neighbours in the order of costs are compared, and only if they tie, which spares most comparisons."""
    first_cost = pool.cost if pool.cost.ndim == 1 else pool.cost[:, 0]
    by_cost = order if pool.cost.ndim == 1 else order[first_cost[order].argsort(kind="stable")]
    sorted_cost = first_cost[by_cost]
    ties = (sorted_cost[1:] == sorted_cost[:-1]).nonzero()[0]
    if not len(ties):
        return order
    earlier, later = by_cost[ties], by_cost[ties + 1]
    compared = pool.genes if by_genes else pool.violation[:, None]
    is_copy = np.zeros(len(pool), bool)
    is_copy[later] = (compared.take(earlier, axis=0) == compared.take(later, axis=0)).all(axis=1)
    return order[is_copy[order].argsort(kind="stable")]
