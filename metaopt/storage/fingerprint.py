"""What Python objects compute with: the user's code, and each piece of data that it can reach."""

import dis
import hashlib
import inspect
import os
import re
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from enum import Enum
from functools import cached_property, partial
from numbers import Number
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from metaopt.core.component import Component
from metaopt.core.problem import Problem
from metaopt.core.space import Space
from metaopt.storage.sources import (
    OUR_PACKAGES,
    code_digest,
    digest,
    is_data_file,
    is_local,
    local_module_files,
    with_local_imports,
)

type Fingerprint = dict[str, list[str]]
"""Digests by path, such as `problem.function.settings['centre']`. Two that share a digest are the same."""

DEPTH = 16
MOST_PATHS = 300  # under one object, beyond which they merge into one digest
PLAIN = (type(None), Number, str, bytes, np.generic, range, slice, date, timedelta, Enum)
BYSTANDERS = {*sys.stdlib_module_names, "tqdm", "rich"}  # loggers, open files, locks, progress bars


class Fingerprinter:
    """Walks objects. A file's path counts as the same if it is so from `folder`, which moves with its project.

    Large containers among the `changing` paths are logs, and are not looked into.
    """

    def __init__(self, folder: Path, changing: Collection[str] = ()) -> None:
        self._folder = folder.resolve()
        self._changing = changing
        self._seen: dict[int, tuple[str, Any]] = {}

    def walk(self, value: Any, path: str, depth: int = DEPTH) -> Fingerprint:
        if isinstance(value, PurePath) or (isinstance(value, str) and _names_a_file(value)):
            return self._file(Path(value), path)
        if (content := _content(value)) is not None:
            return {path: [_hash(content)]}
        if id(value) in self._seen or not depth:
            return {}
        self._seen[id(value)] = path, value  # holding it keeps its id from being used again
        if path in self._changing and isinstance(value, Collection) and len(value) > MOST_PATHS:
            return {}
        outline, parts = _anatomy(value)
        found = {path: [_hash(outline)]}
        for step, part in parts:
            found |= self.walk(part, path + step, depth - 1)
        if len(found) > MOST_PATHS and depth < DEPTH and isinstance(value, Collection):
            return {path: [_hash(repr([digests[-1] for digests in found.values()]))]}
        return found

    def _file(self, file: Path, path: str) -> Fingerprint:
        names = [str(file), os.path.relpath(file, self._folder)] if file.is_absolute() else [str(file)]
        found = {path: [_hash(name) for name in names]}
        if is_data_file(file):
            found[f"{path} (the file {file.name})"] = [digest(file)]
        return found


def _names_a_file(text: str) -> bool:
    return "\0" not in text and text != "" and (text.startswith(os.sep) or is_data_file(Path(text)))


def _hash(content: str | bytes) -> str:
    return hashlib.sha256(content if isinstance(content, bytes) else content.encode(errors="replace")).hexdigest()[:16]


def _content(value: Any) -> str | bytes | None:
    """All that there is to plain data; None for anything that has parts."""
    if isinstance(value, PLAIN):
        return repr(value)
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return repr((value.shape, value.dtype)).encode() + value.tobytes()
    if isinstance(value, Space):
        return re.sub("0x[0-9a-f]+", "", repr(value))
    if isinstance(value, set | frozenset):
        return repr(sorted(repr(item) for item in value if isinstance(item, (*PLAIN, tuple))))
    if isinstance(value, list | tuple) and len(value) > MOST_PATHS and all(isinstance(item, PLAIN) for item in value):
        return repr(value)
    return None


def _anatomy(value: Any) -> tuple[str, list[tuple[str, Any]]]:
    """What an object is by itself, and its parts, each with the step that leads to it."""
    kind = type(value)
    match value:
        case np.ndarray():
            return str(value.shape), [("", value.ravel().tolist())]
        case list() | tuple() | deque():
            return f"{len(value)} items", [(f"[{index}]", item) for index, item in enumerate(value)]
        case Mapping() if kind is not type(os.environ):
            items = [(f"[{re.sub('0x[0-9a-f]+', '', repr(key))}]", item) for key, item in value.items()]
            return repr([step for step, _ in items]), items
        case partial():
            return "partial", _attributes({"func": value.func, "args": value.args, "keywords": value.keywords})
        case MethodType():
            return "method", _attributes({"__func__": value.__func__, "__self__": value.__self__})
        case FunctionType() if _is_users_function(value):
            return _instructions(value.__code__), _attributes(_variables(value))
        case type():
            return value.__qualname__, _attributes(_members(value))
        case Component():
            return kind.__qualname__, _attributes(_members(kind) | value.parameters())
        case ModuleType():
            return value.__name__, []
    if hasattr(kind, "to_numpy"):  # a DataFrame or a Series
        labels = [np.asarray(axis) for axis in getattr(value, "axes", ())]
        return kind.__qualname__, _attributes({"axes": labels, "values": value.to_numpy()})
    name = str(getattr(value, "__qualname__", None) or getattr(value, "__name__", kind.__qualname__))
    if "__wrapped__" in getattr(value, "__dict__", ()) and not _is_users_class(kind):  # by a cache or a compiler
        return name, _attributes({"__wrapped__": value.__wrapped__})
    if kind.__module__.partition(".")[0] in BYSTANDERS and not isinstance(value, SimpleNamespace | Namespace):
        return name, []
    slots = {slot: getattr(value, slot, None) for base in kind.__mro__ for slot in vars(base).get("__slots__", ())}
    return name, _attributes(_members(kind) | slots | getattr(value, "__dict__", {}))


def _attributes(named: Mapping[str, Any]) -> list[tuple[str, Any]]:
    return [(f".{name}", value) for name, value in named.items()]


def _is_users_function(function: FunctionType) -> bool:
    is_ours = (function.__module__ or "").partition(".")[0] in OUR_PACKAGES
    return not is_ours and is_local(function.__code__.co_filename)


def _is_users_module(module: ModuleType) -> bool:
    is_foreign = module.__name__.partition(".")[0] in (*OUR_PACKAGES, *sys.builtin_module_names)
    place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")
    return not is_foreign and is_local(str(place))


def _is_users_class(kind: type) -> bool:
    return kind.__module__ not in sys.modules or _is_users_module(sys.modules[kind.__module__])


def _members(kind: type) -> dict[str, Any]:
    """The user's methods of a class, and the data that the user's classes hold."""
    members = {}
    for base in reversed(kind.__mro__):
        holds_data = _is_users_class(base) or base is Problem  # whose defaults an object may come to override
        for name, member in vars(base).items():
            match member:
                case staticmethod() | classmethod():
                    member = member.__func__
                case property():
                    member = member.fget
                case cached_property():
                    member = member.func
            if isinstance(member, FunctionType):
                if _is_users_function(member) and not name.startswith("__annotate"):
                    members[f"{base.__name__}.{name}"] = member
            elif holds_data and not name.startswith(("__", "_abc", "model_")) and not inspect.isdatadescriptor(member):
                members[name] = member
    return members


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        yield from _steps(step.argval) if isinstance(step.argval, CodeType) else [step]


def _instructions(code: CodeType) -> str:
    """By value, not by index, so that a docstring changes nothing."""
    return repr([(step.opname, _content(step.argval) or repr(step.argval)) for step in _steps(code)])


def _variables(function: FunctionType) -> dict[str, Any]:
    """What a function reads from outside: its defaults, globals, closure, and the user's modules."""
    code = function.__code__
    steps = list(_steps(code))
    names = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    named = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            named[name] = cell.cell_contents
    attributes = dict.fromkeys(step.argval for step in steps if step.opname in ("LOAD_ATTR", "IMPORT_FROM"))
    waiting = [(name, value) for name, value in named.items() if isinstance(value, ModuleType)]
    for prefix, module in waiting:  # which grows by the submodules
        for name in filter(vars(module).__contains__, attributes if _is_users_module(module) else ()):
            named[f"{prefix}.{name}"] = value = vars(module)[name]
            if isinstance(value, ModuleType) and all(value is not other for _, other in waiting):
                waiting.append((f"{prefix}.{name}", value))
    for step in steps:
        if step.opname == "IMPORT_NAME":  # inside the function, so the module may not be loaded yet
            modules = [f"{step.argval}.{name}" for name in ("", *attributes)]
            files = with_local_imports(file for module in modules for file in local_module_files(module.rstrip(".")))
            named[f"import {step.argval}"] = list(map(code_digest, files))
    return named | {"__defaults__": function.__defaults__, "__kwdefaults__": function.__kwdefaults__}
