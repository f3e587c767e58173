"""The recipe that `auto` picks for a problem with distances."""

from metaopt import Recipe
from metaopt_plugins.control.restart import Restart
from metaopt_plugins.tours.operators import GreedyTour, LinKernighan

TOUR_SEARCH = Recipe(
    name="tour-search",
    about="""Or-opt and Lin-Kernighan moves with local kicks, from the greedy tour.

    Lin and Kernighan 1973; Or 1976; Applegate, Cook and Rohe 2003.""",
    population=1,
    start=[GreedyTour()],
    steps=[Restart(steps=[LinKernighan()], growth=1, patience=50)],
)
