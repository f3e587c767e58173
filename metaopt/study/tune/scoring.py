"""The objective of a tuner."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.problem import Problem
from metaopt.core.space import Space, Values
from metaopt.study.analysis.outcomes import Outcomes
from metaopt.study.execute.journal import Journal
from metaopt.study.execute.pools import Pool
from metaopt.study.plan.grid import run_key
from metaopt.study.tune.candidates import Setting, Trials

NO_ANSWER = 10.0  # as a score, far worse than any answer


class Scorer(Problem):
    """The tuner's objective: how a recipe does beside the original, on a scale that all problems share."""

    def __init__(self, trials: Trials, rows: list[int], seeds: list[int], pool: Pool, journal: Journal) -> None:
        self.trials, self.rows, self.seeds, self.pool, self.journal = trials, rows, seeds, pool, journal
        self.space = Space(trials.knobs.variables)
        self.plans = {row: trials.grid.plan.problems[row] for row in rows}
        self.tried: dict[Setting, float] = {}
        self.original = self._outcomes([()], seeds)
        for row, outcomes in self.original.items():
            if outcomes.is_front:  # every later hypervolume must share this corner
                self.plans[row] = replace(self.plans[row], reference=list(outcomes.reference * outcomes.problem.signs))

    def _outcomes(self, settings: Sequence[Setting], seeds: Sequence[int]) -> dict[int, Outcomes]:
        keys = {setting: self.trials.key(setting) for setting in settings}
        jobs = {
            (row, setting, seed): run_key(plan.key, key, seed)
            for setting, key in keys.items()
            for row, plan in self.plans.items()
            for seed in seeds
        }
        self.journal.complete(self.pool, Trials.run, jobs)
        outcomes = {}
        for row, plan in self.plans.items():
            records = [[self.journal[jobs[row, setting, seed]] for seed in seeds] for setting in settings]
            outcomes[row] = Outcomes(plan, records, self.trials.grid.plan.tolerance)
        return outcomes

    def scores(self, settings: Sequence[Setting], seeds: Sequence[int]) -> Floats:
        outcomes = self._outcomes(settings, seeds)
        scores: Floats = np.mean([_relative(outcomes[row], self.original[row]) for row in self.rows], axis=(0, 2))
        return scores

    def evaluate(self, values: Values) -> Floats:
        rounded, points = self.trials.knobs.rounded, map(self.space.solution, values)
        settings = [tuple((name, rounded(name, value)) for name, value in point.items()) for point in points]
        scores = self.scores(settings, self.seeds[: self.trials.repeats])
        self.tried.update(zip(settings, scores.tolist(), strict=True))
        return scores


def _relative(runs: Outcomes, original: Outcomes) -> Floats:
    """Decades of gap, or else standard deviations, behind the original; damped, so that no one problem decides."""
    if runs.has_optimum:
        ours, theirs = (np.log10(np.maximum(each.gaps, max(runs.tolerance, 1e-300))) for each in (runs, original))
    else:
        ours, theirs = runs.costs, original.costs
    theirs = theirs[np.isfinite(theirs)] if np.isfinite(theirs).any() else np.zeros(1)
    unit = 1 if runs.has_optimum else theirs.std() or 1e-3 * abs(theirs[0]) or 1
    return np.nan_to_num(np.arcsinh((ours - np.median(theirs)) / unit), nan=NO_ANSWER).clip(-NO_ANSWER, NO_ANSWER)
