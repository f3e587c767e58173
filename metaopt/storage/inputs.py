"""Noticing that what a run computes with has changed since it was begun."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from time import perf_counter
from typing import Any, Self

from metaopt.core.component import Component
from metaopt.core.errors import InputError
from metaopt.storage.files import write_atomically
from metaopt.storage.fingerprint import Fingerprint, Fingerprinter
from metaopt.storage.log import warn_unsaved
from metaopt.storage.sources import digest, named_data_files, with_local_imports

TIME_SHARE = 0.02


class Inputs:
    """Guards the Python objects in `components`, and the data files that the scripts among `files` name.

    Entering it refuses a change. Whatever changes while the run works is its own state, such as a log or a cache,
    and is not compared again.
    """

    def __init__(self, folder: Path, components: Mapping[str, Component], files: Iterable[Path]) -> None:
        self._folder = folder
        self._file = folder / "fingerprints.json"
        self._components = {name: each for name, each in components.items() if holds_python_objects(each.dump())}
        data_files = named_data_files(with_local_imports(files))
        self._data_files = {file for file in data_files if not file.is_relative_to(folder.resolve())}
        self._changing: set[str] = set()
        self._digests: Fingerprint = {}
        self._due = 0.0

    def __enter__(self) -> Self:
        stored = json.loads(self._file.read_bytes()) if self._file.exists() else {"changing": [], "digests": {}}
        self._changing = set(stored["changing"])
        now = self._fingerprint()
        if changed := _differences(stored["digests"], now):
            raise InputError(self._refusal(changed[-1]))
        self._digests = stored["digests"] | now
        if self._digests != stored["digests"]:
            self._save()
        return self

    def __exit__(self, *_: object) -> None:
        self.note_own_state()

    def note_own_state(self) -> None:
        """Leave out, from now on, all that has changed since the work began."""
        if changed := _differences(self._digests, self._fingerprint()):
            self._changing.update(changed)
            self._digests = {path: digests for path, digests in self._digests.items() if path not in self._changing}
            self._save()

    def note_now_and_then(self) -> None:
        """Like `note_own_state`, for a caller that comes often."""
        started = perf_counter()
        if started >= self._due:
            self.note_own_state()
            self._due = started + (perf_counter() - started) / TIME_SHARE

    def _fingerprint(self) -> Fingerprint:
        found: Fingerprint = {}
        for name, component in self._components.items():
            found |= Fingerprinter(self._folder, self._changing).walk(component, f"{name}: ")
        for file in self._data_files:
            path = f"file {file.relative_to(self._folder.resolve(), walk_up=True)}"
            if path not in self._changing and file.exists():
                found[path] = [digest(file)]
        return {path: digests for path, digests in found.items() if path not in self._changing}

    def _refusal(self, path: str) -> str:
        owner, _, steps = path.partition(": ")
        place = steps.removeprefix(".problem").removeprefix(".")
        detail = f", at {place}" if place else ""
        return f"the {owner} has changed since {self._folder} was begun{detail}; restore it, or use a new folder"

    def _save(self) -> None:
        try:
            write_atomically(self._file, json.dumps({"changing": sorted(self._changing), "digests": self._digests}))
        except OSError as error:
            warn_unsaved(error)


def _differences(before: Fingerprint, now: Fingerprint) -> list[str]:
    """The paths that both have, with other contents. A missing path shows in the digest of its container."""
    return [path for path, digests in now.items() if path in before and set(digests).isdisjoint(before[path])]


def holds_python_objects(config: Any) -> bool:
    """Whether a stored config stands for objects that only the original call can give again."""
    return "<Python " in str(config)


def is_as_stored(component: Component, stored: Any) -> bool:
    """Whether a component is the one that was stored. A parameter that is newer than that must have its default."""
    return _contains(component.dump(), stored) and not _sets_newer_parameter(component, stored)


def _contains(now: Any, stored: Any) -> bool:
    if isinstance(now, dict) and isinstance(stored, dict):
        return all(key in now and _contains(now[key], value) for key, value in stored.items())
    if isinstance(now, list) and isinstance(stored, list):
        return len(now) == len(stored) and all(map(_contains, now, stored, strict=True))
    return bool(now == stored)


def _sets_newer_parameter(value: Any, stored: Any) -> bool:
    if isinstance(value, list | tuple) and isinstance(stored, list):
        return any(map(_sets_newer_parameter, value, stored, strict=False))
    if not isinstance(stored, dict):
        return False
    if isinstance(value, Mapping):
        items = {str(key): item for key, item in value.items()}
        return any(key not in stored or _sets_newer_parameter(item, stored[key]) for key, item in items.items())
    if not isinstance(value, Component):
        return False
    written = value.dump()
    for name, field in type(value).model_fields.items():
        key = field.alias or name
        if key in stored:
            if _sets_newer_parameter(getattr(value, name), stored[key]):
                return True
        elif key in written and getattr(value, name) != field.get_default(call_default_factory=True):
            return True
    return False
