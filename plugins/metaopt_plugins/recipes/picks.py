"""What `auto` picks for a problem that has no factor graph."""

from metaopt import Budget, Problem, Recipe
from metaopt_plugins.recipes.classic import CMA_ES
from metaopt_plugins.recipes.discrete import FOR_NOISE, for_discrete
from metaopt_plugins.recipes.fronts import for_fronts
from metaopt_plugins.recipes.reals import FOR_NOISY_REALS, for_reals
from metaopt_plugins.recipes.scarce import for_constraints, with_models
from metaopt_plugins.tours.operators import has_distances
from metaopt_plugins.tours.recipe import TOUR_SEARCH


def pick(problem: Problem, budget: Budget) -> Recipe:
    """The first recipe that fits what the problem declares, with models where evaluations are few."""
    return with_models(_usual(problem, budget), problem, budget)


def _usual(problem: Problem, budget: Budget) -> Recipe:
    if problem.objectives > 1:
        return for_fronts(problem, budget)
    if has_distances(problem):
        return TOUR_SEARCH
    space = problem.space
    if problem.repeats > 1:
        return FOR_NOISY_REALS if space.real.all() else FOR_NOISE
    if space.real.all() and not problem.smooth:
        return CMA_ES
    if space.real.all():
        return for_constraints(problem, budget) if problem.constrained else for_reals(space.dimension, budget)
    return for_discrete(problem, budget)
