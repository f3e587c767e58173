"""The recipe that `auto` picks for a problem with a factor structure."""

from metaopt import Problem, Recipe
from metaopt_plugins.control.restart import Restart
from metaopt_plugins.factored.exact import ExactElimination, RunnersUp
from metaopt_plugins.factored.operators import Diffusion, GuidedLocalSearch, OptimalRecombination, Reduction
from metaopt_plugins.factored.proving import Toulbar2
from metaopt_plugins.starts.sampling import RandomInit

MANY_VARIABLES = 5000  # from here on, the compiled reduction saves more time than loading it takes

_SEARCH = Restart(steps=[OptimalRecombination(steps=[GuidedLocalSearch()])], growth=1, patience=40)

FACTOR_SEARCH = Recipe(
    name="factor-search",
    about="""Exact elimination if it fits, and otherwise guided local search with optimal recombination.

    Dechter 1999; Hutter, Hoos and Stützle 2005.""",
    population=1,
    steps=[ExactElimination(), Reduction(), Diffusion(), _SEARCH, RunnersUp()],
)

FACTOR_PROOF = Recipe(
    name="factor-proof",
    about="""Exact elimination if it fits, and otherwise guided local search in turns with toulbar2, for a proof.

    Dechter 1999; Hutter, Hoos and Stützle 2005; Hurley et al. 2016.""",
    population=1,
    steps=[*FACTOR_SEARCH.steps, Toulbar2()],
)


def factor_search(problem: Problem) -> Recipe:
    """`factor-proof`, which on a large problem reduces first and starts without the prior."""
    if problem.space.dimension < MANY_VARIABLES:
        return FACTOR_PROOF
    elimination, reduction, *others = FACTOR_PROOF.steps
    return FACTOR_PROOF.replace(start=[RandomInit(plausible=False)], steps=[reduction, elimination, *others])
