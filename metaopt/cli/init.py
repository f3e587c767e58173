"""Copy out a starter config that runs as it is."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from metaopt.cli.templates import workflows, write_starter


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("workflow", help=f"one of {', '.join(workflows())}")
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="default: here")


def main(arguments: Namespace) -> int:
    config, *others = write_starter(arguments.workflow, arguments.folder.expanduser())
    command = {"study": "compare", "trials": "suggest"}.get(arguments.workflow, "run")
    print(f"Wrote {', '.join(map(str, [config, *others]))}. Next:\n  metaopt {command} {shlex.quote(str(config))}")
    return 0
