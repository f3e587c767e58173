"""Files that commands copy out of the package: a new plugin, and starter configs."""

import keyword
import re
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from string import Template

from metaopt.core import catalog
from metaopt.core.errors import InputError, unknown

SCAFFOLD = Path(__file__).with_name("scaffold")
STARTERS = Path(__file__).with_name("starters")


def write_plugin(folder: Path) -> None:
    """An installable package that is named like `folder`."""
    name, package = folder.name, folder.name.lower().replace("-", "_")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name) or keyword.iskeyword(package):
        raise InputError(f'a plugin\'s name is letters and digits joined by hyphens, such as my-moves, not "{name}"')
    if package in (*sys.stdlib_module_names, "tests") or find_spec(package) or name in catalog.names("recipe"):
        raise InputError(f'the name "{name}" is taken by an installed module or recipe; choose another')
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; choose another name")
    files = {}
    for file in SCAFFOLD.rglob("*.in"):
        place = file.relative_to(SCAFFOLD).with_suffix("").as_posix().replace("package/", f"{package}/")
        files[folder / place] = Template(file.read_text("utf-8")).substitute(name=name, package=package).encode()
    _write(files)


def workflows() -> list[str]:
    return sorted(file.stem for file in STARTERS.glob("*.yaml"))


def write_starter(workflow: str, folder: Path) -> list[Path]:
    """A config that runs as it is, with the files that it names."""
    if workflow not in workflows():
        raise unknown("there is no starter", workflow, workflows())
    config = (STARTERS / f"{workflow}.yaml").read_text("utf-8")
    named = (path for path in sorted(STARTERS.iterdir()) if path.name + "/" * path.is_dir() in config)
    files = [file for path in named for file in (sorted(path.glob("*.*")) if path.is_dir() else [path])]
    contents = {folder / f"{workflow}.yaml": config.encode()}
    contents |= {folder / file.relative_to(STARTERS): file.read_bytes() for file in files}
    _write(contents)
    return list(contents)


def _write(contents: Mapping[Path, bytes]) -> None:
    try:
        if taken := [path for path, content in contents.items() if path.exists() and path.read_bytes() != content]:
            raise InputError(f"{taken[0]} exists already, and is not overwritten")
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{error.filename} cannot be written: {error.strerror}") from None
