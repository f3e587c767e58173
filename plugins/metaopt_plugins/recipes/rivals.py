"""The five methods that the BAS-MPE paper compares against, with the parameters of its section 5.2."""

from metaopt import Recipe
from metaopt_plugins.control.restart import Restart
from metaopt_plugins.control.sequence import Sometimes
from metaopt_plugins.factored.ants import AntColony
from metaopt_plugins.factored.sweeps import GreedyGibbs, OverlappingSwarms
from metaopt_plugins.moves.discrete_swarm import DiscreteSwarm
from metaopt_plugins.moves.genetic import Mutation, SegmentCrossover
from metaopt_plugins.selection.crowding import Crowding

ANT_MPE = Recipe(
    name="ant-mpe",
    about="Ants that walk a Bayesian network from parents to children.\n\nGuo, Boddhireddy and Hsu 2004.",
    population=100,
    steps=[AntColony()],
)

DOSI = Recipe(
    name="dosi",
    about="Overlapping swarms, one for each Markov blanket.\n\nFortier, Sheppard and Strasser 2015.",
    population=100,
    steps=[OverlappingSwarms()],
)

NICHING_GA = Recipe(
    name="niching-ga",
    about="A genetic algorithm that keeps niches by crowding.\n\nAfter Sriwachirawat et al. 2006.",
    population=100,
    steps=[Crowding(steps=[SegmentCrossover(rate=1.0), Sometimes(probability=0.06, steps=[Mutation()])])],
)

DMVPSO = Recipe(
    name="dmvpso",
    about="A particle swarm for variables with several states.\n\nAs Pillai et al. 2012 apply it to networks.",
    population=100,
    steps=[DiscreteSwarm()],
)

SLS = Recipe(
    name="sls",
    about="Stochastic local search: greedy and Gibbs moves, with restarts.\n\nAfter Kask and Dechter 1999.",
    population=100,
    steps=[Restart(steps=[GreedyGibbs()], growth=1, patience=20, tolerance=0)],
)
