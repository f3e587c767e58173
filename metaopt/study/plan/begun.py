"""Recognising a study's problems and optimizers in the folder where it was begun.

How an entry is written changes when its folder moves or a release adds a parameter, and so does its key.
Its label stays.
"""

from typing import Any

from metaopt.core.component import Component
from metaopt.storage.folder import Folder
from metaopt.storage.inputs import is_as_stored
from metaopt.study.plan.config import StudyConfig
from metaopt.study.plan.entries import Entry
from metaopt.study.plan.grid import Grid
from metaopt.study.plan.stored import Plan


def as_begun(folder: Folder, config: StudyConfig) -> StudyConfig:
    """`config` with the optimizers that their names stood for then; `config` itself if these are the same."""
    parts = _recognised(folder, "optimizers", config.optimizers)
    if all(parts.get(each.label, each.part) is each.part for each in config.optimizers):
        return config
    optimizers = [each.replace(optimizer=parts.get(each.label, each.part)) for each in config.optimizers]
    return config.replace(optimizers=optimizers)


def adopt_keys(folder: Folder, grid: Grid, stored: Plan) -> None:
    """Give each unchanged problem and optimizer of `grid` the key under which its runs are stored."""
    config = grid.config
    optimizers = _recognised(folder, "optimizers", config.optimizers)
    optimizer_keys = {each.label: each.key for each in stored.optimizers if each.label in optimizers}
    for optimizer in grid.plan.optimizers:
        optimizer.key = optimizer_keys.get(optimizer.label, optimizer.key)
    if folder.manifest()["config"]["top"] != config.top:
        return
    problems = _recognised(folder, "problems", config.problems)
    problem_keys = {(each.label, each.budget): each.key for each in stored.problems if each.label in problems}
    for problem in grid.plan.problems:
        problem.key = problem_keys.get((problem.label, problem.budget), problem.key)


def is_unchanged(folder: Folder, config: StudyConfig) -> bool:
    """Whether `config` is the very one that the folder was begun with."""
    stored = folder.manifest()["config"]
    for kind in ("problems", "optimizers"):
        entries = getattr(config, kind)
        if not len(entries) == len(stored[kind]) == len(_recognised(folder, kind, entries)):
            return False
        for entry, written in zip(entries, stored[kind], strict=True):
            if any(entry.dump().get(key) != written.get(key) for key in _own_keys(entry)):
                return False
    no_entries: dict[str, Any] = {"problems": [], "optimizers": []}
    return is_as_stored(config.model_copy(update=no_entries), stored | no_entries)


def _recognised(folder: Folder, kind: str, entries: tuple[Entry, ...]) -> dict[str, Component]:
    """By label, the problem or optimizer with which each unchanged entry goes on."""
    stored = {entry["label"]: entry for entry in folder.manifest()["config"][kind]}
    parts = {}
    for entry in entries:
        written = {key: value for key, value in stored.get(entry.label, {}).items() if key not in _own_keys(entry)}
        if written and (part := folder.as_begun(written, entry.part)) is not None:
            parts[entry.label] = part
    return parts


def _own_keys(entry: Entry) -> set[str]:
    """What the study says about a problem or an optimizer, unless that has a parameter of the same name."""
    return type(entry).model_fields.keys() - type(entry.part).model_fields.keys()
