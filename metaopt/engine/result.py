"""From an engine that has stopped to its result."""

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.pareto import default_reference, hypervolume
from metaopt.core.population import Population
from metaopt.core.problem import Problem
from metaopt.core.result import Entry, Milestone, Result
from metaopt.core.space import Values
from metaopt.engine.engine import Engine


def result_of(engine: Engine, stopped_by: str) -> Result:
    """What the search has found, before its problem concludes."""
    problem = engine.problem
    meter = engine.meter
    is_front = problem.objectives > 1
    answers = _answers(engine.archive.settled())
    rows = engine.record.coding.decode(answers.genes)
    values = (answers.cost * problem.signs).tolist()
    solutions = map(problem.space.solution, rows)
    entries = [Entry(value=value, solution=solution) for value, solution in zip(values, solutions, strict=True)]
    if engine.record.has_outputs():
        _add_outputs(entries, rows, engine)
    result = Result(
        value=None,
        solution=None,
        feasible=bool(entries),
        top=[] if is_front else entries[: engine.top],
        front=entries if is_front else [],
        evaluations=meter.evaluations,
        work=meter.work,
        failed=meter.failed,
        generations=meter.generation,
        seconds=meter.seconds(),
        stopped_by=stopped_by,
        seed=engine.seed,
        optimizer=engine.recipe.name,
        direction="maximize" if is_front or problem.signs[0] < 0 else "minimize",
        details=dict(engine.states.get("findings", {})),
        notes=list(engine.states.get("notes", {})),
        operators=engine.profiler.totals(),
        history=list(engine.history.milestones),
        seconds_left=(meter.budget.seconds or np.inf) - meter.seconds(),
        read_trace=engine.trace.samples.rows,
        read_record=engine.record.evaluations,
    )
    if entries and is_front:
        result.x = rows
        _measure_front(result, answers.cost, problem)
    elif entries:
        result.value = entries[0]["value"]
        result.solution = entries[0]["solution"]
        result.outputs = entries[0].get("outputs", {})
        result.x = rows[0]
    if goals := problem.output_goals:
        result.details["objectives"] = list(goals.objectives)
        result.details["limits"] = goals.standing(result.outputs) if result.outputs else {}
    result.notes += _remarks(result, engine)
    return result


def _answers(members: Population) -> Population:
    """The feasible members that did not fail; a front in the order of its objectives."""
    if members.cost.ndim == 1:
        return members[(members.violation == 0) & (members.cost < np.inf)]
    answers = members[(members.violation == 0) & (members.cost < np.inf).all(axis=1)]
    return answers[np.lexsort(answers.cost.T[::-1])]


def _add_outputs(entries: list[Entry], rows: Values, engine: Engine) -> None:
    record = engine.record.evaluations()
    record = record[~record.scores.failed]
    calls: dict[bytes, list[int]] = {}
    for call, point in enumerate(record.values):
        calls.setdefault(point.tobytes(), []).append(call)
    for entry, point in zip(entries, rows, strict=True):
        if not (found := calls.get(point.tobytes())):
            continue
        if engine.problem.repeats > 1:
            found = found[1:] or found  # the first was chosen for its luck
        columns = {name: column[found] for name, column in record.scores.outputs.items()}
        entry["outputs"] = {
            name: column[-1] if column.dtype.hasobject else column.mean().item() for name, column in columns.items()
        }


def _measure_front(result: Result, cost: Floats, problem: Problem) -> None:
    if problem.reference is None:
        reference = default_reference(cost)
        result.notes.append(
            "The hypervolume is measured from this front's own corner, so it compares with no other run's."
        )
    else:
        reference = problem.reference * problem.signs
    result.value = hypervolume(cost, reference)
    result.details["hypervolume"] = result.value
    result.details["reference_point"] = (reference * problem.signs).tolist()
    result.details["directions"] = list(problem.direction)
    result.history = [Milestone(result.evaluations + result.work, result.generations, result.seconds, result.value)]


def _remarks(result: Result, engine: Engine) -> list[str]:
    remarks = []
    limits = result.details["limits"] if engine.problem.output_goals else {}
    if binding := [name for name, limit in limits.items() if limit["binds"]]:
        remarks.append(f"Limits that bind: {', '.join(binding)}.")
    if result.failed:
        cause = engine.record.first_error()
        remark = f"{result.failed:,} of {result.evaluations:,} evaluations failed or gave NaN."
        remarks.append(f"{remark} The first cause: {cause}" if cause else remark)
    if not result.feasible and engine.history.milestones:
        remarks.append("On repetition, the best candidates broke their noisy constraints; add a margin to those.")
    if result.stopped_by == "stalled":
        remarks.append("The search stopped early because it proposed nothing new.")
    if result.stopped_by == "exhausted" and engine.problem.space.dimension:
        remarks.append("Every point of the space was evaluated.")
    if engine.record.has_dropped_rows():
        remarks.append(f"The record keeps only the latest {len(engine.record.kept()):,} evaluations.")
    return remarks
