"""The user's own Python function as a problem."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from numpy.random import Generator
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from metaopt import FunctionProblem, InputError, Problem, import_file, locate, unknown
from metaopt_problems.own.declared import Declared, as_list


def _located(reference: str, info: ValidationInfo) -> str:
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(f'write a function as file.py:name, not "{reference}"')
    located = f"{locate(file, info)}:{name}"
    _function(located)  # so that a missing one is reported at its line of the config
    return located


def _function(reference: str) -> Callable[[Any], Any]:
    file, _, name = reference.rpartition(":")
    functions: dict[str, Callable[[Any], Any]] = {
        key: value for key, value in vars(import_file(Path(file))).items() if callable(value)
    }
    if name not in functions:
        raise unknown(f"{file} has no function", name, functions)
    return functions[name]


Reference = Annotated[str, AfterValidator(_located)]
References = Annotated[list[Reference], BeforeValidator(as_list)]


class UserFunction(Declared):
    """Your own Python function, which takes a dict from variable name to value."""

    function: Reference = Field(description="file.py:name. It returns a number, or one per objective.")
    constraints: References = Field([], description="Functions like it, whose values must be at most 0.")
    equalities: References = Field([], description="Functions like it, whose values must be 0.")
    tolerance: float = Field(1e-4, ge=0, description="How far from 0 an equality may be.")
    vectorized: bool = Field(False, description="Whether the functions take a dict of arrays, and return arrays.")

    @cached_property
    def problem(self) -> Problem:
        """The problem with its functions imported, so that it reaches workers that cannot see their files."""
        return FunctionProblem(
            _function(self.function),
            self.space(),
            self.direction,
            vectorized=self.vectorized,
            constraints=[*map(_function, self.constraints)],
            equalities=[*map(_function, self.equalities)],
            tolerance=self.tolerance,
            repeats=self.repeats,
        )

    def build(self, rng: Generator) -> Problem:
        """The same problem for every seed."""
        return self.problem
