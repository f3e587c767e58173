"""pymoo's problems here, and ours there."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from pydantic import BeforeValidator, Field

from metaopt import (
    Categorical,
    Floats,
    InputError,
    Integer,
    Permutation,
    Problem,
    ProblemSpec,
    Real,
    Scores,
    Space,
    Values,
    Variable,
    literal,
    score,
)

TOLERANCE = 1e-4  # on equalities, as in pymoo
ORDERS = {"TravelingSalesman", "FlowshopScheduling"}  # those of its own problems that search a permutation


class PymooSpec(ProblemSpec):
    """A problem of pymoo, as pymoo:zdt1 or pymoo:g1 (Blank and Deb 2020)."""

    variant: Any = Field(
        description="The name that pymoo's get_problem takes, or in Python any pymoo Problem.", examples=["zdt1", "g1"]
    )
    options: Annotated[dict[str, Any], BeforeValidator(literal)] = Field({}, description="Its keyword arguments.")
    permutation: bool = Field(False, description="Whether its variables are an order, which pymoo does not declare.")

    @cached_property
    def problem(self) -> Problem:
        """The problem, made once."""
        if not isinstance(self.variant, str):
            return FromPymoo(self.variant, self.permutation)
        from pymoo.problems import get_problem

        try:
            original = get_problem(self.variant, **self.options)
        except Exception as error:
            raise InputError(f'pymoo cannot make the problem "{self.variant}": {error}') from None
        if ignored := [key for key in self.options if key in original.data]:
            raise InputError(f'pymoo\'s {self.variant} has no option "{ignored[0]}"', ("options", ignored[0]))
        return FromPymoo(original, self.permutation)

    def build(self, rng: Generator) -> Problem:
        """The same problem for every seed."""
        return self.problem


class FromPymoo(Problem):
    """Any pymoo Problem with bounds, or with mixed variables.

    Args:
        original: The pymoo Problem.
        permutation: Whether its variables are an order, which pymoo does not declare.
    """

    def __init__(self, original: Any, permutation: bool = False) -> None:
        self.original = original
        self.by_name = bool(getattr(original, "vars", None))
        self.direction = ("minimize",) * original.n_obj
        self.constrained = original.has_constraints()
        self.rowwise = bool(original.elementwise)
        if self.by_name:
            self.space = Space({name: _variable(variable) for name, variable in original.vars.items()})
        elif permutation or ORDERS & {base.__name__ for base in type(original).__mro__}:
            self.space = Space({"order": Permutation(range(original.n_var))})
        else:
            self.space = _box(original)

    def evaluate(self, values: Values) -> Scores:
        """pymoo's F, G and H as the objectives, constraints and equalities."""
        if self.by_name:
            values = np.array([self.space.solution(row) for row in values])
        elif _kind(self.original) == "b":
            values = values.astype(bool)
        # A wrapper such as ConstraintsAsPenalty needs to be asked for all three, and answers with fewer.
        out = self.original.evaluate(values, return_values_of=["F", "G", "H"], return_as_dictionary=True)
        constraints = out["G"] if self.original.n_ieq_constr else None
        equalities = out["H"] if self.original.n_eq_constr else None
        return Scores(out["F"], constraints, equalities, TOLERANCE)

    def true_front(self) -> Floats | None:
        """The front of a ZDT, DTLZ or WFG problem, where it has a closed form."""
        from metaopt_problems.suites.true_fronts import true_front

        return true_front(self.original)


def _kind(original: Any) -> str:
    """numpy's letter for the type of a problem's variables: b for bool, i or u for integers."""
    return str(np.dtype(original.vtype).kind)


def _box(original: Any) -> Space:
    kind = _kind(original)
    if original.has_bounds():
        bounds = np.column_stack(original.bounds()).astype(float).tolist()
    elif kind == "b":
        bounds = [[0, 1]] * original.n_var
    else:
        raise InputError(f"pymoo's {original.name()} has no bounds to search within")
    if kind not in "biu":
        return Space.box(bounds)
    return Space({f"x{index}": _integer(*pair) for index, pair in enumerate(bounds)})


def _integer(low: float, high: float) -> Integer:
    return Integer(int(np.ceil(low)), int(np.floor(high)))


def _variable(variable: Any) -> Variable:
    from pymoo.core import variable as kinds

    if isinstance(variable, kinds.Choice | kinds.Binary):
        return Categorical(getattr(variable, "options", (False, True)))
    return (Integer if isinstance(variable, kinds.Integer) else Real)(*variable.bounds)


def to_pymoo(problem: Problem) -> Any:
    """`problem` as a pymoo Problem, which minimises. Its `solution(x)` gives a point by name.

    A box of real variables keeps its bounds. Any other space becomes the unit cube, so pymoo's real operators serve.
    pymoo must know beforehand how many constraints there are, so a constrained problem is evaluated once here.
    """
    from pymoo.core.problem import Problem as PymooProblem

    space = problem.space
    is_linear = all(type(variable) is Real and not variable.log for variable in space.variables.values())
    is_box = is_linear and len(space.variables) == space.dimension
    corners = np.outer([0.0, 1.0], np.ones(space.dimension))
    low, high = space.decode(corners) if is_box else corners

    def decode(x: Floats) -> Values:
        return x if is_box else space.decode(x.clip(0, 1))

    def evaluate(x: Floats, out: dict[str, Any], *_: Any, **__: Any) -> None:
        scores = score(problem, decode(x))
        out["F"] = scores.objectives.reshape(len(x), -1) * problem.signs
        if scores.constraints is not None:
            out["G"] = scores.constraints
        if scores.equalities is not None:
            out["H"] = _with_pymoos_tolerance(scores.equalities, scores.tolerance)

    sample: dict[str, Any] = {}
    if problem.constrained:
        evaluate(np.array([(low + high) / 2]), sample)
    inequalities, equalities = (sample[key].shape[1] if key in sample else 0 for key in "GH")
    converted = PymooProblem(space.dimension, problem.objectives, inequalities, equalities, xl=low, xu=high)
    converted._evaluate = evaluate
    converted.solution = lambda x: space.solution(decode(np.atleast_2d(x))[0])
    return converted


def _with_pymoos_tolerance(equalities: Floats, tolerance: float) -> Floats:
    """Equalities that pymoo, whose tolerance is fixed, finds broken exactly where `tolerance` does."""
    if tolerance == TOLERANCE:
        return equalities
    shifted: Floats = np.sign(equalities) * np.maximum(np.abs(equalities) - tolerance + TOLERANCE, 0)
    return shifted
