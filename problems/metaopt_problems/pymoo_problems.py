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
        return self.problem


class FromPymoo(Problem):
    """Any pymoo Problem with bounds, or with mixed variables."""

    def __init__(self, original: Any, permutation: bool = False) -> None:
        self.original, self.by_name = original, bool(getattr(original, "vars", None))
        self.direction = ("minimize",) * original.n_obj
        self.constrained, self.rowwise = original.has_constraints(), bool(original.elementwise)
        if self.by_name:
            self.space = Space({name: _variable(variable) for name, variable in original.vars.items()})
        elif permutation or ORDERS & {base.__name__ for base in type(original).__mro__}:
            self.space = Space({"order": Permutation(range(original.n_var))})
        elif not original.has_bounds():
            raise InputError(f"pymoo's {original.name()} has no bounds to search within")
        else:
            kind: Any = Integer if original.vtype in (int, bool) else Real
            bounds = np.column_stack(original.bounds()).astype(int if kind is Integer else float).tolist()
            self.space = Space({f"x{index}": kind(*pair) for index, pair in enumerate(bounds)})

    def evaluate(self, values: Values) -> Scores:
        if self.by_name:
            values = np.array([self.space.solution(row) for row in values])
        elif self.original.vtype is bool:
            values = values.astype(bool)
        cost, limits, equalities = self.original.evaluate(values, return_values_of=["F", "G", "H"])
        return Scores(cost, limits, equalities, TOLERANCE)


def _variable(variable: Any) -> Variable:
    from pymoo.core import variable as kinds

    if isinstance(variable, kinds.Choice | kinds.Binary):
        return Categorical(getattr(variable, "options", (False, True)))
    return (Integer if isinstance(variable, kinds.Integer) else Real)(*variable.bounds)


def to_pymoo(problem: Problem) -> Any:
    """`problem` as a pymoo Problem, which minimises. Its `solution(x)` gives a point by name.

    A box of real variables keeps its bounds. Any other space becomes the unit cube, so pymoo's real operators serve.
    """
    from pymoo.core.problem import Problem as PymooProblem

    space = problem.space
    is_linear = all(type(variable) is Real and not variable.log for variable in space.variables.values())
    is_box = is_linear and len(space.variables) == space.dimension
    corners = np.outer([0.0, 1.0], np.ones(space.dimension))
    low, high = space.decode(corners) if is_box else corners
    converted = PymooProblem(space.dimension, problem.objectives, int(problem.constrained), xl=low, xu=high)

    def decode(x: Floats) -> Values:
        return x if is_box else space.decode(x.clip(0, 1))

    def evaluate(x: Floats, out: dict[str, Any], *_: Any, **__: Any) -> None:
        scores = score(problem, decode(x))
        out["F"] = scores.objectives.reshape(len(x), -1) * problem.signs
        if problem.constrained:
            out["G"] = scores.violation

    converted._evaluate, converted.solution = evaluate, lambda x: space.solution(decode(np.atleast_2d(x))[0])
    return converted
