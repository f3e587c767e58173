"""The `process` problem: which settings make good parts?"""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from numpy.random import Generator
from pydantic import Field, field_validator

from metaopt import InputError, Problem, Result, Solve, csv_text
from metaopt_problems.process.advice import Advice, advice_lines, advise
from metaopt_problems.process.choice import Choice
from metaopt_problems.process.kinematics import Kinematics
from metaopt_problems.process.log import Log, LogReader
from metaopt_problems.table import Condition, Name, Names, RemovalRate, TableSpec
from metaopt_problems.table.numbers import is_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Process(TableSpec):
    """Recommend settings, such as speed, feed and depth of cut, from a log of runs and their quality.

    The value is a lower credible bound on P(good | do(settings), context), so a setting must be both good and well
    tried to win. The result lists the runners-up and the usual setting, and says whether the gain is more than noise.
    Source: section 3.6 of the BAS-MPE paper.
    """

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

    @cached_property
    def logs(self) -> tuple[list[Log], list[str]]:
        return LogReader(self).read()

    def build(self, rng: Generator) -> Problem:
        return ProcessProblem(self)

    def figures(self, result: Result) -> dict[str, Figure]:
        from metaopt_problems.process.figures import quality_figures

        return quality_figures(result.details.get("steps") or [result.details], self.confidence)


class ProcessProblem(Problem):
    """The search for the first work step that has an answer; `conclude` does the others."""

    direction = "maximize"
    constrained = True

    def __init__(self, spec: Process) -> None:
        self.spec = spec
        logs, self.notes = spec.logs
        self.choices = [Choice(spec, log) for log in logs]
        self.first = next((choice for choice in self.choices if len(choice.ranking)), self.choices[0])
        self.space, self.optimum = self.first.space, self.first.optimum
        self.suggested_budget = self.first.suggested_budget
        self.evaluate, self.prior = self.first.evaluate, self.first.prior  # type: ignore[method-assign]

    def conclude(self, result: Result, solve: Solve) -> None:
        steps = [advise(choice, (result if choice is self.first else solve(choice)).x) for choice in self.choices]
        result.details |= {"steps": steps} if self.spec.step else steps[0]
        result.notes += [*self.notes, *self._question()]
        for advice in steps:
            result.notes += advice_lines(advice, self.spec.confidence)
        result.files["advice.csv"] = self._advice_table(steps)

    def _question(self) -> list[str]:
        good, context = (
            " and ".join(f"{name} is {each}" for name, each in part.items())
            for part in (self.spec.quality, self.spec.context)
        )
        value = "P(good, settings, context)" if self.first.network else "the lower end of the interval for P(good)"
        step = f", for {self.first.log.step}" if self.spec.step else ""
        scope = f"; only runs where {context} count" if context else ""
        return [f"A part is good if {good}{scope}.", f"The value is {value}{step}."]

    def _advice_table(self, steps: list[Advice]) -> str:
        """Table 9 of the paper: for each work step, the usual and the recommended value of each setting."""
        records = []
        for advice in steps:
            record = {"step": advice["step"] or "", "verdict": advice["verdict"]}
            for role in ("usual", "recommended"):
                if entry := advice[role]:
                    figures = {key: entry[key] for key in ("runs", "good", "p_good", "removal_rate") if key in entry}
                    figures |= dict(zip(("lower", "upper"), entry["interval"], strict=True))
                    cells = entry.get("kinematics", {}) | entry["settings"] | figures
                    record |= {f"{role} {name}": cell for name, cell in cells.items()}
            records.append(record)
        header = list(dict.fromkeys(name for record in records for name in record))
        return csv_text(header, [[record.get(name, "") for name in header] for record in records])
