"""The `surrogate` problem: search the inputs of ELM models."""

import io
from collections.abc import Mapping
from functools import cached_property
from itertools import chain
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
    Search,
    Solve,
    Space,
    Values,
    Variable,
    csv_text,
    locate,
)
from metaopt_problems.elm.assessment import LEVEL
from metaopt_problems.elm.model import FILE, Input, Model, load_model, read_model
from metaopt_problems.elm.problem import Elm
from metaopt_problems.elm.ridge import one_thread
from metaopt_problems.table import Column, Condition, Name, Names, RemovalRate, blame, find_name, matching, stem

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RATE = "removal_rate"
MOST_COUNTED = 20  # whole numbers within so short a range are counts, such as teeth, and stay whole


def _read_source(entry: Any, info: ValidationInfo) -> Path | Elm:
    if isinstance(entry, Mapping):
        return Elm.model_validate({key: entry[key] for key in entry if key != "name"}, context=info.context)
    if isinstance(entry, Elm):
        return entry
    path = Path(str(entry))
    return locate(path if path.suffix == ".npz" else path / FILE, info)


def _write_source(source: Path | Elm) -> Any:
    return source.dump() if isinstance(source, Elm) else str(source)


Source = Annotated[Path | Elm, PlainValidator(_read_source), PlainSerializer(_write_source)]


class Surrogate(ProblemSpec):
    """Find the inputs at which ELM models predict the best results, within the range of their data.

    Several objectives, such as force against removal rate, give a front. Inputs that were tied to each other in
    the data, such as two speeds in a fixed ratio, stay so.
    """

    models: Annotated[list[Source], BeforeValidator(lambda value: value if isinstance(value, list) else [value])] = (
        Field(min_length=1, description="Folders of `elm` runs, or the parameters of an `elm` problem to train first.")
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
        with blame("models"):
            return [load_model(source) if isinstance(source, Path) else _train(source) for source in self.models]

    def build(self, rng: Generator) -> Problem:
        return SurrogateProblem(self)

    def figures(self, result: Result) -> dict[str, Figure]:
        from metaopt_problems.elm.figures import front_figure

        return {"The front": front_figure(result.front, result.details["objectives"])} if result.front else {}


def _train(spec: Elm) -> Model:
    """With a seed of its own, so that all runs of a study search the same model."""
    result = Search(spec.build(np.random.default_rng(0)), seed=0).run()
    return read_model(io.BytesIO(bytes(result.files[FILE])))  # type: ignore[arg-type]


class SurrogateProblem(Problem):
    smooth = False  # the networks work in single precision

    def __init__(self, spec: Surrogate) -> None:
        self.spec, self.models = spec, spec.loaded
        self.spellings = _shared_names(self.models)
        self.inputs = _shared_inputs(self.models, self.spellings)
        self.targets = {target.name: (model, target) for model in self.models for target in model.targets}
        names = [*self.inputs, *(target.name for model in self.models for target in model.targets)]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"{repeated[0]} is predicted by one model and also occurs in another", ("models",))
        self.names = names + [RATE] * bool(spec.removal_rate)

        self.rate_factors = [self._number(name, RATE) for name in spec.removal_rate.of] if spec.removal_rate else []
        if RATE in self.rate_factors:
            raise InputError("the removal rate cannot be one of its own factors", (RATE,))
        senses: tuple[Direction, ...] = ("minimize", "maximize")
        goals = [(self._number(name, sense), sense) for sense in senses for name in getattr(spec, sense)]
        self.goals = dict(goals)
        if not goals or len(goals) > len(self.goals):
            raise InputError(f"name each objective once under minimize or maximize, from {', '.join(self.names)}")
        self.direction = goals[0][1] if len(goals) == 1 else tuple(self.goals.values())
        limits = {self._name(name, "limits"): limit for name, limit in spec.limits.items()}
        self.limits = {name: limit for name, limit in limits.items() if name not in self.inputs}
        with blame("limits"):
            self.space = Space({name: _variable(each, limits.get(name)) for name, each in self.inputs.items()})
            for name, limit in self.limits.items():
                if classes := self._classes(name):
                    limit.labels(name, classes)
                elif limit.allowed:
                    raise InputError(f"{name} is computed, so its limit is a min or a max")
        has_rate_limit = spec.removal_rate and np.isfinite(spec.removal_rate.limits).any()
        self.constrained = bool(self.limits or has_rate_limit or any(model.ties for model in self.models))
        self.suggested_budget = Budget(evaluations=5000 if len(goals) == 1 else 10_000)

    def _name(self, name: str, key: str) -> str:
        with blame(key):
            return find_name(name, self.names, "there is no input, target or removal rate")

    def _classes(self, name: str) -> list[str]:
        return self.targets[name][1].classes if name in self.targets else []

    def _number(self, name: str, key: str) -> str:
        name = self._name(name, key)
        if self._classes(name) or (name in self.inputs and self.inputs[name].categories):
            raise InputError(f"{name} holds labels, not numbers", (key,))
        return name

    def _model_inputs(self, model: Model, names: list[str], values: Values) -> Floats:
        """The candidates as a model takes them: numbers, and the indices of its own categories."""
        columns = []
        for name, each in zip(names, model.inputs, strict=True):
            variable, column = self.space.variables[name], values[:, self.space.columns[name].start]
            if isinstance(variable, Categorical | Ordered):
                meanings = each.indices(list(variable.values)) if each.categories else np.array(variable.values)
                column = meanings[column.astype(np.intp)]
            columns.append(column)
        return np.column_stack(columns).astype(float)

    def quantities(self, values: Values, intervals: bool) -> tuple[dict[str, Floats], dict[str, list[Floats]], Floats]:
        """Every input, target and the removal rate; the targets' intervals if wanted; and the breach of the ties."""
        known: dict[str, Floats] = {}
        bounds, breach = {}, np.zeros(len(values))
        for model, names in zip(self.models, self.spellings, strict=True):
            x = self._model_inputs(model, names, values)
            known |= zip(names, x.T, strict=True)
            breach += sum(tie.excess(x) for tie in model.ties)
            for target in model.targets:
                if intervals and not target.classes:
                    known[target.name], *bounds[target.name] = target.predictor.interval(x, LEVEL)
                else:
                    known[target.name] = target.predictor.predict(x)
        if self.spec.removal_rate:
            known[RATE] = self.spec.removal_rate.rate([known[name] for name in self.rate_factors])
        return known, bounds, breach

    def evaluate(self, values: Values) -> tuple[Floats, Floats]:
        with one_thread():
            known, bounds, violation = self.quantities(values, self.spec.cautious)
        for name, limit in self.limits.items():
            if classes := self._classes(name):
                violation += ~limit.holds(Column(name, known[name], tuple(classes)))
            else:
                violation += sum(limit.relative_excess(each) for each in bounds.get(name, [known[name]]))
        if self.spec.removal_rate:
            violation += self.spec.removal_rate.relative_excess(known[RATE])
        return np.column_stack([known[name] for name in self.goals]), violation

    def conclude(self, result: Result, solve: Solve) -> None:
        result.details["objectives"] = list(self.goals)
        result.notes += [target.warning for _, target in self.targets.values() if not target.beats_mean]
        tied = dict.fromkeys(
            ", ".join(model.inputs[at].name for at in tie.inputs) for model in self.models for tie in model.ties
        )
        result.notes += [f"These inputs were tied to each other in the data, and stay so: {names}." for names in tied]
        result.notes += [f"{sense.capitalize()}d: {name}" for name, sense in self.goals.items()]
        if not result.feasible:
            result.notes.append("No inputs within the range of the data were found to keep the limits.")
            return
        entries = result.front or result.top
        known, bounds, _ = self.quantities(np.array([self.space.row(each["solution"]) for each in entries]), True)
        outputs: dict[str, list[Any]] = {}
        for name in self.names[len(self.inputs) :]:
            classes = self._classes(name)
            outputs[name] = [classes[int(index)] for index in known[name]] if classes else known[name].tolist()
            for end, limits in zip(("lower", "upper"), bounds.get(name, ()), strict=False):
                outputs[f"{name}_{end}"] = limits.tolist()
        rows = [[*entry["solution"].values(), *cells] for entry, *cells in zip(entries, *outputs.values(), strict=True)]
        result.files["settings.csv"] = csv_text([*self.inputs, *outputs], rows)
        if not result.front:
            predicted = result.details["predicted"] = {name: cells[0] for name, cells in outputs.items()}
            for name in self.names[len(self.inputs) :]:
                value = predicted[name] if self._classes(name) else f"{predicted[name]:.5g}"
                span = " to ".join(f"{limits[0]:.5g}" for limits in bounds.get(name, ()))
                result.notes.append(f"{name}: {value}" + (f", {LEVEL:.0%} interval {span}" if span else ""))


def _shared_names(models: list[Model]) -> list[list[str]]:
    """The names of each model's inputs, as the first model that has each of them spells it."""
    spellings: list[list[str]] = []
    for model in models:
        own = [each.name for each in model.inputs]
        earlier = [name for name in dict.fromkeys(chain(*spellings)) if name not in own]
        new = [name for name in own if name not in chain(*spellings)]
        twins = {}
        for name in new:
            if alike := [other for other in earlier if stem(other) == stem(name)]:
                found = matching(name, alike)
                if len(found) != 1 or matching(found[0], new) != [name]:
                    message = f'the models have the inputs "{alike[0]}" and "{name}"; name them alike, or clearly apart'
                    raise InputError(message, ("models",))
                twins[name] = found[0]
        spellings.append([twins.get(name, name) for name in own])
    return spellings


def _shared_inputs(models: list[Model], spellings: list[list[str]]) -> dict[str, Input]:
    """The inputs of all models, each within the range that all of them have seen."""
    shared: dict[str, Input] = {}
    for name, each in zip(chain(*spellings), chain(*(model.inputs for model in models)), strict=True):
        first = shared.setdefault(name, each)
        places = zip(first.categories, each.indices(first.categories), strict=True)
        categories = [label for label, index in places if index >= 0]
        low, high = max(first.low, each.low), min(first.high, each.high)
        both = Input(first.name, low, high, first.whole and each.whole, categories)
        if both.low > both.high or ((first.categories or each.categories) and not categories):
            raise InputError(f"the models' data have no value of {each.name} in common", ("models",))
        shared[name] = both
    return shared


def _variable(seen: Input, limit: Condition | None) -> Variable:
    if seen.categories:
        return Categorical(limit.labels(seen.name, seen.categories) if limit else seen.categories)
    low, high = np.clip(limit.limits, seen.low, seen.high).tolist() if limit else (seen.low, seen.high)
    choices = sorted(set(limit.numbers(seen.name))) if limit else []
    if limit and (any(not low <= value <= high for value in choices) or (not choices and limit.excess(np.array(low)))):
        raise InputError(f"{seen.name} was {seen.low:g} to {seen.high:g} in the data, so it cannot be {limit}")
    if choices:
        return Ordered(choices)
    is_count = seen.whole and seen.high - seen.low <= MOST_COUNTED
    return Integer(int(np.ceil(low)), int(np.floor(high))) if is_count else Real(low, high)
