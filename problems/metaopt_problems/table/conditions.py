"""What a config can demand of a column."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from metaopt import Bools, Component, Floats, InputError
from metaopt_problems.table.columns import Column
from metaopt_problems.table.names import find_name
from metaopt_problems.table.numbers import is_number, parse, split_unit
from metaopt_problems.table.spec import Names
from metaopt_problems.table.units import conflict

ROUNDING = 1e-9  # 220 x 0.08 x 0.7 must count as 12.32


class Range(Component):
    """Limits on a number, both included."""

    min: float | None = Field(None, description="The least value.")
    max: float | None = Field(None, description="The greatest value.")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise InputError(f"min ({self.min:g}) lies above max ({self.max:g})", ("min",))
        return self

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the greatest value, infinite where there is no limit."""
        return -np.inf if self.min is None else self.min, np.inf if self.max is None else self.max

    def contains(self, values: Floats) -> Bools:
        """Which values lie within the limits."""
        is_within = ~np.isnan(values)
        for beyond in self._beyond(values):
            is_within &= beyond <= 0
        return is_within

    def constraints(self, values: Floats) -> list[Floats]:
        """A column for each limit, at most 0 where it holds. All lie in [-1, 1], whatever the quantity's size."""
        size = np.abs(values)
        return [beyond / (np.abs(beyond) + size + 1e-300) for beyond in self._beyond(values)]

    def _beyond(self, values: Floats) -> list[Floats]:
        below = [] if self.min is None else [self.min - values]
        above = [] if self.max is None else [values - self.max]
        return [distance - ROUNDING * np.abs(values) for distance in below + above]


class Condition(Range):
    """Limits, or the values that are allowed. A bare value or list stands for `is`, unless it looks like a range."""

    allowed: Names = Field([], alias="is", description="The labels or numbers that are allowed.")

    @model_validator(mode="before")
    @classmethod
    def _read_bare_values(cls, data: Any) -> Any:
        if isinstance(data, list | tuple) and len(data) == 2 and all(is_number(str(item)) for item in data):
            low, high = data
            choices = f"{{min: {low}, max: {high}}} or {{is: [{low}, {high}]}}"
            raise InputError(f"[{low}, {high}] may be a range or two values; write {choices}")
        return data if isinstance(data, Mapping | Condition) else {"is": data}

    @model_validator(mode="after")
    def _check_filled(self) -> Self:
        if self.min is None and self.max is None and not self.allowed:
            raise InputError("a condition needs min, max or is")
        return self

    def numbers(self, name: str, unit: str) -> list[float]:
        """`allowed`, for a column of numbers in this `unit`, which they may repeat."""
        values = []
        for text in self.allowed:
            number, own_unit = split_unit(text)
            value = parse(number, ".")
            if value is None or (own_unit and not unit) or conflict(own_unit, unit):
                raise InputError(f'{name} holds numbers{f" in {unit}" if unit else ""}, so it is never "{text}"')
            values.append(value)
        return values

    def labels(self, name: str, categories: Sequence[str]) -> list[str]:
        """`allowed`, as a column of labels spells them."""
        if self.min is not None or self.max is not None:
            raise InputError(f"{name} holds labels, so it has no min or max; list those that count under `is`")
        return [find_name(label, categories, f"{name} is never", is_label=True) for label in self.allowed]

    def holds(self, column: Column) -> Bools:
        """Which rows of `column` meet the condition."""
        if column.categories is not None:
            indices = [column.categories.index(label) for label in self.labels(column.name, column.categories)]
            return np.isin(column.values, indices)
        is_allowed = np.isin(column.values, self.numbers(column.name, column.unit)) if self.allowed else True
        return np.asarray(self.contains(column.values) & is_allowed)

    def __str__(self) -> str:
        ends = {"at least": self.min, "at most": self.max}
        parts = [f"{words} {value:g}" for words, value in ends.items() if value is not None]
        if self.allowed:
            parts.append(" or ".join(self.allowed))
        return " and ".join(parts)


class RemovalRate(Range):
    """The material removed per minute: a product of columns, with limits."""

    of: Names = Field(
        min_length=1, description="The columns to multiply; Vc, f and depth in m/min and mm give cm³/min."
    )
    factor: float = Field(1, gt=0, description="A constant, such as a width or a change of units.")

    def rate(self, factors: Sequence[Floats]) -> Floats:
        """The rate of each row, from the values of the columns in `of`."""
        return np.asarray(self.factor * np.prod(factors, axis=0))
