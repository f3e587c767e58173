"""Go on with an interrupted run or study, or extend a run."""

from argparse import ArgumentParser, Namespace

from metaopt.api.runs import Run
from metaopt.cli.study_terminal import compare_and_show, tune_and_show
from metaopt.cli.terminal import add_cluster_option, add_run_options, quiet_stdout, run_and_show
from metaopt.core.errors import InputError
from metaopt.storage.folder import Folder


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Folder, metavar="DIR")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="such as budget.evaluations=120"
    )
    add_run_options(parser)
    add_cluster_option(parser)
    parser.add_argument("--retry", action="store_true", help="do a study's failed runs again too")


def main(arguments: Namespace) -> int:
    folder = arguments.folder
    kind = folder.manifest()["kind"]
    if kind == "run":
        with quiet_stdout():
            run = Run.stored(folder, arguments.set)
        return run_and_show(run, folder, arguments, resume=True)
    if arguments.set:
        raise InputError(f"--set extends a single run; to add to a {kind}, edit {folder.config}")
    if kind not in ("study", "tuning"):
        raise InputError(f"{folder.path} holds an {kind}, which cannot be resumed; run it again")
    from metaopt.study.comparing import Study

    with quiet_stdout():
        study = Study.stored(folder)
    if kind == "study":
        return compare_and_show(study, folder, arguments, arguments.retry)
    from metaopt.study.tune.tuning import Tuning

    return tune_and_show(Tuning(study), folder, arguments, arguments.retry)
