"""The `trials` problem: a record for `suggest` to start from, and a model for `run` to search."""

import numpy as np

from metaopt import (
    Budget,
    Evaluations,
    Experiment,
    Floats,
    Goals,
    InputError,
    Problem,
    Result,
    Scores,
    Solve,
    Suggestions,
    Values,
)
from metaopt_problems.surfaces.sections import Axis, Surface
from metaopt_problems.table import Table
from metaopt_problems.table.layout import NoRows
from metaopt_problems.threads import one_thread
from metaopt_problems.trials import findings
from metaopt_problems.trials.logbook import Logbook
from metaopt_problems.trials.model import LEVEL, ROUNDING, Model
from metaopt_problems.trials.plan import Plan
from metaopt_problems.trials.run_sheet import run_sheet

MARGIN = 1.0  # standard deviations that a trial keeps from a limit


class TrialsProblem(Problem):
    """Its values are the model's predictions, and its constraints hold where the limits surely do."""

    def __init__(self, plan: Plan, book: Logbook, table: Table | NoRows) -> None:
        self.plan = plan
        self.book = book
        self.table = table
        self.space = plan.space
        directions = plan.goals.direction
        self.direction = directions[0] if len(directions) == 1 else directions
        self.constrained = bool(plan.goals.limits or book.failed.any())
        self.suggested_budget = Budget(evaluations=max(5000, 500 * self.space.dimension))
        with one_thread():
            self.model = Model.fit(plan, book)

    def evaluate(self, values: Values) -> Scores:
        if self.model is None:
            raise InputError(f"{findings.too_few(self.plan, self.book)} `metaopt suggest` says which trials to run.")
        with one_thread():
            return self.model.scores(self.plan.amounts(values))

    def check_preconditions(self, values: Values) -> Floats | None:
        """No trial is spent on what breaks a limit by its settings alone, nor on what the model rules out."""
        amounts = self.plan.amounts(values)
        limits = self.plan.goals.limits
        exact = [limits[name].excesses(own) for name, own in self.plan.computed(amounts).items() if name in limits]
        columns = [excess - ROUNDING for sides in exact for excess in sides]
        if self.model and len(self.model.best):
            columns += self.model.hopelessness(amounts)
        return np.column_stack(columns) if columns else None

    def experiment(self) -> Experiment:
        """The table as a record, in which each trial stands at a point that can be set.

        A record has no place beyond the ranges. So a trial there is mirrored into them, with the model's result.
        """
        book = self.book
        within = book.amounts.clip(*np.transpose([setting.range for setting in self.plan.settings]))
        values = self.plan.nearest(2 * within - book.amounts)
        amounts = self.plan.amounts(values)
        if self.model:
            with one_thread():
                scores = self._modelled_scores(self.model, amounts)
        else:
            scores = self.plan.goals.scores(book.results | self.plan.computed(amounts))
        is_open = (book.under_way | scores.failed) & ~book.failed
        scores.objectives[book.failed] = np.nan
        counts = (book.measured & bool(self.model)) | ~self.plan.is_outside(book.amounts)
        record = Evaluations(self.space, values, scores)[counts & ~is_open]
        return Experiment(record, values[counts & is_open], noisy=True)

    def _modelled_scores(self, model: Model, amounts: Floats) -> Scores:
        """The results on the scales of their models, which carry them over to these `amounts` and fill their gaps."""
        beliefs = model.beliefs(amounts)
        outputs = {name: belief.centre for name, belief in beliefs.items()}
        if self.objectives == 1:  # a search for a front takes each value at its word, so it gets no luck to chase
            for name, belief in model.beliefs(self.book.amounts).items():
                if name in self.book.results:
                    outputs[name] = outputs[name] + np.nan_to_num(belief.warp(self.book.results[name]) - belief.centre)
        constraints = []
        for name, belief in model.beliefs(amounts, self.plan.cautious).items():
            if limit := self.plan.goals.limits.get(name):
                margin = MARGIN * belief.scale  # so that the trials fall where an answer may lie
                if limit.min is not None:
                    constraints.append(belief.warp(limit.min) - outputs[name] + margin)
                if limit.max is not None:
                    constraints.append(outputs[name] - belief.warp(limit.max) + margin)
        objectives = Goals(self.plan.goals.objectives).scores(outputs).objectives
        return Scores(objectives, np.column_stack(constraints) if constraints else None)

    def explain(self, suggestions: Suggestions) -> None:
        """Add the predictions, the best setting so far, and whether to go on."""
        suggestions.sheet = run_sheet(self.plan, self.table, suggestions.settings)
        with one_thread():
            details, notes = findings.state(self.plan, self.book, self.model)
            if self.model and suggestions.settings:
                amounts = self.plan.amounts(suggestions.values)
                suggestions.outputs = self.model.intervals(amounts)
                suggestions.chance = self.model.chance(amounts) if self.constrained else None
                notes.insert(0, f"In brackets are {LEVEL:.0%} intervals for the mean of many readings.")
        if isinstance(self.table, NoRows):
            notes.insert(0, f"{self.table}.")
        suggestions.details |= details
        suggestions.notes += notes

    def conclude(self, result: Result, solve: Solve) -> None:
        if (model := self.model) is None:
            return
        plan = self.plan
        with one_thread():
            details, notes = findings.state(plan, self.book, model)
            result.details |= details | {"objectives": list(plan.goals.objectives)}
            if result.feasible:
                entries = result.front or result.top
                answers = plan.amounts(np.array([self.space.row(entry["solution"]) for entry in entries]))
                result.files["settings.csv"] = findings.settings_csv(model, answers)
                anchor = answers[len(answers) // 2 if result.front else 0]
                if not result.front:
                    result.details["predicted"] = findings.predicted(model, anchor)
                    result.notes.append(f"By the model: {findings.outlook(model, anchor)}.")
            else:
                result.notes.append("By the model, no setting is sure to keep the limits.")
                anchor = self.book.amounts[model.chance(self.book.amounts).argmax()]
            result.notes += notes
            result.details["surfaces"] = [self._surface(model).sections(anchor, is_answer=result.feasible)]
        if result.front:
            measured = self.book.results | plan.computed(self.book.amounts)
            columns = np.column_stack([measured[name] for name in plan.goals.objectives])[self.book.measured]
            result.details["measured"] = columns[~np.isnan(columns).any(axis=1)].tolist()

    def _surface(self, model: Model) -> Surface:
        goals = self.plan.goals
        return Surface(
            axes=[Axis(each.name, *each.range, each.labels) for each in self.plan.settings],
            predict=model.intervals,
            interval=f"{LEVEL:.0%} interval for the mean of many readings",
            cuts=self.book.amounts[self.book.measured],
            failed=self.book.amounts[self.book.failed],
            mapped=list(goals.objectives),
            limits={name: (limit.min, limit.max) for name, limit in goals.limits.items()},
        )
