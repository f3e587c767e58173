"""The inputs that several models have in common."""

from itertools import chain

from metaopt import InputError
from metaopt_problems.elm.model import Input, Model
from metaopt_problems.table import matching, stem
from metaopt_problems.table.units import conflict, unit_in_name


def shared_names(models: list[Model]) -> list[list[str]]:
    """The names of each model's inputs, as the first model that has each of them spells it."""
    spellings: list[list[str]] = []
    for model in models:
        own = [each.name for each in model.inputs]
        known = list(dict.fromkeys(chain(*spellings)))
        unmatched = [name for name in known if name not in own]
        new = [name for name in own if name not in known]
        spellings.append([_twin(name, new, unmatched) if name in new else name for name in own])
    return spellings


def _twin(name: str, new: list[str], unmatched: list[str]) -> str:
    """The name under which earlier models have one of a model's `new` inputs, or else its own."""
    alike = [other for other in unmatched if stem(other) == stem(name)]
    if not alike:
        return name
    found = matching(name, alike)
    if len(found) != 1 or matching(found[0], new) != [name]:
        message = f'the models have the inputs "{alike[0]}" and "{name}"; name them alike, or clearly apart'
        raise InputError(message, ("models",))
    return found[0]


def shared_inputs(models: list[Model], spellings: list[list[str]]) -> dict[str, Input]:
    """The inputs of all models, each within the range that all of them have seen."""
    shared: dict[str, Input] = {}
    for model, names in zip(models, spellings, strict=True):
        for name, each in zip(names, model.inputs, strict=True):
            shared[name] = _overlap(shared.get(name, each), each)
    return shared


def _overlap(first: Input, second: Input) -> Input:
    first_unit, second_unit = (each.unit or unit_in_name(each.name) for each in (first, second))
    if conflict(first_unit, second_unit):
        message = f"one model has {first.name} in {first_unit} and another in {second_unit}; train both on one unit"
        raise InputError(message, ("models",))
    places = second.indices(first.categories)
    categories = [label for label, place in zip(first.categories, places, strict=True) if place >= 0]
    low = max(first.low, second.low)
    high = min(first.high, second.high)
    if low > high or ((first.categories or second.categories) and not categories):
        raise InputError(f"the models' data have no value of {second.name} in common", ("models",))
    if categories:
        low, high = 0, len(categories) - 1
    return Input(first.name, low, high, first.whole and second.whole, categories, first_unit or second_unit)
