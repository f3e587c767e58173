"""A label for each entry of a study, made from its parameters and shared with no other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from metaopt.core.errors import InputError
from metaopt.study.plan.entries import Entry

LONG_LABEL = 44  # beyond it, a label keeps only the parameters that tell it from its namesakes
LONGEST_LABEL = 120


@dataclass
class Draft[AnyEntry: Entry]:
    """An entry that may still lack a label, with the name and the parameters that the user wrote."""

    entry: AnyEntry
    name: str
    parameters: dict[str, Any]


def labelled[AnyEntry: Entry](drafts: Sequence[Draft[AnyEntry]]) -> tuple[AnyEntry, ...]:
    """The entries, each with the user's label or else a made one."""
    taken: dict[str, AnyEntry] = {}
    for entry in (draft.entry for draft in drafts if draft.entry.label):
        if taken.setdefault(entry.label, entry) is not entry:
            raise InputError(f'the label "{entry.label}" is used twice', (entry.position, "label"))
    varying = _varying_parameters(drafts)
    entries = []
    for draft in drafts:
        entry = draft.entry
        if not entry.label:
            entry = entry.replace(label=_free_label(_short_label(draft, varying), entry, taken))
            taken[entry.label] = entry
        entries.append(entry)
    return tuple(entries)


def label_of(name: str, parameters: Mapping[str, Any]) -> str:
    """Such as `de(population=20, scale=0.9)`."""
    settings = ", ".join(f"{key}={_text(value)}" for key, value in parameters.items())
    return f"{name}({settings})" if settings else name


def _short_label(draft: Draft[Any], varying: set[tuple[str, str]]) -> str:
    label = label_of(draft.name, draft.parameters)
    if len(label) <= LONG_LABEL:
        return label
    telling = {key: value for key, value in draft.parameters.items() if (draft.name, key) in varying}
    return label_of(draft.name, telling)[:LONGEST_LABEL]


def _free_label(wanted: str, entry: Entry, taken: Mapping[str, Entry]) -> str:
    label = wanted
    namesakes = 1
    while label in taken:
        if taken[label].key == entry.key:
            raise InputError(f"{label} is listed twice; remove one, or give each a label", (entry.position,))
        namesakes += 1
        label = f"{wanted} #{namesakes}"
    return label


def _varying_parameters(drafts: Sequence[Draft[Any]]) -> set[tuple[str, str]]:
    """Each name with the parameters in which its entries differ."""
    firsts: dict[str, dict[str, Any]] = {}
    varying = set()
    for draft in drafts:
        first = firsts.setdefault(draft.name, draft.parameters)
        for key in first | draft.parameters:
            if _text(first.get(key)) != _text(draft.parameters.get(key)):
                varying.add((draft.name, key))
    return varying


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(_text(item) if key == "name" else f"{key}:{_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return "+".join(map(_text, value)) or "none"
    return Path(str(value)).name if "/" in str(value) else str(value)
