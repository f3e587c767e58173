"""The built-in problems, registered like any other plugin's."""

from metaopt import hookimpl

PROBLEMS = {
    "mpe": "mpe.spec:Mpe",
    "elm": "elm.problem:Elm",
    "surrogate": "surrogate:Surrogate",
    "process": "process.problem:Process",
    "trials": "trials.spec:Trials",
    "function": "own.user_function:UserFunction",
    "program": "own.program:Program",
    "pymoo": "pymoo_problems:PymooSpec",
    "bbob": "suites.ioh_suites:Bbob",
    "pbo": "suites.ioh_suites:Pbo",
    "bbob-mixint": "suites.mixint:BbobMixint",
    "cec2011": "suites.cec:Cec2011",
    "cec2014": "suites.cec:Cec2014",
    "cec2017": "suites.cec:Cec2017",
    "cec2019": "suites.cec:Cec2019",
    "cec2020": "suites.cec:Cec2020",
    "cec2022": "suites.cec:Cec2022",
    "welded-beam": "suites.designs:WeldedBeam",
    "pressure-vessel": "suites.designs:PressureVessel",
    "spring": "suites.designs:Spring",
    "speed-reducer": "suites.designs:SpeedReducer",
    "three-bar-truss": "suites.designs:ThreeBarTruss",
    "gear-train": "suites.designs:GearTrain",
    "tsp": "tsp:Tsp",
    "sphere": "suites.classic:Sphere",
    "ellipsoid": "suites.classic:Ellipsoid",
    "rastrigin": "suites.classic:Rastrigin",
    "rosenbrock": "suites.classic:Rosenbrock",
    "ackley": "suites.classic:Ackley",
    "griewank": "suites.classic:Griewank",
}
COMMANDS = {
    "predict": "elm.predict",
}


@hookimpl
def metaopt_problems() -> dict[str, str]:
    return {name: f"{__name__}.{target}" for name, target in PROBLEMS.items()}


@hookimpl
def metaopt_commands() -> dict[str, str]:
    return {name: f"{__name__}.{target}" for name, target in COMMANDS.items()}


@hookimpl
def metaopt_readers() -> dict[str, str]:
    return {"table": f"{__name__}.table.points:read_rows"}
