"""The hashes by which format version 1 named Python objects. Only its migration uses them, so they never change."""

import dis
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

DEPTH = 6


def describe_object(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if callable(value):
        return describe_code(value)
    import joblib

    return f"<Python {type(value).__qualname__} {joblib.hash(value)}>"


def describe_code(value: Any) -> str:
    import joblib

    name = getattr(value, "__qualname__", type(value).__qualname__)
    return f"<Python {name} {joblib.hash(_essence(value, DEPTH))}>"


def _essence(value: Any, depth: int) -> Any:
    """The user's code in an object, and the numbers, texts and arrays that it reads.

    What the code assigns to is left out, as are lists and dicts of data: they may well count or log its calls.
    """
    if value is None or isinstance(value, int | float | str | np.generic):
        return repr(value)
    if isinstance(value, np.ndarray):
        return value.shape if value.dtype.hasobject else value
    if not depth or isinstance(value, ModuleType):
        return None
    if hasattr(type(value), "to_numpy"):  # a DataFrame or a Series
        return value
    return [_essence(part, depth - 1) for part in _parts(value)]


def _parts(value: Any) -> Iterable[Any]:
    match value:
        case tuple():
            return value
        case list():
            return filter(callable, value)
        case partial():
            return value.func, *value.args, *value.keywords, *value.keywords.values()
        case MethodType():
            return value.__func__, value.__self__
        case FunctionType():
            return [*_instructions(value.__code__), *_variables(value)] if _is_users(value) else [value.__qualname__]
        case type():
            return filter(_is_users, _methods(value))
    changing = _changing_attributes(type(value))  # type: ignore[arg-type]
    return type(value), *(item for name, item in getattr(value, "__dict__", {}).items() if name not in changing)


@lru_cache(maxsize=256)
def _changing_attributes(kind: type) -> set[str]:
    cached = {name for base in kind.__mro__ for name, member in vars(base).items() if type(member) is cached_property}
    return cached.union(
        _names((each.__code__ for each in _methods(kind) if "init__" not in each.__name__), "STORE_ATTR")
    )


def _is_users(function: FunctionType) -> bool:
    """A library's code is passed over, so that an upgrade does not keep a run from resuming."""
    is_ours = (function.__module__ or "").partition(".")[0] in ("metaopt", "metaopt_plugins", "metaopt_problems")
    return not is_ours and "site-packages" not in function.__code__.co_filename


def _methods(kind: type) -> list[FunctionType]:
    members = (member for base in kind.__mro__ for member in vars(base).values())
    plain = (member.__func__ if type(member) in (staticmethod, classmethod) else member for member in members)
    return [member for member in plain if type(member) is FunctionType]


def _blocks(code: CodeType) -> list[CodeType]:
    return [code, *(block for inner in code.co_consts if isinstance(inner, CodeType) for block in _blocks(inner))]


def _instructions(code: CodeType) -> list[str]:
    return [
        repr((block.co_code, block.co_names, [c for c in block.co_consts if isinstance(c, int | float | str | tuple)]))
        for block in _blocks(code)
    ]


def _names(codes: Iterable[CodeType], *operations: str) -> list[str]:
    steps = (step for code in codes for block in _blocks(code) for step in dis.get_instructions(block))
    return [step.argval for step in steps if step.opname in operations]


def _variables(function: FunctionType) -> list[Any]:
    code = function.__code__
    named = {name: function.__globals__.get(name) for name in _names([code], "LOAD_GLOBAL")}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            named[name] = cell.cell_contents
    assigned = _names([code], "STORE_DEREF", "STORE_GLOBAL")
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    return [*defaults, *(item for name, item in named.items() if name not in assigned)]
