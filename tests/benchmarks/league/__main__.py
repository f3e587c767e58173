"""Print the league: the share of targets that `auto` reaches with B evaluations, and its peers with B and 2B."""

import argparse
import importlib
import pkgutil
from pathlib import Path

import numpy as np
import yaml
from threadpoolctl import threadpool_limits

from tests.benchmarks.league import classes
from tests.benchmarks.league.matches import Standing, play
from tests.benchmarks.league.peers import ours
from tests.benchmarks.league.rules import ProblemClass

LEVEL = 0.02  # shares that differ by no more count as level
NAMES = [module.name for module in pkgutil.iter_modules(classes.__path__)]


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.league", description=__doc__)
    parser.add_argument("classes", nargs="*", choices=NAMES, help="left out, all")
    parser.add_argument("--tuning", action="store_true", help="run the tuning sets, not those that are kept back")
    parser.add_argument("--optimizer", action="append", help="in place of auto: a name, a YAML file or YAML text")
    parser.add_argument("--peer", action="append", help="only this peer; 'none' for none")
    parser.add_argument("--task", default="", help="only the problems whose names hold this text")
    parser.add_argument("--seeds", type=int, help="left out, each class's own number")
    parser.add_argument("--details", action="store_true", help="also print each problem's share and median error")
    return parser.parse_args()


def run_class(kind: ProblemClass, arguments: argparse.Namespace) -> str:
    """Print the standings of one class as they come, and return its row of the table."""
    tasks = [task for task in (kind.tuning if arguments.tuning else kind.kept_back) if arguments.task in task.name]
    seeds = arguments.seeds or kind.seeds
    print(f"\n{kind.title}: {len(tasks)} problems, {seeds} seeds, B = {kind.budget:,}")

    def stand(entrant, factor: int) -> Standing:
        standing = play(entrant, tasks, factor * kind.budget, seeds)
        label = f"{entrant.name[:40]} at {'2B' if factor == 2 else 'B'}"
        print(f"  {label:48}{_figure(standing)}  {1e6 * standing.seconds:8.1f} µs per evaluation", flush=True)
        for task, shares, errors in zip(tasks, standing.shares, standing.errors, strict=True):
            if arguments.details:
                print(f"      {task.name:44}{shares.mean():.3f}  {np.median(errors):9.2g}")
        return standing

    own, *_ = [stand(ours(_read(text), text), 1) for text in arguments.optimizer or ["auto"]]
    peers = [peer for peer in kind.peers if not arguments.peer or peer.name in arguments.peer]
    row = [kind.title, f"{kind.budget:,}", _figure(own)]
    verdict = "behind" if peers else ""
    for factor, level, ahead in ((1, "level", "ahead"), (2, "level with 2B", "ahead of 2B")) if peers else ():
        standings = {peer.name: stand(peer, factor) for peer in peers}
        best = max(standings, key=lambda name: standings[name].share)
        row.append(f"{best} {_figure(standings[best])}")
        lead = own.share - standings[best].share
        verdict = ahead if lead > LEVEL else level if lead >= -LEVEL else verdict
    return f"| {' | '.join([*row, verdict])} |"


def _read(text: str) -> object:
    return yaml.safe_load(Path(text).read_text() if text.endswith(".yaml") else text)


def _figure(standing: Standing) -> str:
    return f"{standing.share:.3f} ± {standing.standard_error:.3f}"


def main() -> None:
    arguments = read_arguments()
    kinds = [importlib.import_module(f"{classes.__name__}.{name}").CLASS for name in arguments.classes or NAMES]
    with threadpool_limits(1):
        rows = [run_class(kind, arguments) for kind in kinds]
    first = (arguments.optimizer or ["auto"])[0][:40]
    print(
        f"\n| Class | B | `{first}` at B | Best peer at B | Best peer at 2B | Standing |\n{'|---' * 6}|",
        *rows,
        sep="\n",
    )


if __name__ == "__main__":
    main()
