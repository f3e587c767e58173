"""YAML as people type it: scalars stay text, repeated keys are errors, and every key knows its line."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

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
    document = Document(None, path)
    where = f"{path}:" if path else "line "
    anchors: dict[str, tuple[Any, int, int]] = {}  # with the number of its values, and its height
    events = yaml.parse(text, yaml.CBaseLoader)
    count = deepest = 0

    def build(event: yaml.Event, place: Place) -> Any:
        nonlocal count, deepest
        line, before = event.start_mark.line + 1, count  # type: ignore[union-attr]
        value: Any
        count, elsewhere, deepest = count + 1, deepest, len(place)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise InputError(f"{where}{line}: *{event.anchor} refers to no finished &{event.anchor}")
            value, size, height = anchors[event.anchor]
            count, deepest = count + size, deepest + height
        if count > MOST_VALUES or deepest > MOST_DEPTH:
            raise InputError(f"{where}{line}: a config may hold {MOST_VALUES:,} values, {MOST_DEPTH} levels deep")
        document.lines.setdefault(place, line)
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else Unquoted(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [build(item, (*place, index)) for index, item in enumerate(members())]
        elif isinstance(event, yaml.MappingStartEvent):
            value = {}
            for key in members():
                line = key.start_mark.line + 1  # type: ignore[union-attr]
                if not isinstance(key, yaml.ScalarEvent):
                    raise InputError(f"{where}{line}: a key must be a word, not a list or a mapping")
                if key.value in value:
                    raise InputError(
                        f'{where}{line}: "{key.value}" is already set on line {document.lines[*place, key.value]}'
                    )
                document.lines[*place, key.value] = line
                value[key.value] = build(next(events), (*place, key.value))
            if isinstance(value.get("<<"), dict):
                value = value.pop("<<") | value
        if isinstance(event, yaml.NodeEvent) and event.anchor and not isinstance(event, yaml.AliasEvent):
            anchors[event.anchor] = value, count - before, deepest - len(place)
        deepest = max(deepest, elsewhere)
        return value

    def members() -> Iterator[yaml.Event]:
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            yield event

    try:
        documents = [build(event, ()) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        nearby = "".join(text.splitlines()[max(number - 1, 0) : number + 1])
        hint = next((f"; {remedy}" for mark, remedy in HINTS.items() if mark in nearby), "")
        raise InputError(f"{where}{number + 1}: this is not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path or text}: this is not valid YAML: {str(error).splitlines()[0]}") from None
    if len(documents := [data for data in documents if data != ""]) > 1:
        raise InputError(f"{path or text}: there is more than one document; remove the line with ---")
    document.data = documents[0] if documents else None
    return document
