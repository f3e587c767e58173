"""What can be tuned in a recipe, and the recipe that a set of values makes."""

from collections.abc import Mapping
from typing import Any

from metaopt.core.component import Component, literal
from metaopt.core.errors import InputError, unknown
from metaopt.core.recipe import Recipe
from metaopt.core.variables import Categorical, Real, Variable
from metaopt.study.plan.config import TuneSettings
from metaopt.study.plan.parts import Namer, edited, places
from metaopt.study.tune.ranges import SWITCH, given_range, limits_of, own_range

SMALLEST_POPULATION = 4
LARGE_POPULATION = 200


class Parameters:
    """`variables` are named `population`, `operator.parameter`, and `operator` for a choice among alternatives."""

    def __init__(self, recipe: Recipe, settings: TuneSettings, may_resize: bool, has_prior: bool) -> None:
        self.recipe = recipe
        name_of = Namer()
        named = {name_of(operator): (place, operator) for place, operator in places(recipe)}
        self._places = {name: place for name, (place, _) in named.items()}
        self._choices = {name: {name: operator} for name, (_, operator) in named.items()}  # for each place, by name
        for name, others in settings.alternatives.items():
            if name not in self._choices:
                raise unknown("the recipe has no operator", name, self._choices, ("alternatives", name))
            self._choices[name] |= {name_of(other): other for other in others}
        self._operators = {name: operator for choices in self._choices.values() for name, operator in choices.items()}

        self.variables = self._wanted(self._own_ranges(may_resize, has_prior), settings)
        for name, choices in self._choices.items():
            if len(choices) > 1:
                self.variables[name] = Categorical(list(choices))
        if not self.variables:
            raise InputError(f"{recipe.name} has nothing to tune; give ranges or alternatives")

    def _own_ranges(self, may_resize: bool, has_prior: bool) -> dict[str, Variable | None]:
        """Every parameter, with None if it has no range of its own."""
        ranges: dict[str, Variable | None] = {"population": None, "prior": SWITCH if has_prior else None}
        size = self.recipe.population
        if may_resize and size != 1:  # a recipe of one, such as pymoo's, keeps a population of its own
            usual = size if isinstance(size, int) else LARGE_POPULATION
            ranges["population"] = Real(SMALLEST_POPULATION, max(LARGE_POPULATION, 2 * usual), log=True)
        for name, operator in self._operators.items():
            ranges |= {f"{name}.{key}": own_range(operator, key) for key in type(operator).model_fields}
        return ranges

    def _wanted(self, ranges: dict[str, Variable | None], settings: TuneSettings) -> dict[str, Variable]:
        given = {_full_name(key, ranges, "ranges"): values for key, values in settings.ranges.items()}
        ranges = ranges | {name: given_range(*self._field(name), literal(values)) for name, values in given.items()}
        if settings.only is not None:
            wanted = {*(_full_name(key, ranges, "only") for key in settings.only), *given}
            ranges = {name: variable for name, variable in ranges.items() if name in wanted}
            if unbounded := [name for name, variable in ranges.items() if variable is None]:
                raise InputError(f"{unbounded[0]} has no range of its own; give one under ranges", ("only",))
        return {name: variable for name, variable in ranges.items() if variable is not None}

    def _field(self, name: str) -> tuple[Component, str]:
        """The operator or the recipe that has this parameter, and its key there."""
        owner, _, key = name.rpartition(".")
        return self._operators.get(owner, self.recipe), key

    def rounded(self, name: str, value: Any) -> Any:
        """Whole where it must be, and else with three digits, as one would write it."""
        component, key = self._field(name)
        if isinstance(value, int | float) and component.numeric_fields().get(key) is int:
            step = limits_of(component, key).get("multiple_of", 1)
            steps = round(value / step)
            return step * (max(steps, 1) if value > 0 else steps)
        return float(f"{value:.3g}") if isinstance(value, float) else value

    def recipe_at(self, values: Mapping[str, Any]) -> Recipe:
        """Raises a ValueError if the operators do not take these values together."""
        recipe = _with_values(self.recipe, "", values)
        for name, place in reversed(self._places.items()):  # inner ones first, so that their holders keep them
            chosen = values.get(name, name)
            operator = dict(places(recipe))[place] if chosen == name else self._operators[chosen]
            recipe = edited(recipe, place, [_with_values(operator, f"{chosen}.", values)])
        return recipe


def _full_name(key: str, names: Mapping[str, Any], section: str) -> str:
    """The name of a parameter, for a `key` that may leave out its operator."""
    matches = [key] if key in names else [name for name in names if name.rpartition(".")[2] == key]
    if not matches:
        valid = names if "." in key else [name.rpartition(".")[2] for name in names]
        raise unknown("the recipe has no parameter", key, valid, (section, key))
    if len(matches) > 1:
        raise InputError(f'several operators have "{key}"; write {" or ".join(matches)}', (section, key))
    return matches[0]


def _with_values[AnyComponent: Component](whole: AnyComponent, prefix: str, values: Mapping[str, Any]) -> AnyComponent:
    fields = type(whole).model_fields
    changes = {field.alias or key: values[prefix + key] for key, field in fields.items() if prefix + key in values}
    return whole.replace(**changes)
