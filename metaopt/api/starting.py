"""`x0`: the points and results that a user gives a search to start from."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from metaopt.api.function_problem import FunctionProblem
from metaopt.core import catalog
from metaopt.core.component import literal
from metaopt.core.errors import InputError, unknown
from metaopt.core.evaluations import Evaluations
from metaopt.core.problem import Problem
from metaopt.core.result import Result
from metaopt.core.scores import Scores, output_columns
from metaopt.core.space import Space, Values
from metaopt.core.variables import Integer, Permutation, Real
from metaopt.engine.outset import Outset
from metaopt.engine.preconditions import excess
from metaopt.storage.evaluations import TABLE
from metaopt.storage.folder import Folder

type Row = Mapping[str, Any]

MOST_ROWS = 200_000
BOOKKEEPING = re.compile(r"(value|constraint|equality)(_\d+)?_*|(feasible|seconds|error)_*")


def read_x0(x0: Any, problem: Problem) -> tuple[Outset, list[str]]:
    """The outset for a point, points, a table, a result or a run folder, and notes on what was left out."""
    if x0 is None:
        return Outset(), []
    is_run = isinstance(x0, Result) or (isinstance(x0, str | Path) and Path(x0).expanduser().is_dir())
    rows = _rows_of_run(x0, problem) if is_run else _rows(x0, problem)
    if not 0 < len(rows) <= MOST_ROWS:
        raise InputError(f"x0 must have from 1 to {MOST_ROWS:,} points, not {len(rows):,}")
    _check_columns({name for row in rows.values() for name in row}, problem)
    points, faults = _points(rows, problem.space)
    if faults and not (is_run and points):  # a run's bounds may have been narrowed since
        raise InputError(faults[0])
    notes = [f"{len(faults):,} points of x0 lie outside the space, and were left out."] if faults else []

    done = {place: rows[place] for place in points if _is_done(rows[place], problem)}
    known = (
        Evaluations(problem.space, np.array([points[place] for place in done]), _scores(done, problem))
        if done
        else None
    )
    seen = {points[place].tobytes() for place in done}
    new = {point.tobytes(): place for place, point in points.items() if point.tobytes() not in seen}
    if not new:
        return Outset(known), notes
    values = np.array([points[place] for place in new.values()])
    excesses = excess(problem, values)
    if excesses is not None and excesses.any():
        raise InputError(f"{list(new.values())[excesses.argmax()]} breaks the preconditions by {excesses.max():.3g}")
    return Outset(known, values), notes


def as_rows(points: Any, space: Space, name: str) -> dict[str, Row]:
    """One point or several, each by name or in the variables' order, under what a message calls it."""
    if hasattr(points, "columns"):
        points = [dict(zip(map(str, points.columns), row, strict=True)) for row in points.itertuples(index=False)]
    elif hasattr(points, "keys"):
        return {name: dict(points)}
    points = list(points) if isinstance(points, Iterable) else [points]
    if points and not all(isinstance(point, Iterable) and not isinstance(point, str) for point in points):
        return {name: _by_name(points, space, name)}
    places = (f"{name}, point {number}" for number in range(1, len(points) + 1))
    return {place: _by_name(point, space, place) for place, point in zip(places, points, strict=True)}


def _by_name(point: Any, space: Space, place: str) -> Row:
    if hasattr(point, "keys"):
        return dict(point)
    if len(point) != len(space.variables):
        raise InputError(f"{place} has {len(point)} values, but there are {len(space.variables)} variables")
    return dict(zip(space.variables, point, strict=True))


def _rows(x0: Any, problem: Problem) -> dict[str, Row]:
    if isinstance(x0, str | Path):
        return _rows_of_file(Path(x0).expanduser(), problem)
    return as_rows(x0.table() if isinstance(x0, Evaluations) else x0, problem.space, "x0")


def _rows_of_run(run: Result | str | Path, problem: Problem) -> dict[str, Row]:
    """Its evaluations if it kept them, and its answers."""
    rows: dict[str, Row] = {}
    if not isinstance(run, Result):
        folder = Folder(run)
        if (folder.path / TABLE).exists():
            return _rows_of_file(folder.path / TABLE, problem)
        run = folder.result()
    with suppress(InputError):
        rows = as_rows(run.evaluated.tail(MOST_ROWS // 2), problem.space, "x0")
    answers = [entry["solution"] for entry in run.front or run.top]
    return rows | as_rows(answers, problem.space, "x0's answer")


def _rows_of_file(file: Path, problem: Problem) -> dict[str, Row]:
    variables = problem.space.variables
    numeric = [name for name, variable in variables.items() if isinstance(variable, Real | Integer)]
    rows: dict[str, Row] = catalog.load("reader", "table")(file, list(variables), [*numeric, *_result_names(problem)])
    return rows


def _result_names(problem: Problem) -> list[str]:
    if problem.output_goals:
        return problem.output_goals.names
    names = ["value"] if problem.objectives == 1 else [f"value_{index + 1}" for index in range(problem.objectives)]
    return [_own(name, problem.space) for name in names]


def _own(name: str, space: Space) -> str:
    """The name of one of the table's own columns, which gives way to a variable's."""
    return _own(f"{name}_", space) if name in space.variables else name


def _check_columns(names: set[str], problem: Problem) -> None:
    """A misspelt column of results would have every row paid for again."""
    space = problem.space
    results = _result_names(problem)
    others = sorted(names - set(space.variables) - set(results))
    free = dict.fromkeys(map(space.name_of, range(space.dimension)))
    has_results = not names.isdisjoint(results)
    if missing := [name for name in [*free, *(results if has_results else ())] if name not in names]:
        raise unknown("x0 has nothing for", missing[0], others or sorted(names))
    if others and not has_results:
        raise unknown("x0 has a name that is no variable and no result:", others[0], [*space.variables, *results])


def _points(rows: dict[str, Row], space: Space) -> tuple[dict[str, Values], list[str]]:
    """The rows that are points of the space, and what is wrong with the others."""
    points = {}
    faults = []
    for place, row in rows.items():
        try:
            points[place] = point_of(row, space)
        except InputError as error:
            faults.append(f"{place}: {error}")
    return points, faults


def point_of(row: Row, space: Space) -> Values:
    """The values of the variables in `row`, which may hold other things too."""
    solution = {name: value for name, value in row.items() if name in space.variables}
    for name, value in solution.items():
        if isinstance(value, float) and math.isnan(value) and isinstance(space.variables[name], Real | Integer):
            raise InputError(f"{name} is blank")
        if isinstance(space.variables[name], Permutation) and isinstance(value, str):
            try:
                solution[name] = json.loads(value)
            except ValueError:
                raise InputError(f'write {name} as a list, such as ["b", "a", "c"], not as "{value}"') from None
    return space.row(solution)


def _is_blank(cell: Any) -> bool:
    return literal(cell) is None or str(cell) in ("", "nan", "<NA>")


def _is_done(row: Row, problem: Problem) -> bool:
    """Whether a row has all its results, or has been tried and has failed."""
    has_results = not any(_is_blank(row.get(name)) for name in _result_names(problem))
    return has_results or not all(_is_blank(row.get(_own(name, problem.space))) for name in ("error", "seconds"))


def _scores(rows: dict[str, Row], problem: Problem) -> Scores:
    space = problem.space
    names = list(dict.fromkeys(name for row in rows.values() for name in row if name not in space.variables))
    results = _result_names(problem)

    def numbers(names: Sequence[str]) -> Any:
        columns = [[_number(row.get(name), f"{place}: {name}") for place, row in rows.items()] for name in names]
        return np.array(columns).T if names else None

    others = [name for name in names if name not in results and not BOOKKEEPING.fullmatch(name)]
    outputs = output_columns([{name: _output(row.get(name)) for name in others} for row in rows.values()])
    objectives = numbers(results)
    constraints = numbers([name for name in names if re.fullmatch(r"constraint_\d+", name)])
    equalities = numbers([name for name in names if re.fullmatch(r"equality_\d+", name)])
    if problem.output_goals:
        outputs |= dict(zip(results, objectives.T, strict=True))
        scores = problem.output_goals.scores({name: outputs[name] for name in names if name in outputs})
    else:
        scores = Scores(objectives if problem.objectives > 1 else objectives[:, 0], outputs=outputs)
    has_own = _has_own_constraints(problem)
    if has_own is False:
        constraints = equalities = None
    elif has_own and constraints is None and equalities is None:
        raise InputError(
            "x0 has results, but not those of the constraints; add the columns constraint_1, constraint_2, ... and "
            "equality_1, ..., or remove the results to have these points evaluated"
        )
    scores = scores.with_constraints(constraints, equalities, getattr(problem, "tolerance", scores.tolerance))
    causes = [row.get(_own("error", space)) for row in rows.values()]
    scores.errors = np.where(scores.failed, ["" if _is_blank(cause) else str(cause) for cause in causes], "")
    scores.seconds = numbers([_own("seconds", space)])[:, 0]
    return scores


def _has_own_constraints(problem: Problem) -> bool | None:
    """Whether there are any besides the limits on outputs. None if the problem may have them without saying so."""
    if isinstance(problem, FunctionProblem):
        return problem.has_own_constraints
    return False if problem.output_goals else problem.constrained or None


def _number(cell: Any, place: str) -> float:
    try:
        return math.nan if _is_blank(cell) else float(cell)
    except TypeError, ValueError:
        raise InputError(f'{place} must be a number, not "{cell}"') from None


def _output(cell: Any) -> Any:
    return None if _is_blank(cell) else literal(cell)
