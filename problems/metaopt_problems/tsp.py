"""The travelling salesman problem."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from metaopt import Floats, InputError, InputFile, Permutation, Problem, ProblemSpec, Space, Values
from metaopt_problems.table import read_table


class Tsp(ProblemSpec):
    """The shortest round trip through cities in the plane."""

    cities: dict[str, tuple[float, float]] | None = Field(
        None,
        min_length=1,
        description="x and y by name.",
        examples=[{"a": (0, 0), "b": (3, 4), "c": (1, 5), "d": (2, 0)}],
    )
    data: InputFile | None = Field(None, description="Or a table with the columns x, y and, if you like, name.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.cities is None) == (self.data is None):
            raise InputError("give either cities or data")
        return self

    @cached_property
    def problem(self) -> Tour:
        if self.cities:
            return Tour(list(self.cities), np.array(list(self.cities.values())))
        table = read_table(self.data)
        places = np.column_stack([table.numbers("x"), table.numbers("y")])
        if len(blank := np.flatnonzero(np.isnan(places).any(axis=1))):
            raise InputError(f"{table.source}, row {table.row_numbers[blank[0]]}: a coordinate is missing")
        is_named = "name" in map(str.casefold, table.names)
        return Tour(table.text("name") if is_named else [str(city + 1) for city in range(len(table))], places)

    def build(self, rng: Generator) -> Problem:
        return self.problem


class Tour(Problem):
    def __init__(self, names: list[str], places: Floats) -> None:
        self.space = Space({"tour": Permutation(names)})
        self.places = places[:, 0] + 1j * places[:, 1]

    def evaluate(self, values: Values) -> Floats:
        stops = self.places.take(values)
        lengths: Floats = np.abs(stops - np.roll(stops, 1, axis=1)).sum(axis=1)
        return lengths
