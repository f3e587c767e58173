"""The suite bbob-mixint, through COCO (the extra `coco`)."""

from typing import Any, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from metaopt import Floats, InputError, Integer, Problem, ProblemSpec, Real, Space, Variable
from metaopt_problems.suites.extras import import_extra

DIMENSIONS = (5, 10, 20, 40, 80, 160)


class BbobMixint(ProblemSpec):
    """A BBOB function with four fifths of its variables integers, as bbob-mixint:1 to 24 (Tušar et al. 2019)."""

    variant: int = Field(1, ge=1, le=24, description="The function's number.")
    dimension: int = Field(10, description="The number of variables: 5, 10, 20, 40, 80 or 160.")
    instance: int = Field(1, ge=1, le=100_000, description="Picks the function's transformation.")

    @model_validator(mode="after")
    def _is_defined(self) -> Self:
        if self.dimension not in DIMENSIONS:
            choices = ", ".join(map(str, DIMENSIONS))
            raise InputError(f"bbob-mixint is defined in {choices} dimensions, not in {self.dimension}", ("dimension",))
        return self

    def build(self, rng: Generator) -> Problem:
        return MixintProblem(self)


class MixintProblem(Problem):
    """A function of COCO, whose first variables are integers."""

    def __init__(self, spec: BbobMixint) -> None:
        cocoex = import_extra("cocoex", "coco", spec.name)
        choice = f"function_indices: {spec.variant} dimensions: {spec.dimension}"
        self.spec = spec
        self.suite = cocoex.Suite("bbob-mixint", f"instances: {spec.instance}", choice)  # owns the function's memory
        self.function = self.suite[0]
        self.optimum = self.function._best_value
        bounds = zip(self.function.lower_bounds.tolist(), self.function.upper_bounds.tolist(), strict=True)
        variables: dict[str, Variable] = {}
        for index, (low, high) in enumerate(bounds):
            is_integer = index < self.function.number_of_integer_variables
            variables[f"x{index}"] = Integer(int(low), int(high)) if is_integer else Real(low, high)
        self.space = Space(variables)

    def evaluate(self, values: Floats) -> Floats:
        return np.array([self.function(row) for row in values])

    def __reduce__(self) -> tuple[Any, ...]:
        return MixintProblem, (self.spec,)  # COCO's own objects cannot be sent to workers
