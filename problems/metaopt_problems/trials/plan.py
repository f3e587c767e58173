"""What an experiment varies and what it is after."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from metaopt import Bools, Floats, Goals, Space, Values
from metaopt_problems.table import RemovalRate
from metaopt_problems.trials.settings import Setting

RATE = "removal_rate"


@dataclass(frozen=True)
class Plan:
    """A config of `trials`, with its names resolved.

    Attributes:
        settings: The variables.
        goals: They name columns of the table, settings, or the removal rate.
        rate: A product of settings.
        cautious: Whether the limits are for single readings, and not for their mean.
    """

    settings: list[Setting]
    goals: Goals
    rate: RemovalRate | None = None
    cautious: bool = False

    @cached_property
    def space(self) -> Space:
        """What can be set."""
        return Space({setting.name: setting.variable for setting in self.settings})

    @property
    def measured(self) -> list[str]:
        """The outputs that only a trial can tell."""
        return [name for name in self.goals.names if not self._factors(name)]

    @property
    def fewest_results(self) -> int:
        """For a model: a plane, and one more to show the scatter."""
        return self.space.dimension + 2

    def computed(self, amounts: Floats) -> dict[str, Floats]:
        """The outputs that follow from the settings alone."""
        values = dict(zip(self.space.variables, amounts.T, strict=True))
        if self.rate:
            values[RATE] = self.rate.rate([values[name] for name in self.rate.of])
        return {name: values[name] for name in self.goals.names if name in values}

    def is_positive(self, name: str) -> bool:
        """Whether a computed output is above 0 throughout the ranges."""
        return all(setting.range[0] > 0 for setting in self.settings if setting.name in self._factors(name))

    def _factors(self, name: str) -> list[str]:
        if self.rate and name == RATE:
            return self.rate.of
        return [name] if name in self.space.variables else []

    def amounts(self, values: Values) -> Floats:
        """The amounts for rows of the space's values."""
        return np.column_stack([each.amounts(column) for each, column in zip(self.settings, values.T, strict=True)])

    def nearest(self, amounts: Floats) -> Values:
        """The nearest points of the space."""
        columns = [each.nearest(column) for each, column in zip(self.settings, amounts.T, strict=True)]
        return np.column_stack(columns).astype(self.space.template.dtype)

    def is_outside(self, amounts: Floats) -> Bools:
        """Which rows have a setting beyond its range."""
        columns = [each.is_outside(column) for each, column in zip(self.settings, amounts.T, strict=True)]
        return np.asarray(np.any(columns, axis=0))

    def by_name(self, row: Floats) -> dict[str, Any]:
        """One row of amounts as numbers and labels."""
        return {each.name: each.shown(amount) for each, amount in zip(self.settings, row, strict=True)}
