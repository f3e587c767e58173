"""A folder of input files that is copied and filled in for each call of a program."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from metaopt import InputError, unknown
from metaopt_problems.own import guard
from metaopt_problems.own.workplace import MOST_BYTES, MOST_FILES, PREFIX

PLACEHOLDER = re.compile(r"\{([^\W\d][\w.-]*)(?::([\w.+<>^ #-]+))?\}")
MOST_FILLED_BYTES = 50 * 2**20  # of one file


def filled(text: str, solution: Mapping[str, Any]) -> str:
    """`text` with each variable's value for {name}, or for {name:10.4f} in that format. Other braces stay."""

    def written(placeholder: re.Match[str]) -> str:
        name, form = placeholder.groups("")
        if name not in solution:
            return placeholder[0]
        items = solution[name] if isinstance(solution[name], list) else [solution[name]]
        try:
            return ",".join(format(item, form) for item in items)
        except TypeError, ValueError:
            raise InputError(f"{placeholder[0]} is no format for the value {solution[name]!r}") from None

    return PLACEHOLDER.sub(written, text)


def files_in(folder: Path) -> list[Path]:
    """The files of a template, unless they are too many to copy for each call."""
    files = []
    size = 0
    for parent, _, names in folder.walk():
        found = [file for file in map(parent.joinpath, names) if file.is_file()]
        files += found
        size += sum(file.lstat().st_size for file in found)
        if len(files) > MOST_FILES or size > MOST_BYTES:
            raise InputError(
                f"a template may hold {MOST_FILES:,} files and {MOST_BYTES // 2**20:,} MB; link to larger inputs"
            )
    return sorted(files)


class Template:
    """The `folder`, of which the files in `fill` are filled in; with none listed, all that name one of the variables.

    Making it checks them against the `example` of a solution.
    """

    def __init__(self, folder: Path, fill: Sequence[str], example: Mapping[str, Any]) -> None:
        self.folder = folder
        self._texts: dict[Path, str] = {}
        files = {file.relative_to(folder): file for file in files_in(folder)}
        for name in map(Path, fill):
            inner = name.relative_to(folder.name) if name not in files and name.parts[:1] == (folder.name,) else name
            if inner not in files:
                raise unknown(f"the template {folder.name} has no file", name, files, ("fill",))
            if files[inner].stat().st_size > MOST_FILLED_BYTES:
                raise InputError(f"{name} is larger than {MOST_FILLED_BYTES // 2**20} MB, the most that is filled in")
            if not self._take(inner, example):
                raise InputError(f"{name} names no variable; write one as {{{next(iter(example))}}}", ("fill",))
        if not fill:
            for name, file in files.items():
                if file.stat().st_size <= MOST_FILLED_BYTES and b"\0" not in file.read_bytes():
                    self._take(name, example)

    def _take(self, name: Path, example: Mapping[str, Any]) -> bool:
        """Keep the text of a file if it names a variable. Its other bytes stay as they are, whatever their encoding."""
        text = (self.folder / name).read_bytes().decode(errors="surrogateescape")
        named = {placeholder[1] for placeholder in PLACEHOLDER.finditer(text)}
        unused = {variable.casefold() for variable in example.keys() - named}
        for stray in sorted(named - example.keys()):
            if get_close_matches(stray.casefold(), unused, cutoff=0.75):
                raise unknown(f"{name} names no variable", stray, example, ("template",))
        if filled(text, example) == text:
            return False
        self._texts[name] = text
        return True

    @contextmanager
    def copy(self, solution: Mapping[str, Any]) -> Iterator[Path]:
        """A folder for one call. It lies beside the template, so that `../` leads to the same place."""
        copy = Path(tempfile.mkdtemp(prefix=PREFIX, dir=self.folder.parent))
        guard.watch(str(copy))
        try:
            shutil.copytree(self.folder, copy, symlinks=True, dirs_exist_ok=True)
            copy.chmod(0o700)  # the template may be read-only
            for name, text in self._texts.items():
                (copy / name).unlink()  # it may be a link to the user's own file
                (copy / name).write_bytes(filled(text, solution).encode(errors="surrogateescape"))
                shutil.copymode(self.folder / name, copy / name)
            yield copy
        finally:
            guard.clean_up(str(copy))
