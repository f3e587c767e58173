"""The kinds of variable that a space is made of."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from metaopt.core.errors import InputError

LARGEST_INTEGER = 2**48  # leaves a gene enough bits to tell neighbours apart
WIDEST_AROUND_ZERO = 1e14  # beyond, a gene cannot tell 1.00 from 1.01


@dataclass(frozen=True)
class Real:
    """A number from `low` to `high`; with `log`, every decade gets the same share of the search."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not (math.isfinite(self.high - self.low) and self.low <= self.high):
            raise InputError(f"bounds must be finite and in order, not [{self.low}, {self.high}]")
        if not self.log and self.high - self.low > WIDEST_AROUND_ZERO * max(self.low, -self.high, 1):
            raise InputError(
                f"the bounds [{self.low:g}, {self.high:g}] are too wide to resolve values near 0; "
                "narrow them, use larger units, or search on a log scale"
            )
        if self.log and self.low <= 0:
            raise InputError(f"a log-scaled variable needs positive bounds, not [{self.low}, {self.high}]")


@dataclass(frozen=True)
class Integer:
    """A whole number from `low` to `high`, both included."""

    low: int
    high: int

    def __post_init__(self) -> None:
        if not -LARGEST_INTEGER <= self.low <= self.high <= LARGEST_INTEGER or self.low % 1 or self.high % 1:
            raise InputError(f"bounds must be whole, in order and within ±2^48, not [{self.low}, {self.high}]")


@dataclass(frozen=True)
class Labelled:
    """A variable over a list of distinct values, which problems see as indices into it."""

    values: Sequence[Any]

    def __post_init__(self) -> None:
        values: Any = self.values
        is_set = isinstance(values, set | frozenset)  # whose order differs from one process to the next
        if not isinstance(values, Iterable) or (is_set and isinstance(self, Ordered)):
            raise InputError(f"{type(self).__name__} takes a list of values, not {values!r}")
        object.__setattr__(self, "values", tuple(sorted(values, key=repr) if is_set else values))
        if not self.values:
            raise InputError("a variable needs at least one value")
        if len(set(map(repr, self.values))) < len(self.values):
            repeated = next(value for value in self.values if self.values.count(value) > 1)
            raise InputError(f'the value "{repeated}" is listed twice')


class Ordered(Labelled):
    """One of `values`, where neighbours in the list are alike."""


class Categorical(Labelled):
    """One of `values`, in no order."""


class Permutation(Labelled):
    """All of `values`, in some order."""


class Fixed(Categorical):
    """A constant: part of every solution and of no search."""

    def __init__(self, value: Any) -> None:
        super().__init__((value,))


Variable = Real | Integer | Labelled
