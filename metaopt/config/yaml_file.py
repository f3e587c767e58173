"""YAML as people type it: scalars stay text, repeated keys are errors, and every key knows its line."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from metaopt.core.component import Unquoted, plain_errors
from metaopt.core.errors import InputError, Place
from metaopt.storage.files import read_text

MOST_BYTES = 10_000_000
MOST_DEPTH = 50
MOST_VALUES = 1_000_000  # with aliases written out
HINTS = {
    "\t": "indent with spaces, not tabs",
    "\xa0": "retype its spaces, since one is a no-break space",
    "```": "remove the lines with ```",
}


@dataclass
class Document:
    """The data of a config, and where it came from."""

    data: Any
    path: Path | None = None
    lines: dict[Place, int] = field(default_factory=dict)

    @contextmanager
    def blame(self, *prefix: str | int) -> Iterator[None]:
        """Put the file and line before the message of an input error, whose place lies under `prefix`."""
        try:
            with plain_errors():
                yield
        except InputError as error:
            if self.path is None:
                raise
            known: Place = ()
            for part in (*prefix, *error.place):  # skipping the parts that only pydantic has
                known = (*known, part) if (*known, part) in self.lines else known
            line = f":{self.lines[known]}" if known in self.lines else ""
            raise InputError(f"{self.path}{line}: {error}") from None


def read_yaml(path: Path) -> Document:
    return parse_yaml(read_text(path, MOST_BYTES), path)


def parse_yaml(text: str, path: Path | None = None) -> Document:
    """The one document in `text`. Messages name `path`, if it came from a file."""
    parser = _Parser(text, path)
    try:
        documents = [data for data in parser.documents() if data != ""]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        nearby = "".join(text.splitlines()[max(line - 1, 0) : line + 1])
        hint = next((f"; {remedy}" for mark, remedy in HINTS.items() if mark in nearby), "")
        raise parser.error(line + 1, f"this is not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path or text}: this is not valid YAML: {str(error).splitlines()[0]}") from None
    if len(documents) > 1:
        raise InputError(f"{path or text}: there is more than one document; remove the line with ---")
    return Document(documents[0] if documents else None, path, parser.lines)


class _Node(NamedTuple):
    """A value, with its measures when all aliases are written out."""

    value: Any
    size: int = 1
    height: int = 0


class _Parser:
    """Builds data from PyYAML's events. Its own loader would convert scalars, forget lines, and recurse without end."""

    def __init__(self, text: str, path: Path | None) -> None:
        self.lines: dict[Place, int] = {}
        self._where = f"{path}:" if path else "line "
        self._events: Iterator[Any] = yaml.parse(text, yaml.CBaseLoader)
        self._anchors: dict[str, _Node] = {}
        self._values = 0

    def documents(self) -> list[Any]:
        return [self._node(event, ()).value for event in self._events if isinstance(event, yaml.NodeEvent)]

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self._where}{line}: {message}")

    def _node(self, event: Any, place: Place) -> _Node:
        line = event.start_mark.line + 1
        self.lines.setdefault(place, line)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self.error(line, f"*{event.anchor} refers to no finished &{event.anchor}")
            node = self._anchors[event.anchor]
            self._count(node.size, len(place) + node.height, line)
            return node
        self._count(1, len(place), line)
        if isinstance(event, yaml.ScalarEvent):
            node = _Node(event.value if event.style else Unquoted(event.value))
        elif isinstance(event, yaml.SequenceStartEvent):
            items = [self._node(item, (*place, index)) for index, item in enumerate(self._members())]
            node = _around([item.value for item in items], items)
        else:
            node = self._mapping(place)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _mapping(self, place: Place) -> _Node:
        items: dict[str, _Node] = {}
        for key in self._members():
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarEvent):
                raise self.error(line, "a key must be a word, not a list or a mapping")
            if key.value in items:
                raise self.error(line, f'"{key.value}" is already set on line {self.lines[*place, key.value]}')
            self.lines[*place, key.value] = line
            items[key.value] = self._node(next(self._events), (*place, key.value))
        value = {key: item.value for key, item in items.items()}
        if isinstance(value.get("<<"), dict):
            value = value.pop("<<") | value
        return _around(value, items.values())

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _count(self, values: int, depth: int, line: int) -> None:
        self._values += values
        if self._values > MOST_VALUES or depth > MOST_DEPTH:
            raise self.error(line, f"a config may hold {MOST_VALUES:,} values, {MOST_DEPTH} levels deep")


def _around(value: Any, items: Collection[_Node]) -> _Node:
    return _Node(value, 1 + sum(item.size for item in items), max((1 + item.height for item in items), default=0))
