"""The names of operators, recipes, problems and commands. What a name stands for is imported on use."""

import inspect
import pkgutil
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple, get_args

from metaopt.core.component import python_name
from metaopt.core.errors import InputError, unknown

Kind = Literal["operator", "recipe", "problem", "command", "reader"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class PluginWarning(UserWarning):
    """A plugin is broken and was left out."""


class Offer(NamedTuple):
    """A name that a plugin gives to something of its own."""

    kind: Kind
    name: str
    plugin: str
    target: str  # an import string, module:attribute


_sources: list[Callable[[], Iterable[Offer]]] = []


def add_source(source: Callable[[], Iterable[Offer]]) -> None:
    """Ask `source` for its offers when a name is first looked up."""
    _sources.append(source)
    claims.cache_clear()


@cache
def claims() -> dict[Kind, dict[str, dict[str, str]]]:
    """For each kind and name, the import string that each plugin gives it."""
    found: dict[Kind, dict[str, dict[str, str]]] = {kind: {} for kind in KINDS}
    for source in _sources:
        for offer in source():
            found[offer.kind].setdefault(offer.name, {})[offer.plugin] = offer.target
    return found


def names(kind: Kind) -> list[str]:
    """Every registered name of one kind."""
    return sorted(claims()[kind])


def load(kind: Kind, name: str) -> Any:
    """Import what `name` stands for."""
    if name not in claims()[kind]:
        if other := next((other for other in KINDS[:3] if name in claims()[other] and kind in KINDS[:3]), None):
            raise InputError(f'"{name}" is a name for {other}s, but this place takes {kind}s; see `metaopt list`')
        raise unknown(f"there is no {kind}", name, names(kind))
    (plugin, target), *rivals = sorted(claims()[kind][name].items())
    if rivals:
        raise InputError(f'the {kind} "{name}" is claimed by both {plugin} and {rivals[0][0]}; remove one of them')
    try:
        return pkgutil.resolve_name(target)
    except Exception as error:
        raise InputError(f'the {kind} "{name}" of the plugin {plugin} cannot be loaded: {error!r}') from error


def lookup(kind: Kind, entry: Any) -> tuple[str, Any, dict[str, Any]]:
    """The name, the component and the parameters in `name` or `{name: ..., parameter: ...}`.

    `family:member`, as in `pymoo:DE`, is short for `{name: family, variant: member}`. A class may stand for its name.
    """
    parameters = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
    if isinstance(name := parameters.pop("name", None), type):
        return name.__name__, name, parameters
    if not isinstance(name, str):
        raise InputError(f"write the {kind} as its name, or as {{name: ..., parameter: ...}}")
    family, colon, variant = name.partition(":")
    if colon and family in claims()[kind]:
        return str(name), load(kind, family), parameters | {"variant": variant}
    return str(name), load(kind, name), parameters


def registered_name(kind: Kind, component: type) -> str | None:
    """The name that a plugin gives to a class, if one does."""
    target = f"{component.__module__}:{component.__qualname__}"
    return next((name for name, offers in claims()[kind].items() if target in offers.values()), None)


def name_of(kind: Kind, component: type) -> str:
    """The registered name of a class, or else the name that it would get in a local plugin."""
    return registered_name(kind, component) or kebab_case(component.__name__)


def stored_name(kind: Kind, component: type) -> str:
    """The registered name of a class, or else a mark that keeps it from being taken for a namesake."""
    return registered_name(kind, component) or python_name(component)


def kebab_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_", "-", name).lower()


def load_all(kind: Kind) -> dict[str, Any]:
    """Every component of one kind that can be loaded, with a warning for each that cannot."""
    loaded = {}
    for name in names(kind):
        try:
            loaded[name] = load(kind, name)
        except InputError as error:
            warnings.warn(str(error), PluginWarning, stacklevel=2)
    return loaded


def documentation(component: Any) -> str:
    """A recipe's `about`, or any other component's docstring."""
    is_recipe = not isinstance(component, type) and hasattr(component, "about")
    return inspect.cleandoc((component.about if is_recipe else component.__doc__) or "")


def summary(component: Any) -> str:
    return documentation(component).partition("\n")[0]
