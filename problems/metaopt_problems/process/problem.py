"""The `process` problem: which settings make good parts?"""

from functools import cached_property
from typing import TYPE_CHECKING

from numpy.random import Generator

from metaopt import Coding, Problem, Result, Scores, Solve, Space, Values, csv_text
from metaopt_problems.process.advice import Advice, advice_lines, advise
from metaopt_problems.process.choice import Choice
from metaopt_problems.process.log import Log, LogReader
from metaopt_problems.process.question import Question
from metaopt_problems.table import Condition

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Process(Question):
    """Recommend settings, such as speed, feed and depth of cut, from a log of runs and their quality.

    The value is a lower credible bound on P(good | do(settings), context), so a setting must be both good and well
    tried to win. The result lists the runners-up and the usual setting, and says whether the gain is more than noise.
    Source: section 3.6 of the BAS-MPE paper.
    """

    @cached_property
    def logs(self) -> tuple[list[Log], list[str]]:
        """The runs of each work step, and notes on what was left out."""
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
        self.space = self.first.space
        self.optimum = self.first.optimum
        self.suggested_budget = self.first.suggested_budget

    def evaluate(self, values: Values) -> Scores:
        return self.first.evaluate(values)

    def prior(self, space: Space) -> Coding | None:
        return self.first.prior(space)

    def conclude(self, result: Result, solve: Solve) -> None:
        results = [result if choice is self.first else solve(choice) for choice in self.choices]
        steps = [advise(choice, each.x) for choice, each in zip(self.choices, results, strict=True)]
        result.details |= {"steps": steps} if self.spec.step else steps[0]
        result.notes += [*self.notes, *self._question()]
        for advice in steps:
            result.notes += advice_lines(advice, self.spec.confidence)
        result.files["advice.csv"] = self._advice_table(steps)

    def _question(self) -> list[str]:
        good = _in_words(self.spec.quality)
        context = _in_words(self.spec.context)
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
                entry = advice[role]
                if entry:
                    figures = {key: entry[key] for key in ("runs", "good", "p_good", "removal_rate") if key in entry}
                    figures |= dict(zip(("lower", "upper"), entry["interval"], strict=True))
                    cells = entry.get("kinematics", {}) | entry["settings"] | figures
                    record |= {f"{role} {name}": cell for name, cell in cells.items()}
            records.append(record)
        header = list(dict.fromkeys(name for record in records for name in record))
        return csv_text(header, [[record.get(name, "") for name in header] for record in records])


def _in_words(conditions: dict[str, Condition]) -> str:
    return " and ".join(f"{name} is {condition}" for name, condition in conditions.items())
