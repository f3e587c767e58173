"""What a run found."""

import importlib
import math
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, NotRequired, TypedDict

from metaopt.core.errors import InputError
from metaopt.core.evaluations import Evaluations

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

INFINITIES = {math.inf: "Infinity", -math.inf: "-Infinity"}  # JSON has no such numbers, and `float` reads these
MOST_SHOWN = 4  # variables in a repr

type TraceRow = dict[str, float]


class Entry(TypedDict):
    """A solution with its value."""

    value: Any  # a list for several objectives
    solution: dict[str, Any]
    outputs: NotRequired[dict[str, Any]]  # if the objective has named ones


class Milestone(NamedTuple):
    """The best feasible value at some point of a run."""

    evaluations: float  # with the work that operators charged
    generation: int
    seconds: float
    value: float


class Displayed:
    """Has figures, and shows itself in a notebook."""

    # The module with `plot(subject, name)` and `html(subject)`. The package names it, and it is imported on first use.
    presenter: ClassVar[str]

    def plot(self, name: str | None = None) -> Figure:
        """Draw the main figure of the report, or the one of this `name`. An unknown name lists those that there are.

        Returns:
            A matplotlib figure. A notebook shows it; a script calls its `savefig`, or `matplotlib.pyplot.show()`.
        """
        figure: Figure = importlib.import_module(self.presenter).plot(self, name)
        return figure

    def _repr_html_(self) -> str:
        return str(importlib.import_module(self.presenter).html(self))


@dataclass
class Result(Displayed):
    """What a run found, and what that cost.

    Attributes:
        value: The best value, in the problem's own direction and units; for several objectives, the hypervolume.
            None unless `feasible`.
        solution: The best point by variable name. None for several objectives, or unless `feasible`.
        x: The same point, or the front's points, in the form that the objective takes.
        feasible: Whether any candidate kept the constraints and did not fail.
        top: The best distinct solutions, each with `value` and `solution`.
        front: For several objectives, the solutions that no evaluated one dominates.
        evaluations: Calls of the objective.
        work: What operators charged besides, in evaluations.
        failed: Evaluations that failed or gave NaN.
        generations: Generations begun.
        seconds: The time, without imports, reading files and compiling.
        stopped_by: A limit of the budget, "stalled", "exhausted", "callback", "interrupted", or an operator's reason.
        seed: The seed that repeats the run.
        optimizer: The name of the recipe that ran.
        direction: "minimize" or "maximize": the way in which `value` gets better.
        outputs: The named outputs at the solution; of a noisy objective, their means.
        details: The findings of the problem and the operators.
        notes: Lines for people to read.
        operators: The evaluations, improvements and seconds of each operator.
        history: The best value at each improvement.
        files: What a problem's `conclude` adds to the run folder, by name.
        seconds_left: What remains of the budget, for `conclude`.
    """

    value: float | None
    solution: dict[str, Any] | None
    feasible: bool
    top: list[Entry]
    front: list[Entry]
    evaluations: int
    work: float
    failed: int
    generations: int
    seconds: float
    stopped_by: str
    seed: int
    optimizer: str
    direction: str
    outputs: dict[str, Any] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    operators: dict[str, dict[str, float]] = field(default_factory=dict)
    history: list[Milestone] = field(default_factory=list, repr=False)
    files: dict[str, str | bytes] = field(default_factory=dict, repr=False)
    seconds_left: float = field(default=math.inf, repr=False)
    x: Any = field(default=None, repr=False)
    read_record: Callable[[], Evaluations] | None = field(default=None, repr=False, compare=False)
    read_table: Callable[[], DataFrame] | None = field(default=None, repr=False, compare=False)
    read_trace: Callable[[], list[TraceRow]] = field(default=list, repr=False, compare=False)

    @property
    def record(self) -> Evaluations:
        """Every evaluation, as arrays from which another search can start."""
        if self.read_record is None:
            raise InputError("this result was stored without its evaluations")
        return self.read_record()

    @property
    def evaluated(self) -> DataFrame:
        """Every evaluation, as a table: the variables, named outputs, `value`, `feasible`, `seconds` and `error`."""
        return self.read_table() if self.read_table and not self.read_record else self.record.table()

    @property
    def trace(self) -> DataFrame:
        """The course of the search, with a row for the end of each early generation and ever fewer later ones.

        The columns are `evaluations`, `generation`, `population`, `diversity`, each operator's `improvements` so far,
        and the parameters that operators adapt or schedule, such as `cma.sigma`.
        """
        import pandas as pd

        trace = pd.DataFrame(self.read_trace())
        return trace.fillna({name: 0 for name in trace if name.endswith(".improvements")})

    def __repr__(self) -> str:
        if self.front:
            answer = f"front of {len(self.front):,}, hypervolume={self.value:.6g}"
        elif self.solution is not None:
            parts = [f"{name}={_brief(value)}" for name, value in islice(self.solution.items(), MOST_SHOWN)]
            answer = f"value={_brief(self.value)} at {', '.join(parts)}{', ...' * (len(self.solution) > MOST_SHOWN)}"
        else:
            answer = "no feasible solution"
        failed = f" ({self.failed:,} failed)" if self.failed else ""
        effort = f"{self.evaluations:,} evaluations{failed} by {self.optimizer}, seed {self.seed}"
        return f"Result({answer}; {effort}; stopped by {self.stopped_by})"

    def as_dict(self) -> dict[str, Any]:
        """The result as strict JSON data."""
        return {item.name: strict(getattr(self, item.name)) for item in fields(self) if item.repr}


def _brief(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else reprlib.repr(value)


def strict(data: Any) -> Any:
    """`data` in JSON's types, with None for NaN, and an infinity as text."""
    if data is None or isinstance(data, str | int):
        return data
    if isinstance(data, float):
        return float(data) if math.isfinite(data) else INFINITIES.get(data)
    if isinstance(data, Mapping):
        return {str(key): strict(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [strict(item) for item in data]
    return strict(data.tolist()) if hasattr(data, "tolist") else str(data)
