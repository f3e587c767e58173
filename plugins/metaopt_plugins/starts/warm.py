"""A start from the user's own points."""

from typing import Any

import numpy as np
from pydantic import Field

from metaopt import Context, InputError, Operator, Population, Problem, Space, Steps, Values
from metaopt_plugins.starts.sampling import RandomInit


class WarmStart(Operator):
    """Put your own points first in the population. They are evaluated like any others."""

    points: list[Any] = Field([], description="Mappings from variable to value, or lists in their order.")
    steps: Steps = Field((), description="The start for the other individuals; left out, they are drawn at random.")

    def rows(self, problem: Problem) -> Values:
        """The points as rows of the problem's values."""
        space = problem.space
        rows = [space.row(_by_name(point, space)) for point in self.points]
        return np.reshape(rows, (-1, len(space.template)))

    def refusal(self, problem: Problem) -> str | None:
        try:
            self.rows(problem)
        except InputError as error:
            return f"has a point outside the space: {error}"
        return None

    def step(self, population: Population, context: Context) -> Population:
        own = population.spawn(context.encode(self.rows(context.problem)))
        others = context.run(self.steps or [RandomInit()], population)
        return own.join(others[len(own) :])


def _by_name(point: Any, space: Space) -> dict[str, Any]:
    if isinstance(point, dict):
        return point
    if not hasattr(point, "__len__") or isinstance(point, str) or len(point) != len(space.variables):
        raise InputError(f"{point} is not a list of {len(space.variables)} values")
    return dict(zip(space.variables, point, strict=True))
