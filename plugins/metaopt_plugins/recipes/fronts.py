"""Optimizers for several objectives."""

from metaopt import Budget, Problem, Recipe, Schedule
from metaopt_plugins.control.phases import Phases
from metaopt_plugins.control.sequence import Sequence
from metaopt_plugins.fronts.approach import Approach
from metaopt_plugins.fronts.directions import KeepDirections
from metaopt_plugins.fronts.hypervolume import KeepHypervolume
from metaopt_plugins.fronts.neighbours import NeighbourStep
from metaopt_plugins.fronts.portfolio import Portfolio
from metaopt_plugins.fronts.repair import Repair
from metaopt_plugins.fronts.spread import KeepSpread
from metaopt_plugins.moves.genetic import Crossover, Mutation
from metaopt_plugins.starts.sampling import LatinHypercube

POLYNOMIAL = Mutation(polynomial=20, wall="clip")

NSGA3 = Recipe(
    name="nsga3",
    about="""The genetic algorithm for many objectives: non-dominated sorting and reference directions.

    Deb and Jain 2014, with their operators and parameters.""",
    population=100,
    steps=[KeepDirections(steps=[Crossover(rate=1, eta=30, wall="clip"), POLYNOMIAL])],
)

SMS_EMOA = Recipe(
    name="sms-emoa",
    about="""A genetic algorithm that selects by hypervolume, for two or three objectives.

    Beume, Naujoks and Emmerich 2007. Children come 20 at a time, so that workers can share them; `children: 1` is the
    paper's steady state.""",
    population=100,
    steps=[KeepHypervolume(children=20, steps=[Crossover(wall="clip"), POLYNOMIAL])],
)

MOVES = [
    Sequence(steps=[Crossover(wall="clip"), POLYNOMIAL]),
    Crossover(rate=1, wall="clip"),
    Mutation(),
    Mutation(polynomial=1, wall="clip"),  # long steps find the parts of a front that few points lead to
    NeighbourStep(),
    NeighbourStep(neighbours=None, scale=0.6),
]


def for_fronts(problem: Problem, budget: Budget) -> Recipe:
    """What `auto` picks for several objectives. A small population converges sooner, and a large one covers more."""
    evaluations = budget.evaluations or 10_000
    first = min(max(evaluations // 250, 4 * problem.objectives), 100)
    last = min(max(evaluations // 25, first), 300)
    is_scarce = budget.evaluations is not None and evaluations <= 20_000  # else larger batches save time
    children = Repair(steps=[Portfolio(steps=MOVES, share=0.3 if is_scarce else 1)])
    size = Schedule(start=first, end=last, shape="geometric")
    return Recipe(
        name="approach-and-spread",
        about="a descent in the variables that trade nothing off, then a growing population that learns its moves.",
        population=2 * first,
        start=[LatinHypercube()],
        steps=[Phases(steps=[Approach(), KeepSpread.model_validate({"size": size, "steps": [children]})])],
    )
