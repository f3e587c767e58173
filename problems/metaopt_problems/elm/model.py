"""The model that a run saves: a predictor for each target, and what the training rows held of each input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from metaopt import Bools, Floats
from metaopt_problems.elm.predictor import Predictor
from metaopt_problems.elm.region import Ellipsoid, Tie
from metaopt_problems.surfaces.sections import Axis
from metaopt_problems.table import Column, fold
from metaopt_problems.table.numbers import same_number


@dataclass(frozen=True)
class Input:
    """An input, and what the training rows held of it."""

    name: str
    low: float
    high: float
    whole: bool
    categories: list[str]  # none for a number
    unit: str | None = None  # "" if the table gave none; None if the model's file does not tell

    @classmethod
    def of(cls, column: Column) -> Self:
        """The input that a complete column makes."""
        values = column.values
        is_whole = not (values % 1).any()
        categories = list(column.categories or ())
        return cls(column.name, float(values.min()), float(values.max()), is_whole, categories, column.unit)

    @property
    def axis(self) -> Axis:
        """The input in a picture."""
        return Axis(self.name, self.low, self.high, self.categories)

    def indices(self, labels: Sequence[str]) -> Floats:
        """The index of each label among the categories, or -1."""
        known = {fold(category): index for index, category in enumerate(self.categories)}
        keys = (fold(label) if fold(label) in known else same_number(label, known) or "" for label in labels)
        return np.array([known.get(key, -1) for key in keys], dtype=float)

    def translated(self, column: Floats, other: Input) -> Floats:
        """A column of the `other` input's numbers or indices, as this one takes them."""
        return self.indices(other.categories)[column.astype(np.intp)] if self.categories else column


@dataclass(frozen=True)
class Target:
    """A predicted column."""

    name: str
    classes: list[str]  # none for a number
    predictor: Predictor
    beats_mean: bool  # on held-out rows
    unit: str = ""

    @property
    def warning(self) -> str:
        """What to tell the user unless the model `beats_mean`."""
        return f"On held-out rows, the model of {self.name} did no better than a constant; do not rely on it."


@dataclass(frozen=True)
class Model:
    """All that `predict` and `surrogate` need of an `elm` run."""

    inputs: list[Input]
    targets: list[Target]
    ties: list[Tie]
    reading: dict[str, Any]  # the options with which its table was read
    ellipsoid: Ellipsoid | None = None  # None if the model's file does not tell
    rows: Floats | None = None  # some of the distinct training rows, for pictures; None likewise

    def outside(self, x: Floats) -> Bools:
        """Which cells lie beyond the training rows: alone, as a new category, or in combination with others."""
        low, high = np.array([(each.low, each.high) for each in self.inputs]).T
        outside: Bools = (x < low) | (x > high)
        is_within_ranges = ~outside.any(axis=1)
        for tie in self.ties:
            outside[:, tie.inputs] |= (is_within_ranges & (tie.beyond(x) > 0))[:, None]
        if self.ellipsoid:
            is_far = ~outside.any(axis=1) & (self.ellipsoid.beyond(x) > 0)
            outside[:, self.ellipsoid.inputs] |= is_far[:, None]
        return outside
