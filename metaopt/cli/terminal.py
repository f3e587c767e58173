"""What a run shows on the terminal."""

import json
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from metaopt.api.runner import Means
from metaopt.api.runs import Run, Unsaved
from metaopt.api.search import Interrupted
from metaopt.cli.main import FAILED, INFEASIBLE, INTERRUPTED
from metaopt.core.result import Entry, Result
from metaopt.storage.folder import Folder

MOST_SHOWN = 40  # variables, and runners-up; the folder has them all


def whole(text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise ArgumentTypeError(f"must be a whole number from {least}, not {text!r}")
    return int(text)


def positive(text: str) -> int:
    return whole(text, 1)


def add_run_options(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    parser.add_argument("--workers", type=positive, default=1, metavar="N", help="processes that evaluate")


def add_cluster_option(parser: ArgumentParser) -> None:
    parser.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler, such as tcp://host:8786")


def run_and_show(run: Run, folder: Folder, arguments: Namespace, resume: bool = False) -> int:
    """Execute a run, print its result, and return the exit status."""
    try:
        with quiet_stdout():
            result = run.execute_in(folder, resume, Means(arguments.workers, arguments.cluster, sys.stderr.isatty()))
        status = 0 if result.feasible else INFEASIBLE
        ending = f"Saved in {folder.path}"
        if not result.feasible and 0 < result.evaluations == result.failed:
            status = FAILED
            ending = f"error: every evaluation failed. {ending}"
    except Interrupted as interruption:
        result = interruption.result
        status = INTERRUPTED
        ending = f"Go on with: metaopt resume {folder.path}"
    except Unsaved as error:
        result = error.result
        status = FAILED
        ending = f"error: {error}"
    print(json.dumps(result.as_dict()) if arguments.json else summary(result), flush=True)
    print(ending, file=sys.stderr if arguments.json or status == FAILED else sys.stdout)
    return status


@contextmanager
def quiet_stdout() -> Iterator[None]:
    """Send whatever objectives, their libraries and their workers print to standard error."""
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (SystemExit, BrokenPipeError) as error:  # either would end the command without a word
        raise RuntimeError(f"the objective or a plugin raised {error!r}") from error
    finally:
        os.dup2(original, 1)
        os.close(original)


def summary(result: Result) -> str:
    lines = []
    if result.front:
        lines.append(f"A front of {len(result.front):,} solutions, with hypervolume {_shown(result.value)}")
        spread = result.front[:: -(-len(result.front) // 10)]
        lines += [f"  {_shown(entry['value'])}  at {_assignments(entry['solution'], 6)}" for entry in spread]
    elif result.solution is not None:
        lines.append(f"Best value: {_shown(result.value)}")
        shown = list(result.solution.items())[:MOST_SHOWN]
        width = max((len(name) for name, _ in shown), default=0)
        rows = [f"  {name:{width}}  {_shown(value)}" for name, value in shown]
        width = max(map(len, rows), default=0)
        posteriors = [_posterior(result, name, value) for name, value in shown]
        lines += [f"{row:{width}}  {note}" if note else row for row, note in zip(rows, posteriors, strict=True)]
        if len(result.solution) > len(shown):
            lines.append(f"  and {len(result.solution) - len(shown):,} more variables in result.json")
        if result.outputs:
            lines.append(f"Outputs: {_assignments(result.outputs, MOST_SHOWN)}")
        if runners_up := result.top[1 : MOST_SHOWN + 1]:
            lines += ["Next best, and how they differ:", *(_difference(entry, result.solution) for entry in runners_up)]
    else:
        lines.append("No feasible solution was found.")
    work = f" and work worth {result.work:,.0f} more" if result.work else ""
    effort = f"{result.evaluations:,} evaluations{work}, {result.generations:,} generations, {result.seconds:.3g} s"
    lines += [*result.notes, f"{result.optimizer}, seed {result.seed}: {effort}; stopped by: {result.stopped_by}"]
    return "\n".join(lines)


def _posterior(result: Result, name: str, state: Any) -> str:
    """The probability of a reported state, if the problem gives one."""
    try:
        return f"posterior {result.details['posterior'][name][state]:.3g}"
    except LookupError, TypeError:
        return ""


def _difference(entry: Entry, best: dict[str, Any]) -> str:
    changed = {name: value for name, value in entry["solution"].items() if value != best.get(name)}
    return f"  {_shown(entry['value'])}  {_assignments(changed, 8)}"


def _assignments(solution: dict[str, Any], most: int) -> str:
    parts = [f"{name} = {_shown(value)}" for name, value in list(solution.items())[:most]]
    return ", ".join(parts + ["..."] * (len(solution) > most))


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value[:MOST_SHOWN]))}{', ...' * (len(value) > MOST_SHOWN)}]"
    return f"{value:.6g}" if isinstance(value, float) else str(value)
