"""What the commands that run studies share: their options, and what they show."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from metaopt.cli.main import FAILED
from metaopt.cli.terminal import add_cluster_option, positive, quiet_stdout
from metaopt.core.result import strict
from metaopt.storage.folder import Folder

if TYPE_CHECKING:
    from metaopt.study.analysis.comparison import Comparison
    from metaopt.study.comparing import Study
    from metaopt.study.tune.tuning import Tuning

MOST_ROWS = 80
JSON_TABLES = ("summary", "comparison", "post_hoc", "pairs", "ranks")


def add_study_options(parser: ArgumentParser) -> None:
    """Add the arguments of compare, ablate and tune."""
    parser.add_argument("study", type=Path, help="a YAML file")
    parser.add_argument("--out", metavar="DIR", help="a new folder (default: one under runs/), or one to add to")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="such as seeds=5")
    parser.add_argument("--json", action="store_true", help="print the findings as one JSON object")
    parser.add_argument("--workers", type=positive, default=1, metavar="N", help="local processes (default: 1)")
    add_cluster_option(parser)


def read_study(arguments: Namespace) -> Study:
    """The study that the arguments name, checked."""
    from metaopt.study.comparing import Study

    with quiet_stdout():
        return Study.read(arguments.study, tuple(arguments.set))


def new_folder(arguments: Namespace) -> Folder:
    """The folder that --out names, or a new one under runs/."""
    return Folder(arguments.out) if arguments.out else Folder.new(arguments.study.stem)


@contextmanager
def _working_in(folder: Folder, arguments: Namespace) -> Iterator[dict[str, Any]]:
    """The options for a pool. Even one worker is a process of its own, so that no run can crash the command."""
    workers = None if arguments.cluster and arguments.workers == 1 else arguments.workers
    try:
        with quiet_stdout():
            yield {"workers": workers, "cluster": arguments.cluster}
    except KeyboardInterrupt:
        if folder.is_begun:
            print(f"Go on with: metaopt resume {folder.path}", file=sys.stderr)
        raise


def compare_and_show(study: Study, folder: Folder, arguments: Namespace, retry: bool = False) -> int:
    """Run a study, print its table and its verdict, and give the exit status."""
    with _working_in(folder, arguments) as options:
        comparison = study.execute(folder, retry=retry, **options)
    findings = {"verdict": comparison.verdict, "winner": comparison.winner}
    text = "\n".join([_table(comparison), "", *comparison.verdict])
    return _show(comparison, findings, text, f"Report: {folder.path / 'report.html'}", arguments)


def tune_and_show(tuning: Tuning, folder: Folder, arguments: Namespace, retry: bool = False) -> int:
    """Run a tuning, print its recipe and its verdict, and give the exit status."""
    from metaopt.study.plan.grid import recipe_text
    from metaopt.study.report.folders import HELD_OUT, TUNED

    with _working_in(folder, arguments) as options:
        tuned = tuning.execute(folder, retry=retry, **options)
    findings = {"verdict": tuned.verdict, "improved": tuned.improved, "recipe": tuned.recipe.dump()}
    text = "\n".join([recipe_text(tuned.recipe), "", _table(tuned.held_out), "", *tuned.verdict])
    ending = f"Recipe: {folder.path / TUNED}\nReport: {folder.path / HELD_OUT / 'report.html'}"
    return _show(tuned.held_out, findings, text, ending, arguments)


def _show(comparison: Comparison, findings: dict[str, Any], text: str, ending: str, arguments: Namespace) -> int:
    if arguments.json:
        tables = {name: getattr(comparison, name).to_dict("records") for name in JSON_TABLES}
        text = json.dumps(strict(findings | tables))
    print(text, flush=True)
    print(ending, file=sys.stderr if arguments.json else sys.stdout)
    return FAILED if comparison.failures else 0


def _table(comparison: Comparison) -> str:
    from metaopt.study.analysis.wording import number

    if comparison.is_ablation:
        names = {"second": "variant", "lead": "worse by", "lead_low": "from", "lead_high": "to", "p_holm": "p"}
        table = comparison.pairs[["problem", *names]].rename(columns=names)
    elif len(comparison.summary) > MOST_ROWS:
        table = comparison.ranks
    else:
        table = comparison.summary[["problem", "optimizer", "median", "best", "worst", "evaluations"]]
    columns = []
    for name, cells in table.items():
        is_text = isinstance(cells.iloc[0], str)
        texts = [name, *(cells if is_text else map(number, cells))]
        width = max(map(len, texts))
        columns.append([text.ljust(width) if is_text else text.rjust(width) for text in texts])
    return "\n".join(map("  ".join, zip(*columns, strict=True)))
