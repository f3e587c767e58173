"""The runs on one problem, as arrays with a row per optimizer and a column per seed."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats

from metaopt.core.arrays import Bools, Floats
from metaopt.core.pareto import default_reference, hypervolume
from metaopt.study.analysis.statistics import merge_rounding
from metaopt.study.execute.trial import Record
from metaopt.study.plan.grid import ProblemPlan

TARGETS = 41


class Outcomes:
    def __init__(self, problem: ProblemPlan, records: list[list[Record]], tolerance: float) -> None:
        self.problem, self.records, self.tolerance = problem, records, tolerance
        self.is_front = len(problem.signs) > 1
        self.sign = -1.0 if self.is_front else problem.signs[0]  # a hypervolume is maximised
        self.values = self._hypervolumes() if self.is_front else self.field("value")  # NaN without an answer
        self.costs: Floats = np.where(np.isnan(self.values), np.inf, self.sign * self.values)
        self.spent = self.field("evaluations") + self.field("work")
        own = np.fmax.reduce(self.field("optimum"), axis=0)
        self.optima: Floats = own if problem.optimum is None else np.full_like(own, problem.optimum)  # by seed
        if self.is_front and problem.reference is None:
            self.optima[:] = np.nan  # a best hypervolume holds for one reference point only
        self.has_optimum = bool(np.isfinite(self.optima).any())

    def field(self, name: str) -> Floats:
        return np.array([[record[name] for record in row] for row in self.records], float)

    @cached_property
    def reference(self) -> Floats:
        """The corner for hypervolumes, as costs. Each run's own would make them incomparable."""
        signs = np.array(self.problem.signs)
        if self.problem.reference is not None:
            return np.array(self.problem.reference * signs, float)
        fronts = [record["front"] * signs for row in self.records for record in row if len(record["front"])]
        return default_reference(np.vstack(fronts or [signs * 0]))

    def _hypervolumes(self) -> Floats:
        def volume(front: Floats) -> float:
            return hypervolume(front * self.problem.signs, self.reference) if len(front) else np.nan

        return np.array([[volume(record["front"]) for record in row] for row in self.records])

    @cached_property
    def gaps(self) -> Floats:
        return self.costs - self.sign * self.optima

    @cached_property
    def goals(self) -> Floats:
        """By seed, the cost that counts as a success: the budget's target, or else the optimum. NaN without either."""
        if self.problem.target is not None:
            return np.full(len(self.optima), self.sign * self.problem.target)
        return self.sign * self.optima + self.tolerance

    @cached_property
    def successes(self) -> Bools:
        return self.costs <= self.goals

    def evaluations_per_success(self, row: int) -> float:
        """The expected running time: what all runs spent until they succeeded or ended, per success."""
        if self.is_front or not self.successes[row].any():
            return np.nan
        spent = np.nan_to_num(self.spent[row])
        for seed in np.flatnonzero(self.successes[row]):
            history = self.records[row][seed]["history"]
            spent[seed] = history[self.sign * history[:, 2] <= self.goals[seed], 0].min(initial=spent[seed])
        return float(spent.sum() / self.successes[row].sum())

    @cached_property
    def levels(self) -> Floats:
        """The costs, made equal for runs that found the optimum, reached the target or differ by rounding."""
        levels = np.where(np.abs(self.gaps) <= self.tolerance, self.sign * self.optima, self.costs)
        return merge_rounding(levels if self.problem.target is None else np.maximum(levels, self.goals))

    @cached_property
    def scores(self) -> Floats:
        """What the tests compare: the levels, with runs that reached the target below it by their speed."""
        if self.problem.target is None:
            return self.levels
        return self.levels - np.where(self.successes, (1 + np.abs(self.goals)) / self.spent, 0)

    @cached_property
    def places(self) -> Floats:
        """Each optimizer's rank here, from 1: by median, and among equals by the mean rank of their runs."""
        run_ranks = stats.rankdata(self.scores, axis=0 if self.problem.paired else None).reshape(self.scores.shape)
        standing = np.column_stack([np.median(self.scores, axis=1), run_ranks.mean(axis=1)])
        places: Floats = stats.rankdata(np.unique(standing, axis=0, return_inverse=True)[1])
        return places

    def histories(self, row: int) -> list[Any]:
        return [record["history"] for record in self.records[row]]

    def progress(self, row: int, axis: int, stops: Floats) -> Floats:
        """Each run's best cost at `stops` of evaluations (axis 0) or of seconds (axis 1); a row per seed."""
        return np.array(
            [
                np.append(np.inf, self.sign * history[:, 2])[history[:, axis].searchsorted(stops, "right")]
                for history in self.histories(row)
            ]
        )

    @cached_property
    def targets(self) -> Floats:
        """For each seed, costs from the optimum up to the worst typical start, even in the logarithm of their gap.

        Where the optimum is unknown, the best value that any run found stands in for it.
        """
        found = self.costs.min(axis=0) if self.problem.paired else np.full(len(self.optima), self.costs.min())
        best = np.where(np.isfinite(self.optima), self.sign * self.optima, np.where(np.isfinite(found), found, 0))
        gaps = [
            [self.sign * history[:, 2] - best[seed] for seed, history in enumerate(self.histories(row)) if len(history)]
            for row in range(len(self.records))
        ]
        floor = self.tolerance * self.has_optimum + 1e-12 * np.abs(best).max()
        finest = min((gap[gap > floor].min(initial=np.inf) for runs in gaps for gap in runs), default=np.inf)
        widest = max((float(np.median([gap[0] for gap in runs])) for runs in gaps if runs), default=0)
        steps: Any = np.geomspace(max(finest, widest * 1e-10), widest, TARGETS - 1) if finest < widest < np.inf else []
        targets: Floats = best[:, None] + np.append(floor, steps)
        return targets

    def targets_reached(self, row: int, stops: Floats) -> Floats:
        """The share of all pairs of a run and a target that are reached within `stops` evaluations."""
        runs = zip(self.progress(row, 0, stops), self.targets, strict=True)
        share: Floats = np.mean([1 - targets.searchsorted(costs) / len(targets) for costs, targets in runs], axis=0)
        return share
