"""The problems and optimizers of a study: sweeps written out, and a label for each."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import Field, ValidationInfo

from metaopt.config import registry
from metaopt.config.loading import is_recipe_file, read_recipe_file
from metaopt.config.reference import brief
from metaopt.core.budget import Budget
from metaopt.core.component import Component, locate, plain_errors
from metaopt.core.errors import InputError
from metaopt.core.problem import Given, Problem, ProblemEntry, read_problem
from metaopt.core.recipe import Optimizer, OptimizerEntry, read_optimizer

MOST_ENTRIES = 10_000
LONGEST_LABEL = 44  # beyond it, a label keeps only the parameters that tell it from its namesakes


class Entry(Component):
    """A problem or an optimizer, with what a study may say about it."""

    subject: ClassVar[str]

    label: str = Field("", max_length=200, coerce_numbers_to_str=True, description="Its name in tables and figures.")
    position: int = Field(0, exclude=True, description="Where the study lists it.")

    @cached_property
    def key(self) -> str:
        """A digest of all that decides its runs, under which they are stored."""
        settings = self.dump()
        for remark in ("optimum", "ablates", "about"):
            settings.pop(remark, None)
        if "<Python " not in str(settings):  # a dump describes such objects only in part
            del settings["label"]
        return fingerprint(settings)

    def dump(self) -> dict[str, Any]:
        own = {key: value for key, value in super().dump().items() if value is not None}
        subject: dict[str, Any] = own.pop(self.subject)
        return {"label": self.label} | subject | own


class Case(Entry):
    """A problem in a study."""

    subject = "problem"

    problem: ProblemEntry
    optimum: float | None = Field(None, description="The best possible value, if the problem does not know it itself.")
    budget: Budget | None = Field(None, description="This problem's budget, in place of the study's.")


class Contender(Entry):
    """An optimizer in a study."""

    subject = "optimizer"

    optimizer: OptimizerEntry
    ablates: str | None = Field(None, description="The label of the whole recipe of which this one lacks a part.")


AnyEntry = TypeVar("AnyEntry", bound=Entry)
Draft = tuple[AnyEntry, str, dict[str, Any]]  # with its name, and its parameters as they were written


def fingerprint(data: Any) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:16]


def read_cases(entries: Any, info: ValidationInfo) -> tuple[Case, ...]:
    def read(entry: Any, point: dict[str, Any]) -> Draft[Case]:
        own = {}
        if isinstance(entry, Mapping):
            entry = {**entry, **point}
            taken = () if isinstance(entry.get("name"), Problem) else registry.lookup("problem", entry)[1].model_fields
            own = {key: entry.pop(key) for key in ("optimum", "budget") if key in entry and key not in taken}
        spec = read_problem(entry, info.context)
        if isinstance(spec, Given):
            name = getattr(getattr(spec.problem, "function", None), "__name__", type(spec.problem).__name__)
            return Case.model_validate({"problem": spec} | own), name, {}
        written = {"name": spec.name} | brief(spec) if entry is spec else _as_mapping(entry)
        return Case.model_validate({"problem": spec} | own), written.pop("name"), written

    return _read_entries(entries, read)


def read_contenders(entries: Any, info: ValidationInfo) -> tuple[Contender, ...]:
    def read(entry: Any, point: dict[str, Any]) -> Draft[Contender]:
        written = _as_mapping(entry) | point
        ablates, name = written.pop("ablates", None), written.get("name")
        if isinstance(entry, Optimizer):
            optimizer, name = entry, entry.name
        elif is_recipe_file(name):
            file = locate(written.pop("name"), info)
            optimizer, name = read_recipe_file(file, info.context).configured(written, info.context), file.stem
        elif "steps" in written:  # in place, where only a sweep may name an operator's parameter
            own = {key: value for key, value in written.items() if key not in point}
            optimizer = read_optimizer(own, info.context).configured(point, info.context)
            name = optimizer.name
        else:
            optimizer = read_optimizer(written, info.context)
        shown = {key: value for key, value in written.items() if key not in ("name", "about", "start", "steps")}
        return Contender(optimizer=optimizer, ablates=ablates), str(name), shown | point

    return _read_entries(entries, read)


def _as_mapping(entry: Any) -> dict[str, Any]:
    return dict(entry) if isinstance(entry, Mapping) else {"name": entry}


def _read_entries[AnyEntry: Entry](
    entries: Any, read: Callable[[Any, dict[str, Any]], Draft[AnyEntry]]
) -> tuple[AnyEntry, ...]:
    drafts: list[Draft[AnyEntry]] = []
    for position, entry in enumerate(entries if isinstance(entries, list | tuple) else [entries]):
        if isinstance(entry, Entry):
            drafts.append((entry, entry.label, {}))  # type: ignore[arg-type]
            continue
        with _placed(position, entry):
            label, sweep = "", dict[str, Any]()
            if isinstance(entry, Mapping):
                entry = dict(entry)
                label, sweep = str(entry.pop("label", None) or ""), entry.pop("sweep", None) or {}
            for point in _grid(sweep, MOST_ENTRIES - len(drafts)):
                made, name, written = read(entry, point)
                written.pop("name", None)
                made = made.replace(position=position, label=_label(label, point) if label else "")
                drafts.append((made, name, written))
    if not drafts:
        raise InputError("a study needs at least one problem and one optimizer")
    return _labelled(drafts)


@contextmanager
def _placed(position: int, entry: Any) -> Iterator[None]:
    try:
        with plain_errors():
            yield
    except InputError as error:
        key = next((key for key in _as_mapping(entry) if key in error.place or f"{key} is " in str(error)), None)
        is_list = isinstance(_as_mapping(entry).get(key or ""), list) and "valid" in str(error)
        hint = f"; to try several values, write sweep: {{{key}: [...]}}" if is_list else ""
        raise InputError(f"{error}{hint}", (position, *error.place)) from None


def _grid(sweep: Any, most: int) -> Iterator[dict[str, Any]]:
    if not isinstance(sweep, Mapping) or not all(isinstance(v, list | tuple | range) and v for v in sweep.values()):
        raise InputError("write a sweep as lists of values by parameter, such as {population: [20, 50]}", ("sweep",))
    if math.prod(map(len, sweep.values())) > most:
        raise InputError(f"a study may have at most {MOST_ENTRIES:,} problems, and as many optimizers", ("sweep",))
    return (dict(zip(sweep, values, strict=True)) for values in product(*sweep.values()))


def _labelled[AnyEntry: Entry](drafts: Sequence[Draft[AnyEntry]]) -> tuple[AnyEntry, ...]:
    taken: dict[str, AnyEntry] = {}
    for entry, _, _ in drafts:
        if entry.label and taken.setdefault(entry.label, entry) is not entry:
            raise InputError(f'the label "{entry.label}" is used twice', (entry.position, "label"))
    varying = _varying((name, written) for _, name, written in drafts)
    labelled = []
    for entry, name, written in drafts:
        if not entry.label:
            if len(first := _label(name, written)) > LONGEST_LABEL:
                first = _label(name, {key: value for key, value in written.items() if (name, key) in varying})[:120]
            label, namesakes = first, 1
            while label in taken:
                if taken[label].key == entry.key:
                    raise InputError(f"{label} is listed twice; remove one, or give each a label", (entry.position,))
                label = f"{first} #{(namesakes := namesakes + 1)}"
            entry = taken[label] = entry.replace(label=label)
        labelled.append(entry)
    return tuple(labelled)


def _varying(entries: Iterable[tuple[str, dict[str, Any]]]) -> set[tuple[str, str]]:
    """The parameters in which entries of one name differ."""
    first: dict[str, dict[str, Any]] = {}
    return {
        (name, key)
        for name, written in entries
        for key in first.setdefault(name, written) | written
        if _text(first[name].get(key)) != _text(written.get(key))
    }


def _label(name: str, parameters: Mapping[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={_text(value)}' for key, value in parameters.items())})" if parameters else name


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return " ".join(_text(item) if key == "name" else f"{key}:{_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return "+".join(map(_text, value)) or "none"
    return Path(str(value)).name if "/" in str(value) else str(value)
