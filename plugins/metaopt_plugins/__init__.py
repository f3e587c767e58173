"""The built-in operators and recipes, registered like any other plugin's."""

from metaopt import hookimpl

OPERATORS = {
    "random-init": "starts.sampling:RandomInit",
    "chaotic-init": "starts.chaotic:ChaoticInit",
    "latin-hypercube": "starts.sampling:LatinHypercube",
    "sobol": "starts.sampling:Sobol",
    "opposition": "starts.opposition:Opposition",
    "warm-start": "starts.warm:WarmStart",
    "antenna-search": "moves.beetle:AntennaSearch",
    "detection": "moves.beetle:Detection",
    "antlion-walk": "antlion:AntlionWalk",
    "differential": "moves.differential:Differential",
    "shade": "moves.differential:Shade",
    "swarm": "moves.swarm:Swarm",
    "tournament": "moves.genetic:Tournament",
    "crossover": "moves.genetic:Crossover",
    "mutation": "moves.genetic:Mutation",
    "order-crossover": "moves.permutation:OrderCrossover",
    "reorder": "moves.permutation:Reorder",
    "cma": "moves.cma:Cma",
    "coordinate-search": "moves.coordinate:CoordinateSearch",
    "quasi-newton": "moves.quasi_newton:QuasiNewton",
    "model-search": "models.search:ModelSearch",
    "exact-elimination": "factored.exact:ExactElimination",
    "reduction": "factored.operators:Reduction",
    "diffusion": "factored.operators:Diffusion",
    "guided-local-search": "factored.operators:GuidedLocalSearch",
    "optimal-recombination": "factored.operators:OptimalRecombination",
    "runners-up": "factored.exact:RunnersUp",
    "ant-colony": "factored.ants:AntColony",
    "greedy-gibbs": "factored.sweeps:GreedyGibbs",
    "overlapping-swarms": "factored.sweeps:OverlappingSwarms",
    "greedy-tour": "tours.operators:GreedyTour",
    "lin-kernighan": "tours.operators:LinKernighan",
    "discrete-swarm": "moves.discrete_swarm:DiscreteSwarm",
    "crowding": "selection.crowding:Crowding",
    "segment-crossover": "moves.genetic:SegmentCrossover",
    "keep-better": "selection.survival:KeepBetter",
    "keep-best": "selection.survival:KeepBest",
    "keep-nondominated": "selection.survival:KeepNondominated",
    "anneal": "selection.annealing:Anneal",
    "elite": "selection.elite:Elite",
    "re-evaluate": "selection.noise:ReEvaluate",
    "sequence": "control.sequence:Sequence",
    "every": "control.sequence:Every",
    "sometimes": "control.sequence:Sometimes",
    "on-best": "control.sequence:OnBest",
    "phases": "control.phases:Phases",
    "restart": "control.restart:Restart",
    "shrink": "control.shrink:Shrink",
    "islands": "control.islands:Islands",
    "adaptive": "control.adaptive:Adaptive",
    "pymoo-algorithm": "bridges.pymoo:PymooAlgorithm",
    "scipy-run": "bridges.scipy:ScipyRun",
    "optuna-trials": "bridges.optuna:OptunaTrials",
}
RECIPES = {
    "auto": "recipes.auto:AUTO",
    "bas-mpe": "recipes.papers:BAS_MPE",
    "bas-mpe-literal": "recipes.papers:BAS_MPE_LITERAL",
    "alo": "recipes.papers:ALO",
    "factor-search": "factored.recipe:FACTOR_SEARCH",
    "tour-search": "tours.recipe:TOUR_SEARCH",
    "ant-mpe": "recipes.rivals:ANT_MPE",
    "dosi": "recipes.rivals:DOSI",
    "niching-ga": "recipes.rivals:NICHING_GA",
    "dmvpso": "recipes.rivals:DMVPSO",
    "sls": "recipes.rivals:SLS",
    "random-search": "recipes.classic:RANDOM_SEARCH",
    "de": "recipes.classic:DE",
    "l-shade": "recipes.classic:L_SHADE",
    "pso": "recipes.classic:PSO",
    "ga": "recipes.classic:GA",
    "cma-es": "recipes.classic:CMA_ES",
    "sa": "recipes.classic:SA",
    "nsga2": "recipes.classic:NSGA2",
    "model-search": "recipes.scarce:MODEL_SEARCH",
    "pymoo": "bridges.pymoo:PYMOO",
    "scipy": "bridges.scipy:SCIPY",
    "optuna": "bridges.optuna:OPTUNA",
}


@hookimpl
def metaopt_operators() -> dict[str, str]:
    return {name: f"{__name__}.{target}" for name, target in OPERATORS.items()}


@hookimpl
def metaopt_recipes() -> dict[str, str]:
    return {name: f"{__name__}.{target}" for name, target in RECIPES.items()}
