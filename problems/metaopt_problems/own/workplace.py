"""Where a program's calls run, so that parallel ones cannot spoil each other's files."""

import filecmp
import multiprocessing
import os
import shutil
import tempfile
import threading
import warnings
import weakref
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from metaopt_problems.own import guard

MOST_FILES = 10_000
MOST_BYTES = 2**30
PREFIX = ".metaopt-"
ENDING_BYTES = 4096  # of a file, by which an append is told from a rewrite


class Workplace:
    """The program's own directory, for calls that come one at a time."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """The folder in which to make one call."""
        yield self.directory


def choose_workplace(directory: Path) -> Workplace:
    """The directory itself in the main thread of a main process. Anywhere else, other calls may be under way."""
    if multiprocessing.parent_process() is None and threading.current_thread() is threading.main_thread():
        return Workplace(directory)
    try:
        return PrivateCopy(directory)
    except OSError as error:
        advice = "to run them in parallel, give it a small `directory` inside a writable one"
        warnings.warn(
            f"calls of the program take turns, as {directory} cannot be copied ({error}); {advice}", stacklevel=1
        )
        return TakingTurns(directory)


class TakingTurns(Workplace):
    """The program's own directory, for one worker at a time."""

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with _lock(self.directory):
            yield self.directory


class _Version(NamedTuple):
    """A file of a private copy as it was after the last call."""

    modified: int
    size: int
    ending: bytes


class PrivateCopy(Workplace):
    """One worker's copy of the directory. It lies beside it, so that `../` leads to the same place.

    After each call, what the program wrote is carried back: appended text is appended, and other files are replaced.
    """

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self._copy = Path(tempfile.mkdtemp(prefix=PREFIX, dir=directory.parent))
        guard.watch(str(self._copy))
        weakref.finalize(self, guard.clean_up, str(self._copy))
        with _lock(directory):
            _copy_folder(directory, self._copy)
        self._versions = {name: _version(self._copy / name) for name in self._files()}
        self._set_aside: set[Path] = set()

    @contextmanager
    def folder(self) -> Iterator[Path]:
        try:
            yield self._copy
        finally:
            with _lock(self.directory):
                self._carry_back()

    def _files(self) -> dict[Path, os.stat_result]:
        paths = (folder / name for folder, _, names in self._copy.walk() for name in names)
        return {path.relative_to(self._copy): path.stat() for path in paths if path.is_file(follow_symlinks=False)}

    def _carry_back(self) -> None:
        files = self._files()
        self._versions = {name: version for name, version in self._versions.items() if name in files}
        for name, status in files.items():
            before = self._versions.get(name)
            if before is None or (before.modified, before.size) != (status.st_mtime_ns, status.st_size):
                self._deliver(name, before)
                self._versions[name] = _version(self._copy / name)

    def _deliver(self, name: Path, before: _Version | None) -> None:
        source = self._copy / name
        target = self.directory / name
        aside = target.with_name(f"{target.name}.{self._copy.name.removeprefix(PREFIX)}")
        target.parent.mkdir(parents=True, exist_ok=True)
        if before is None and target.exists():
            # Two workers have made this file. Only its next change will show whether it is a log or a scratch file.
            self._set_aside.add(name)
            if not filecmp.cmp(source, target, shallow=False):
                shutil.copy(source, aside)
            return
        if before is not None and source.stat().st_size > before.size and _ending(source, before.size) == before.ending:
            _append(source, 0 if name in self._set_aside else before.size, target)
        else:
            shutil.copy(source, target)
        self._set_aside.discard(name)
        aside.unlink(missing_ok=True)


def _copy_folder(directory: Path, copy: Path) -> None:
    """Raises OSError, before any file is copied, if there is too much."""
    files: list[Path] = []
    size = 0
    for folder, inner_folders, names in directory.walk():
        twin = copy / folder.relative_to(directory)
        inner_folders[:] = [name for name in inner_folders if not name.startswith(PREFIX)]
        if folder != directory and _is_not_the_programs(folder.name, {*inner_folders, *names}):
            twin.symlink_to(folder, target_is_directory=True)
            inner_folders.clear()
            continue
        twin.mkdir(exist_ok=True)
        found = [path for path in map(folder.joinpath, names) if path.is_symlink() or path.is_file()]
        files += found
        size += sum(path.lstat().st_size for path in found)
        if len(files) > MOST_FILES or size > MOST_BYTES:
            raise OSError(f"it holds more than {MOST_FILES:,} files or {MOST_BYTES // 2**20:,} MB")
    for file in files:
        with suppress(FileNotFoundError):  # a checkpoint may be replaced meanwhile
            shutil.copy2(file, copy / file.relative_to(directory), follow_symlinks=False)


def _is_not_the_programs(name: str, contents: set[str]) -> bool:
    """Whether a folder is a repository's store, an environment or a run's folder, which need no copy."""
    is_environment = name == "node_modules" or bool(contents & {"pyvenv.cfg", "conda-meta"})
    return name == ".git" or is_environment or contents >= {"manifest.json", "config.yaml"}


def _version(file: Path) -> _Version:
    status = file.stat()
    return _Version(status.st_mtime_ns, status.st_size, _ending(file, status.st_size))


def _ending(file: Path, size: int) -> bytes:
    """The last bytes among a file's first `size`."""
    with file.open("rb") as stream:
        start = stream.seek(max(0, size - ENDING_BYTES))
        return stream.read(size - start)


def _append(source: Path, start: int, target: Path) -> None:
    with source.open("rb") as reading, target.open("ab") as writing:
        reading.seek(start)
        shutil.copyfileobj(reading, writing)


def _lock(directory: Path) -> AbstractContextManager[object]:
    """Held by one of this user's workers at a time, and freed by the system if that one dies."""
    from filelock import FileLock

    key = zlib.crc32(bytes(Path.home()) + bytes(directory))
    return FileLock(Path(tempfile.gettempdir(), f"metaopt-{key:x}.lock"))
