"""Show the parameters, defaults, steps and source of a recipe, problem or operator."""

from argparse import ArgumentParser, Namespace

from metaopt.config.reference import describe


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="as in `metaopt list`")


def main(arguments: Namespace) -> int:
    print(describe(arguments.name))
    return 0
