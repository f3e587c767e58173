"""Recipes for few evaluations and for constraints."""

from metaopt import Budget, Problem, Recipe, Size
from metaopt_plugins.control.phases import Phases
from metaopt_plugins.control.restart import Restart
from metaopt_plugins.control.sequence import Sequence
from metaopt_plugins.control.shrink import Shrink
from metaopt_plugins.models.search import ModelFirst, ModelSearch, model_refusal
from metaopt_plugins.moves.cma import Cma
from metaopt_plugins.moves.differential import Shade
from metaopt_plugins.moves.quasi_newton import QuasiNewton
from metaopt_plugins.selection.elite import Elite
from metaopt_plugins.selection.survival import KeepBetter
from metaopt_plugins.starts.sampling import LatinHypercube

MOST_MODELLED = 20  # variables for which `auto` fits models
PLENTY = 1000  # evaluations, from which the models no longer repay their time
MOST_FEW = 300  # evaluations that the models may have to themselves
SECONDS_PER_PROPOSAL = 0.1  # at most

MODEL_SEARCH = Recipe(
    name="model-search",
    about="Gaussian processes of the objective and of each constraint choose every point, as evaluations are few.",
    population=Size(base=2, per_variable=1),
    start=[LatinHypercube()],
    steps=[ModelSearch()],
)
SQP = Recipe(
    name="sqp",
    about="Sequential quadratic programming on each constraint and equality, from one start after another.",
    population=4,
    start=[LatinHypercube()],
    steps=[Restart(growth=1, patience=1, steps=[QuasiNewton(measured=True)])],
)
SQP_SHADE = Recipe(
    name="sqp-shade",
    about="SQP from several starts, differential evolution for what that misses, a polish, for constraints.",
    population=Size(base=15, per_variable=4, most=300),
    start=[LatinHypercube()],
    steps=[
        Phases(
            shares=(0.2, 0.55, 0.1, 0.15),
            steps=[
                Restart(growth=1, patience=1, steps=[QuasiNewton(share=0.5)]),
                Sequence(steps=[KeepBetter(relax=0.65, steps=[Shade()]), Shrink()]),
                Sequence(steps=[Elite(), QuasiNewton(share=0.1)]),
                Restart(steps=[Cma(spread=0.02)]),
            ],
        )
    ],
)


def for_constraints(problem: Problem, budget: Budget) -> Recipe:
    """For real variables. Evolution gets a share once the budget allows it some hundreds of generations."""
    is_short = budget.evaluations and budget.evaluations < max(PLENTY, 400 * problem.space.dimension)
    return SQP if is_short else SQP_SHADE


def with_models(usual: Recipe, problem: Problem, budget: Budget) -> Recipe:
    """Models in place of the `usual` recipe if evaluations are few, before it if there are some more, else not at all.

    Where time may run out first, the run shows whether the objective is slow enough for them.
    """
    n = problem.space.dimension
    is_cheap = problem.suggested_budget and not (problem.slow or problem.rowwise)  # it takes seconds for all of that
    if not 0 < n <= MOST_MODELLED or is_cheap or model_refusal(problem) or hasattr(problem, "factor_graph"):
        return usual
    evaluations = budget.evaluations or 0
    few = min(100 + 20 * n, MOST_FEW)
    if budget.seconds and (not evaluations or budget.seconds < 2 * SECONDS_PER_PROPOSAL * min(evaluations, few)):
        first = ModelFirst(steps=usual.steps, evaluations=few, slower_than=SECONDS_PER_PROPOSAL, batch=2)
        return usual.replace(steps=[first], about=_also(usual, "If the objective is slow, models choose first."))
    if not 0 < evaluations < PLENTY:
        return usual
    batch = max(1, min(evaluations // (50 + 5 * n), 4))
    if evaluations <= few:
        return MODEL_SEARCH.replace(steps=[ModelSearch(batch=batch)])
    if problem.objectives > 1 or problem.repeats > 1:  # one good point is little help to these
        return usual
    first = ModelFirst(steps=usual.steps, evaluations=usual.size(n) + min(40 + 8 * n, 120), batch=2)
    return usual.replace(steps=[first], about=_also(usual, f"Models choose the first {first.evaluations} points."))


def _also(recipe: Recipe, sentence: str) -> str:
    return f"{recipe.about.splitlines()[0]} {sentence}"
