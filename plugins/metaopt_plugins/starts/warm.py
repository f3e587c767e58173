"""A start from the user's own points."""

from typing import Any

import numpy as np
from pydantic import Field

from metaopt import Context, InputError, Operator, Population, Problem, Steps, Values
from metaopt_plugins.starts.sampling import RandomInit


class WarmStart(Operator):
    """Put your own points first in the population. They are evaluated like any others."""

    points: list[Any] = Field([], description="Mappings from variable to value, or lists in their order.")
    steps: Steps = Field((), description="The start for the other individuals; left out, they are drawn at random.")

    def rows(self, problem: Problem) -> Values:
        space, solutions = problem.space, []
        for point in self.points:
            if not isinstance(point, dict):
                if not hasattr(point, "__len__") or isinstance(point, str) or len(point) != len(space.variables):
                    raise InputError(f"{point} is not a list of {len(space.variables)} values")
                point = dict(zip(space.variables, point, strict=True))
            solutions.append(point)
        return np.reshape([space.row(solution) for solution in solutions], (-1, len(space.template)))

    def refusal(self, problem: Problem) -> str | None:
        try:
            self.rows(problem)
        except InputError as error:
            return f"has a point outside the space: {error}"
        return None

    def step(self, population: Population, context: Context) -> Population:
        own = population.spawn(context.encode(self.rows(context.problem)))
        return own.join(context.run(self.steps or [RandomInit()], population)[len(own) :])
