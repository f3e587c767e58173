"""The `elm` problem: from a table to a tested, saved model."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Budget, Floats, InputError, Problem, Result, Values, csv_text
from metaopt_problems.elm.assessment import LEVEL, Trial, cross_validated, error_lines, unbeaten
from metaopt_problems.elm.dataset import Dataset, gather, usable_inputs
from metaopt_problems.elm.model import Input, Model, Target
from metaopt_problems.elm.model_file import FILE, model_bytes
from metaopt_problems.elm.predictor import Predictor, Tuned, best_point, solve_each
from metaopt_problems.elm.region import Ellipsoid, find_ties
from metaopt_problems.elm.samples import Samples
from metaopt_problems.elm.tuning import Method, Tuning
from metaopt_problems.surfaces.sections import Surface
from metaopt_problems.table import Column, Name, Names, TableSpec
from metaopt_problems.table.readings import readings_of
from metaopt_problems.threads import one_thread

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FOLDS = 5
USUAL_REPEATS = {40: 3, 80: 2}  # up to so many distinct training rows
MOST_PLOTTED = 300


class Elm(Method, TableSpec):
    """Tune an extreme learning machine that predicts columns of a table, test it and save it.

    Test rows are set aside first, with their replicates, and never reach the fitness. The value is the fitness on
    the training rows: the negative log marginal likelihood of the first target, with the priors of `tune: relevance`.
    The log-log network, further targets and each fold of the cross-validation get a search and a budget of their own.
    Source: Zhang, Tool Cutting Force Prediction Model Based on ALO-ELM Algorithm.
    """

    target: Names = Field(min_length=1, description="The column to predict, or several. Text is predicted as classes.")
    inputs: Names = Field(
        [], description="The columns to predict from; left out, all but bookkeeping, a target's readings and `ignore`."
    )
    ignore: Names = Field([], description="Columns that are no inputs, such as other results of the same cut.")
    group: Name | None = Field(None, description="A column, such as the batch, whose rows stay on one side of a split.")
    test: float = Field(0.2, gt=0, le=0.5, description="The share of the distinct rows that is set aside.")
    cross_validation: int | None = Field(
        None,
        ge=0,
        le=100,
        description="Repeats of 5-fold cross-validation on the training rows, with the tuning inside each fold; 0 for "
        "none. Left out, 3 for up to 40 distinct training rows, 2 for up to 80, and 0 above.",
    )
    baselines: bool = Field(
        False, description="Also test the paper's BP network, SVM and plain ELM on the same splits."
    )

    def expected(self) -> list[str]:
        return [*self.target, *self.inputs]

    @cached_property
    def dataset(self) -> Dataset:
        """The rows and columns from which the model is made."""
        groups = [self.group] if self.group else []
        roles = {"target": self.target, "group": groups, "ignore": self.ignore, "inputs": self.inputs}
        found = {key: self.find(key, names) for key, names in roles.items()}
        for first, second in (("target", "inputs"), ("target", "ignore"), ("target", "group"), ("inputs", "ignore")):
            both = [name for name in found[first] if name in found[second]]
            if both:
                raise InputError(f'"{both[0]}" stands under both {first} and {second}', (second,))
        targets = [self.column(name) for name in found["target"]]
        left_out: dict[str, str] = {}
        if self.inputs:
            inputs = [self.column(name) for name in found["inputs"]]
            for target in targets:
                for name in readings_of(target, inputs):
                    self.table.note(f"{name} seems to be a reading of {target.name}, which a new row will not have.")
        else:
            others = [name for name in self.table.names if not any(name in names for names in found.values())]
            inputs, left_out = usable_inputs(self.table, others, self.column, targets)
        group = self.table.categories(found["group"][0]) if self.group else None
        return gather(self.table, inputs, targets, group, left_out)

    def build(self, rng: Generator) -> Problem:
        return ElmProblem(self, rng)

    def figures(self, result: Result) -> dict[str, Figure]:
        from metaopt_problems.elm.figures import held_out_figures
        from metaopt_problems.surfaces.figures import result_figures

        return held_out_figures(result.details.get("targets", {})) | result_figures(result)


class ElmProblem(Problem):
    """The first search of a run; `conclude` does the others."""

    smooth = Tuning.smooth

    def __init__(self, spec: Elm, rng: Generator) -> None:
        self.spec = spec
        self.dataset = spec.dataset
        samples = spec.prepared(self.dataset.samples(self.dataset.targets[0]))
        self.is_test = samples.held_out(spec.test, rng)
        self.seed = int(rng.integers(2**32))
        self.first, *self.further = spec.tunings(samples[~self.is_test], self.seed)
        self.space = self.first.space
        self.suggested_budget = self.first.suggested_budget

    def evaluate(self, values: Values) -> Floats:
        return self.first.evaluate(values)

    def conclude(self, result: Result, solve: Callable[..., Result]) -> None:
        self._describe_data(result)
        if not result.feasible:
            return
        if result.stopped_by in ("seconds", "target"):
            solve = partial(_with_own_budget, solve, result.seconds if result.stopped_by == "seconds" else None)
        targets: list[Target] = []
        records = []
        for column in self.dataset.targets:
            samples = self.spec.prepared(self.dataset.samples(column))
            train = samples[~self.is_test]
            if column is self.dataset.targets[0]:
                tuned: Tuned = [(self.first, best_point(result)), *solve_each(self.further, solve)]
            else:
                tuned = solve_each(self.spec.tunings(train, self.seed), solve)
            trial = Trial.run(tuned, train, samples[self.is_test], self.spec.baselines, self.seed)
            beats_mean = self._report(result, column, trial, self._cross_validate(train, solve))
            records += self._records(column, trial)
            # With the test done, the output weights may learn from every row; the hidden layers stay as tuned.
            predictor = Predictor.fit(tuned, samples)
            targets.append(Target(column.name, list(column.categories or ()), predictor, beats_mean, column.unit))
        first_errors = result.details["targets"][targets[0].name]["test"]["tuned"]
        result.details |= {f"test_{measure}": value for measure, value in first_errors.items()}
        model = self._model(targets)
        result.details["surfaces"] = [_sections(model, target) for target in targets if not target.classes]
        result.files[FILE] = model_bytes(model)
        result.files["test.csv"] = csv_text(["row", "target", "measured", "predicted", "lower", "upper"], records)

    def _describe_data(self, result: Result) -> None:
        used = {column.name for column in self.dataset.inputs}
        inputs = [name for name in self.spec.table.names if name in used]
        rows = {
            "training": int((~self.is_test).sum()),
            "test": int(self.is_test.sum()),
            "unusable": len(self.spec.table) - len(self.is_test),
        }
        result.details |= {"inputs": inputs, "left_out": self.dataset.left_out, "rows": rows, "targets": {}}
        result.notes += [*self.dataset.notes, f"Inputs: {', '.join(inputs)}"]

    def _model(self, targets: list[Target]) -> Model:
        inputs = [Input.of(column) for column in self.dataset.inputs]
        samples = self.dataset.samples(self.dataset.targets[0])
        reading = {"header": self.spec.header, "missing": self.spec.missing}
        rows = np.random.default_rng(0).permutation(samples.means.x)[:MOST_PLOTTED]
        return Model(inputs, targets, find_ties(samples), reading, Ellipsoid.around(samples), rows)

    def _cross_validate(self, train: Samples, solve: Callable[..., Result]) -> list[list[Trial]]:
        """The trials of each repeat."""
        if train.unit_count < 2:
            return []
        repeats = self.spec.cross_validation
        if repeats is None:
            repeats = next((count for most, count in USUAL_REPEATS.items() if len(train.means.x) <= most), 0)
        rng = np.random.default_rng(self.seed)

        def trial(rest: Samples, fold: Samples) -> Trial:
            seed = int(rng.integers(2**32))
            tuned = solve_each(self.spec.tunings(rest, seed), solve)
            return Trial.run(tuned, rest, fold, self.spec.baselines, seed)

        splits = [list(train.folds(FOLDS, rng)) for _ in range(repeats)]
        return [[trial(train[~fold], train[fold]) for fold in folds] for folds in splits]

    def _report(self, result: Result, column: Column, trial: Trial, repeats: list[list[Trial]]) -> bool:
        """Add one target's errors to the result, and tell whether its model beats a constant."""
        errors = trial.errors()
        report: dict[str, Any] = {"test": errors}
        result.notes += error_lines(f"{column.name}, on {len(trial.measured):,} test rows:", errors)
        plotted = {"test": trial}
        if repeats:
            errors = cross_validated([fold for folds in repeats for fold in folds])
            report["cross_validation"] = errors
            title = f"{len(repeats)} x {len(repeats[0])}-fold cross-validation on the training rows"
            result.notes += error_lines(f"{column.name}, by {title}, which says more than one test:", errors)
            plotted["cross_validation"] = Trial.pooled(repeats[0])
        report["classes"] = column.categories
        report["held_out"] = {name: _points(each) for name, each in plotted.items()}
        result.details["targets"][column.name] = report
        coverage = errors["tuned"].get("coverage")
        if coverage is not None:
            result.notes.append(f"  The {LEVEL:.0%} intervals held {coverage:.0%} of these measurements.")
        if column.categories is None and len(np.unique(column.values)) <= 5 and not (column.values % 1).any():
            result.notes.append(
                f"{column.name} was predicted as a number; if it is a class, list it under `categories`."
            )
        return not {"mean", "majority"} & set(unbeaten(errors))

    def _records(self, column: Column, trial: Trial) -> list[list[Any]]:
        pairs: list[list[Any]] = np.column_stack([trial.measured, trial.predicted["tuned"]]).tolist()
        if column.categories:
            pairs = [[column.categories[int(index)] for index in pair] for pair in pairs]
        limits = [["", ""]] * len(pairs) if trial.limits is None else trial.limits.tolist()
        rows = self.dataset.row_numbers[self.is_test].tolist()
        return [[row, column.name, *pair, *limit] for row, pair, limit in zip(rows, pairs, limits, strict=True)]


def _with_own_budget(
    solve: Callable[..., Result], seconds: float | None, problem: Problem, budget: Budget | None = None
) -> Result:
    """A target value means nothing to another search, and dozens of them must not each use up a limit in time."""
    return solve(problem, (budget or problem.suggested_budget or Budget()).replace(seconds=seconds))


def _sections(model: Model, target: Target) -> dict[str, Any]:
    """Through the training row that is nearest to the medians, and so lies within the data."""
    assert model.rows is not None
    surface = Surface(
        axes=[each.axis for each in model.inputs],
        predict=lambda x: {target.name: np.column_stack(target.predictor.interval(x, LEVEL))},
        interval=f"{LEVEL:.0%} interval for a new measurement",
        cuts=model.rows,
        mapped=[target.name],
        is_outside=lambda x: np.asarray(model.outside(x).any(axis=1)),
    )
    offsets = (model.rows - np.median(model.rows, axis=0)) / (np.ptp(model.rows, axis=0) + 1e-300)
    with one_thread():
        return surface.sections(model.rows[np.square(offsets).sum(axis=1).argmin()], is_answer=False)


def _points(trial: Trial) -> dict[str, list[float]]:
    """An even sample of a trial, small enough to be stored with the result for its figure."""
    step = math.ceil(len(trial.measured) / MOST_PLOTTED)
    columns = {"measured": trial.measured, "predicted": trial.predicted["tuned"]}
    return {name: [float(f"{value:.6g}") for value in values[::step]] for name, values in columns.items()}
