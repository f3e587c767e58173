"""Write an installable plugin with an operator, a recipe, a problem and tests."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from metaopt.cli.templates import write_plugin


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="NAME", help="the name of the plugin, and of its new folder")


def main(arguments: Namespace) -> int:
    folder = arguments.folder.expanduser()
    write_plugin(folder)
    install = shlex.quote(f"{'' if folder.is_absolute() else './'}{folder}[test]")
    print(f"Wrote {folder}. Next:\n  pip install -e {install}\n  metaopt check {folder.name}")
    return 0
