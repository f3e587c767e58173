"""What `auto` picks for integers, bits, categories and permutations."""

from metaopt import Budget, Problem, Recipe, Schedule, Size
from metaopt_plugins.control.restart import Restart
from metaopt_plugins.control.sequence import Every
from metaopt_plugins.control.shrink import Shrink
from metaopt_plugins.moves.cma import Cma
from metaopt_plugins.moves.differential import Shade
from metaopt_plugins.moves.genetic import Mutation, Tournament
from metaopt_plugins.moves.jump import QuadraticJump
from metaopt_plugins.recipes.classic import GA
from metaopt_plugins.selection.noise import ReEvaluate
from metaopt_plugins.selection.survival import KeepBest, KeepBetter
from metaopt_plugins.starts.sampling import LatinHypercube
from metaopt_plugins.walks.bits import MOST_BITS, TabuFlips
from metaopt_plugins.walks.orders import MOST_ITEMS, ScreenedAnnealing

FEWEST_ITEMS = 12  # in a permutation, for which screening is worth loading the compiler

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
    population=Size(base=15, per_variable=4, most=300),
    start=[LatinHypercube()],
    steps=[
        KeepBetter(relax=0.5, steps=[Shade()]),
        Every(generations=3, steps=[KeepBetter(relax=0.5, steps=[Mutation()])]),
        Shrink(final=8),
    ],
)
FOR_NOISE = Recipe(
    name="re-evaluating-ga",
    about="a genetic algorithm that evaluates its survivors again, since the objective is noisy.",
    population=30,
    steps=[*GA.steps, ReEvaluate()],
)


def for_discrete(problem: Problem, budget: Budget) -> Recipe:
    """The recipe for a space in which not all variables are real."""
    space = problem.space
    is_bit = space.states == 2
    is_number = space.real | (space.ordered & ~is_bit)
    if not problem.constrained:
        if is_bit.all() and space.dimension <= MOST_BITS:
            return _for_bits(budget)
        if (is_number | is_bit).all() and is_number.any():
            return _for_integers(budget)
        if space.permutations == [slice(0, space.dimension)] and FEWEST_ITEMS <= space.dimension <= MOST_ITEMS:
            return _for_one_permutation(budget)
    if is_number.any():
        return FOR_MIXED
    return FOR_LABELS if space.discrete.any() else FOR_PERMUTATIONS


def _for_bits(budget: Budget) -> Recipe:
    return Recipe(
        name="tabu-flips",
        about="tabu search that learns which flips need evaluating, since each variable has two states.",
        population=_tries(budget),
        steps=[TabuFlips()],
    )


def _for_one_permutation(budget: Budget) -> Recipe:
    cooling = Schedule(start=0.3, end=0.01, shape="geometric")
    return Recipe(
        name="screened-annealing",
        about="annealing that learns which moves need evaluating, since the variable is a permutation.",
        population=_tries(budget),
        steps=[ScreenedAnnealing.model_validate({"temperature": cooling})],
    )


def _tries(budget: Budget) -> int:
    """At once, for a walk: one is best by evaluations, and more are faster."""
    return min(1 + budget.evaluations // 15_000, 16) if budget.evaluations else 16


def _for_integers(budget: Budget) -> Recipe:
    jumps = [QuadraticJump()] if budget.evaluations else []  # seconds are not spent on a model
    return Recipe(
        name="margin-cma",
        about="restarted CMA-ES with a margin that keeps integers moving, since all variables are numbers.",
        population=Size(base=4, per_log=3),
        steps=[Restart(quorum=0.3, growth=1.5, steps=[Cma(margin=0.3, follows=True), *jumps])],
    )
