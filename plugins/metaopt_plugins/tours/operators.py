"""The operators for tours. numba and scipy are imported only when one of them runs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from metaopt import Bools, Context, Floats, Operator, Population, Problem

if TYPE_CHECKING:
    from metaopt_plugins.tours.cities import Cities

LOOKUPS_PER_CITY = 3000  # in one generation
MOST_LOOKUPS = 3_000_000  # in one generation: some hundredths of a second, after which limits and Ctrl-C are heard


def has_distances(problem: Problem) -> bool:
    """Whether the problem is the plain length of one round trip, and offers its `distances`."""
    space = problem.space
    is_one_permutation = len(space.variables) == 1 and len(space.permutations) == 1
    is_plain = problem.objectives == 1 and not problem.constrained and problem.repeats == 1
    return callable(getattr(problem, "distances", None)) and is_one_permutation and is_plain


class TourOperator(Operator):
    """An operator that works on the problem's distances."""

    def refusal(self, problem: Problem) -> str | None:
        is_fixed = hasattr(problem, "distances") and not problem.space.dimension  # one city: nothing will run
        return None if has_distances(problem) or is_fixed else "needs a round trip with distances, such as tsp"


def _cities(context: Context) -> Cities:
    with context.untimed():
        from metaopt_plugins.tours.cities import Cities
    return Cities(context)


class GreedyTour(TourOperator):
    """Make the first individual the greedy tour: shortest edges first, unless one would make a loop or a fork."""

    def step(self, population: Population, context: Context) -> Population:
        cities = _cities(context)
        return cities.evaluate(cities.greedy_order(), population).join(population[1:])


@dataclass
class Chain:
    """Where the search stands between generations."""

    genes: Floats  # of the individual that it returned last
    is_active: Bools  # the cities from which a shorter tour may still be found


class LinKernighan(TourOperator):
    """Shorten the best tour by Or-opt and Lin-Kernighan moves, and kick it out of each local optimum.

    A move is a chain of sequential 3-opt steps between neighbours (Lin and Kernighan 1973; Helsgaun 2000), and Or-opt's
    insertions are such steps. A kick is a double bridge between cities that lie close together (Applegate, Cook and
    Rohe 2003); it is taken back if the descent from it ends in a longer tour.
    """

    depth: int = Field(6, ge=1, le=50, description="The most steps in a move; 1 is plain Or-opt and 3-opt.")
    walk: int = Field(50, ge=1, le=1000, description="The most hops along neighbours between two cities of a kick.")

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        cities = _cities(context)
        from metaopt_plugins.tours.kernels import chained_search

        row = population.leader()
        best = population[row : row + 1]
        chain = context.state_as(Chain, lambda: Chain(best.genes, np.ones(cities.size, bool)))
        if not np.array_equal(best.genes, chain.genes):  # another operator has changed the tour
            chain.is_active[:] = True

        order = cities.order_of(best)
        near = cities.neighbours
        allowed = float(min(LOOKUPS_PER_CITY * cities.count, MOST_LOOKUPS, cities.lookups_left))
        done = chained_search(cities.roads, near, order, chain.is_active, self.depth, self.walk, allowed, context.rng)
        cities.charge(done)
        shortened = cities.evaluate(order, population)
        chain.genes = shortened.genes
        return population[:row].join(shortened, population[row + 1 :])
