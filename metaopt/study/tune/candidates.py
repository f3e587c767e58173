"""The runs of a tuner's candidates. Apart from the tuner itself, so that workers import neither pandas nor scipy."""

from dataclasses import dataclass
from typing import Any

from metaopt.core.recipe import Recipe
from metaopt.storage.inputs import holds_python_objects
from metaopt.study.execute.record import RunRecord
from metaopt.study.execute.runs import run_on_case
from metaopt.study.plan.entries import fingerprint
from metaopt.study.plan.grid import Grid
from metaopt.study.tune.parameters import Parameters

type Candidate = tuple[tuple[str, Any], ...]  # the name and the value of each parameter

ORIGINAL: Candidate = ()


@dataclass
class Candidates:
    """Turns candidates into recipes, and runs them on a study's problems."""

    grid: Grid
    parameters: Parameters

    def recipe(self, candidate: Candidate) -> Recipe | None:
        """None if the operators do not take these values together."""
        try:
            return self.parameters.recipe_at(dict(candidate))
        except ValueError:
            return None

    def key(self, candidate: Candidate) -> str:
        """Equal for candidates that make the same recipe, and empty for those that make none."""
        recipe = self.recipe(candidate)
        if recipe is None:
            return ""
        written = recipe.dump()  # which gives two Python operators of one name alike
        return fingerprint([written, str(candidate)] if holds_python_objects(written) else written)

    def run(self, row: int, candidate: Candidate, seed: int) -> RunRecord:
        """A job for a pool: one run on the problem at `row`."""
        recipe = self.recipe(candidate)
        if recipe is None:
            return RunRecord.failure("the operators do not take these values together")
        return run_on_case(self.grid, row, recipe, seed)
