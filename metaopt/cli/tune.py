"""Search the parameters of a study's first optimizer, and judge the winner on unseen problems and seeds."""

from argparse import ArgumentParser, Namespace

from metaopt.cli.study_terminal import add_study_options, new_folder, read_study, tune_and_show


def arguments(parser: ArgumentParser) -> None:
    add_study_options(parser)


def main(arguments: Namespace) -> int:
    from metaopt.study.tune.tuning import Tuning

    return tune_and_show(Tuning(read_study(arguments)), new_folder(arguments), arguments)
