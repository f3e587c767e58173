"""What all bridges share: their options, their recipe, and the constraints as another library takes them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, model_validator

from metaopt import Budget, Context, Floats, Operator, Optimizer, Population, Problem, Recipe, literal, unknown

WORST = 1e100  # in place of NaN and infinity, on which some algorithms hang
USUAL_TOLERANCE = 1e-4
Options = Annotated[dict[str, Any], BeforeValidator(literal)]


class Bridge(Optimizer):
    """An optimizer that is one operator of another library, which keeps its own population."""

    @model_validator(mode="after")
    def _valid(self) -> Self:
        if self.model_fields_set - {"name", "about"}:  # an entry that is only listed must not import its library
            self.operator()
        return self

    def operator(self) -> Operator:
        """The operator, with this optimizer's parameters."""
        raise NotImplementedError

    def recipe(self, problem: Problem, budget: Budget) -> Recipe:
        """One random point, and then the operator."""
        return Recipe(name=self.name, population=1, steps=[self.operator()], prior=True).recipe(problem, budget)


def check_options(options: Collection[str], valid: Collection[str], owner: str) -> None:
    """Refuse a misspelt option, which the library might ignore."""
    for key in options:
        if key not in valid:
            raise unknown(f"{owner} has no option", key, sorted(valid), ("options", key))


def evaluate(genes: Floats, population: Population, context: Context) -> Population:
    """Score a library's proposals, which may not even be finite."""
    return context.evaluate(population.spawn(np.nan_to_num(genes, nan=0.5, posinf=1, neginf=0)))


@dataclass(frozen=True)
class Constraints:
    """How many columns of each kind a library is told of. It must know beforehand, and they must never change."""

    inequalities: int
    equalities: int
    tolerance: float
    is_summed: bool = False  # the problem's own columns are unknown, so the violation is the one inequality

    @classmethod
    def of(cls, population: Population, problem: Problem) -> Self:
        """The columns that the evaluated rows of `population` show."""
        tolerance = getattr(problem, "tolerance", USUAL_TOLERANCE)
        widths = [0 if each is None else each.shape[1] for each in (population.constraints, population.equalities)]
        if problem.constrained and not any(widths):
            return cls(1, 0, tolerance, is_summed=True)
        return cls(widths[0], widths[1], tolerance)

    def columns(self, scored: Population) -> tuple[Floats, Floats]:
        """The inequalities and the equalities of `scored`, with `WORST` in a failed row."""
        inequalities = scored.violation[:, None] if self.is_summed else scored.constraints
        return (
            _finite(inequalities, len(scored), self.inequalities),
            _finite(scored.equalities, len(scored), self.equalities),
        )

    def as_inequalities(self, scored: Population) -> Floats:
        """All columns, each at most 0 where it holds."""
        inequalities, equalities = self.columns(scored)
        return np.hstack([inequalities, np.abs(equalities) - self.tolerance])


def _finite(columns: Floats | None, rows: int, width: int) -> Floats:
    if columns is None or not width:
        return np.full((rows, width), WORST)
    return np.nan_to_num(columns, nan=WORST).clip(-WORST, WORST)
