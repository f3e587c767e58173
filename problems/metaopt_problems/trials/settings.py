"""The variables of an experiment: as a machine is set, as a table holds them, and as a model takes them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from metaopt import Bools, Categorical, Floats, InputError, Integer, Ordered, Permutation, Real, Variable

LOG_VALUES = 300  # at most, for a variable on a logarithmic scale


@dataclass(frozen=True)
class Setting:
    """One variable. Its *amount* in a trial is the number that was set, or the index of a label."""

    name: str
    variable: Variable

    @classmethod
    def of(cls, name: str, variable: Variable) -> Setting:
        """The setting for a declared variable, with round values if it has no step: nobody sets 217.38291."""
        if isinstance(variable, Permutation):
            raise InputError(f"{name} is a permutation, which a cell of a table cannot hold", ("variables", name))
        if not isinstance(variable, Real) or variable.step or variable.low == variable.high:
            return cls(name, variable)
        if variable.log and variable.high > 2 * variable.low:
            inner = np.geomspace(variable.low, variable.high, LOG_VALUES)[1:-1]
            rounded = np.clip([float(f"{value:.3g}") for value in inner], variable.low, variable.high).tolist()
            return cls(name, Ordered(sorted({variable.low, *rounded, variable.high})))
        digits = 2 - math.floor(math.log10(variable.high - variable.low))
        for step in (10.0**-count for count in range(digits, digits + 3)):
            if all(abs(math.remainder(end, step)) < 1e-6 * step for end in (variable.low, variable.high)):
                return cls(name, replace(variable, log=False, step=step))
        return cls(name, variable)

    @cached_property
    def listed(self) -> Floats | None:
        """The amounts of a variable that is one of a list of numbers, such as the speeds of a gearbox."""
        variable = self.variable
        if isinstance(variable, Real | Integer) or (self.is_unordered and len(variable.values) > 1):
            return None
        are_numbers = all(isinstance(value, int | float) and not isinstance(value, bool) for value in variable.values)
        return np.array(variable.values, float) if are_numbers else None

    @property
    def labels(self) -> list[str]:
        """The labels, or none for a number."""
        if isinstance(self.variable, Real | Integer) or self.listed is not None:
            return []
        return list(map(str, self.variable.values))

    @property
    def is_unordered(self) -> bool:
        """Whether no value lies between two others."""
        return isinstance(self.variable, Categorical)

    @property
    def range(self) -> tuple[float, float]:
        """The least and the greatest amount."""
        if isinstance(self.variable, Real | Integer):
            return self.variable.low, self.variable.high
        return (0, len(self.labels) - 1) if self.listed is None else (self.listed.min(), self.listed.max())

    def amounts(self, column: Floats) -> Floats:
        """The amounts that a column of a problem's values stands for."""
        return column.astype(float) if self.listed is None else self.listed[column.astype(np.intp)]

    def nearest(self, amounts: Floats) -> Floats:
        """As a column of a problem's values, the nearest that can be set."""
        variable = self.variable
        if self.listed is not None:
            return np.abs(amounts[:, None] - self.listed).argmin(axis=1).astype(float)
        within = amounts.clip(*self.range)
        if not isinstance(variable, Real):
            return within.round()
        if not variable.step:
            return within
        states = ((within - variable.low) / variable.step).round().astype(np.intp)
        return variable.values_at(states.clip(0, variable.states - 1))

    def is_outside(self, amounts: Floats) -> Bools:
        """Which amounts lie beyond the range."""
        return np.asarray(~np.isclose(amounts, amounts.clip(*self.range), rtol=1e-9, atol=0))

    def shown(self, amount: float) -> float | str:
        """An amount as the user knows it."""
        if isinstance(self.variable, Real | Integer) or self.listed is not None:
            return float(amount)
        return self.variable.values[int(amount)]  # type: ignore[no-any-return]
