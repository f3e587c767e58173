"""Run folders: the resolved config, what it was run with, and the result."""

import csv
import json
import platform
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from metaopt.core.component import Component
from metaopt.core.errors import InputError
from metaopt.core.recipe import Optimizer
from metaopt.core.result import Milestone, Result, TraceRow
from metaopt.storage.evaluations import TABLE
from metaopt.storage.files import csv_text, write_atomically
from metaopt.storage.inputs import is_as_stored
from metaopt.storage.moves import find_moves, moved
from metaopt.storage.sources import code_digest, digest, with_local_imports
from metaopt.storage.yaml_text import yaml_text

FORMAT = 2
TRACE = "trace.csv"
LIBRARIES = ("numpy", "scipy", "numba", "pymoo", "pgmpy", "sklearn")


class Folder:
    """The folder of one run or one study. `manifest.json` says which, and carries the format version.

    `Folder("runs/first").result()` reads a finished run.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.config = self.path / "config.yaml"
        self._manifest = self.path / "manifest.json"
        self._result = self.path / "result.json"
        self._last_read: tuple[tuple[int, ...], dict[str, Any]] = ((), {})

    @classmethod
    def new(cls, stem: str) -> Folder:
        """A folder under runs/ that no other command has."""
        name = f"{stem}-{datetime.now():%Y%m%d-%H%M%S}"
        for attempt in count(1):
            path = Path("runs", name if attempt == 1 else f"{name}-{attempt}")
            try:
                path.mkdir(parents=True)
                break
            except OSError as error:
                if not path.is_dir():
                    raise InputError(f"{path} cannot be made: {error.strerror}; choose a folder with --out") from None
        return cls(path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep every other command out of the folder."""
        import filelock

        lock = filelock.FileLock(self.path / ".lock", blocking=False)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            raise InputError(f"another metaopt command is working in {self.path}") from None
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {error.strerror}") from None
        try:
            yield
        finally:
            lock.release()

    @property
    def is_begun(self) -> bool:
        """Whether a run or a study has been recorded here."""
        return self._manifest.exists()

    @property
    def is_finished(self) -> bool:
        """Whether the folder holds the result of a run."""
        return self._result.exists()

    @property
    def seed(self) -> int | None:
        """The seed of the run that was begun here, if one was."""
        seed: int | None = self._stored_manifest()["config"].get("seed") if self.is_begun else None
        return seed

    def begin(self, kind: str, config: dict[str, Any], files: Iterable[Path], **more: Any) -> None:
        """Like `record`, in a folder that must be empty."""
        self.check_empty()
        self.record(kind, config, files, **more)

    def check_empty(self) -> None:
        """Refuse a folder that holds anything but hidden files."""
        if any(not entry.name.startswith(".") for entry in self.path.iterdir()):
            raise InputError(f"{self.path} is not empty; choose another folder, or go on with `metaopt resume`")

    def record(
        self, kind: str, config: dict[str, Any], files: Iterable[Path], source: Path | None = None, **more: Any
    ) -> None:
        """Write down the resolved config, its `source`, the contents of the `files` that it names, and any `more`."""
        source = source and source.resolve()
        versions = {name: sys.modules[name].__version__ for name in LIBRARIES if name in sys.modules}
        files = with_local_imports(files)
        manifest = {
            "format": FORMAT,
            "first_format": self.first_format if self.is_begun else FORMAT,
            "kind": kind,
            "versions": {"metaopt": version("metaopt-framework"), "python": platform.python_version()} | versions,
            "config": config,
            "files": {str(file): digest(file) for file in files},
            "code": {str(file): code for file in (*files, source) if file and (code := code_digest(file))},
            "source": source and str(source),
            "source_digest": source and digest(source),
            **more,
        }
        try:
            write_atomically(self.config, yaml_text(config))
            write_atomically(self._manifest, json.dumps(manifest, indent=1))
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {error.strerror}") from None

    def manifest(self) -> dict[str, Any]:
        """What was recorded. If the project has moved since, its paths lead to the new place."""
        manifest: dict[str, Any] = moved(self._stored_manifest(), self.moves())
        return manifest

    def moves(self) -> dict[str, str]:
        """The old and new places of folders that have moved together with this one."""
        manifest = self._stored_manifest()
        files = [*manifest.get("files", ()), *filter(None, [manifest.get("source")])]
        return find_moves(self.path, files, partial(_is_unchanged, manifest))

    @property
    def source(self) -> Path | None:
        """The file that the config came from, if it is still there."""
        name = self.manifest().get("source")
        return Path(name) if name and Path(name).is_file() else None

    @property
    def is_source_edited(self) -> bool:
        """Whether that file has changed since, other than in its comments."""
        source = self.source
        return source is not None and not _is_unchanged(self.manifest(), str(source), source)

    def _stored_manifest(self) -> dict[str, Any]:
        try:
            status = self._manifest.stat()
            stamp = (status.st_ino, status.st_size, status.st_mtime_ns)
            if stamp != self._last_read[0]:  # a large study asks once for each of its entries
                self._last_read = stamp, json.loads(self._manifest.read_bytes())
            manifest = self._last_read[1]
            is_newer = manifest["format"] > FORMAT
        except OSError, ValueError, LookupError, TypeError:
            raise InputError(f"{self.path} is not a metaopt folder: it has no readable manifest.json") from None
        if is_newer:
            raise InputError(f"{self.path} was written by a newer metaopt; upgrade to open it")
        return manifest

    @property
    def first_format(self) -> int:
        """The version of the format in which the work was begun, and whose rules it keeps."""
        manifest = self._stored_manifest()
        return int(manifest.get("first_format", manifest["format"]))

    def as_begun[Part: Component](self, stored: dict[str, Any], part: Part) -> Part | None:
        """The problem or optimizer with which to go on, if `part` is the one that was `stored` in the config."""
        if isinstance(part, Optimizer):
            stored = stored | {"about": part.about}  # which changes no run
        if self.first_format > 1:
            return part if is_as_stored(part, stored) else None
        from metaopt.storage.version_1 import readings, upgraded_entry

        stored = upgraded_entry(stored, part, self._stored_manifest())
        return next((each for each in readings(part) if is_as_stored(each, stored)), None)

    def check_files(self) -> None:
        """Refuse to go on if a file that the work depends on has changed, other than in its comments."""
        manifest = self.manifest()
        for name in manifest["files"]:
            if Path(name).exists() and not _is_unchanged(manifest, name, Path(name)):
                raise InputError(f"{name} has changed since {self.path} was begun; restore it, or start a new run")

    def save(self, result: Result) -> None:
        """Write a result, with its history and its problem's files."""
        for name, content in result.files.items():
            write_atomically(self.path / name, content)
        write_atomically(self.path / "history.csv", csv_text(Milestone._fields, result.history))
        if trace := result.read_trace():
            names = list(dict.fromkeys(name for row in trace for name in row))
            write_atomically(self.path / TRACE, csv_text(names, (list(map(row.get, names)) for row in trace)))
        write_atomically(self._result, json.dumps(result.as_dict(), indent=1))  # last: it marks the run as finished

    def reopen(self) -> None:
        """Withdraw the result and its report, as the run goes on."""
        self._result.unlink(missing_ok=True)
        (self.path / "report.html").unlink(missing_ok=True)

    def result(self) -> Result:
        """The stored result of a finished run."""
        self.manifest()
        if not self.is_finished:
            raise InputError(f"{self.path} has no result yet; finish it with `metaopt resume {self.path}`")
        try:
            _, *rows = csv.reader((self.path / "history.csv").read_text().splitlines())
            history = [Milestone(float(spent), int(turn), float(time), float(best)) for spent, turn, time, best in rows]
            fields = json.loads(self._result.read_bytes())
            for entry in [fields, *fields["top"], *fields["front"]]:
                entry["value"] = _number(entry["value"])
            table = self.path / TABLE
            read_table = partial(_read_table, table) if table.exists() else None
            read_trace = partial(_read_trace, self.path / TRACE)
            return Result(**fields, history=history, read_trace=read_trace, read_table=read_table)
        except (OSError, ValueError, TypeError, LookupError) as error:
            raise InputError(f"the result in {self.path} is damaged: {error}") from None


def _read_table(file: Path) -> Any:
    import pandas as pd

    table = pd.read_csv(file, keep_default_na=False, na_values="")
    errors = table.columns[-1]
    return table.assign(**{errors: table[errors].astype(str).fillna("")})


def _read_trace(file: Path) -> list[TraceRow]:
    """No rows if the run has no such file."""
    rows = csv.DictReader(file.read_text("utf-8-sig").splitlines() if file.exists() else [])
    try:
        return [{name: float(cell) for name, cell in row.items() if cell} for row in rows]
    except (ValueError, TypeError) as error:
        raise InputError(f"{file} is damaged: {error}") from None


def _number(value: Any) -> Any:
    """A stored value, whose infinities are text."""
    if isinstance(value, list):
        return list(map(_number, value))
    return float(value) if isinstance(value, str) else value


def _is_unchanged(manifest: dict[str, Any], name: str, file: Path) -> bool:
    """Whether `file` holds what the manifest recorded under `name`."""
    code = manifest.get("code", {}).get(name)
    return digest(file) == manifest["files"].get(name, manifest.get("source_digest")) or (
        code is not None and code_digest(file) == code
    )
