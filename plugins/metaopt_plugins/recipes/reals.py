"""What `auto` picks for real variables."""

from metaopt import Budget, Operator, Recipe, Size
from metaopt_plugins.control.phases import Phases
from metaopt_plugins.control.restart import FreshStart, Restart
from metaopt_plugins.control.sequence import Sequence
from metaopt_plugins.control.shrink import Shrink
from metaopt_plugins.moves.cma import Cma
from metaopt_plugins.moves.coordinate import CoordinateSearch
from metaopt_plugins.moves.descent import ScaledDescent
from metaopt_plugins.moves.differential import WeightedShade
from metaopt_plugins.moves.noisy_cma import NoisyCma
from metaopt_plugins.moves.quasi_newton import QuasiNewton
from metaopt_plugins.selection.elite import Elite
from metaopt_plugins.selection.survival import KeepBetter
from metaopt_plugins.starts.sampling import LatinHypercube

MANY_VARIABLES = 60
SCARCE = 2000  # evaluations per variable, up to which a model is worth its time
LONG = 5000  # evaluations per variable, from which differential evolution has time to converge

FOR_NOISY_REALS = Recipe(
    name="noisy-cma",
    about="CMA-ES with a population that grows as the signal fades, since the objective is noisy.",
    population=Size(base=4, per_log=6),
    steps=[NoisyCma()],
)


def for_reals(variables: int, budget: Budget) -> Recipe:
    """Each method is tried where it is cheapest to find out that it does not fit."""
    per_variable = (budget.evaluations or 10**9) / max(variables, 1)
    if variables > MANY_VARIABLES:
        return _for_many(variables, per_variable)
    if budget.evaluations and per_variable >= LONG:
        return _for_long(per_variable)
    return _in_turn(
        "lines-newton-cma",
        "line searches, a quasi-Newton descent, restarted CMA-ES and a polish, since the variables are real.",
        (0.35, CoordinateSearch(coupled=0)),
        (0.01, QuasiNewton(measured=True, share=min(max(80 / per_variable, 0.12), 0.6))),
        (0.59, Restart(steps=[Cma(rehearsals=4 if per_variable <= SCARCE else 0)])),
        (0.049, Sequence(steps=[Elite(), QuasiNewton(measured=True)])),
        (0.001, Restart(steps=[Cma(spread=0.01)])),
        patience=0,
    )


def _for_many(variables: int, per_variable: float) -> Recipe:
    full_up_to = int(min(per_variable / 10, 200))  # a full covariance takes some ten evaluations for each entry
    return _in_turn(
        "descent-lines-cma",
        "a scaled descent, line searches and CMA-ES, each while it gains, since there are many real variables.",
        (0.2, ScaledDescent()),
        (0.4, CoordinateSearch(coupled=0, points=int(min(max(0.3 * per_variable, 8), 200)))),
        (0.01, ScaledDescent(width=1e-4)),
        (0.39, Restart(steps=[Cma(full_up_to=full_up_to)])),
        patience=10,
    )


def _for_long(per_variable: float) -> Recipe:
    evolution = [
        FreshStart(size=Size(base=20, per_variable=17 * min(per_variable / 10_000, 3))),
        Restart(growth=1, patience=1000, tolerance=1e-11, steps=[KeepBetter(steps=[WeightedShade(elite=0.2)])]),
        Shrink(final=10, until=0.97, power=2),
    ]
    return _in_turn(
        "lines-cma-jso",
        "line searches, a descent, CMA-ES, then jSO's differential evolution, since the budget is long.",
        (0.025, CoordinateSearch(coupled=0)),
        (0.005, QuasiNewton(measured=True, share=0.02)),
        (0.04, Restart(steps=[Cma()])),
        (0.9, Sequence(steps=evolution)),
        (0.02, Sequence(steps=[Elite(), QuasiNewton(measured=True)])),
        (0.01, Restart(steps=[Cma(spread=0.01)])),
        patience=30,
    )


def _in_turn(name: str, about: str, *phases: tuple[float, Operator], patience: float) -> Recipe:
    shares, steps = zip(*phases, strict=True)
    return Recipe(
        name=name,
        about=about,
        population=Size(base=4, per_log=4.5),
        start=[LatinHypercube()],
        steps=[Phases(shares=shares, steps=steps, patience=patience)],
    )
