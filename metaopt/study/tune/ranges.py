"""The range over which a parameter is tuned, from its own field or from the study."""

import math
from typing import Any, Literal, get_args, get_origin

from metaopt.core.component import Component
from metaopt.core.errors import InputError
from metaopt.core.operator import Operator
from metaopt.core.variables import Categorical, Integer, Real, Variable

REACH = 10  # where a field states no bound, its range goes this factor beyond its value
SWITCH = Categorical([False, True])


def own_range(operator: Operator, key: str) -> Variable | None:
    """None for a parameter that is no switch, choice or plain number."""
    annotation = type(operator).model_fields[key].annotation
    value = getattr(operator, key)
    if annotation is bool:
        return SWITCH
    if get_origin(annotation) is Literal:
        return Categorical(get_args(annotation))
    if key not in operator.numeric_fields() or not isinstance(value, int | float) or key in operator.schedules:
        return None
    limits = limits_of(operator, key)
    is_whole = operator.numeric_fields()[key] is int
    reach = REACH * abs(value) or 1
    low = limits.get("ge", limits.get("gt", value / REACH if value > 0 else -reach))
    high = limits.get("le", limits.get("lt", max(reach, low + reach)))
    if "gt" in limits:  # the bound itself is not allowed
        low += 1 if is_whole else min((high - low) / 100, (value - low) / REACH)
    if "lt" in limits:
        high -= 1 if is_whole else min((high - low) / 100, (high - value) / REACH)
    return _between(low, high, is_whole)


def given_range(component: Component, key: str, values: list[Any]) -> Variable:
    """Two numbers are the ends of a range; anything else is a list of choices."""
    if not values or any(isinstance(value, list | dict) for value in values):
        raise InputError(f"write the range of {key} as [low, high], or as a list of choices", ("ranges",))
    for value in values:
        component.replace(**{key: value})  # raises if the field does not take it
    kind = component.numeric_fields().get(key)
    if kind and len(values) == 2 and all(isinstance(value, int | float) for value in values):
        return _between(values[0], values[1], kind is int)
    return Categorical(values)


def limits_of(component: Component, key: str) -> dict[str, float]:
    """Those of ge, gt, le, lt and multiple_of that a field states."""
    rules = type(component).model_fields[key].metadata
    names = ("ge", "gt", "le", "lt", "multiple_of")
    return {name: getattr(rule, name) for rule in rules for name in names if getattr(rule, name, None) is not None}


def _between(low: float, high: float, is_whole: bool) -> Variable:
    """On a logarithmic scale if it spans decades, unless it is a mere share or weight."""
    spans_decades = low > 0 and high >= 30 * low
    is_share_or_weight = not is_whole and high <= min(4, 1000 * low)
    if spans_decades and not is_share_or_weight:
        return Real(low, high, log=True)
    return Integer(math.ceil(low), math.floor(high)) if is_whole else Real(low, high)
