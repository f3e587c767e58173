"""scipy's optimizers, restarted until this engine's budget is spent."""

import inspect
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from metaopt import Context, Floats, Operator, Population, Problem, unknown
from metaopt_plugins.bridges.bridge import WORST, Bridge, Options, check_options
from metaopt_plugins.bridges.containment import Containment
from metaopt_plugins.bridges.objective import Objective, Point

ENDLESS = 10**9
RADIUS = 0.2  # of a first simplex or trust region; scipy's default of 1 would span the whole cube
MARGIN = 1e-8  # scipy ends within rounding of a limit, on either side, but here only one side is feasible
DIFFERENCE_STEP = 2**-26  # scipy's own, so that its first gradient is already known
COST_UNIT = 0.01  # as a share of the cost's first slope; SLSQP then solves the most of the g-problems
MOST_SHGO_VARIABLES = 8  # beyond which one triangulation takes minutes
FRUITLESS_RUNS = 100  # in a row that evaluated nothing, after which no more are begun

# scipy's own limits and tolerances would end a run long before it has converged, so each method has settings here.
LOCAL: dict[str, dict[str, Any]] = {
    "COBYQA": {"initial_tr_radius": RADIUS, "final_tr_radius": 1e-8, "feasibility_tol": MARGIN},
    "COBYLA": {"rhobeg": RADIUS, "tol": 1e-8, "catol": MARGIN},
    "SLSQP": {"ftol": 1e-11, "maxiter": 1000},
    "trust-constr": {"initial_tr_radius": RADIUS, "gtol": 1e-12},
    "L-BFGS-B": {"ftol": 1e-14, "gtol": 1e-10, "maxfun": ENDLESS},
    "TNC": {"maxfun": ENDLESS},
    "BFGS": {"gtol": 1e-10},
    "CG": {"gtol": 1e-10},
    "Nelder-Mead": {"xatol": 1e-9, "fatol": np.inf, "adaptive": True, "maxiter": ENDLESS},
    "Powell": {"xtol": 1e-8, "ftol": 1e-10},
}
GLOBAL: dict[str, dict[str, Any]] = {
    "differential_evolution": {"tol": 1e-8},
    "dual_annealing": {},
    "basinhopping": {"stepsize": RADIUS},
    "direct": {"maxiter": 100_000, "maxfun": 100_000, "vol_tol": 0, "len_tol": 1e-9},
    "shgo": {"n": 128},
}
TAKE_CONSTRAINTS = ("COBYQA", "COBYLA", "SLSQP", "trust-constr", "differential_evolution", "shgo")
UNBOUNDED = ("BFGS", "CG")  # which see the cube mirrored at its walls
OURS = {
    "fun", "func", "x0", "args", "bounds", "constraints", "callback", "jac", "grad", "hess", "hessp", "rng", "seed",
    "workers", "vectorized", "integrality", "initial_simplex", "disp", "iprint", "verbose", "unknown_options",
}  # fmt: skip


@dataclass
class ScipyState:
    """Counts of the runs so far."""

    runs: int = 0
    fruitless: int = 0


class ScipyRun(Operator):
    """One whole run of a scipy optimizer. The first starts at the best individual, and the others at random."""

    variant: str = Field("COBYQA", description=f"One of {', '.join(LOCAL | GLOBAL)}.")
    options: Options = Field({}, description="Its options, or a global one's keywords. Lengths are shares of the box.")

    @model_validator(mode="after")
    def _known_options(self) -> Self:
        if self.variant not in LOCAL | GLOBAL:
            raise unknown("scipy has no optimizer", self.variant, LOCAL | GLOBAL)
        check_options(self.options, _keywords(self.variant) - OURS, f"scipy's {self.variant}")
        return self

    def refusal(self, problem: Problem) -> str | None:
        """Several objectives, or constraints that the method would ignore."""
        if problem.objectives > 1:
            return f"{self.variant} is for one objective"
        if problem.constrained and self.variant not in TAKE_CONSTRAINTS:
            return f"{self.variant} takes no constraints; these do: {', '.join(TAKE_CONSTRAINTS)}"
        if self.variant == "shgo" and problem.space.dimension > MOST_SHGO_VARIABLES:
            return f"shgo is for at most {MOST_SHGO_VARIABLES} variables"
        return None

    def step(self, population: Population, context: Context) -> Population:
        """The population, with the run's best in place of its worst if that is an improvement."""
        state = context.state_as(ScipyState)
        population = context.evaluate(population)
        if state.fruitless >= FRUITLESS_RUNS:
            return population
        spent = context.spent
        if state.runs:
            genes = context.draw(context.rng.random((1, context.space.dimension)))
            start = context.evaluate(population.spawn(genes))
        else:
            start = population.fittest(1)
        objective = Objective(start, context)
        with Containment(context.rng):
            if self.variant in GLOBAL:
                self._search_globally(objective, context.rng, is_first=not state.runs)
            elif start.cost[0] < WORST:
                self._descend(objective)
        state.runs += 1
        state.fruitless = state.fruitless + 1 if context.spent == spent else 0
        return population.join(objective.best).fittest(len(population))

    def _descend(self, objective: Objective) -> None:
        from scipy import optimize

        x0 = objective.best.genes[0].copy()
        objective.failure = _somewhat_worse(objective.at(x0))
        options = LOCAL[self.variant] | self.options
        if "workers" in _keywords(self.variant):
            options["workers"] = objective.map  # a gradient's points as one batch
        if self.variant in ("SLSQP", "trust-constr"):
            objective.units = _slopes(objective, x0)
        if self.variant == "trust-constr" and objective.constraints.equalities > len(x0):
            options.setdefault("factorization_method", "SVDFactorization")  # the only one that allows so many
        if self.variant == "Nelder-Mead":
            options["initial_simplex"] = np.vstack([x0, x0 + np.diag(np.where(x0 < 0.5, RADIUS, -RADIUS))])
        bounds = None if self.variant in UNBOUNDED else [(0, 1)] * len(x0)
        constraints = _constraints(objective, slack=0)
        optimize.minimize(
            objective.cost, x0, method=self.variant, bounds=bounds, constraints=constraints, options=options
        )

    def _search_globally(self, objective: Objective, rng: np.random.Generator, is_first: bool) -> None:
        from scipy import optimize

        x0 = objective.best.genes[0].copy()
        cube = [(0.0, 1.0)] * len(x0)
        options = GLOBAL[self.variant] | self.options
        match self.variant:
            case "differential_evolution":
                if options.get("updating") == "deferred":
                    options["workers"] = objective.map
                constraints = _constraints(objective, slack=objective.constraints.tolerance)
                optimize.differential_evolution(
                    objective.cost, cube, x0=x0, rng=rng, constraints=constraints, **options
                )
            case "dual_annealing":
                optimize.dual_annealing(objective.cost, cube, x0=x0, rng=rng, **options)
            case "basinhopping":
                options["minimizer_kwargs"] = options.get("minimizer_kwargs", {}) | {"bounds": cube}
                optimize.basinhopping(objective.cost, x0, rng=rng, **options)
            case "direct":
                optimize.direct(objective.cost, cube if is_first else _trimmed(cube, rng), **options)
            case "shgo":
                options.setdefault("sampling_method", _sobol(rng))
                optimize.shgo(objective.cost, cube, constraints=_constraints(objective, slack=0) or None, **options)


class Scipy(Bridge):
    """A scipy optimizer as a whole optimizer."""

    variant: str = ScipyRun.model_fields["variant"]  # type: ignore[assignment]
    options: Options = ScipyRun.model_fields["options"]  # type: ignore[assignment]

    def operator(self) -> ScipyRun:
        """One run for each generation."""
        return ScipyRun(variant=self.variant, options=self.options)


SCIPY = Scipy(
    name="scipy",
    about="Any optimizer of scipy with restarts, as scipy:COBYQA or scipy:SLSQP.\n\nVirtanen et al. 2020.",
)


def _keywords(variant: str) -> set[str]:
    """What a method accepts. `minimize` only warns of others, and hides the valid ones in a function per method."""
    if variant in GLOBAL:
        function = getattr(import_module("scipy.optimize"), variant)
    else:
        name = "trustregion_constr" if variant == "trust-constr" else variant.lower().replace("-", "")
        function = getattr(import_module("scipy.optimize._minimize"), f"_minimize_{name}")
    return set(inspect.signature(function).parameters)


def _constraints(objective: Objective, slack: float) -> list[Any]:
    """The columns as scipy takes them. An equality may be off by `slack`."""
    from scipy.optimize import NonlinearConstraint

    found = []
    if objective.constraints.inequalities:
        found.append(NonlinearConstraint(lambda x: objective.at(x).inequalities, -np.inf, -MARGIN))
    if objective.constraints.equalities:
        found.append(NonlinearConstraint(lambda x: objective.at(x).equalities, -slack, slack))
    return found


def _slopes(objective: Objective, x0: Floats) -> Point:
    """The length of each function's gradient. SQP methods assume a curvature of 1, and fail in units far from that."""
    neighbours = objective.map(objective.at, x0 + DIFFERENCE_STEP * np.eye(len(x0)))
    slopes = []
    for here, *around in zip(objective.at(x0), *neighbours, strict=True):
        slope = np.linalg.norm(np.subtract(around, here), axis=0) / DIFFERENCE_STEP
        slopes.append(np.where(slope > 0, slope, 1))
    cost, inequalities, equalities = slopes
    return Point(COST_UNIT * float(cost), inequalities, equalities)


def _somewhat_worse(start: Point) -> Point:
    """A stand-in for failures that turns a local method back, where a huge number would wreck its model."""
    return Point(start.cost + abs(start.cost) + 1, np.abs(start.inequalities) + 1, np.abs(start.equalities) + 1)


def _trimmed(cube: list[tuple[float, float]], rng: np.random.Generator) -> list[tuple[float, float]]:
    """A slightly smaller box, in which a method that draws nothing takes another path."""
    return [(low + 0.1 * rng.random(), high - 0.1 * rng.random()) for low, high in cube]


def _sobol(rng: np.random.Generator) -> Any:
    from scipy.stats import qmc

    def sample(count: int, dimension: int) -> Floats:
        points: Floats = qmc.Sobol(dimension, rng=rng).random(count)
        return points

    return sample
