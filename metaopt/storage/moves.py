"""Finding a run's files again after its project folder was renamed or moved."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any


def find_moves(folder: Path, files: Iterable[str], is_same: Callable[[str, Path], bool]) -> dict[str, str]:
    """The old and new places of the folders that held the missing `files`.

    A file has moved with the run's `folder` if the end of its path leads from one of that folder's parents to a file
    that `is_same`.
    """
    moves: dict[str, str] = {}
    for name in files:
        if Path(moved(name, moves)).exists():
            continue
        for old in reversed(Path(name).parents[:-1]):
            rest = Path(name).relative_to(old)
            homes = [home for home in folder.resolve().parents if (home / rest).is_file()]
            if found := [home for home in homes if is_same(name, home / rest)]:
                moves[str(old)] = str(found[0])
                break
    return moves


def moved(data: Any, moves: Mapping[str, str]) -> Any:
    """`data` with the new places in every text that is a path, or starts with one."""
    if not moves:
        return data
    if isinstance(data, Mapping):
        return {moved(key, moves): moved(value, moves) for key, value in data.items()}
    if isinstance(data, list):
        return [moved(item, moves) for item in data]
    if isinstance(data, str):
        path = Path(re.sub(r"(?<=\.py):\w+$", "", data))  # a function's name may follow its file's
        for old, new in moves.items():
            if path.is_relative_to(old) and not path.exists():
                return new + data.removeprefix(old)
    return data
