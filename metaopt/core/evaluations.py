"""Evaluations in the problem's own terms, as a result gives them and a search can start from them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from metaopt.core.arrays import Bools, Ints
from metaopt.core.scores import Scores
from metaopt.core.space import Space, Values

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False)
class Evaluations:
    """Points of a space with their scores, a row each, in the order of evaluation.

    Attributes:
        space: The variables that the columns of `values` belong to.
        values: The points, as `Problem.evaluate` gets them.
        scores: What evaluating them gave.
    """

    space: Space
    values: Values
    scores: Scores

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Ints | Bools | slice) -> Evaluations:
        return Evaluations(self.space, self.values[rows], self.scores[rows])

    def columns(self) -> dict[str, Any]:
        """The columns of `table`, by name."""
        scores = self.scores
        results: dict[str, Any] = dict(scores.outputs)
        results |= _numbered("value", scores.objectives)
        if not scores.outputs:  # named outputs say the same in the user's own words
            results |= _numbered("constraint", scores.constraints)
            results |= _numbered("equality", scores.equalities)
        results["feasible"] = (scores.violation == 0) & ~scores.failed
        results["seconds"] = np.broadcast_to(scores.seconds, len(self))
        results["error"] = np.full(len(self), "") if scores.errors is None else scores.errors
        columns = self.space.by_name(self.values)
        for name, column in results.items():
            while name in columns:  # a variable keeps its name
                name += "_"
            columns[name] = column
        return columns

    def table(self) -> DataFrame:
        """A column per variable and named output, then `value`, any constraints, `feasible`, `seconds` and `error`."""
        import pandas as pd

        columns = self.columns().items()
        return pd.DataFrame({name: column if np.ndim(column) == 1 else column.tolist() for name, column in columns})


def _numbered(name: str, numbers: Any) -> dict[str, Any]:
    if numbers is None:
        return {}
    if numbers.ndim == 1:
        return {name: numbers}
    return {f"{name}_{index}": column for index, column in enumerate(numbers.T, 1)}
