"""The table of a run's solutions, for its page and for a notebook."""

import math
from typing import Any

import numpy as np

from metaopt.core.result import Entry, Result
from metaopt.study.analysis.wording import number

MOST_VARIABLES = 200
MOST_SOLUTIONS = 8


def solution_table(result: Result) -> dict[str, Any]:
    """The arguments of the templates' macro `solutions`."""
    entries = _some_solutions(result)
    return {
        "entries": entries,
        "objectives": np.atleast_2d(np.transpose([entry["value"] for entry in entries])).tolist(),
        "variables": list(entries[0]["solution"])[:MOST_VARIABLES] if entries else [],
        "shown": _shown,
    }


def _some_solutions(result: Result) -> list[Entry]:
    """The best few, or a few that are spread over the front."""
    if result.front:
        return result.front[:: math.ceil(len(result.front) / MOST_SOLUTIONS)]
    return result.top[:MOST_SOLUTIONS]


def _shown(value: Any) -> str:
    if isinstance(value, list):
        rest = ["..."] if len(value) > MOST_SOLUTIONS else []
        return ", ".join([*map(_shown, value[:MOST_SOLUTIONS]), *rest])
    return number(value, 6) if isinstance(value, float) else str(value)
