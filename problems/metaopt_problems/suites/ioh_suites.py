"""The BBOB and PBO suites, through IOHexperimenter (the extra `ioh`)."""

from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Categorical, Floats, InputError, Problem, ProblemSpec, Space, Values
from metaopt_problems.suites.extras import import_extra


class Suite(ProblemSpec):
    """One function of a suite."""

    suite: ClassVar[str]

    variant: int = Field(1, ge=1, description="The function's number.")
    dimension: int = Field(10, ge=2, le=10_000, description="The number of variables.")
    instance: int = Field(1, ge=1, le=2**31 - 1, description="Picks the function's transformation.")

    @property
    def has_true_optimum(self) -> bool:
        """Whether the optimum that ioh states for this function is right."""
        return True

    def build(self, rng: Generator) -> Problem:
        return SuiteProblem(self)


class Bbob(Suite):
    """One of the 24 noiseless BBOB functions, as bbob:1 to bbob:24 (Hansen et al. 2009)."""

    suite = "BBOB"


class Pbo(Suite):
    """One of the 25 pseudo-Boolean functions, as pbo:1 to pbo:25 (Doerr et al. 2020)."""

    suite = "PBO"

    @property
    def has_true_optimum(self) -> bool:
        match self.variant:
            case 22:  # the independent set: ioh transforms the optimum of later instances twice
                return self.instance == 1
            case 23:  # the queens: a board of 2 or 3 rows holds fewer queens than it has rows
                return self.dimension >= 4**2
            case 24:  # the traps: ioh's best point is wrong unless all blocks have their five bits
                return self.dimension % 5 == 0
        return True


class SuiteProblem(Problem):
    """A function of ioh, with its space and direction."""

    def __init__(self, spec: Suite) -> None:
        ioh = import_extra("ioh", "ioh", spec.name)
        try:
            self.function = ioh.get_problem(spec.variant, spec.instance, spec.dimension, ioh.ProblemClass[spec.suite])
        except ValueError as error:
            raise InputError(f"{spec.name}:{spec.variant} in {spec.dimension} dimensions: {error}") from None
        self.spec = spec
        stated = self.function.optimum.y
        self.optimum = stated if np.isfinite(stated) and spec.has_true_optimum else None
        if isinstance(spec, Bbob):
            self.space = Space.box([(-5, 5)] * spec.dimension)
        else:
            self.space = Space({f"x{index}": Categorical((0, 1)) for index in range(spec.dimension)})
            self.direction = "maximize"

    def evaluate(self, values: Values) -> Floats:
        return np.array(self.function(values.tolist()))

    def __reduce__(self) -> tuple[Any, ...]:
        return SuiteProblem, (self.spec,)  # ioh's own objects cannot be sent to workers
