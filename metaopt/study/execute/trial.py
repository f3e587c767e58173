"""One run of a study, and the plain record that is kept of it. Workers import little else."""

import traceback
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from metaopt.api.search import Search
from metaopt.core.budget import Budget
from metaopt.core.problem import ProblemSpec
from metaopt.core.recipe import Optimizer
from metaopt.core.result import Milestone, strict
from metaopt.engine.seeds import DATA, stream
from metaopt.study.plan.grid import Grid

Record = dict[str, Any]

MOST_MILESTONES = 400
MOST_DETAILS = 60
MOST_PARTS = 12  # a larger mapping among the details is data, not a few figures
EFFORT = ("evaluations", "work", "generations", "seconds", "stopped_by")


def run_trial(spec: ProblemSpec, optimizer: Optimizer, budget: Budget, seed: int, top: int = 1) -> Record:
    """What `metaopt run` does with this seed. An error becomes part of the record."""
    try:
        problem = spec.build(stream(seed, DATA))
        result = Search(problem, optimizer, budget, seed, top).run()
        return {
            "status": "ok" if result.feasible else "infeasible",
            "value": result.value,
            "optimum": None if problem.optimum is None else float(problem.optimum),
            **{name: getattr(result, name) for name in EFFORT},
            "top": [entry["value"] for entry in result.top],
            "front": [entry["value"] for entry in result.front],
            "history": _thinned(result.history),
            "details": strict(dict(sorted(scalars(result.details), key=_depth)[:MOST_DETAILS])),
            "operators": result.operators,
            "solution": strict(result.solution),
        }
    except (Exception, SystemExit) as error:
        return failure(f"{type(error).__name__}: {error}", traceback.format_exc())


def run_on_case(grid: Grid, row: int, optimizer: Optimizer, seed: int) -> Record:
    case = grid.config.problems[row]
    return run_trial(case.problem, optimizer, case.budget or grid.config.budget, seed, grid.config.top)


def run_cell(grid: Grid, row: int, column: int, seed: int) -> Record:
    return run_on_case(grid, row, grid.config.optimizers[column].optimizer, seed)


def failure(message: str, trace: str = "") -> Record:
    empty: Record = {"top": [], "front": [], "history": [], "details": {}, "operators": {}}
    unknown = dict.fromkeys(("value", "optimum", *EFFORT, "solution"))
    return {"status": "failed", "error": message[:500], "traceback": trace[-5000:]} | unknown | empty


def _thinned(history: Sequence[Milestone]) -> list[tuple[float, float, float]]:
    """Evaluations, seconds and value; of a long history, enough for a linear and for a logarithmic axis."""
    if len(history) > MOST_MILESTONES:
        spent = np.array([mark.evaluations for mark in history])
        stops = [space(spent[0], spent[-1], MOST_MILESTONES // 2) for space in (np.linspace, np.geomspace)]
        history = [history[row] for row in np.unique(spent.searchsorted(stops, "right") - 1)]
    return [(mark.evaluations, round(mark.seconds, 7), mark.value) for mark in history]


def _depth(detail: tuple[str, Any]) -> int:
    return detail[0].count(".")


def scalars(details: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The numbers among nested details, by dotted names."""
    for name, value in details.items():
        if isinstance(value, Mapping) and len(value) <= MOST_PARTS:
            yield from scalars(value, f"{prefix}{name}.")
        elif isinstance(value, int | float | np.number | np.bool_):
            yield f"{prefix}{name}", value
