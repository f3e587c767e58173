"""What a config asks of a production log."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, field_validator

from metaopt import InputError
from metaopt_problems.process.kinematics import Kinematics
from metaopt_problems.table import Condition, Name, Names, RemovalRate, TableSpec
from metaopt_problems.table.numbers import is_number


class Question(TableSpec):
    """The parameters of the `process` problem."""

    settings: Names = Field(min_length=1, description="The columns that can be chosen.")
    quality: dict[Name, Condition] = Field(
        min_length=1, description="What a good part meets in each of some columns: min, max, or is: [labels]."
    )
    context: dict[Name, Condition] = Field({}, description="The circumstances to advise for, such as {tool: Worn}.")
    confounders: Names = Field(
        [], description="Circumstances that vary and sway both settings and quality; the advice averages over them."
    )
    limits: dict[Name, Condition] = Field({}, description="What each of some settings must keep to: min, max or is.")
    removal_rate: RemovalRate | None = Field(None, description="Such as {of: [Vc, f, d], min: 20}.")
    step: Name | None = Field(None, description="The column of work steps, each of which gets its own advice.")
    convert: Kinematics | None = Field(
        None, description="The columns for some of n, d, Vf, z, Vc and fz; the others can then be used like columns."
    )
    objective: Literal["lower-bound", "joint"] = Field(
        "lower-bound", description="joint is the paper's Eq. 20, which favours whichever setting was run most often."
    )
    confidence: float = Field(0.9, ge=0.5, lt=1, description="Of the intervals; the bound is their lower end.")
    bins: int | None = Field(
        None, ge=2, le=100, description="For a setting with more than 12 values; left out, 2 to 6 by the log's size."
    )
    untried: bool = Field(False, description="Also consider combinations that were never run.")

    @field_validator("quality", mode="before")
    @classmethod
    def _spelled_out(cls, quality: Any) -> Any:
        for name, condition in quality.items() if isinstance(quality, Mapping) else ():
            if not isinstance(condition, Mapping | Condition) and is_number(str(condition)):  # not "exactly 1.6"
                forms = f"{{max: {condition}}}, {{min: {condition}}} or {{is: {condition}}}"
                raise InputError(f"say what is good in {name}: {forms}", (name,))
        return quality

    def expected(self) -> list[str]:
        return [*self.settings, *self.quality]
