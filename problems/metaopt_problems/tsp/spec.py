"""The travelling salesman problem as a config names it."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from metaopt import InputError, InputFile, Problem, ProblemSpec
from metaopt_problems.table import read_table
from metaopt_problems.tsp.tours import PlaneTour
from metaopt_problems.tsp.tsplib import is_tsplib, read_tsplib


class Tsp(ProblemSpec):
    """The shortest round trip through cities in the plane, or through those of a TSPLIB file."""

    cities: dict[str, tuple[float, float]] | None = Field(
        None,
        min_length=1,
        description="x and y by name.",
        examples=[{"a": (0, 0), "b": (3, 4), "c": (1, 5), "d": (2, 0)}],
    )
    data: InputFile | None = Field(None, description="Or a TSPLIB file, or a table with x, y and, if you like, name.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.cities is None) == (self.data is None):
            raise InputError("give either cities or data")
        return self

    @cached_property
    def problem(self) -> Problem:
        if self.cities:
            return PlaneTour(list(self.cities), np.array(list(self.cities.values())))
        assert self.data is not None
        if is_tsplib(self.data):
            return read_tsplib(self.data)
        table = read_table(self.data)
        places = np.column_stack([table.numbers("x"), table.numbers("y")])
        blank = np.flatnonzero(np.isnan(places).any(axis=1))
        if len(blank):
            raise InputError(f"{table.source}, row {table.row_numbers[blank[0]]}: a coordinate is missing")
        is_named = "name" in map(str.casefold, table.names)
        return PlaneTour(table.text("name") if is_named else [str(city + 1) for city in range(len(table))], places)

    def build(self, rng: Generator) -> Problem:
        return self.problem
