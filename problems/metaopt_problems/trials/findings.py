"""Where an experiment stands, as data and in sentences."""

from typing import Any

import numpy as np

from metaopt import Floats, csv_text
from metaopt_problems.trials.logbook import Logbook
from metaopt_problems.trials.model import SURE, Model
from metaopt_problems.trials.plan import Plan

CANDIDATES = 1000  # all over the ranges, and as many near the best
RESULTS_PER_VARIABLE = 4  # before the model's word is taken that nothing is left to find
MOST_LISTED = 8
ENDS = ("predicted", "lower", "upper")


def state(plan: Plan, book: Logbook, model: Model | None) -> tuple[dict[str, Any], list[str]]:
    """The details and the notes that `suggest` and `run` share."""
    counts = {"measured": book.measured, "failed": book.failed, "under_way": book.under_way}
    details: dict[str, Any] = {"trials": {name: int(rows.sum()) for name, rows in counts.items()}}
    details |= {"best": None, "worth_continuing": True}
    told = [f"{count} {name.replace('_', ' ')}" for name, count in details["trials"].items() if count]
    notes = [*book.notes, f"Trials so far: {', '.join(told)}."] if told else []
    if model is None:
        return details, [*notes, too_few(plan, book)]

    notes += _on_readings(model)
    if not len(model.best):
        return details, [*notes, _no_best(model)]
    entries = [_entry(model, row) for row in model.best]
    lines = [_describe(model, row) for row in model.best]
    if len(plan.goals.objectives) == 1:
        details["best"] = entries[0]
        notes.append(f"Best so far: {lines[0]}.")
    else:
        details["front"] = entries
        notes += ["Best trade-offs so far:", *(f"  {line}" for line in lines[:: -(-len(lines) // MOST_LISTED)])]
    details["worth_continuing"], verdict = _verdict(model)
    return details, [*notes, verdict]


def too_few(plan: Plan, book: Logbook) -> str:
    """Why there is no model yet."""
    counts = {name: int((~np.isnan(results)).sum()) for name, results in book.results.items()}
    name = min(counts, key=counts.__getitem__)
    return f"A model needs {plan.fewest_results} results, and {name} has {counts[name] or 'none'}."


def predicted(model: Model, row: Floats) -> dict[str, float]:
    """The predictions for one setting, by the names of their columns."""
    intervals = model.intervals(row[None]).items()
    columns = {
        f"{name}_{end}": float(value) for name, (ends,) in intervals for end, value in zip(ENDS, ends, strict=True)
    }
    return columns | {"chance_of_limits": float(model.chance(row[None])[0])}


def settings_csv(model: Model, amounts: Floats) -> str:
    """Some settings with their predictions."""
    rows = [model.plan.by_name(row) | predicted(model, row) for row in amounts]
    return csv_text(list(rows[0]), (row.values() for row in rows))


def outlook(model: Model, row: Floats) -> str:
    """The predictions for one setting, in words."""
    parts = [
        f"{name} {centre:.4g}" + (f" ({lower:.4g} to {upper:.4g})" if name in model.responses else "")
        for name, ((centre, lower, upper),) in model.intervals(row[None]).items()
    ]
    if model.plan.goals.limits:
        parts.append(f"{min(model.chance(row[None])[0], 0.99):.0%} sure to keep the limits")
    return ", ".join(parts)


def _trials_at(book: Logbook, row: Floats) -> Any:
    return book.measured & (book.amounts == row).all(axis=1)


def _entry(model: Model, row: Floats) -> dict[str, Any]:
    rows = model.book.row_numbers[_trials_at(model.book, row)].tolist()
    return {"settings": model.plan.by_name(row), "rows": rows, "predicted": predicted(model, row)}


def _describe(model: Model, row: Floats) -> str:
    named = model.plan.by_name(row).items()
    settings = ", ".join(
        f"{name} {value:.10g}" if isinstance(value, float) else f"{name} {value}" for name, value in named
    )
    return f"{settings} ({model.book.rows(_trials_at(model.book, row))}).\n  By the model: {outlook(model, row)}"


def _on_readings(model: Model) -> list[str]:
    scatters = [
        f"{response.scatter:.1%} in {name}" if response.is_log else f"{response.scatter:.2g} in {name}"
        for name, response in model.responses.items()
    ]
    notes = [f"Single readings scatter by about {', '.join(scatters)}."]
    for name in model.responses:
        if (rows := model.slips(name)).any():
            where = model.book.rows(rows)
            notes.append(f"{name} in {where} is far from what the other trials predict; check it, or repeat the trial.")
    for name, limit in model.plan.goals.limits.items():
        size = np.nanmax(np.abs(model.book.results.get(name, np.inf)))
        if limit.max and 0 < 100 * size < limit.max:
            notes.append(f"{name} is at most {size:g}, far below its limit of {limit.max:g}; are both in one unit?")
    return notes


def _no_best(model: Model) -> str:
    if not len(model.tried):
        return "No trial within the ranges has given results yet."
    likeliest = model.tried[model.chance(model.tried).argmax()]
    return f"No trial is {SURE:.0%} sure to keep each limit yet. The nearest is {_describe(model, likeliest)}."


def _verdict(model: Model) -> tuple[bool, str]:
    """Whether more trials are likely to pay."""
    plan = model.plan
    space = plan.space
    rng = np.random.default_rng(0)
    best = space.encode(plan.nearest(model.best))
    near = rng.choice(best, CANDIDATES) + 0.05 * rng.standard_normal((CANDIDATES, space.dimension))
    everywhere = rng.uniform(-0.1, 1.1, near.shape)  # with the faces of the box, where optima often lie
    gain = model.gain(plan.amounts(space.decode(np.vstack([near, everywhere]).clip(0, 1))))
    if gain > 1:
        return True, "More trials are likely to pay: the model expects to find better settings."
    if model.book.measured.sum() < RESULTS_PER_VARIABLE * space.dimension + 2:
        return True, "The model expects little from more trials, but it is too early to trust that."
    return False, "More trials are unlikely to pay. Confirm the best setting by repeating it."
