"""The `surrogate` problem: search the inputs of ELM models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.random import Generator
from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator, ValidationInfo

from metaopt import (
    Budget,
    Categorical,
    Direction,
    Floats,
    InputError,
    Integer,
    Ordered,
    Problem,
    ProblemSpec,
    Real,
    Result,
    Scores,
    Search,
    Solve,
    Space,
    Values,
    Variable,
    csv_text,
    locate,
    score,
)
from metaopt_problems.elm.assessment import LEVEL
from metaopt_problems.elm.model import Input, Model
from metaopt_problems.elm.model_file import FILE, load_model, read_model
from metaopt_problems.elm.problem import Elm
from metaopt_problems.elm.region import Ellipsoid, Tie
from metaopt_problems.elm.shared_inputs import shared_inputs, shared_names
from metaopt_problems.surfaces.sections import Surface
from metaopt_problems.table import Column, Condition, Name, Names, RemovalRate, blame, find_name
from metaopt_problems.table.units import conflict, unit_in_name
from metaopt_problems.threads import one_thread

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RATE = "removal_rate"
MOST_COUNTED = 20  # whole numbers within so short a range are counts, such as teeth, and stay whole
SMALLEST_STEP = 0.05  # of an input's range; settings that differ by less in every input count as one


def _read_source(entry: Any, info: ValidationInfo) -> Path | Elm:
    if isinstance(entry, Mapping):
        return Elm.model_validate({key: entry[key] for key in entry if key != "name"}, context=info.context)
    if isinstance(entry, Elm):
        return entry
    path = Path(str(entry))
    return locate(path if path.suffix == ".npz" else path / FILE, info)


def _write_source(source: Path | Elm) -> Any:
    return source.dump() if isinstance(source, Elm) else str(source)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Source = Annotated[Path | Elm, PlainValidator(_read_source), PlainSerializer(_write_source)]


class Surrogate(ProblemSpec):
    """Find the inputs at which ELM models predict the best results, among the rows of their data.

    Several objectives, such as force against removal rate, give a front. Inputs that were tied to each other in
    the data, such as two speeds in a fixed ratio, stay so.
    """

    models: Annotated[list[Source], BeforeValidator(_as_list)] = Field(
        min_length=1, description="Folders of `elm` runs, or the parameters of an `elm` problem to train first."
    )
    minimize: Names = Field([], description="Targets, inputs or removal_rate.")
    maximize: Names = Field([], description="Targets, inputs or removal_rate.")
    limits: dict[Name, Condition] = Field(
        {}, description="min or max of targets and inputs; a bare value fixes an input, and a list gives its choices."
    )
    removal_rate: RemovalRate | None = Field(None, description="A product of inputs, such as {of: [Vc, f, d]}.")
    cautious: bool = Field(False, description="Limits on a target hold for its 95% interval, not just its prediction.")

    @cached_property
    def loaded(self) -> list[Model]:
        """The models, read or trained once."""
        with blame("models"):
            return [load_model(source) if isinstance(source, Path) else _train(source) for source in self.models]

    def build(self, rng: Generator) -> Problem:
        return SurrogateProblem(self)

    def figures(self, result: Result) -> dict[str, Figure]:
        from metaopt_problems.surfaces.figures import result_figures

        return result_figures(result)


def _train(spec: Elm) -> Model:
    """With a seed of its own, so that all runs of a study search the same model."""
    result = Search(spec.build(np.random.default_rng(0)), seed=0).run()
    return read_model(result.files[FILE])  # type: ignore[arg-type]


@dataclass(frozen=True)
class Forecast:
    """What the models say about some candidates."""

    values: dict[str, Floats]  # of every input and target, and of the removal rate
    intervals: dict[str, list[Floats]]  # the lower and upper ends for each numeric target, if they were asked for
    inputs: list[Floats]  # as each model takes them


class SurrogateProblem(Problem):
    """A variable for each input of the models; their targets are objectives or have limits."""

    smooth = False  # the networks work in single precision

    def __init__(self, spec: Surrogate) -> None:
        self.spec = spec
        self.models = spec.loaded
        self.spellings = shared_names(self.models)
        self.inputs = shared_inputs(self.models, self.spellings)
        targets = [target for model in self.models for target in model.targets]
        self.targets = {target.name: target for target in targets}
        self.outputs = [target.name for target in targets] + ([RATE] if spec.removal_rate else [])
        self.names = [*self.inputs, *self.outputs]
        repeated = [target.name for target in targets if self.names.count(target.name) > 1]
        if repeated:
            raise InputError(f"{repeated[0]} is predicted by one model and also occurs in another", ("models",))

        self.rate_factors = [self._number(name, RATE) for name in spec.removal_rate.of] if spec.removal_rate else []
        if RATE in self.rate_factors:
            raise InputError("the removal rate cannot be one of its own factors", (RATE,))
        self.goals = self._read_goals()
        directions = tuple(self.goals.values())
        self.direction = directions[0] if len(directions) == 1 else directions
        self.suggested_budget = Budget(evaluations=5000 if len(directions) == 1 else 10_000)

        limits = {self._name(name, "limits"): limit for name, limit in spec.limits.items()}
        self.limits = {name: limit for name, limit in limits.items() if name not in self.inputs}
        with blame("limits"):
            self.space = Space({name: _variable(each, limits.get(name)) for name, each in self.inputs.items()})
            self._check_limits()
        self.borders: list[list[Tie | Ellipsoid]] = [
            [*model.ties, *([model.ellipsoid] if model.ellipsoid and model.ellipsoid.cuts_corners else [])]
            for model in self.models
        ]
        has_rate_limit = spec.removal_rate and np.isfinite(spec.removal_rate.limits).any()
        self.constrained = bool(self.limits or has_rate_limit or any(self.borders))

    def _read_goals(self) -> dict[str, Direction]:
        directions: tuple[Direction, ...] = ("minimize", "maximize")
        goals = [(self._number(name, key), key) for key in directions for name in getattr(self.spec, key)]
        if not goals or len(goals) > len(dict(goals)):
            raise InputError(f"name each objective once under minimize or maximize, from {', '.join(self.names)}")
        return dict(goals)

    def _check_limits(self) -> None:
        for name, limit in self.limits.items():
            if classes := self._classes(name):
                limit.labels(name, classes)
            elif limit.allowed:
                raise InputError(f"{name} is computed, so its limit is a min or a max")

    def _name(self, wanted: str, key: str) -> str:
        with blame(key):
            name = find_name(wanted, self.names, "there is no input, target or removal rate")
        column = self.inputs.get(name) or self.targets.get(name)
        if name != wanted and column and conflict(column.unit or "", unit_in_name(wanted)):
            raise InputError(f"{name} is in {column.unit}, not in {unit_in_name(wanted)}", (key,))
        return name

    def _classes(self, name: str) -> list[str]:
        return self.targets[name].classes if name in self.targets else []

    def _number(self, wanted: str, key: str) -> str:
        name = self._name(wanted, key)
        if self._classes(name) or (name in self.inputs and self.inputs[name].categories):
            raise InputError(f"{name} holds labels, not numbers", (key,))
        return name

    def _amounts(self, values: Values) -> Floats:
        """The candidates as numbers, and as indices among the categories that the models share."""
        amounts = values.astype(float)
        for place, (name, each) in enumerate(self.inputs.items()):
            variable = self.space.variables[name]
            if isinstance(variable, Categorical | Ordered):
                meanings = each.indices(variable.values) if each.categories else np.array(variable.values)
                amounts[:, place] = meanings[values[:, place].astype(np.intp)]
        return amounts

    def forecast(self, values: Values, with_intervals: bool) -> Forecast:
        """Apply all models to the rows of `values`."""
        return self._forecast_at(self._amounts(values), with_intervals)

    def _forecast_at(self, amounts: Floats, with_intervals: bool) -> Forecast:
        known = dict(zip(self.inputs, amounts.T, strict=True))
        intervals = {}
        inputs = []
        for model, names in zip(self.models, self.spellings, strict=True):
            pairs = zip(names, model.inputs, strict=True)
            x = np.column_stack([each.translated(known[name], self.inputs[name]) for name, each in pairs])
            inputs.append(x)
            for target in model.targets:
                if with_intervals and not target.classes:
                    known[target.name], lower, upper = target.predictor.interval(x, LEVEL)
                    intervals[target.name] = [lower, upper]
                else:
                    known[target.name] = target.predictor.predict(x)
        if self.spec.removal_rate:
            known[RATE] = self.spec.removal_rate.rate([known[name] for name in self.rate_factors])
        return Forecast(known, intervals, inputs)

    def evaluate(self, values: Values) -> Scores:
        with one_thread():
            forecast = self.forecast(values, self.spec.cautious)
        known = forecast.values
        constraints = [
            border.beyond(x) for borders, x in zip(self.borders, forecast.inputs, strict=True) for border in borders
        ]
        for name, limit in self.limits.items():
            if classes := self._classes(name):
                constraints.append(np.where(limit.holds(Column(name, known[name], tuple(classes))), 0.0, 1.0))
            else:
                for end in forecast.intervals.get(name, [known[name]]):
                    constraints += limit.constraints(end)
        if self.spec.removal_rate:
            constraints += self.spec.removal_rate.constraints(known[RATE])
        objectives = np.column_stack([known[name] for name in self.goals])
        return Scores(objectives, np.column_stack(constraints) if constraints else None)

    def conclude(self, result: Result, solve: Solve) -> None:
        result.details["objectives"] = list(self.goals)
        result.notes += self._notes_on_models()
        result.notes += [f"{direction.capitalize()}d: {name}" for name, direction in self.goals.items()]
        if not result.feasible:
            result.notes.append("No inputs within the range of the data were found to keep the limits.")
            return
        if len(result.top) > 1:
            self._spread_top(result, solve)
        entries = result.front or result.top
        answers = np.array([self.space.row(entry["solution"]) for entry in entries])
        with one_thread():
            forecast = self.forecast(answers, True)
            anchor = self._amounts(answers)[len(answers) // 2 if result.front else 0]
            result.details["surfaces"] = [self._surface().sections(anchor, is_answer=True)]
        columns = self._output_columns(forecast)
        outside = self._outside(forecast)
        rows = zip(entries, *columns.values(), outside, strict=True)
        header = [*self.inputs, *columns, "outside_training_range"]
        result.files["settings.csv"] = csv_text(header, ([*entry["solution"].values(), *rest] for entry, *rest in rows))
        if not result.front:
            result.details["predicted"] = {name: cells[0] for name, cells in columns.items()}
            result.notes += [self._describe(name, result.details["predicted"]) for name in self.outputs]
        if any(outside):
            share = "This setting lies" if len(entries) == 1 else f"{sum(map(bool, outside))} of these settings lie"
            result.notes.append(
                f"{share} outside the data: each input is within its range, but no row is as far from the centre. "
                "The intervals may not hold there."
            )

    def _surface(self) -> Surface:
        limits = {name: (limit.min, limit.max) for name, limit in self.limits.items() if not self._classes(name)}
        if (rate := self.spec.removal_rate) and RATE not in limits and np.isfinite(rate.limits).any():
            limits[RATE] = rate.min, rate.max

        def predict(amounts: Floats) -> dict[str, Floats]:
            forecast = self._forecast_at(amounts, True)
            shown = {name: forecast.values[name] for name in [*self.goals, *limits]}
            ends = {name: [own, own] for name, own in shown.items()} | forecast.intervals
            return {name: np.column_stack([own, *ends[name]]) for name, own in shown.items()}

        return Surface(
            axes=[each.axis for each in self.inputs.values()],
            predict=predict,
            interval=f"{LEVEL:.0%} interval for a new measurement",
            cuts=np.vstack(list(map(self._cuts, self.models, self.spellings, strict=True))),
            mapped=list(self.goals),
            limits=limits,
            is_outside=lambda amounts: np.array(self._outside(self._forecast_at(amounts, False))) != "",
        )

    def _cuts(self, model: Model, names: list[str]) -> Floats:
        """A model's training rows, with NaN for the inputs that it does not have."""
        if model.rows is None:
            return np.empty((0, len(self.inputs)))
        own = dict(zip(names, model.rows.T, strict=True))
        return np.column_stack([own.get(name, np.full(len(model.rows), np.nan)) for name in self.inputs])

    def _notes_on_models(self) -> list[str]:
        notes = [note for source in self.spec.models if isinstance(source, Elm) for note in source.dataset.notes]
        notes += [target.warning for target in self.targets.values() if not target.beats_mean]
        for model in self.models:
            tied = dict.fromkeys(", ".join(model.inputs[at].name for at in sorted(tie.inputs)) for tie in model.ties)
            if tied:
                notes.append(f"These inputs were tied to each other in the data, and stay so: {'; '.join(tied)}.")
            if model.ellipsoid is None:
                notes.append(
                    f"The model of {model.targets[0].name} does not record which combinations of its inputs were run, "
                    "so the answer may lie outside the data; train it again to have that checked."
                )
            elif model.ellipsoid.cuts_corners:
                notes.append("The data leaves out the corners of its ranges, and so does the search.")
        return list(dict.fromkeys(notes))

    def _spread_top(self, result: Result, solve: Solve) -> None:
        """A search's runners-up are its best to many digits, so each gets a search away from those before it."""
        entries = result.top[:1]
        while len(entries) < len(result.top):
            taken = np.array([self.space.row(entry["solution"]) for entry in entries])
            found = solve(Elsewhere(self, taken), Budget(evaluations=result.evaluations))
            if not found.feasible:
                break
            entries.append(found.top[0])
        result.top = sorted(entries, key=lambda entry: entry["value"] * self.signs[0])
        result.value = result.top[0]["value"]
        result.solution = result.top[0]["solution"]
        result.x = self.space.row(result.solution)

    def _output_columns(self, forecast: Forecast) -> dict[str, list[Any]]:
        columns: dict[str, list[Any]] = {}
        for name in self.outputs:
            values = forecast.values[name].tolist()
            classes = self._classes(name)
            columns[name] = [classes[int(index)] for index in values] if classes else values
            if name in forecast.intervals:
                lower, upper = forecast.intervals[name]
                columns |= {f"{name}_lower": lower.tolist(), f"{name}_upper": upper.tolist()}
        return columns

    def _outside(self, forecast: Forecast) -> list[str]:
        """For each candidate, the inputs that some model has not seen in such a combination."""
        names = np.concatenate(self.spellings)
        outside = np.hstack([model.outside(x) for model, x in zip(self.models, forecast.inputs, strict=True)])
        return ["; ".join(dict.fromkeys(names[row])) for row in outside]

    def _describe(self, name: str, predicted: dict[str, Any]) -> str:
        if self._classes(name):
            return f"{name}: {predicted[name]}"
        if name == RATE:
            return f"{name}: {predicted[name]:.5g}"
        interval = f"{predicted[f'{name}_lower']:.5g} to {predicted[f'{name}_upper']:.5g}"
        return f"{name}: {predicted[name]:.5g}, {LEVEL:.0%} interval {interval}"


class Elsewhere(Problem):
    """A problem with one more constraint: to differ from each of some `taken` points by a step that can be set."""

    smooth = False
    constrained = True

    def __init__(self, problem: Problem, taken: Values) -> None:
        self.problem = problem
        self.taken = taken
        self.space = problem.space
        self.direction = problem.direction
        self.steps = np.array([_smallest_step(variable) for variable in self.space.variables.values()])

    def evaluate(self, values: Values) -> Scores:
        scores = score(self.problem, values)
        steps_apart = (np.abs(values[:, None] - self.taken) / self.steps).max(axis=2)
        too_close = 1 - steps_apart.min(axis=1, keepdims=True)
        others = [] if scores.constraints is None else [scores.constraints]
        return replace(scores, constraints=np.hstack([*others, too_close]))


def _smallest_step(variable: Variable) -> float:
    if isinstance(variable, Real) and variable.low < variable.high:
        return SMALLEST_STEP * (variable.high - variable.low)
    return 0.5  # any other count or label


def _variable(seen: Input, limit: Condition | None) -> Variable:
    """The values of an input that the data spans and that its `limit` allows."""
    if seen.categories:
        return Categorical(limit.labels(seen.name, seen.categories) if limit else seen.categories)
    low, high = seen.low, seen.high
    if limit:
        low, high = np.clip(limit.limits, low, high).tolist()
        choices = sorted(set(limit.numbers(seen.name, seen.unit or "")))
        is_possible = all(low <= value <= high for value in choices) if choices else limit.contains(np.array([low]))[0]
        if not is_possible:
            raise InputError(f"{seen.name} was {seen.low:g} to {seen.high:g} in the data, so it cannot be {limit}")
        if choices:
            return Ordered(choices)
    is_count = seen.whole and seen.high - seen.low <= MOST_COUNTED
    return Integer(int(np.ceil(low)), int(np.floor(high))) if is_count else Real(low, high)
