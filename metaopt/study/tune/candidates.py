"""The runs of a tuner's candidates. Apart from the tuner itself, so that workers import neither pandas nor scipy."""

from dataclasses import dataclass
from typing import Any

from metaopt.study.execute.trial import Record, failure, run_on_case
from metaopt.study.plan.entries import fingerprint
from metaopt.study.plan.grid import Grid
from metaopt.study.tune.parameters import Knobs

Setting = tuple[tuple[str, Any], ...]  # values by knob; empty for the original


@dataclass
class Trials:
    grid: Grid
    knobs: Knobs
    repeats: int

    def key(self, setting: Setting) -> str:
        """Equal for settings that make the same recipe, and empty for those that make none."""
        try:
            return fingerprint(self.knobs.recipe_at(dict(setting)).dump())
        except ValueError:
            return ""

    def run(self, row: int, setting: Setting, seed: int) -> Record:
        try:
            recipe = self.knobs.recipe_at(dict(setting))
        except ValueError:
            return failure("the operators do not take these values together")
        return run_on_case(self.grid, row, recipe, seed)
