"""The default optimizer: a recipe for each kind of problem."""

from pydantic import Field

from metaopt import Budget, Optimizer, Problem, Recipe, Size
from metaopt_plugins.control.phases import Phases
from metaopt_plugins.control.restart import Restart
from metaopt_plugins.control.sequence import Every, Sequence
from metaopt_plugins.control.shrink import Shrink
from metaopt_plugins.moves.cma import Cma
from metaopt_plugins.moves.coordinate import CoordinateSearch
from metaopt_plugins.moves.differential import Shade
from metaopt_plugins.moves.genetic import Mutation, Tournament
from metaopt_plugins.moves.quasi_newton import QuasiNewton
from metaopt_plugins.recipes.classic import CMA_ES, GA
from metaopt_plugins.recipes.fronts import for_fronts
from metaopt_plugins.recipes.scarce import for_constraints, with_models
from metaopt_plugins.selection.elite import Elite
from metaopt_plugins.selection.noise import ReEvaluate
from metaopt_plugins.selection.survival import KeepBest, KeepBetter
from metaopt_plugins.starts.sampling import LatinHypercube
from metaopt_plugins.tours.operators import has_distances
from metaopt_plugins.tours.recipe import TOUR_SEARCH

_SHADE_SIZE = Size(base=15, per_variable=4, most=300)

FOR_LABELS = Recipe(
    name="restarted-ga",
    about="a small genetic algorithm with restarts, since the variables are unordered.",
    population=30,
    steps=[Restart(steps=GA.steps)],
)
FOR_PERMUTATIONS = Recipe(
    name="restarted-neighbours",
    about="neighbourhood moves with restarts, since the variables are permutations.",
    population=16,
    steps=[Restart(steps=[KeepBest(steps=[Tournament(), Mutation()])])],
)
FOR_MIXED = Recipe(
    name="shade-mutation",
    about="self-adapting differential evolution with mutation, since not all variables are real.",
    population=_SHADE_SIZE,
    start=[LatinHypercube()],
    steps=[
        KeepBetter(relax=0.5, steps=[Shade()]),
        Every(generations=3, steps=[KeepBetter(relax=0.5, steps=[Mutation()])]),
        Shrink(final=8),
    ],
)
FOR_NOISY_REALS = Recipe(
    name="large-cma",
    about="CMA-ES with a large population, which averages the noise out.",
    population=Size(base=20, per_variable=3, most=300),
    steps=[Cma()],
)
FOR_NOISE = Recipe(
    name="re-evaluating-ga",
    about="a genetic algorithm that evaluates its survivors again, since the objective is noisy.",
    population=30,
    steps=[*GA.steps, ReEvaluate()],
)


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
        per_variable = (budget.evaluations or 10**9) / max(space.dimension, 1)
        return for_constraints(problem, budget) if problem.constrained else real_chain(per_variable)
    if (space.real | space.ordered).any():
        return FOR_MIXED
    return FOR_LABELS if space.categorical.any() else FOR_PERMUTATIONS


def real_chain(per_variable: float) -> Recipe:
    """Each method is tried where it is cheapest to find out that it does not fit."""
    rehearsals = 4 if per_variable <= 2000 else 0  # the model's time pays only while evaluations are scarce
    phases = [
        (0.35, CoordinateSearch(coupled=0)),
        (0.01, QuasiNewton(share=min(max(80 / per_variable, 0.12), 0.6))),
        (0.59, Restart(steps=[Cma(rehearsals=rehearsals)])),
        (0.049, Sequence(steps=[Elite(), QuasiNewton()])),
        (0.001, Restart(steps=[Cma(spread=0.01)])),
    ]
    return Recipe(
        name="lines-newton-cma",
        about="line searches while the variables prove separable, a quasi-Newton descent, restarted CMA-ES, a polish.",
        population=Size(base=4, per_log=4.5),
        start=[LatinHypercube()],
        steps=[Phases(shares=tuple(share for share, _ in phases), steps=[step for _, step in phases])],
    )


AUTO = Auto(name="auto", about="Picks a recipe from the problem's variables and capabilities, and from the budget.")
