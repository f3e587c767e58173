"""Go on with an interrupted run or study."""

from argparse import ArgumentParser, Namespace

from metaopt.api.runs import Run
from metaopt.cli.study_terminal import add_cluster_option, compare_and_show, tune_and_show
from metaopt.cli.terminal import add_run_options, quiet_stdout, run_and_show
from metaopt.core.errors import InputError
from metaopt.storage.folder import Folder


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Folder, metavar="DIR")
    add_run_options(parser)
    add_cluster_option(parser)
    parser.add_argument("--retry", action="store_true", help="do a study's failed runs again too")


def main(arguments: Namespace) -> int:
    folder, kind = arguments.folder, arguments.folder.manifest()["kind"]
    if kind == "run":
        if arguments.cluster:
            raise InputError(f"{folder.path} holds one run, and only studies go to a cluster; use --workers")
        return run_and_show(Run.stored(folder), folder, arguments, resume=True)
    if kind not in ("study", "tuning"):
        raise InputError(f"{folder.path} holds an {kind}, which cannot be resumed; run it again")
    from metaopt.study.comparing import Study

    with quiet_stdout():
        study = Study.stored(folder)
    if kind == "study":
        return compare_and_show(study, folder, arguments, arguments.retry)
    from metaopt.study.tune.tuning import Tuning

    return tune_and_show(Tuning(study), folder, arguments, arguments.retry)
