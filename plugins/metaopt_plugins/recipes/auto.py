"""The default optimizer: a recipe for each kind of problem."""

from pydantic import Field

from metaopt import Budget, Optimizer, Problem, Recipe
from metaopt_plugins.recipes.classic import CMA_ES
from metaopt_plugins.recipes.discrete import FOR_NOISE, for_discrete
from metaopt_plugins.recipes.fronts import for_fronts
from metaopt_plugins.recipes.reals import FOR_NOISY_REALS, for_reals
from metaopt_plugins.recipes.scarce import for_constraints, with_models
from metaopt_plugins.tours.operators import has_distances
from metaopt_plugins.tours.recipe import TOUR_SEARCH


class Auto(Optimizer):
    """Picks a recipe once the problem and the budget are known."""

    population: int | None = Field(None, ge=1, description="Left out, the picked recipe's own.")

    def recipe(self, problem: Problem, budget: Budget) -> Recipe:
        picked = with_models(pick(problem, budget), problem, budget)
        if self.population:
            picked = picked.replace(population=self.population)
        return picked.recipe(problem, budget)


def pick(problem: Problem, budget: Budget) -> Recipe:
    """The first recipe that fits what the problem declares."""
    if problem.objectives > 1:
        return for_fronts(problem, budget)
    if hasattr(problem, "factor_graph"):  # imported only then
        from metaopt_plugins.factored.recipe import factor_search
        from metaopt_plugins.factored.workspace import is_factored

        if is_factored(problem):
            return factor_search(problem)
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


AUTO = Auto(name="auto", about="Picks a recipe from the problem's variables and capabilities, and from the budget.")
