"""Evaluations in the problem's own terms, as a result gives them and a search can start from them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from metaopt.core.arrays import Bools, Ints
from metaopt.core.goals import Goals
from metaopt.core.scores import Scores
from metaopt.core.space import Space, Values

if TYPE_CHECKING:
    from pandas import DataFrame

KINDS = ("constraint", "equality")


@dataclass(frozen=True, eq=False)
class Evaluations:
    """Points of a space with their scores, a row each, in the order of evaluation.

    Attributes:
        space: The variables that the columns of `values` belong to.
        values: The points, as `Problem.evaluate` gets them.
        scores: What evaluating them gave.
        goals: The problem's, if its constraints end with the limits on outputs.
    """

    space: Space
    values: Values
    scores: Scores
    goals: Goals | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Ints | Bools | slice) -> Evaluations:
        return Evaluations(self.space, self.values[rows], self.scores[rows], self.goals)

    def columns(self) -> dict[str, Any]:
        """The columns of `table`, by name."""
        scores = self.scores
        results: dict[str, Any] = dict(scores.outputs)
        from_limits = self.goals.widths if self.goals else (0, 0)  # the outputs say the same in the user's own words
        for kind, numbers, limits in zip(KINDS, (scores.constraints, scores.equalities), from_limits, strict=True):
            results |= {} if numbers is None else _numbered(kind, numbers[:, : numbers.shape[1] - limits])
        own = _numbered("value", scores.objectives)
        own["feasible"] = (scores.violation == 0) & ~scores.failed
        own["seconds"] = np.broadcast_to(scores.seconds, len(self))
        own["error"] = np.full(len(self), "") if scores.errors is None else scores.errors
        columns = self.space.by_name(self.values)
        for name, column in [*results.items(), *own.items()]:
            while name in columns:  # the user's names come first
                name += "_"
            columns[name] = column
        return columns

    def table(self) -> DataFrame:
        """A column per variable, named output and constraint, then `value`, `feasible`, `seconds` and `error`."""
        import pandas as pd

        columns = self.columns().items()
        return pd.DataFrame({name: column if np.ndim(column) == 1 else column.tolist() for name, column in columns})


def _numbered(name: str, numbers: Any) -> dict[str, Any]:
    if numbers.ndim == 1:
        return {name: numbers}
    return {f"{name}_{index}": column for index, column in enumerate(numbers.T, 1)}
