"""List the installed recipes, problems and operators."""

from argparse import ArgumentParser, Namespace

from metaopt.config.reference import listing


def arguments(parser: ArgumentParser) -> None:
    pass


def main(arguments: Namespace) -> int:
    print(listing())
    return 0
