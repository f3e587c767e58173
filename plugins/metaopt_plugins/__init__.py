"""The built-in operators and recipes, registered like any other plugin's."""

from metaopt import hookimpl

OPERATORS = {
    "random-init": "starts:RandomInit",
    "chaotic-init": "starts:ChaoticInit",
    "latin-hypercube": "starts:LatinHypercube",
    "sobol": "starts:Sobol",
    "opposition": "starts:Opposition",
    "warm-start": "starts:WarmStart",
    "antenna-search": "beetle:AntennaSearch",
    "detection": "beetle:Detection",
    "antlion-walk": "antlion:AntlionWalk",
    "differential": "differential:Differential",
    "shade": "differential:Shade",
    "swarm": "swarm:Swarm",
    "tournament": "genetic:Tournament",
    "crossover": "genetic:Crossover",
    "mutation": "genetic:Mutation",
    "order-crossover": "permutation:OrderCrossover",
    "reorder": "permutation:Reorder",
    "cma": "cma:Cma",
    "coordinate-search": "coordinate:CoordinateSearch",
    "quasi-newton": "quasi_newton:QuasiNewton",
    "exact-elimination": "factored.exact:ExactElimination",
    "reduction": "factored.operators:Reduction",
    "diffusion": "factored.operators:Diffusion",
    "guided-local-search": "factored.operators:GuidedLocalSearch",
    "optimal-recombination": "factored.operators:OptimalRecombination",
    "runners-up": "factored.exact:RunnersUp",
    "ant-colony": "factored.ants:AntColony",
    "greedy-gibbs": "factored.sweeps:GreedyGibbs",
    "overlapping-swarms": "factored.sweeps:OverlappingSwarms",
    "discrete-swarm": "discrete_swarm:DiscreteSwarm",
    "crowding": "niching:Crowding",
    "segment-crossover": "niching:SegmentCrossover",
    "keep-better": "selection:KeepBetter",
    "keep-best": "selection:KeepBest",
    "keep-nondominated": "selection:KeepNondominated",
    "anneal": "selection:Anneal",
    "elite": "selection:Elite",
    "re-evaluate": "selection:ReEvaluate",
    "sequence": "control:Sequence",
    "every": "control:Every",
    "sometimes": "control:Sometimes",
    "on-best": "control:OnBest",
    "phases": "control:Phases",
    "restart": "control:Restart",
    "shrink": "control:Shrink",
    "islands": "control:Islands",
    "adaptive": "control:Adaptive",
    "pymoo-algorithm": "bridges.pymoo:PymooAlgorithm",
}
RECIPES = {
    "auto": "recipes.auto:AUTO",
    "bas-mpe": "recipes.papers:BAS_MPE",
    "bas-mpe-literal": "recipes.papers:BAS_MPE_LITERAL",
    "alo": "recipes.papers:ALO",
    "factor-search": "factored.recipe:FACTOR_SEARCH",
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
    "pymoo": "bridges.pymoo:PYMOO",
}


@hookimpl
def metaopt_operators() -> dict[str, str]:
    return {name: f"{__name__}.{target}" for name, target in OPERATORS.items()}


@hookimpl
def metaopt_recipes() -> dict[str, str]:
    return {name: f"{__name__}.{target}" for name, target in RECIPES.items()}
