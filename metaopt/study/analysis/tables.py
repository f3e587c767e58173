"""The results of a study, as tables."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from metaopt.core.arrays import Floats
from metaopt.study.analysis.outcomes import Outcomes
from metaopt.study.analysis.statistics import ALPHA, Friedman, duel, friedman, holm, leads, median_interval
from metaopt.study.execute.trial import Record
from metaopt.study.plan.grid import Plan, run_key

PAIR_COLUMNS = "problem first second test p effect effect_low effect_high lead lead_low lead_high ahead".split()  # noqa: SIM905


class Tables:
    """A finished study. Its tables are pandas DataFrames, in each problem's own direction and units."""

    def __init__(self, plan: Plan, records: Mapping[str, Record]) -> None:
        self.plan = plan
        self.labels = [optimizer.label for optimizer in plan.optimizers]
        self.outcomes = [
            Outcomes(
                problem,
                [[records[run_key(problem.key, each.key, seed)] for seed in plan.seeds] for each in plan.optimizers],
                plan.tolerance,
            )
            for problem in plan.problems
        ]
        self.is_ablation = any(optimizer.ablates for optimizer in plan.optimizers)

    def each_run(self) -> Iterator[tuple[dict[str, Any], Record, Outcomes, tuple[int, int]]]:
        """Every run's names, its record, and where it stands in its problem's arrays."""
        for outcomes in self.outcomes:
            for row, label in enumerate(self.labels):
                for column, seed in enumerate(self.plan.seeds):
                    names = {"problem": outcomes.problem.label, "optimizer": label, "seed": seed}
                    yield names, outcomes.records[row][column], outcomes, (row, column)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row per run, with the numbers among its details. `value` is missing where there is no answer."""
        rows = []
        for names, record, outcomes, at in self.each_run():
            row = names | {"value": outcomes.values[at]}
            row |= {name: record[name] for name in ("evaluations", "seconds", "status", "work", "generations")}
            row |= {"gap": _finite(outcomes.gaps[at]), "stopped_by": record["stopped_by"], "error": record.get("error")}
            top = record["top"]
            sizes = range(2, len(top) + 1) if len(top) <= 10 else [len(top)]
            row |= {f"mean_of_best_{size}": sum(top[:size]) / size for size in sizes}
            details = {name: value for name, value in record["details"].items() if name != "hypervolume"}
            rows.append(row | {f"details.{name}" if name in row else name: value for name, value in details.items()})
        return pd.DataFrame(rows).astype({"evaluations": "Int64", "generations": "Int64", "seconds": float})

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per problem and optimizer. Runs without an answer count as the worst, so they leave no mean."""
        return pd.DataFrame([_summary(each, *row) for each in self.outcomes for row in enumerate(self.labels)])

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row per problem and pair of optimizers. `winner` is missing unless `p_holm` is below 0.05.

        `effect` is the chance that `first` does better, and `lead` the median by which it does, seed by seed.
        """
        if self.is_ablation:
            wholes = [optimizer.ablates for optimizer in self.plan.optimizers]
            rivals = [(self.labels.index(whole), row) for row, whole in enumerate(wholes) if whole]
        else:
            rivals = list(combinations(range(len(self.labels)), 2))
        pairs = pd.DataFrame([self._pair(each, *rows) for each in self.outcomes for rows in rivals], None, PAIR_COLUMNS)
        pairs.insert(5, "p_holm", holm(pairs["p"].to_numpy(float)))
        pairs["winner"] = pairs.pop("ahead").where(pairs["p_holm"] < ALPHA)
        return pairs

    def _pair(self, outcomes: Outcomes, row: int, other: int) -> tuple[Any, ...]:
        first, second, is_paired = outcomes.scores[row], outcomes.scores[other], outcomes.problem.paired
        *test, first_leads = duel(first, second, is_paired)
        names = outcomes.problem.label, self.labels[row], self.labels[other]
        lead = leads(outcomes.levels[row], outcomes.levels[other])
        with np.errstate(invalid="ignore"):  # between an infinite lead and an infinite lag
            typical = np.median(lead)
        name = "Wilcoxon" if is_paired else "Mann-Whitney"
        return (*names, name, *test, typical, *median_interval(lead), names[1 if first_leads else 2])

    @cached_property
    def friedman(self) -> Friedman | None:
        """The test across problems, if there are several problems and several optimizers."""
        is_possible = len(self.outcomes) > 1 and len(self.labels) > 1
        return friedman(np.array([outcomes.places for outcomes in self.outcomes])) if is_possible else None

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """A row per optimizer, best first: its mean rank over the problems, and the pairwise tests won and lost."""
        decided = self.pairs.dropna(subset="winner")
        wins, duels = decided["winner"].tolist(), [*decided["first"], *decided["second"]]
        ranks = pd.DataFrame({"optimizer": self.labels})
        ranks["mean_rank"] = np.mean([outcomes.places for outcomes in self.outcomes], axis=0)
        ranks["wins"] = [wins.count(label) for label in self.labels]
        ranks["losses"] = [duels.count(label) - wins.count(label) for label in self.labels]
        return ranks.sort_values(["mean_rank", "losses"], kind="stable", ignore_index=True)

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row per improvement of a run, at most 400 for each."""
        rows = [(*names.values(), *mark) for names, run, _, _ in self.each_run() for mark in run["history"].tolist()]
        return pd.DataFrame(rows, columns=["problem", "optimizer", "seed", "evaluations", "seconds", "value"])

    @cached_property
    def operators(self) -> pd.DataFrame:
        """A row per run and operator: the evaluations that it caused, its new best values, and its time."""
        rows = [
            (*names.values(), name, account["evaluations"], account["improvements"], account["seconds"])
            for names, record, _, _ in self.each_run()
            for name, account in record["operators"].items()
        ]
        columns = ["problem", "optimizer", "seed", "operator", "evaluations", "improvements", "seconds"]
        return pd.DataFrame(rows, columns=columns)


def _finite(number: float) -> float:
    return float(number) if np.isfinite(number) else np.nan


def _median(numbers: Floats) -> float:
    return float(np.median(known)) if len(known := numbers[~np.isnan(numbers)]) else np.nan


def _summary(outcomes: Outcomes, row: int, label: str) -> dict[str, Any]:
    costs, sign, records = outcomes.costs[row], outcomes.sign, outcomes.records[row]
    low, high = median_interval(costs)[:: int(sign)]
    with np.errstate(all="ignore"):
        levels = {"median": np.median(costs), "median_low": low, "median_high": high, "mean": costs.mean()}
        spread = costs.std(ddof=1) if len(costs) > 1 else np.nan
    levels |= {"best": costs.min(), "worst": costs.max()}
    return {
        "problem": outcomes.problem.label,
        "optimizer": label,
        "rank": outcomes.places[row],
        **{name: sign * _finite(cost) for name, cost in levels.items()},
        "std": spread,
        "gap": _finite(_median(outcomes.gaps[row])),
        "success": outcomes.successes[row].mean() if np.isfinite(outcomes.goals).any() else np.nan,
        "evaluations_per_success": outcomes.evaluations_per_success(row),
        "evaluations": _median(outcomes.spent[row]),
        "seconds": _median(np.array([record["seconds"] for record in records], float)),
        "runs": len(records),
        **{status: sum(record["status"] == status for record in records) for status in ("infeasible", "failed")},
    }
