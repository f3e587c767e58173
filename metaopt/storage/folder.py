"""Run folders: the resolved config, what it was run with, and the result."""

import csv
import hashlib
import json
import platform
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from metaopt.core.errors import InputError
from metaopt.core.result import Milestone, Result
from metaopt.storage.files import csv_text, write_atomically
from metaopt.storage.yaml_text import yaml_text

FORMAT = 1
LIBRARIES = ("numpy", "scipy", "numba", "pymoo", "pgmpy", "sklearn")


class Folder:
    """The folder of one run or one study. `manifest.json` says which, and carries the format version."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.config = self.path / "config.yaml"
        self._manifest, self._result = self.path / "manifest.json", self.path / "result.json"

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
        return self._manifest.exists()

    @property
    def is_finished(self) -> bool:
        return self._result.exists()

    def begin(self, kind: str, config: dict[str, Any], files: Iterable[Path], **more: Any) -> None:
        """Like `record`, in a folder that must be empty."""
        if any(not entry.name.startswith(".") for entry in self.path.iterdir()):
            raise InputError(f"{self.path} is not empty; choose another folder, or go on with `metaopt resume`")
        self.record(kind, config, files, **more)

    def record(self, kind: str, config: dict[str, Any], files: Iterable[Path], **more: Any) -> None:
        """Write down the resolved config, the contents of the `files` that it depends on, and any `more`."""
        versions = {name: sys.modules[name].__version__ for name in LIBRARIES if name in sys.modules}
        manifest = {
            "format": FORMAT,
            "kind": kind,
            "versions": {"metaopt": version("metaopt-framework"), "python": platform.python_version()} | versions,
            "config": config,
            "files": {str(file.resolve()): digest(file) for file in files},
            **more,
        }
        try:
            write_atomically(self.config, yaml_text(config))
            write_atomically(self._manifest, json.dumps(manifest, indent=1))
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {error.strerror}") from None

    def manifest(self) -> dict[str, Any]:
        try:
            manifest: dict[str, Any] = json.loads(self._manifest.read_bytes())
            is_newer = manifest["format"] > FORMAT
        except OSError, ValueError, LookupError, TypeError:
            raise InputError(f"{self.path} is not a metaopt folder: it has no readable manifest.json") from None
        if is_newer:
            raise InputError(f"{self.path} was written by a newer metaopt; upgrade to open it")
        return manifest

    def check_files(self) -> None:
        """Refuse to go on if a file that the work depends on has changed."""
        for name, recorded in self.manifest()["files"].items():
            if Path(name).exists() and digest(Path(name)) != recorded:
                raise InputError(f"{name} has changed since {self.path} was begun; restore it, or start a new run")

    def save(self, result: Result) -> None:
        for name, content in result.files.items():
            write_atomically(self.path / name, content)
        write_atomically(self.path / "history.csv", csv_text(Milestone._fields, result.history))
        write_atomically(self._result, json.dumps(result.as_dict(), indent=1))  # last: it marks the run as finished

    def result(self) -> Result:
        """The stored result of a finished run."""
        self.manifest()
        if not self.is_finished:
            raise InputError(f"{self.path} has no result yet; finish it with `metaopt resume {self.path}`")
        try:
            _, *rows = csv.reader((self.path / "history.csv").read_text().splitlines())
            history = [Milestone(float(spent), int(turn), float(time), float(best)) for spent, turn, time, best in rows]
            return Result(**json.loads(self._result.read_bytes()), history=history)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"the result in {self.path} is damaged: {error}") from None


def digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
