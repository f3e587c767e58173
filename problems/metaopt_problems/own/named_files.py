"""The files that a command names, itself or through its scripts, and which of them the program writes."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

OUTPUTS = ".metaopt-outputs"  # in the program's directory: the named files that calls were seen to write, one a line
SCRIPTS = {f".{suffix}" for suffix in "sh bash zsh bat cmd ps1 py r m jl pl rb js awk tcl".split()}  # noqa: SIM905
MOST_SCRIPT_BYTES = 2**20
SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/bin/", "/usr/lib/", "/bin/")  # which change without the user
COMMENT = re.compile(r"(^|\s)#.*")
BARE_NAME = re.compile(r"[\w./\\+~-]+")
QUOTED_NAME = re.compile(r"""(?<=["'])[^"'\n]+(?=["'])""")
SOURCED = re.compile(r"(?:^|[\s;&|])(?:\.|source|sh|bash)\s+([^\n;&|<>]+)", re.MULTILINE)


def named_paths(words: list[str], directory: Path) -> set[Path]:
    """All paths, existing or not, that `words` could mean in `directory`, and those that their scripts could."""
    line = " ".join(words)
    modules = [f"{name.replace('.', '/')}.py" for name in re.findall(r" -m ([\w.]+)", line)]
    paths = {directory / name for name in [*words, *modules, *_names(line)]}
    unread = {file for file in _existing(paths) if is_script(file)} | _sourced(line, [directory])
    read = set()
    while unread:
        script = unread.pop()
        read.add(script)
        text = COMMENT.sub("", _head(script, MOST_SCRIPT_BYTES).decode(errors="replace"))
        folders = [directory, script.parent]
        inner = {folder / name for name in _names(text) for folder in folders}
        paths |= inner
        unread |= ({file for file in _existing(inner) if is_script(file)} | _sourced(text, folders)) - read
    return paths


def inputs(paths: set[Path], directory: Path) -> list[Path]:
    """The files among `paths` that no call has been seen to write."""
    return sorted(_existing(paths) - _outputs(directory))


class OutputWatch:
    """Around each call, writes down the outputs among `paths`: files that a call creates, or the first call changes.

    A file that changes only later has been edited by the user, as has a script, so these remain inputs.
    """

    def __init__(self, paths: set[Path], directory: Path) -> None:
        self._directory = directory
        self._stamps = {path: _stamp(path) for path in paths}

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        written = {path for path, stamp in self._stamps.items() if _stamp(path) != stamp}
        self._stamps = {path: None for path, stamp in self._stamps.items() if stamp is None and path not in written}
        if not written:
            return
        new = {file for file in _existing(written) if not is_script(file)} - _outputs(self._directory)
        if new:
            with suppress(OSError, ValueError), (self._directory / OUTPUTS).open("a", encoding="utf-8") as listing:
                listing.writelines(f"{os.path.relpath(file, self._directory)}\n" for file in sorted(new))


def is_script(file: Path) -> bool:
    """Whether a file's suffix or first line says that an interpreter runs it."""
    return file.suffix.lower() in SCRIPTS or _head(file, 2) == b"#!"


def _names(text: str) -> Iterator[str]:
    """Whatever could be a path, with its endings too, since it may begin with a variable: $HERE/lib.sh."""
    for name in {*BARE_NAME.findall(text), *QUOTED_NAME.findall(text)}:
        yield name
        yield from (name[separator.end() :] for separator in re.finditer(r"[/\\]", name))


def _sourced(text: str, folders: list[Path]) -> set[Path]:
    """The files that a shell is told to run, whatever their suffix."""
    return _existing(folder / name for word in SOURCED.findall(text) for name in _names(word) for folder in folders)


def _existing(paths: Iterable[Path]) -> set[Path]:
    own = (path for path in paths if not str(path).startswith(SYSTEM))  # /dev/stderr may lead to anybody's log
    files = {path.resolve() for path in own if path.is_file() and os.access(path, os.R_OK)}
    return {file for file in files if not str(file).startswith(SYSTEM)}


def _head(file: Path, size: int) -> bytes:
    with suppress(OSError), file.open("rb") as stream:
        return stream.read(size)
    return b""


def _stamp(file: Path) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        status = file.stat()
        return status.st_mtime_ns, status.st_size
    return None


def _outputs(directory: Path) -> set[Path]:
    listing = directory / OUTPUTS
    names = listing.read_text("utf-8").splitlines() if listing.is_file() else []
    return {(directory / name).resolve() for name in names}
