"""The kinds of variable that a space is made of."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from metaopt.core.arrays import Floats, Ints
from metaopt.core.errors import InputError

LARGEST_INTEGER = 2**48  # leaves a gene enough bits to tell neighbours apart
MOST_STEPS = 2**40
SLACK = 1e-6  # of a step, which rounding may take
WIDEST_AROUND_ZERO = 1e14  # beyond, a gene cannot tell 1.00 from 1.01


@dataclass(frozen=True)
class Real:
    """A number from `low` to `high`.

    With `log`, every decade gets the same share of the search. With `step`, the values are low, low + step, and so on.

    >>> Real(0.05, 0.2, step=0.01).states
    16
    """

    low: float
    high: float
    log: bool = False
    step: float | None = None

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
        if self.step is None:
            return
        if self.log:
            raise InputError("a variable may have a step or a log scale, but not both")
        if not 0 < self.step <= (self.high - self.low) * (1 + SLACK) and self.low < self.high:
            raise InputError(f"a step must be above 0 and fit between {self.low} and {self.high}, unlike {self.step}")
        if not max(-self.low, self.high) < self.step * MOST_STEPS:
            raise InputError(f"a step of {self.step:g} is too fine for these bounds; leave it out")

    @property
    def states(self) -> int:
        """The number of values of a variable with a step."""
        return int((self.high - self.low) / self._step + SLACK) + 1

    def values_at(self, states: Ints) -> Floats:
        """The values with these numbers, rounded so that 0.05 + 2 * 0.01 is 0.07."""
        decimals = max(-int(Decimal(str(number)).as_tuple().exponent) for number in (self.low, self._step))
        return np.round(self.low + states * self._step, decimals).clip(self.low, self.high)

    def states_of(self, values: Floats) -> Ints:
        """The numbers of the nearest values."""
        return np.rint((values - self.low) / self._step).astype(np.intp).clip(0, self.states - 1)

    @property
    def _step(self) -> float:
        return self.step or math.inf


@dataclass(frozen=True)
class Integer:
    """A whole number from `low` to `high`, both included; with `log`, every decade gets the same share."""

    low: int
    high: int
    log: bool = False

    def __post_init__(self) -> None:
        if not -LARGEST_INTEGER <= self.low <= self.high <= LARGEST_INTEGER or self.low % 1 or self.high % 1:
            raise InputError(f"bounds must be whole, in order and within ±2^48, not [{self.low}, {self.high}]")
        if self.log and not 0 < self.low <= self.high <= MOST_STEPS:
            raise InputError(f"a log-scaled integer needs bounds from 1 to 2^40, not [{self.low}, {self.high}]")

    @property
    def states(self) -> int:
        """On a log scale, the number of equal bins. The largest value gets one at least, and smaller ones more."""
        return math.ceil((self.high + 1) * self._log_span)

    def values_at(self, states: Ints) -> Floats:
        """The value in the middle of each of these bins."""
        values: Floats = np.rint((self.low - 0.5) * np.exp((states + 0.5) / self.states * self._log_span))
        return values.clip(self.low, self.high)

    def states_of(self, values: Floats) -> Ints:
        """The bins that hold these values."""
        shares: Floats = np.log(values.clip(self.low, self.high) / (self.low - 0.5)) / self._log_span
        return (shares * self.states).astype(np.intp)

    @property
    def _log_span(self) -> float:
        return math.log1p((self.high - self.low + 1) / (self.low - 0.5))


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
