"""What can be tuned in a recipe, with ranges from the operators' own fields."""

import math
from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin

from metaopt.core.component import Component, literal
from metaopt.core.errors import InputError, unknown
from metaopt.core.operator import Operator
from metaopt.core.recipe import Recipe
from metaopt.core.variables import Categorical, Integer, Real, Variable
from metaopt.study.plan.config import TuneSettings
from metaopt.study.plan.parts import Namer, edited, places

REACH = 10  # where a field states no bound, its range goes this factor beyond its value
POPULATIONS = 4, 200


class Knobs:
    """`variables` are named `population`, `operator.parameter`, and `operator` for a choice among alternatives."""

    def __init__(self, recipe: Recipe, settings: TuneSettings, may_resize: bool, has_prior: bool) -> None:
        self.recipe, name_of = recipe, Namer()
        self._places = {name_of(operator): (place, operator) for place, operator in places(recipe)}
        self._options = {name: {name: operator} for name, (_, operator) in self._places.items()}
        for name, others in settings.alternatives.items():
            if name not in self._options:
                raise unknown("the recipe has no operator", name, self._options, ("alternatives", name))
            self._options[name] |= {name_of(other): other for other in others}

        found: dict[str, Variable | None] = {"population": None, "prior": _SWITCH if has_prior else None}
        if may_resize and recipe.population != 1:  # a recipe of one, such as pymoo's, keeps a population of its own
            size = recipe.population if isinstance(recipe.population, int) else POPULATIONS[1]
            found["population"] = Real(POPULATIONS[0], max(POPULATIONS[1], 2 * size), log=True)
        for options in self._options.values():
            for name, operator in options.items():
                found |= {f"{name}.{key}": _range(operator, key) for key in type(operator).model_fields}
        given = {_named(key, found, "ranges"): values for key, values in settings.ranges.items()}
        found |= {name: self._given_range(name, literal(values)) for name, values in given.items()}
        if settings.only is not None:
            wanted = {*(_named(key, found, "only") for key in settings.only), *given}
            if unbounded := [name for name in found if name in wanted and found[name] is None]:
                raise InputError(f"{unbounded[0]} has no range of its own; give one under ranges", ("only",))
            found = {name: variable for name, variable in found.items() if name in wanted}
        self.variables = {name: variable for name, variable in found.items() if variable is not None}
        self.variables |= {name: Categorical(list(each)) for name, each in self._options.items() if len(each) > 1}
        if not self.variables:
            raise InputError(f"{recipe.name} has nothing to tune; give ranges or alternatives")

    def _field(self, name: str) -> tuple[Component, str]:
        owner, _, key = name.rpartition(".")
        return next((each[owner] for each in self._options.values() if owner in each), self.recipe), key

    def rounded(self, name: str, value: Any) -> Any:
        """Whole where it must be, and else with three digits, as one would write it."""
        component, key = self._field(name)
        if isinstance(value, int | float) and component.numeric_fields().get(key) is int:
            step = _limits(component, key).get("multiple_of", 1)
            return max(round(value / step), value > 0) * step
        return float(f"{value:.3g}") if isinstance(value, float) else value

    def _given_range(self, name: str, values: list[Any]) -> Variable:
        component, key = self._field(name)
        if not values or any(isinstance(value, list | dict) for value in values):
            raise InputError(f"write the range of {name} as [low, high], or as a list of choices", ("ranges",))
        for value in values:
            component.replace(**{key: value})
        if len(values) == 2 and key in component.numeric_fields() and all(isinstance(v, int | float) for v in values):
            return _between(values[0], values[1], component.numeric_fields()[key] is int)
        return Categorical(values)

    def recipe_at(self, values: Mapping[str, Any]) -> Recipe:
        """Raises a ValueError if the operators do not take these values together."""
        recipe: Recipe = _with_values(self.recipe, "", values)
        for name, (place, _) in reversed(self._places.items()):  # inner ones first, so that their holders keep them
            chosen = values.get(name, name)
            operator = dict(places(recipe))[place] if chosen == name else self._options[name][chosen]
            recipe = edited(recipe, place, [_with_values(operator, f"{chosen}.", values)])
        return recipe


_SWITCH = Categorical([False, True])


def _named(key: str, names: Mapping[str, Any], section: str) -> str:
    """The full name for one that may leave out its operator."""
    matches = [key] if key in names else [name for name in names if name.rpartition(".")[2] == key]
    if not matches:
        valid = names if "." in key else [name.rpartition(".")[2] for name in names]
        raise unknown("the recipe has no parameter", key, valid, (section, key))
    if len(matches) > 1:
        raise InputError(f'several operators have "{key}"; write {" or ".join(matches)}', (section, key))
    return matches[0]


def _limits(component: Component, key: str) -> dict[str, float]:
    """The ge, gt, le, lt and multiple_of of a field."""
    rules, names = type(component).model_fields[key].metadata, ("ge", "gt", "le", "lt", "multiple_of")
    return {name: getattr(rule, name) for rule in rules for name in names if getattr(rule, name, None) is not None}


def _range(operator: Operator, key: str) -> Variable | None:
    annotation, value = type(operator).model_fields[key].annotation, getattr(operator, key)
    if annotation is bool:
        return _SWITCH
    if get_origin(annotation) is Literal:
        return Categorical(get_args(annotation))
    if key not in operator.numeric_fields() or not isinstance(value, int | float) or key in operator.schedules:
        return None
    limits, is_whole = _limits(operator, key), operator.numeric_fields()[key] is int
    reach = REACH * abs(value) or 1
    low = limits.get("ge", limits.get("gt", value / REACH if value > 0 else -reach))
    high = limits.get("le", limits.get("lt", max(reach, low + reach)))
    if "gt" in limits:
        low += 1 if is_whole else min((high - low) / 100, (value - low) / REACH)
    if "lt" in limits:
        high -= 1 if is_whole else min((high - low) / 100, (high - value) / REACH)
    return _between(low, high, is_whole)


def _between(low: float, high: float, is_whole: bool) -> Variable:
    """On a logarithmic scale if it spans decades, unless it is a mere share or weight."""
    if low > 0 and high >= 30 * low and (is_whole or high > 4 or high > 1000 * low):
        return Real(low, high, log=True)
    return Integer(math.ceil(low), math.floor(high)) if is_whole else Real(low, high)


def _with_values(component: Any, prefix: str, values: Mapping[str, Any]) -> Any:
    fields = type(component).model_fields.items()
    return component.replace(**{f.alias or key: values[prefix + key] for key, f in fields if prefix + key in values})
