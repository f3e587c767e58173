"""What a search is given to start from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from metaopt.core.evaluations import Evaluations
from metaopt.core.result import Result
from metaopt.core.space import Space, Values


@dataclass(frozen=True)
class Outset:
    """With other runs' evaluations, a warm start; with its own and their `effort`, an extension.

    Attributes:
        known: Evaluations that cost nothing, and are not made again.
        points: Rows of values that are evaluated first.
        under_way: Rows of values that are being evaluated elsewhere.
        effort: What has been spent of the budget already, as the engine's snapshots hold it.
        number: Tells searches apart that have the same seed and the same points.
    """

    known: Evaluations | None = None
    points: Values | None = None
    under_way: Values | None = None
    effort: dict[str, Any] | None = None
    number: int = 0


def extending(result: Result, record: Evaluations | None, space: Space, before: Outset) -> Outset:
    """The outset from which a search goes on that began at `before`. What its `record` lacks is evaluated again."""
    answers = [space.row(entry["solution"]) for entry in result.front or result.top]
    recorded = {row.tobytes() for row in (record.values if record else ())}
    points = {row.tobytes(): row for row in (*answers, *(() if before.points is None else before.points))}
    missing = [row for key, row in points.items() if key not in recorded]
    return Outset(record, np.array(missing) if missing else None, None, _effort(result), before.number + 1)


def _effort(result: Result) -> dict[str, Any]:
    return {
        "generation": result.generations,
        "evaluations": result.evaluations,
        "work": result.work,
        "failed": result.failed,
        "repeats": 0,
        "seconds": result.seconds,
        "history": [list(milestone) for milestone in result.history if not result.front],
        "accounts": result.operators,
        "trace": {"rows": result.read_trace(), "names": {}, "due": 0},
    }
