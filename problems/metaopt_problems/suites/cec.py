"""The suites of the CEC competitions, through minionpy's build of the organisers' code (the extra `cec`)."""

import ctypes
import sys
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from metaopt import Floats, InputError, Problem, ProblemSpec, Space
from metaopt_problems.suites.extras import import_extra


class Cec(ProblemSpec):
    """One function of a year's suite, in the dimension that the suite gives it."""

    year: ClassVar[int]

    variant: int = Field(1, ge=1, description="The function's number.")
    dimension: int | None = Field(None, description="The number of variables, which each function fixes.")

    def build(self, rng: Generator) -> Problem:
        return CecProblem(self)


class ScalableCec(Cec):
    """One function of a suite that is defined in several dimensions."""

    dimensions: ClassVar[dict[int, set[int]]]  # each with the functions that it lacks

    @model_validator(mode="after")
    def _is_defined(self) -> Self:
        defined = [dimension for dimension, lacking in self.dimensions.items() if self.variant not in lacking]
        if self.dimension not in defined:
            choices = ", ".join(map(str, defined))
            message = f"cec{self.year}:{self.variant} is defined in {choices} dimensions, not in {self.dimension}"
            raise InputError(message, ("dimension",))
        return self


class Cec2011(Cec):
    """One of the 22 real-world problems of CEC 2011, as cec2011:1 to cec2011:22 (Das and Suganthan 2010)."""

    year = 2011

    variant: int = Field(1, ge=1, le=22, description="The problem's number.")


class Cec2014(ScalableCec):
    """One of the 30 functions of CEC 2014, as cec2014:1 to cec2014:30 (Liang et al. 2013)."""

    year = 2014
    dimensions: ClassVar = {2: {*range(17, 23), 29, 30}, 10: set(), 20: set(), 30: set(), 50: set(), 100: set()}

    variant: int = Field(1, ge=1, le=30, description="The function's number.")
    dimension: int = Field(10, description="The number of variables: 2, 10, 20, 30, 50 or 100.")


class Cec2017(ScalableCec):
    """One of the functions of CEC 2017, as cec2017:1 and cec2017:3 to cec2017:30 (Awad et al. 2016).

    The numbers are those of the organisers' code, in which function k has the optimum 100 k. They withdrew function 2
    as numerically unstable; it is here for comparisons with papers that report it.
    """

    year = 2017
    dimensions: ClassVar = {
        2: {*range(11, 23), 29, 30}, 10: set(), 20: {*range(11, 20), 29, 30}, 30: set(), 50: set(), 100: set(),
    }  # fmt: skip

    variant: int = Field(1, ge=1, le=30, description="The function's number.")
    dimension: int = Field(10, description="The number of variables: 10, 30, 50 or 100, and for most also 2 or 20.")


class Cec2019(Cec):
    """One of the 10 functions of the 100-digit challenge, as cec2019:1 to cec2019:10 (Price et al. 2018)."""

    year = 2019

    variant: int = Field(1, ge=1, le=10, description="The function's number.")


class Cec2020(ScalableCec):
    """One of the 10 functions of CEC 2020, as cec2020:1 to cec2020:10 (Yue et al. 2019)."""

    year = 2020
    dimensions: ClassVar = {2: {5, 6, 7}, 5: set(), 10: set(), 15: set(), 20: set()}

    variant: int = Field(1, ge=1, le=10, description="The function's number.")
    dimension: int = Field(10, description="The number of variables: 2, 5, 10, 15 or 20.")


class Cec2022(ScalableCec):
    """One of the 12 functions of CEC 2022, as cec2022:1 to cec2022:12 (Kumar et al. 2021)."""

    year = 2022
    dimensions: ClassVar = {2: {6, 7, 8}, 10: set(), 20: set()}

    variant: int = Field(1, ge=1, le=12, description="The function's number.")
    dimension: int = Field(10, description="The number of variables: 2, 10 or 20.")


def import_minionpy(user: str) -> Any:
    """minionpy, with a registry of pybind11 to itself.

    It registers a handler that turns every C++ exception into a RuntimeError. In the registry that all extensions
    share, that handler would catch theirs too, and matplotlib could no longer draw.
    """
    if "minionpy" in sys.modules:
        return import_extra("minionpy", "cec", user)
    interpreter = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyInterpreterState_Get", ctypes.pythonapi))()
    address_of_dict = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(
        ("PyInterpreterState_GetDict", ctypes.pythonapi)
    )
    state = ctypes.cast(address_of_dict(interpreter), ctypes.py_object).value

    def take_registries() -> dict[str, Any]:
        return {key: state.pop(key) for key in list(state) if str(key).startswith("__pybind11_internals")}

    shared = take_registries()
    try:
        return import_extra("minionpy", "cec", user)
    finally:
        state |= {f"minionpy {key}": own for key, own in take_registries().items()}  # where they stay alive
        state |= shared


class CecProblem(Problem):
    """A function of minionpy, with its box and its optimum."""

    precision = 1e-8

    def __init__(self, spec: Cec) -> None:
        suite = getattr(import_minionpy(spec.name), f"CEC{spec.year}Functions")
        self.spec = spec
        self.function = suite(spec.variant, spec.dimension)
        if spec.dimension not in (None, self.function.dimension):
            message = f"{spec.name}:{spec.variant} has {self.function.dimension} variables; leave the dimension out"
            raise InputError(message, ("dimension",))
        self.space = Space.box(self.function.bounds)
        self.optimum = self.function.f_opt

    def evaluate(self, values: Floats) -> Floats:
        return np.array(self.function(values.tolist()))

    def __reduce__(self) -> tuple[Any, ...]:
        return CecProblem, (self.spec,)  # minionpy's own objects cannot be sent to workers
