"""From a study's lists of problems and optimizers, as they were written, to entries with their sweeps written out."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import product
from typing import Any

from pydantic import ValidationInfo

from metaopt.config.loading import is_recipe_file, read_recipe_file
from metaopt.config.reference import brief
from metaopt.core import catalog
from metaopt.core.component import locate, plain_errors
from metaopt.core.errors import InputError
from metaopt.core.problem import Given, Problem, read_problem
from metaopt.core.recipe import Optimizer, read_optimizer
from metaopt.study.plan.entries import Case, Contender, Entry
from metaopt.study.plan.labels import Draft, label_of, labelled

MOST_ENTRIES = 10_000

type Point = dict[str, Any]  # one combination of a sweep's values


def read_cases(entries: Any, info: ValidationInfo) -> tuple[Case, ...]:
    """The study's `problems`."""
    return _read_entries(entries, Case, partial(_read_case, info))


def read_contenders(entries: Any, info: ValidationInfo) -> tuple[Contender, ...]:
    """The study's `optimizers`."""
    return _read_entries(entries, Contender, partial(_read_contender, info))


def _read_case(info: ValidationInfo, entry: Any, point: Point) -> Draft[Case]:
    for_study = {}
    if isinstance(entry, Mapping):
        entry = {**entry, **point}
        is_object = isinstance(entry.get("name"), Problem)
        for_problem = () if is_object else catalog.lookup("problem", entry)[1].model_fields
        for_study = {
            key: entry.pop(key) for key in (*Case.remarks, "budget") if key in entry and key not in for_problem
        }
    spec = read_problem(entry, info.context)
    case = Case.model_validate({"problem": spec} | for_study)
    if isinstance(spec, Given):
        function = getattr(spec.problem, "function", None)
        return Draft(case, getattr(function, "__name__", type(spec.problem).__name__), {})
    written = {"name": spec.name} | brief(spec) if entry is spec else _as_mapping(entry)
    name = written.pop("name")
    return Draft(case, name, written)


def _read_contender(info: ValidationInfo, entry: Any, point: Point) -> Draft[Contender]:
    written = _as_mapping(entry) | point
    ablates = written.pop("ablates", None)
    name = written.get("name")
    if isinstance(entry, Optimizer):
        optimizer = entry
        name = entry.name
    elif is_recipe_file(name):
        file = locate(written.pop("name"), info)
        optimizer = read_recipe_file(file, info.context).configured(written, info.context)
        name = file.stem
    elif "steps" in written:  # in place, where only a sweep may name an operator's parameter
        unswept = {key: value for key, value in written.items() if key not in point}
        optimizer = read_optimizer(unswept, info.context).configured(point, info.context)
        name = optimizer.name
    else:
        optimizer = read_optimizer(written, info.context)
    shown = {key: value for key, value in written.items() if key not in ("about", "start", "steps")} | point
    shown.pop("name", None)
    return Draft(Contender(optimizer=optimizer, ablates=ablates), str(name), shown)


def _read_entries[AnyEntry: Entry](
    entries: Any, kind: type[AnyEntry], read: Callable[[Any, Point], Draft[AnyEntry]]
) -> tuple[AnyEntry, ...]:
    drafts: list[Draft[AnyEntry]] = []
    for position, entry in enumerate(entries if isinstance(entries, list | tuple) else [entries]):
        if isinstance(entry, kind):
            drafts.append(Draft(entry, entry.label, {}))
            continue
        with _errors_placed_at(position, entry):
            label = ""
            sweep: Any = {}
            if isinstance(entry, Mapping):
                entry = dict(entry)
                label = str(entry.pop("label", None) or "")
                sweep = entry.pop("sweep", None) or {}
            for point in _points(sweep, MOST_ENTRIES - len(drafts)):
                draft = read(entry, point)
                draft.entry = draft.entry.replace(position=position, label=label_of(label, point) if label else "")
                drafts.append(draft)
    if not drafts:
        raise InputError("a study needs at least one problem and one optimizer")
    return labelled(drafts)


def _points(sweep: Any, most: int) -> Iterator[Point]:
    if not isinstance(sweep, Mapping) or not all(isinstance(v, list | tuple | range) and v for v in sweep.values()):
        raise InputError("write a sweep as lists of values by parameter, such as {population: [20, 50]}", ("sweep",))
    if math.prod(map(len, sweep.values())) > most:
        raise InputError(f"a study may have at most {MOST_ENTRIES:,} problems, and as many optimizers", ("sweep",))
    return (dict(zip(sweep, values, strict=True)) for values in product(*sweep.values()))


@contextmanager
def _errors_placed_at(position: int, entry: Any) -> Iterator[None]:
    """Add the entry's position to an error, and a hint if it has a list where a sweep was probably meant."""
    try:
        with plain_errors():
            yield
    except InputError as error:
        message = str(error)
        written = _as_mapping(entry)
        key = next((key for key in written if key in error.place or f"{key} is " in message), "")
        if isinstance(written.get(key), list) and "valid" in message:
            message += f"; to try several values, write sweep: {{{key}: [...]}}"
        raise InputError(message, (position, *error.place)) from None


def _as_mapping(entry: Any) -> dict[str, Any]:
    return dict(entry) if isinstance(entry, Mapping) else {"name": entry}
