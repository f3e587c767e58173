"""What a study keeps of one run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.result import Milestone, Result, strict

MOST_MILESTONES = 400
MOST_DETAILS = 60
MOST_PARTS = 12  # a larger mapping among the details is data, not a few figures
LONGEST_ERROR = 500
LONGEST_TRACEBACK = 5000
EVALUATIONS, SECONDS, VALUE = range(3)  # the columns of a history


@dataclass(slots=True)
class RunRecord:
    """One line of a journal. What is unknown, as after a crash, is None."""

    status: Literal["ok", "infeasible", "failed"]
    value: float | None = None
    optimum: float | None = None  # as the problem states it
    evaluations: int | None = None
    failed_evaluations: int | None = None  # the first journals did not count them
    work: float | None = None
    generations: int | None = None
    seconds: float | None = None
    stopped_by: str | None = None
    top: list[Any] = field(default_factory=list)  # the best distinct values
    front: Floats = field(default_factory=lambda: np.empty(0))  # a row of values per solution
    history: Floats = field(default_factory=lambda: np.empty((0, 3)))  # a row per improvement
    details: dict[str, Any] = field(default_factory=dict)  # the numbers among the result's
    operators: dict[str, dict[str, float]] = field(default_factory=dict)
    solution: dict[str, Any] | None = None
    error: str | None = None
    traceback: str = ""
    igd_plus: float | None = None  # where the true front is known

    @classmethod
    def of(cls, result: Result, optimum: float | None) -> Self:
        """The record of a search that ended. If every evaluation failed, so did the run."""
        shallow_first = sorted(scalars(result.details), key=lambda detail: detail[0].count("."))
        record = cls(
            status="ok" if result.feasible else "infeasible",
            value=result.value,
            optimum=None if optimum is None else float(optimum),
            evaluations=result.evaluations,
            failed_evaluations=result.failed,
            work=result.work,
            generations=result.generations,
            seconds=result.seconds,
            stopped_by=result.stopped_by,
            top=[entry["value"] for entry in result.top],
            front=np.array([entry["value"] for entry in result.front], float),
            history=_thinned(result.history),
            details={name: _number(strict(value)) for name, value in shallow_first[:MOST_DETAILS]},
            operators=result.operators,
            solution=strict(result.solution),
        )
        if not result.feasible and result.failed >= max(result.evaluations, 1):
            record.status = "failed"
            record.error = " ".join(note for note in result.notes if "fail" in note)[:LONGEST_ERROR]
        return record

    @classmethod
    def failure(cls, message: str, trace: str = "") -> Self:
        """The record of a search that did not end."""
        return cls("failed", error=message[:LONGEST_ERROR], traceback=trace[-LONGEST_TRACEBACK:])

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """The record that `as_json` wrote."""
        record = cls(**data)
        record.value = _number(data["value"])
        record.optimum = _number(data["optimum"])
        record.igd_plus = _number(record.igd_plus)
        record.top = [_number(value) for value in data["top"]]
        record.front = np.array(data["front"], float)
        record.history = np.array(data["history"], float).reshape(-1, 3)
        record.details = {name: _number(value) for name, value in data["details"].items()}
        return record

    def as_json(self) -> dict[str, Any]:
        """Strict JSON data."""
        return {name: strict(getattr(self, name)) for name in self.__dataclass_fields__}

    @property
    def may_have_failed(self) -> bool:
        """Whether it failed, or found nothing and does not say how many of its evaluations failed."""
        return self.status == "failed" or (self.status == "infeasible" and self.failed_evaluations is None)


def scalars(details: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The numbers among nested details, by dotted names."""
    for name, value in details.items():
        if isinstance(value, Mapping) and len(value) <= MOST_PARTS:
            yield from scalars(value, f"{prefix}{name}.")
        elif isinstance(value, int | float | np.number | np.bool_):
            yield f"{prefix}{name}", value


def _number(stored: Any) -> Any:
    return float(stored) if isinstance(stored, str) else stored  # JSON holds infinities as texts


def _thinned(history: Sequence[Milestone]) -> Floats:
    """Of a long history, enough rows for a linear and for a logarithmic axis."""
    rows = np.array([(mark.evaluations, round(mark.seconds, 7), mark.value) for mark in history], float).reshape(-1, 3)
    if len(rows) <= MOST_MILESTONES:
        return rows
    spent = rows[:, EVALUATIONS]
    stops = [spacing(spent[0], spent[-1], MOST_MILESTONES // 2) for spacing in (np.linspace, np.geomspace)]
    return rows[np.unique(spent.searchsorted(stops, "right") - 1)]
