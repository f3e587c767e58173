"""Bounds, constraints and extra arguments as scipy.optimize takes them. scipy itself is not imported."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.errors import InputError
from metaopt.core.scores import as_constraints

type Function = Callable[[Any], Any]


def bound_pairs(bounds: Any, x0: Any = None) -> Any:
    """A `Bounds` as (low, high) pairs. One pair of numbers stands for each number of a start."""
    if not hasattr(bounds, "lb"):
        return bounds
    pairs = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub)).tolist()
    is_point = isinstance(x0, np.ndarray | list | tuple) and np.ndim(x0[0]) == 0
    return pairs * len(x0) if len(pairs) == 1 and is_point else pairs


def with_arguments(function: Callable[..., Any], args: Any) -> Function:
    """`function` with `args` after the candidate."""
    args = args if isinstance(args, tuple) else (args,)
    return partial(_call, function, args) if args else function


def _call(function: Callable[..., Any], args: tuple[Any, ...], x: Any) -> Any:
    return function(x, *args)


def split_constraints(given: Any, vectorized: bool) -> tuple[list[Function], list[Function]]:
    """The functions that must be at most 0, and those that must be 0."""
    constraints: list[Function] = []
    equalities: list[Function] = []
    for each in (
        given if isinstance(given, Iterable) and not isinstance(given, Mapping) else [] if given is None else [given]
    ):
        if callable(each):
            constraints.append(each)
            continue
        function, low, high = _between(each)
        low, high = np.broadcast_arrays(np.atleast_1d(low).astype(float), high)
        if (low > high).any():
            raise InputError("a constraint's lb is above its ub")
        if ((low < high) & (np.isfinite(low) | np.isfinite(high))).any():
            constraints.append(_Sides(function, low, high, vectorized, is_equality=False))
        if (low == high).any():
            equalities.append(_Sides(function, low, high, vectorized, is_equality=True))
    return constraints, equalities


def _between(constraint: Any) -> tuple[Function, Any, Any]:
    if isinstance(constraint, Mapping) and constraint.get("type") in ("eq", "ineq") and "fun" in constraint:
        function = with_arguments(constraint["fun"], tuple(constraint.get("args", ())))
        return function, 0, 0 if constraint["type"] == "eq" else np.inf
    if hasattr(constraint, "A"):
        return partial(_product, constraint.A), constraint.lb, constraint.ub
    if hasattr(constraint, "lb"):
        return getattr(constraint, "fun", np.asarray), constraint.lb, constraint.ub
    raise InputError(
        "write a constraint as a function that is at most 0 where it holds, "
        "or as scipy's LinearConstraint or NonlinearConstraint"
    )


def _product(matrix: Any, x: Any) -> Any:
    x = np.array(list(x.values()), float) if isinstance(x, Mapping) else x.T
    if matrix.shape[1] != len(x):
        raise InputError(f"a LinearConstraint has {matrix.shape[1]} columns, but there are {len(x)} variables")
    return (matrix @ x).T


@dataclass
class _Sides:
    """How far the values of a function lie beyond their bounds; or, where the two are equal, from them."""

    function: Function
    low: Floats
    high: Floats
    vectorized: bool
    is_equality: bool

    def __call__(self, x: Any) -> Any:
        returned = self.function(x)
        values = as_constraints(returned)
        if self.vectorized:
            values = values.T if isinstance(returned, tuple) else values.reshape(len(values), -1)
        values = np.atleast_1d(values)
        if len(self.low) not in (1, values.shape[-1]):
            raise InputError(f"a constraint gave {values.shape[-1]} values, but has bounds for {len(self.low)}")
        low = np.broadcast_to(self.low, values.shape[-1])
        high = np.broadcast_to(self.high, values.shape[-1])
        if self.is_equality:
            return values[..., low == high] - low[low == high]
        has_low = np.isfinite(low) & (low < high)
        has_high = np.isfinite(high) & (low < high)
        return np.concatenate([low[has_low] - values[..., has_low], values[..., has_high] - high[has_high]], axis=-1)
