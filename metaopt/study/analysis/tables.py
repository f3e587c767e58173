"""The results of a study, as tables."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from metaopt.core.arrays import Floats, Ints
from metaopt.study.analysis.control import AgainstControl
from metaopt.study.analysis.duels import duels
from metaopt.study.analysis.friedman import Friedman, friedman
from metaopt.study.analysis.outcomes import Distances, Outcomes
from metaopt.study.analysis.statistics import holm, leads, median, median_interval
from metaopt.study.execute.record import RunRecord
from metaopt.study.plan.stored import Plan, run_key

MOST_IN_ALL_PAIRS = 200  # more optimizers are tested against the leaders only
MOST_MEANS_OF_BEST = 10
RUN_NAMES = ["problem", "optimizer", "seed"]
RUN_COLUMNS = [
    *RUN_NAMES, "value", "evaluations", "seconds", "status", "work", "generations", "gap", "stopped_by", "error",
    "failed_evaluations",
]  # fmt: skip


class Run(NamedTuple):
    """One run, with what the study makes of it."""

    problem: str
    optimizer: str
    seed: int
    record: RunRecord
    value: float
    gap: float
    history: Floats

    @property
    def names(self) -> tuple[str, str, int]:
        """What tells it from the other runs, as in RUN_NAMES."""
        return self.problem, self.optimizer, self.seed


class Tables:
    """A study's runs as pandas DataFrames, in each problem's own direction and units."""

    def __init__(self, plan: Plan, records: Mapping[str, RunRecord]) -> None:
        self.plan = plan
        self.labels = [optimizer.label for optimizer in plan.optimizers]
        self.is_ablation = any(optimizer.ablates for optimizer in plan.optimizers)
        self.strict_alpha = plan.alpha / 5  # for claims that Holm's correction does not cover
        self.outcomes = []
        for problem in plan.problems:
            runs = [[records[run_key(problem.key, each.key, seed)] for seed in plan.seeds] for each in plan.optimizers]
            self.outcomes.append(Outcomes(problem, runs, plan.tolerance))

    def each_run(self) -> Iterator[Run]:
        """By problem, then optimizer, then seed."""
        for outcomes in self.outcomes:
            gaps = np.where(np.isnan(outcomes.values), np.nan, outcomes.gaps)
            for row, column in np.ndindex(gaps.shape):
                yield Run(
                    problem=outcomes.problem.label,
                    optimizer=self.labels[row],
                    seed=self.plan.seeds[column],
                    record=outcomes.records[row][column],
                    value=outcomes.values.item(row, column),
                    gap=gaps.item(row, column),
                    history=outcomes.histories[row][column],
                )

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row per run, with the numbers among its details. `value` is missing where there is no answer."""
        counts = dict.fromkeys(("evaluations", "generations", "failed_evaluations"), "Int64")
        return pd.DataFrame(map(_run_row, self.each_run())).astype(counts | {"seconds": float})

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per problem and optimizer. Runs without an answer count as the worst, so they leave no mean."""
        return _stacked([_summary_columns(outcomes, self.labels) for outcomes in self.outcomes])

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row per problem and pair of optimizers. `winner` is missing unless `p_holm` is below `alpha`.

        `effect` is the chance that `first` does better, and `lead` the median by which it does, seed by seed.
        Of more than 200 optimizers, only the best overall and the best on the problem meet all the others.
        """
        pairs = self.duels.drop(columns="ahead")
        pairs.insert(5, "p_holm", holm(pairs["p"].to_numpy(float), self.test_count))
        pairs["winner"] = self.duels["ahead"].where(pairs["p_holm"] < self.plan.alpha)
        return pairs

    @cached_property
    def duels(self) -> pd.DataFrame:
        """`pairs` before any correction: `ahead` is the one whom the test favours, however slightly."""
        return _stacked([_duel_columns(each, self.labels, *self._rivals(each)) for each in self.outcomes])

    @property
    def test_count(self) -> int:
        """The number of tests that Holm's correction covers."""
        if self.is_ablation:
            return len(self.duels)
        return len(self.outcomes) * len(self.labels) * (len(self.labels) - 1) // 2

    def _rivals(self, outcomes: Outcomes) -> tuple[Ints, Ints]:
        """The rows of the first and of the second optimizer of each pair."""
        if self.is_ablation:
            pairs = [
                (self.labels.index(variant.ablates), row)
                for row, variant in enumerate(self.plan.optimizers)
                if variant.ablates
            ]
        elif len(self.labels) > MOST_IN_ALL_PAIRS:
            leaders = (int(self.places.mean(axis=0).argmin()), outcomes.best_first[0])
            others = range(len(self.labels))
            pairs = sorted({(min(one, other), max(one, other)) for one in leaders for other in others if other != one})
        else:
            return np.triu_indices(len(self.labels), 1)
        first, second = np.transpose(pairs)
        return first, second

    @cached_property
    def places(self) -> Floats:
        """The optimizers' ranks, with a row per problem."""
        return np.array([outcomes.places for outcomes in self.outcomes])

    @cached_property
    def friedman(self) -> Friedman | None:
        """The test across problems, if there are several problems and several optimizers."""
        return friedman(self.places, self.plan.alpha) if min(self.places.shape) > 1 else None

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """A row per optimizer, best first: its mean rank over the problems, and the pairwise tests won and lost."""
        decided = self.pairs.dropna(subset="winner")
        losers = decided["first"].where(decided["first"] != decided["winner"], decided["second"])
        ranks = pd.DataFrame({"optimizer": self.labels, "mean_rank": self.places.mean(axis=0)})
        for column, names in (("wins", decided["winner"]), ("losses", losers)):
            ranks[column] = names.value_counts().reindex(self.labels, fill_value=0).to_numpy()
        return ranks.sort_values(["mean_rank", "losses"], kind="stable", ignore_index=True)

    @cached_property
    def against_control(self) -> dict[str, AgainstControl]:
        """By the suffix of their files: the values, and IGD+ on the problems that have a true front."""
        distances = [Distances(each) for each in self.outcomes if each.problem.is_front]
        known: list[Outcomes] = [each for each in distances if each.is_known]
        measured = {"": self.outcomes, "-igd-plus": known}
        control = self.plan.control or self.labels[0]
        return {
            suffix: AgainstControl(problems, self.labels, control, self.plan.alpha)
            for suffix, problems in measured.items()
            if problems
        }

    @property
    def comparison(self) -> pd.DataFrame:
        """A row per problem and optimizer: `mean`, `sd`, `rank`, and the `sign` of its test against the control."""
        return self.against_control[""].by_problem

    @property
    def post_hoc(self) -> pd.DataFrame:
        """A row per optimizer: the control's `wins`, `ties` and `losses` against it, and the test of its mean rank."""
        return self.against_control[""].overall

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row per improvement of a run, about 400 at most. The last one holds the run's `value`."""
        rows = [(*run.names, *mark) for run in self.each_run() for mark in run.history.tolist()]
        return pd.DataFrame(rows, columns=[*RUN_NAMES, "evaluations", "seconds", "value"])

    @cached_property
    def operators(self) -> pd.DataFrame:
        """A row per run and operator: the evaluations that it caused, its new best values, and its time."""
        figures = ("evaluations", "improvements", "seconds")
        rows = [
            (*run.names, name, *(account[figure] for figure in figures))
            for run in self.each_run()
            for name, account in run.record.operators.items()
        ]
        return pd.DataFrame(rows, columns=[*RUN_NAMES, "operator", *figures])


def _stacked(blocks: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.concat(map(pd.DataFrame, blocks), ignore_index=True)


def _run_row(run: Run) -> dict[str, Any]:
    known = dict(zip(RUN_NAMES, run.names, strict=True)) | {"value": run.value, "gap": run.gap}
    row = {name: known[name] if name in known else getattr(run.record, name) for name in RUN_COLUMNS}
    if run.record.igd_plus is not None:
        row["igd_plus"] = run.record.igd_plus
    top = run.record.top
    for size in range(2, len(top) + 1) if len(top) <= MOST_MEANS_OF_BEST else [len(top)]:
        row[f"mean_of_best_{size}"] = sum(top[:size]) / size
    for name, value in run.record.details.items():
        if name != "hypervolume":  # from the run's own reference point
            row[f"details.{name}" if name in row else name] = value
    return row


def _summary_columns(outcomes: Outcomes, labels: list[str]) -> dict[str, Any]:
    costs = outcomes.costs
    lacks_answers = np.isnan(outcomes.values).any(axis=1)

    def known(statistic: Floats) -> Floats:
        """NaN where it falls on a run without an answer."""
        return np.where(lacks_answers & (statistic == np.inf), np.nan, statistic)

    best_end, worst_end = median_interval(costs)
    with np.errstate(all="ignore"):
        mean = costs.mean(axis=1)
        deviation = costs.std(axis=1, ddof=1) if costs.shape[1] > 1 else np.nan
    levels = {
        "median": median(costs),
        "median_low": best_end if outcomes.sign > 0 else worst_end,
        "median_high": worst_end if outcomes.sign > 0 else best_end,
        "mean": mean,
        "best": costs.min(axis=1),
        "worst": costs.max(axis=1),
    }
    statuses = np.array([[record.status for record in row] for row in outcomes.records])
    return {
        "problem": outcomes.problem.label,
        "optimizer": labels,
        "rank": outcomes.places,
        **{name: outcomes.sign * known(level) for name, level in levels.items()},
        "std": deviation,
        "gap": known(_median_of_known(outcomes.gaps)),
        "success": outcomes.successes.mean(axis=1) if np.isfinite(outcomes.goals).any() else np.nan,
        "evaluations_per_success": [outcomes.evaluations_per_success(row) for row in range(len(labels))],
        "evaluations": _median_of_known(outcomes.spent),
        "seconds": _median_of_known(outcomes.field("seconds")),
        "runs": costs.shape[1],
        "infeasible": (statuses == "infeasible").sum(axis=1),
        "failed": (statuses == "failed").sum(axis=1),
        "failed_evaluations": np.nansum(outcomes.field("failed_evaluations"), axis=1).astype(int),
    }


def _median_of_known(numbers: Floats) -> Floats:
    known = (row[~np.isnan(row)] for row in numbers)
    return np.array([median(row) if len(row) else np.nan for row in known])


def _duel_columns(outcomes: Outcomes, labels: list[str], first: Ints, second: Ints) -> dict[str, Any]:
    names = np.array(labels, object)
    paired = outcomes.problem.paired
    result = duels(outcomes.scores[first], outcomes.scores[second], paired)
    lead = leads(outcomes.levels[first], outcomes.levels[second])
    lead_low, lead_high = median_interval(lead)
    return {
        "problem": outcomes.problem.label,
        "first": names[first],
        "second": names[second],
        "test": "Wilcoxon" if paired else "Mann-Whitney",
        "p": result.p,
        "effect": result.effect,
        "effect_low": result.low,
        "effect_high": result.high,
        "lead": median(lead),
        "lead_low": lead_low,
        "lead_high": lead_high,
        "ahead": names[np.where(result.first_leads, first, second)],
    }
