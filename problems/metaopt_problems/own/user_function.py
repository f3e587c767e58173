"""The user's own Python function as a problem."""

from functools import cached_property

from numpy.random import Generator
from pydantic import Field

from metaopt import FunctionProblem, Problem
from metaopt_problems.own.declared import Objective, References
from metaopt_problems.own.functions import Reference, function_at


class UserFunction(Objective):
    """Your own Python function, which takes a dict from variable name to value."""

    function: Reference = Field(description="file.py:name. It returns a number, one per objective, or a dict.")
    constraints: References = Field([], description="Functions like it, whose values must be at most 0.")
    equalities: References = Field([], description="Functions like it, whose values must be 0.")
    tolerance: float = Field(1e-4, ge=0, description="How far from 0 an equality may be.")
    vectorized: bool = Field(False, description="Whether the functions take a dict of arrays, and return arrays.")

    @cached_property
    def problem(self) -> Problem:
        """The problem with its functions imported, so that it reaches workers that cannot see their files."""
        return FunctionProblem(
            function_at(self.function),
            self.space(),
            self.direction,
            goals=self.goals(self.tolerance),
            preconditions=[*map(function_at, self.preconditions)],
            vectorized=self.vectorized,
            constraints=[*map(function_at, self.constraints)],
            equalities=[*map(function_at, self.equalities)],
            tolerance=self.tolerance,
            repeats=self.repeats,
        )

    def build(self, rng: Generator) -> Problem:
        """The same problem for every seed."""
        return self.problem
