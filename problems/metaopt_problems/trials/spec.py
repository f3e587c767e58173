"""The keys of the `trials` problem."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from numpy.random import Generator
from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo

from metaopt import Goals, InputError, Limit, Problem, Result, locate
from metaopt_problems.own.declared import Declaration, Declared, pair_is_real
from metaopt_problems.table import Name, Names, RemovalRate, Table, TableFile, blame, find_name, matching
from metaopt_problems.table.layout import NoRows
from metaopt_problems.table.names import without_unit
from metaopt_problems.trials.logbook import Logbook, read_logbook
from metaopt_problems.trials.plan import RATE, Plan
from metaopt_problems.trials.settings import Setting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_VARIABLES = 30


def _perhaps_new(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, str | PathLike):
        return value
    path = (Path((info.context or {}).get("base", ".")) / Path(value).expanduser()).resolve()
    return locate(path, info) if path.exists() or not path.parent.is_dir() else path


class Trials(TableFile):
    """An experiment that is run by hand, with a row of a spreadsheet for each trial.

    `metaopt suggest` says which trials to run next. `metaopt run` searches the model of the results so far for the
    best setting, and its report draws that model. A row with blank results is under way.
    """

    data: Annotated[Any, PlainValidator(_perhaps_new)] = Field(
        description="A CSV, TSV, xlsx or xls file, which need not exist yet; from Python also a DataFrame."
    )
    variables: dict[Name, Annotated[Declaration, BeforeValidator(pair_is_real)]] = Field(
        min_length=1,
        max_length=MOST_VARIABLES,
        description="By column: [low, high], or one of real (with a step), log, integer, ordered, categorical, fixed.",
    )
    minimize: Names = Field([], description="Columns of results, variables or removal_rate.")
    maximize: Names = Field([], description="Columns of results, variables or removal_rate.")
    limits: dict[Name, Limit] = Field({}, description="min or max, by the column of a result.")
    removal_rate: RemovalRate | None = Field(None, description="A product of variables, such as {of: [Vc, f, ap]}.")
    cautious: bool = Field(False, description="The limits hold for single readings, and not just for their mean.")
    failed: Names = Field(
        ["failed", "fail", "broke", "broken", "aborted"],
        description="The words that mark a failed trial: in place of a result, or in any column if it has none.",
    )

    @cached_property
    def plan(self) -> Plan:
        """The variables and the goals."""
        declared = Declared.model_construct(variables=self.variables).space().variables
        settings = [Setting.of(name, variable) for name, variable in declared.items()]
        numbers = [setting.name for setting in settings if not setting.labels]
        spellings = [*self.variables]

        def output(name: str) -> str:
            """Under one spelling, wherever it is named."""
            # Letter case counts here: F is a force, and f the feed.
            alike = [other for other in matching(name, spellings) if without_unit(other) == without_unit(name)]
            spellings.append(name := alike[0] if alike else name)
            if name in self.variables and name not in numbers:
                raise InputError(f"{name} holds labels, so it cannot be an objective or have a limit")
            return name

        rate = self.removal_rate
        minimize = list(map(output, self.minimize))
        maximize = list(map(output, self.maximize))
        limits = {output(name): limit for name, limit in self.limits.items()}
        if rate:
            with blame(RATE):
                rate = rate.replace(of=[find_name(name, numbers, "there is no numeric variable") for name in rate.of])
            if rate.min is not None or rate.max is not None:
                if RATE in limits:
                    raise InputError(f"{RATE} has limits of its own and under limits; keep one of them", (RATE,))
                limits[RATE] = Limit(min=rate.min, max=rate.max)
        for name, limit in limits.items():
            if limit.min == limit.max:
                raise InputError(f"no trial gives {name} exactly; set min and max apart", ("limits", name))
        plan = Plan(settings, Goals.of(minimize, maximize, limits), rate, self.cautious)
        if not plan.measured:
            raise InputError("name a column of results under minimize, maximize or limits")
        return plan

    def expected(self) -> list[str]:
        return [*self.variables, *self.plan.measured]

    @cached_property
    def contents(self) -> Table | NoRows:
        """The table, or what there is of it before the first trial."""
        if isinstance(self.data, Path) and not self.data.exists():
            return NoRows(f"{self.data.name} does not exist yet")
        try:
            return self.read([*self.missing, *self.failed])
        except NoRows as empty:
            return empty
        except InputError as error:
            raise InputError(str(error), error.place or ("data",)) from None

    @cached_property
    def logbook(self) -> Logbook:
        """The trials so far."""
        plan = self.plan
        if isinstance(self.contents, NoRows):
            return Logbook.empty(plan.settings, plan.measured)
        with blame("data"):
            return read_logbook(self.contents, plan.settings, plan.measured, self.failed)

    def build(self, rng: Generator) -> Problem:
        from metaopt_problems.trials.problem import TrialsProblem  # with scipy, which `describe` does not need

        return TrialsProblem(self.plan, self.logbook, self.contents)

    def figures(self, result: Result) -> dict[str, Figure]:
        from metaopt_problems.surfaces.figures import result_figures

        return result_figures(result)
