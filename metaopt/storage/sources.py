"""The files that a run depends on: what they say apart from comments, and which others they lead to."""

import ast
import hashlib
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import yaml

OUR_PACKAGES = ("metaopt", "metaopt_plugins", "metaopt_problems")
HASH_COMMENTS = (".sh", ".bash", ".zsh", ".r", ".jl", ".awk", ".pl", ".rb", ".tcl", ".ps1")
DATA_SUFFIXES = (".csv", ".dat", ".ini", ".json", ".mat", ".npy", ".npz", ".pkl", ".toml", ".xlsx", ".yaml", ".yml")
# A line that is a comment, or ends in one with no quotation mark before it.
COMMENT = re.compile(rb"^([^'\"#\n]*?)[ \t]*(?:(?<=[ \t])|^)#(?!!).*$", re.MULTILINE)
MOST_CODE_BYTES = 10_000_000


def digest(file: Path) -> str:
    """The SHA-256 of a file."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def code_digest(file: Path) -> str | None:
    """A digest of a script or a config that comments and layout do not change; None for any other file."""
    suffix = file.suffix.lower()
    if suffix not in (".py", ".yaml", ".yml", "", *HASH_COMMENTS) or file.stat().st_size > MOST_CODE_BYTES:
        return None
    content = file.read_bytes()
    with suppress(SyntaxError, ValueError, yaml.YAMLError):
        if suffix == ".py":
            content = ast.unparse(_WithoutDocstrings().visit(ast.parse(content))).encode()
        elif suffix in (".yaml", ".yml"):
            events = yaml.parse(content, yaml.CBaseLoader)
            content = repr([(event, bool(getattr(event, "style", ""))) for event in events]).encode()
        elif (suffix or content.startswith(b"#!")) and b"<<" not in content:  # a here-document has no comments
            content = b"\n".join(line for line in COMMENT.sub(rb"\1", content).splitlines() if line.strip())
    return hashlib.sha256(content).hexdigest()


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node


def is_local(file: str | Path) -> bool:
    """Whether code is the user's own. A library's is passed over, so that an upgrade does not block a run."""
    path = Path(file)
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts) or str(file).startswith("<frozen")
    return not is_installed and not path.is_relative_to(sysconfig.get_path("stdlib"))


def with_local_imports(files: Iterable[Path]) -> list[Path]:
    """The files, and the user's own modules that the Python files among them import, however indirectly."""
    found = dict.fromkeys(file.resolve() for file in files)
    waiting = [(file, file.parent) for file in found if file.suffix == ".py"]
    while waiting:
        file, home = waiting.pop()
        for node in _nodes(file):
            for module in _imported(node, file, home):
                if module not in found:
                    found[module] = None
                    waiting.append((module, home))
    return list(found)


def local_module_files(name: str, folders: Iterable[Path] = ()) -> Iterator[Path]:
    """The user's files that importing the dotted `name` runs, from `folders` or else from Python's path."""
    parts = name.split(".")
    if parts[0] in OUR_PACKAGES:
        return
    for folder in [*folders, *filter(is_local, map(Path, sys.path))]:
        packages = [folder.joinpath(*parts[:depth]) for depth in range(1, len(parts) + 1)]
        candidates = [file for package in packages for file in (package / "__init__.py", Path(f"{package}.py"))]
        if files := [file.resolve() for file in candidates if file.is_file()]:
            yield from files
            return


def named_data_files(files: Iterable[Path]) -> list[Path]:
    """The data files whose names stand in Python files, beside them or in the working directory."""
    return [
        path.resolve()
        for file in files
        if file.suffix == ".py"
        for node in _nodes(file)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for path in (file.parent / node.value, Path(node.value))
        if is_data_file(path)
    ]


def is_data_file(path: Path) -> bool:
    return path.suffix.lower() in DATA_SUFFIXES and path.is_file()


def _nodes(file: Path) -> Iterator[ast.AST]:
    with suppress(SyntaxError, ValueError, OSError):
        yield from ast.walk(ast.parse(file.read_bytes()))


def _imported(node: ast.AST, file: Path, home: Path) -> Iterator[Path]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield from local_module_files(alias.name, [home])
    elif isinstance(node, ast.ImportFrom) and node.level < len(file.parts):
        folder = file.parents[node.level - 1] if node.level else home
        for alias in node.names:
            yield from local_module_files(".".join(filter(None, (node.module, alias.name))), [folder])
