"""The built-in problems, registered like any other plugin's."""

from metaopt import hookimpl

PROBLEMS = {
    "mpe": "mpe.spec:Mpe",
    "elm": "elm.problem:Elm",
    "surrogate": "elm.surrogate:Surrogate",
    "process": "process.problem:Process",
    "function": "own.user_function:UserFunction",
    "program": "own.program:Program",
    "pymoo": "pymoo_problems:PymooSpec",
    "bbob": "suites.ioh_suites:Bbob",
    "pbo": "suites.ioh_suites:Pbo",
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
