"""Well-known optimizers."""

import math

from pydantic import Field

from metaopt import Recipe, Schedule, Size
from metaopt_plugins.control.restart import Restart
from metaopt_plugins.control.shrink import Shrink
from metaopt_plugins.moves.cma import Cma
from metaopt_plugins.moves.differential import Differential, Shade, WeightedShade
from metaopt_plugins.moves.encircling import WhaleHunt, WolfHunt
from metaopt_plugins.moves.genetic import Crossover, Mutation, Tournament
from metaopt_plugins.moves.success_rate import SuccessRate
from metaopt_plugins.moves.swarm import Swarm
from metaopt_plugins.selection.annealing import Anneal
from metaopt_plugins.selection.survival import KeepBest, KeepBetter, KeepNondominated
from metaopt_plugins.starts.sampling import RandomInit

RANDOM_SEARCH = Recipe(
    name="random-search",
    about="Independent draws, from the problem's prior if it has one: the baseline to beat.",
    population=100,
    steps=[RandomInit()],
    prior=True,
)

DE = Recipe(
    name="de",
    about="Differential evolution, rand/1/bin.\n\nStorn and Price 1997.",
    steps=[KeepBetter(steps=[Differential()])],
    prior=True,
)

L_SHADE = Recipe(
    name="l-shade",
    about="""Self-adapting differential evolution with a shrinking population.

    Tanabe and Fukunaga 2014. It starts with their 18 individuals per variable, up to 200 variables.""",
    population=Size(base=1, per_variable=17.999, most=3600),  # rounds down to 18 d; a base must be positive
    steps=[KeepBetter(steps=[Shade()]), Shrink()],
    prior=True,
)


class JsoRecipe(Recipe):
    """A recipe with jSO's first population, which no `Size` gives."""

    population: int | None = Field(None, ge=1, description="Left out, 25 sqrt(d) ln(d) for d variables.")  # type: ignore[assignment]

    def size(self, dimension: int) -> int:
        d = max(dimension, 2)
        return self.population or min(round(25 * math.sqrt(d) * math.log(d)), 3600)


JSO = JsoRecipe(
    name="jso",
    about="""L-SHADE with rules for the early and the late run.

    Brest, Maučec and Bošković 2017. `metaopt audit` finds no bias towards the centre or a corner, and no drift. It
    depends on the axes: on a rotated ellipsoid its errors are about 20 times as large.""",
    steps=[KeepBetter(steps=[WeightedShade.model_validate({"elite": Schedule(start=0.25, end=0.125)})]), Shrink()],
    prior=True,
)

L_SRTDE = Recipe(
    name="l-srtde",
    about="""Differential evolution that is steered by its success rate, with a shrinking population.

    Stanovov and Semenkin 2024. It starts with their 20 individuals per variable, up to 200 variables.
    `metaopt audit` finds no bias towards the centre or a corner, no drift, and no dependence on rotation.""",
    population=Size(base=1, per_variable=19.999, most=4000),
    steps=[SuccessRate(), Shrink()],
    prior=True,
)

PSO = Recipe(
    name="pso",
    about="Particle swarm optimization with constriction.\n\nKennedy and Eberhart 1995; Clerc and Kennedy 2002.",
    population=40,
    steps=[Swarm()],
    prior=True,
)

GA = Recipe(
    name="ga",
    about="An elitist genetic algorithm, with a crossover and a mutation for each kind of variable.",
    population=100,
    steps=[KeepBest(steps=[Tournament(), Crossover(), Mutation()])],
)

CMA_ES = Recipe(
    name="cma-es",
    about="Active CMA-ES, restarted with a doubled population.\n\nHansen 2016; Auger and Hansen 2005.",
    population=Size(base=4, per_log=3),
    steps=[Restart(steps=[Cma()])],
    prior=True,
)

SA = Recipe(
    name="sa",
    about="Simulated annealing in a few chains, cooled geometrically.\n\nKirkpatrick, Gelatt and Vecchi 1983.",
    population=8,
    steps=[
        Anneal.model_validate({"steps": [Mutation()], "temperature": Schedule(start=0.5, end=1e-3, shape="geometric")})
    ],
)

NSGA2 = Recipe(
    name="nsga2",
    about="""The genetic algorithm for several objectives: non-dominated sorting and crowding.

    Deb et al. 2002, with their operators and parameters. Beyond three objectives, crowding fails; use nsga3.""",
    population=100,
    steps=[
        KeepNondominated(
            steps=[Tournament(presorted=True), Crossover(eta=20, wall="clip"), Mutation(polynomial=20, wall="clip")]
        )
    ],
)

GWO = Recipe(
    name="gwo",
    about="""The grey wolf optimizer, as a rival for comparisons.

    Mirjalili, Mirjalili and Lewis 2014. As in mealpy, a wolf moves only where it is no worse; in the paper it
    always moves, which is `steps: [wolf-hunt]`. `metaopt audit` finds it biased towards the centre, where the test
    functions have their 0: its errors are millions of times as large when the optimum lies elsewhere. On a random
    objective it drifts towards a corner.""",
    population=30,
    steps=[KeepBetter(steps=[WolfHunt()])],
)

WOA = Recipe(
    name="woa",
    about="""The whale optimization algorithm, as a rival for comparisons.

    Mirjalili and Lewis 2016. As in mealpy, a whale moves only where it is no worse, and explores around a random
    point; in the paper it always moves, and explores around another whale, which is `steps: [whale-hunt]`. `metaopt
    audit` finds it biased towards the centre, where the test functions have their 0: its errors are a billion times
    as large when the optimum lies elsewhere. It also favours the upper corner, and on a random objective drifts to
    the bounds.""",
    population=30,
    steps=[KeepBetter(steps=[WhaleHunt(explore="anywhere")])],
)
