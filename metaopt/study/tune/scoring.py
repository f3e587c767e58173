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
from metaopt.study.plan.stored import run_key
from metaopt.study.tune.candidates import ORIGINAL, Candidate, Candidates

NO_ANSWER = 10.0  # as a score, far worse than any answer


class Scorer(Problem):
    """How a candidate does beside the original recipe, on a scale that all problems share. Below 0 is better."""

    def __init__(
        self, candidates: Candidates, rows: list[int], seeds: list[int], repeats: int, pool: Pool, journal: Journal
    ) -> None:
        """The original runs on the problems at `rows` with all `seeds`, and a candidate with the first `repeats`."""
        self.space = Space(candidates.parameters.variables)
        self.tried: dict[Candidate, float] = {}
        self._candidates = candidates
        self._seeds = seeds[:repeats]
        self._pool = pool
        self._journal = journal
        self._problems = {row: candidates.grid.plan.problems[row] for row in rows}
        self._original = self._outcomes([ORIGINAL], seeds)
        for row, outcomes in self._original.items():
            if outcomes.problem.lacks_reference:  # every candidate is measured from the point beyond the original's
                reference = outcomes.reference * outcomes.problem.signs
                self._problems[row] = replace(outcomes.problem, sampled_reference=reference.tolist())

    def evaluate(self, values: Values) -> Floats:
        rounded = self._candidates.parameters.rounded
        points = map(self.space.solution, values)
        candidates = [tuple((name, rounded(name, value)) for name, value in point.items()) for point in points]
        scores = self.scores(candidates, self._seeds)
        self.tried.update(zip(candidates, scores.tolist(), strict=True))
        return scores

    def scores(self, candidates: Sequence[Candidate], seeds: Sequence[int]) -> Floats:
        """Each candidate's mean over the problems and these seeds."""
        by_problem = [_behind(runs, self._original[row]) for row, runs in self._outcomes(candidates, seeds).items()]
        scores: Floats = np.mean(by_problem, axis=(0, 2))
        return scores

    def _outcomes(self, candidates: Sequence[Candidate], seeds: Sequence[int]) -> dict[int, Outcomes]:
        keys = {candidate: self._candidates.key(candidate) for candidate in candidates}
        jobs = {
            (row, candidate, seed): run_key(problem.key, key, seed)
            for candidate, key in keys.items()
            for row, problem in self._problems.items()
            for seed in seeds
        }
        self._journal.complete(self._pool, Candidates.run, jobs)
        outcomes = {}
        for row, problem in self._problems.items():
            records = [[self._journal[jobs[row, candidate, seed]] for seed in seeds] for candidate in candidates]
            outcomes[row] = Outcomes(problem, records, self._candidates.grid.plan.tolerance)
        return outcomes


def _behind(runs: Outcomes, original: Outcomes) -> Floats:
    """Decades of gap, or else standard deviations, behind the original; damped, so that no one problem decides."""
    by_gaps = original.has_optimum and not original.is_optimum_beaten
    if by_gaps:
        gaps = runs.costs - runs.sign * runs.stated_optima
        least_gap = max(runs.tolerance, 1e-300)
        ours = np.log10(np.maximum(gaps, least_gap))
        theirs = np.log10(np.maximum(original.gaps, least_gap))
    else:
        ours = runs.costs
        theirs = original.costs
    theirs = theirs[np.isfinite(theirs)] if np.isfinite(theirs).any() else np.zeros(1)
    unit = 1 if by_gaps else theirs.std() or 1e-3 * abs(theirs[0]) or 1
    behind = np.arcsinh((ours - np.median(theirs)) / unit)
    return np.asarray(np.nan_to_num(behind, nan=NO_ANSWER).clip(-NO_ANSWER, NO_ANSWER))
