"""Run one optimizer on one problem, and keep the result in a new folder."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from metaopt.api.runs import Run
from metaopt.cli.terminal import add_cluster_option, add_run_options, quiet_stdout, run_and_show
from metaopt.storage.folder import Folder


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("config", type=Path, help="a YAML file")
    parser.add_argument("--out", metavar="DIR", help="a new folder (default: one under runs/)")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="such as budget.seconds=10")
    add_run_options(parser)
    add_cluster_option(parser)


def main(arguments: Namespace) -> int:
    with quiet_stdout():
        run = Run(arguments.config, arguments.set)
    folder = Folder(arguments.out) if arguments.out else Folder.new(arguments.config.stem)
    return run_and_show(run, folder, arguments)
