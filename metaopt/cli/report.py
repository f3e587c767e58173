"""Write report.html and its figures for a finished run or study."""

from argparse import ArgumentParser, Namespace

from metaopt.cli.terminal import positive
from metaopt.storage.folder import Folder


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Folder, metavar="DIR")
    parser.add_argument("--workers", type=positive, metavar="N", help="processes that draw a study's figures")
    parser.add_argument("--plugins", action="store_true", help="run the run's local plugin files, for their figures")


def main(arguments: Namespace) -> int:
    from metaopt.study.report.folders import report

    print(f"Report: {report(arguments.folder.path, workers=arguments.workers, plugins=arguments.plugins)}")
    return 0
