"""The runs on one problem, as arrays with a row per optimizer and a column per seed."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import stats

from metaopt.core.arrays import Bools, Floats
from metaopt.core.pareto import default_reference, hypervolume
from metaopt.study.analysis.statistics import ROUNDING, median, merge_rounding
from metaopt.study.execute.record import EVALUATIONS, VALUE, RunRecord
from metaopt.study.plan.stored import ProblemPlan


class Outcomes:
    """Values are in the problem's own direction; costs are values times `sign`, so that lower is better."""

    def __init__(self, problem: ProblemPlan, records: list[list[RunRecord]], tolerance: float) -> None:
        self.problem = problem
        self.records = records
        self.tolerance = max(tolerance, problem.precision)
        self.sign = -1.0 if problem.is_front else problem.signs[0]  # a hypervolume is maximised
        self.measure = "hypervolume" if problem.is_front else "best value"

    def field(self, name: str) -> Floats:
        """A number of each record; NaN where it is unknown."""
        return np.array([[getattr(record, name) for record in row] for row in self.records], float)

    @cached_property
    def values(self) -> Floats:
        """Each run's best value, or the hypervolume of its front; NaN without an answer."""
        if not self.problem.is_front:
            return self.field("value")
        return np.array([[self._hypervolume(record.front) for record in row] for row in self.records])

    @cached_property
    def costs(self) -> Floats:
        """Infinite without an answer."""
        return np.where(np.isnan(self.values), np.inf, self.sign * self.values)

    @cached_property
    def spent(self) -> Floats:
        """The evaluations, with the work that operators charged."""
        return self.field("evaluations") + self.field("work")

    @cached_property
    def fronts(self) -> list[Floats]:
        """The fronts of all runs that have one, as costs."""
        return [record.front * self.problem.signs for row in self.records for record in row if len(record.front)]

    @cached_property
    def reference(self) -> Floats:
        """The point from which all hypervolumes are measured, as costs."""
        signs = np.array(self.problem.signs)
        if self.problem.lacks_reference:
            return default_reference(np.vstack(self.fronts or [np.zeros_like(signs)]))
        return np.array(signs * (self.problem.reference or self.problem.sampled_reference), float)

    def _hypervolume(self, front: Floats) -> float:
        return hypervolume(front * self.problem.signs, self.reference) if len(front) else np.nan

    @cached_property
    def stated_optima(self) -> Floats:
        """By seed, the optimum as the study or else the problem gives it; NaN if neither does."""
        own: Floats = np.fmax.reduce(self.field("optimum"), axis=0)
        if self.problem.is_front and self.problem.reference is None:
            return np.full_like(own, np.nan)  # a best hypervolume holds for one reference point only
        return own if self.problem.optimum is None else np.full_like(own, self.problem.optimum)

    @cached_property
    def is_optimum_beaten(self) -> bool:
        """Whether some run shows that the stated optimum is none."""
        margin = self.tolerance + ROUNDING * np.abs(self.stated_optima)
        return bool((self.costs < self.sign * self.stated_optima - margin).any())

    @cached_property
    def optima(self) -> Floats:
        """The optima that gaps and successes refer to. A beaten one stays only if the study itself asks for it."""
        if self.is_optimum_beaten and self.problem.optimum is None:
            return np.full_like(self.stated_optima, np.nan)
        return self.stated_optima

    @property
    def has_optimum(self) -> bool:
        """Whether there are gaps."""
        return bool(np.isfinite(self.optima).any())

    @cached_property
    def gaps(self) -> Floats:
        """How far each run is behind the optimum; 0 within the problem's precision."""
        gaps = self.costs - self.sign * self.optima
        return np.where(np.abs(gaps) < self.problem.precision, 0, gaps)

    @property
    def counts_errors(self) -> bool:
        """Whether the rules of its suite ask for errors, where other tables give values."""
        return self.problem.precision > 0 and self.has_optimum

    @property
    def reported_costs(self) -> Floats:
        """The costs, with the optimum in place of those within the problem's precision of it."""
        return np.where(self.gaps == 0, self.sign * self.optima, self.costs)

    @cached_property
    def goals(self) -> Floats:
        """By seed, the cost that counts as a success: the budget's target, or else the optimum. NaN without either."""
        if self.problem.target is not None:
            return np.full(len(self.optima), self.sign * self.problem.target)
        return self.sign * self.optima + self.tolerance

    @cached_property
    def successes(self) -> Bools:
        """Which runs reached their goal."""
        return self.costs <= self.goals

    def evaluations_per_success(self, row: int) -> float:
        """The expected running time: what all runs spent until they succeeded or ended, per success."""
        if self.problem.is_front or not self.successes[row].any():
            return np.nan
        spent = np.nan_to_num(self.spent[row])
        for column in np.flatnonzero(self.successes[row]):
            history = self.histories[row][column]
            has_succeeded = self.sign * history[:, VALUE] <= self.goals[column]
            spent[column] = history[has_succeeded, EVALUATIONS].min(initial=spent[column])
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
        bonus = (1 + np.abs(self.goals)) / np.maximum(self.spent, 1)
        return self.levels - np.where(self.successes, bonus, 0)

    @cached_property
    def places(self) -> Floats:
        """Each optimizer's rank here, from 1: by median, and among equals by the mean rank of their runs."""
        run_ranks = stats.rankdata(self.scores, axis=0 if self.problem.paired else None).reshape(self.scores.shape)
        medians = median(self.scores)
        medians[np.isnan(medians)] = np.inf  # half of the runs have no answer
        _, standing = np.unique(np.column_stack([medians, run_ranks.mean(axis=1)]), axis=0, return_inverse=True)
        places: Floats = stats.rankdata(standing)
        return places

    @property
    def best_first(self) -> list[int]:
        """The optimizers' rows, by their places."""
        return list(map(int, np.argsort(self.places, kind="stable")))

    @cached_property
    def histories(self) -> list[list[Floats]]:
        """Each run's improvements, which end with its entry in `values`."""
        return [[self._history(row, column) for column in range(len(runs))] for row, runs in enumerate(self.records)]

    def _history(self, row: int, column: int) -> Floats:
        record = self.records[row][column]
        value = self.values[row, column]
        # A run measures its own hypervolume from its own reference point, which compares with no other.
        history = record.history[:0] if self.problem.is_front else record.history
        if math.isnan(value) or (len(history) and math.isclose(history[-1, VALUE], value)):
            return history
        return np.vstack([history, np.array([self.spent[row, column], record.seconds, value], float)])

    def progress(self, row: int, axis: int, stops: Floats) -> Floats:
        """Each run's best cost at `stops` on the `axis` EVALUATIONS or SECONDS; a row per seed."""
        curves = []
        for history in self.histories[row]:
            costs = np.append(np.inf, self.sign * history[:, VALUE])
            curves.append(costs[history[:, axis].searchsorted(stops, "right")])
        return np.array(curves)


class Distances(Outcomes):
    """The same runs of a problem with several objectives, valued by their IGD+."""

    def __init__(self, fronts: Outcomes) -> None:
        problem = replace(fronts.problem, signs=[1.0], optimum=0.0, precision=0)
        super().__init__(problem, fronts.records, fronts.tolerance)
        self.measure = "IGD+"

    @cached_property
    def values(self) -> Floats:
        return self.field("igd_plus")

    @property
    def is_known(self) -> bool:
        """Whether every front was measured. One that was stored before its true front was known is not."""
        distances = [record.igd_plus for row in self.records for record in row if len(record.front)]
        return bool(distances) and None not in distances
