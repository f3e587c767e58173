"""What the trials so far say about any setting."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from metaopt import Bools, Floats, Goals, Ints, Scores
from metaopt.models import GaussianProcess
from metaopt_problems.trials.logbook import Logbook
from metaopt_problems.trials.plan import Plan
from metaopt_problems.trials.response import MOST_FITTED, TINY, Belief, Response

LEVEL = 0.9  # of the intervals
SURE = 0.9  # the chance with which an answer keeps each limit
RISK = 0.3  # the highest chance of failing that an answer may have
ROUNDING = 1e-9  # 220 x 0.08 x 0.7 must count as 12.32
SLIP = 8  # standard deviations
ROUNDING_OF_READINGS = 0.01  # of their span, at least
HOPE = 2.0  # standard deviations by which a trial may turn out better than predicted
DRAWS = 64
# A gain is negligible below this share of a reading's scatter, or of the span of the results.
NEGLIGIBLE_OF_SCATTER = 0.25
NEGLIGIBLE_OF_SPAN = 0.005


@dataclass(frozen=True)
class Model:
    """A response for each measured output, and a process for where trials fail. Points are rows of amounts."""

    plan: Plan
    book: Logbook
    responses: dict[str, Response]
    failures: GaussianProcess | None

    @classmethod
    def fit(cls, plan: Plan, book: Logbook) -> Model | None:
        """None while some output has too few results."""
        known = {name: ~np.isnan(results) for name, results in book.results.items()}
        if min(map(np.sum, known.values())) < plan.fewest_results:
            return None
        unordered, positive = _kinds(plan, book)
        responses = {
            name: Response.fit(book.amounts[rows], book.results[name][rows], unordered, positive)
            for name, rows in known.items()
        }
        failures = None
        if book.failed.any():
            rows = np.flatnonzero(~book.under_way)[-2 * MOST_FITTED :]
            failures = GaussianProcess(book.amounts[rows], book.failed[rows], categorical=unordered, noisy=True)
        return cls(plan, book, responses, failures)

    def beliefs(self, amounts: Floats, of_one_reading: bool = False) -> dict[str, Belief]:
        """About every output that the goals name."""
        beliefs = {name: response.belief(amounts, of_one_reading) for name, response in self.responses.items()}
        for name, values in self.plan.computed(amounts).items():
            is_log = self.plan.is_positive(name)
            beliefs[name] = Belief(np.log(np.maximum(values, TINY)) if is_log else values, 0 * values, is_log=is_log)
        return {name: beliefs[name] for name in self.plan.goals.names}

    def intervals(self, amounts: Floats) -> dict[str, Floats]:
        """For each output three columns: the prediction, and the ends of the interval for its true value."""
        intervals = {name: belief.interval(LEVEL) for name, belief in self.beliefs(amounts).items()}
        intervals |= {name: np.tile(values[:, None], 3) for name, values in self.plan.computed(amounts).items()}
        signs = {name: results[~np.isnan(results)] for name, results in self.book.results.items()}
        return intervals | {name: intervals[name].clip(min=0) for name, seen in signs.items() if seen.min() >= 0}

    def risk(self, amounts: Floats) -> Floats:
        """The chance that a trial fails."""
        return self.failures.predict(amounts)[0].clip(0, 1) if self.failures else np.zeros(len(amounts))

    def chance(self, amounts: Floats) -> Floats:
        """The chance that a trial does not fail, and keeps all limits."""
        beliefs = self.beliefs(amounts, self.plan.cautious)
        within = [beliefs[name].chance_within(limit.min, limit.max) for name, limit in self.plan.goals.limits.items()]
        return np.asarray(np.prod([1 - self.risk(amounts), *within], axis=0))

    def scores(self, amounts: Floats) -> Scores:
        """The predicted objectives, and a constraint for each limit that holds where the limit surely does."""
        beliefs = self.beliefs(amounts, self.plan.cautious)
        exact = self.plan.computed(amounts)
        constraints = [self.risk(amounts) - RISK] if self.failures else []
        for name, limit in self.plan.goals.limits.items():
            for share in (1 - SURE, SURE):
                constraints += [excess - ROUNDING for excess in limit.excesses(beliefs[name].quantile(share))]
        outputs = {name: belief.quantile(0.5) for name, belief in beliefs.items()} | exact
        scores = Goals(self.plan.goals.objectives).scores(outputs)
        scores.constraints = np.column_stack(constraints) if constraints else None
        return scores

    def hopelessness(self, amounts: Floats) -> list[Floats]:
        """Columns that are above 0 where a trial is all but sure to break a limit, or to be worse than the best."""
        beliefs = self.beliefs(amounts, self.plan.cautious)
        columns = [
            np.minimum(*both)
            for name, limit in self.plan.goals.limits.items()
            if name in self.responses
            for both in zip(*(limit.excesses(beliefs[name].quantile(end)) for end in (1 - SURE, SURE)), strict=True)
        ]
        if len(self.plan.goals.objectives) == 1:
            centre, scale = self._costs(np.vstack([self.best, amounts]))
            columns.append((centre[1:] - HOPE * scale[1:] - centre[0])[:, 0] - ROUNDING)
        return columns

    @cached_property
    def tried(self) -> Floats:
        """The distinct settings within the ranges that gave results, and never failed."""
        book = self.book
        has_failed = (book.amounts[:, None] == book.amounts[book.failed]).all(axis=2).any(axis=1)
        return np.unique(book.amounts[book.measured & ~has_failed & ~self.plan.is_outside(book.amounts)], axis=0)

    @cached_property
    def best(self) -> Floats:
        """Of the settings tried, those that surely keep the limits and that no other of these is predicted to beat."""
        if not len(self.tried):
            return self.tried
        safe: Floats = self.tried[self.scores(self.tried).violation == 0]
        return safe[_undominated(self._costs(safe)[0])] if len(safe) else safe

    def gain(self, candidates: Floats) -> float:
        """The most that any of the `candidates` is expected to gain on the `best`, with 1 being negligible."""
        centre, scale = self._costs(candidates)
        draws = np.random.default_rng(0).standard_normal((DRAWS // 2, 1, centre.shape[1]))
        costs = centre + np.vstack([draws, -draws]) * scale
        lead = np.full(costs.shape[:2], np.inf)
        for best in self._costs(self.best)[0]:
            lead = np.minimum(lead, ((best - costs) / self._negligible()).max(axis=2))
        return float((lead.clip(min=0).mean(axis=0) * self.chance(candidates)).max())

    def slips(self, name: str) -> Bools:
        """Which trial, if any, has a result that the others make all but impossible.

        A slip bends the model towards itself, so the suspect is held against a model that has not seen it.
        """
        results = self.book.results[name]
        rows = np.flatnonzero(~np.isnan(results))
        is_slip = np.zeros(len(results), bool)
        error, sd = self.responses[name].process.leave_one_out()
        if len(rows) >= 2 * self.plan.fewest_results:
            suspect = rows[np.abs(error / (sd + TINY)).argmax()]
            others = rows[rows != suspect]
            response = Response.fit(self.book.amounts[others], results[others], *_kinds(self.plan, self.book))
            belief = response.belief(self.book.amounts[[suspect]], of_one_reading=True)
            least = ROUNDING_OF_READINGS * np.ptp(belief.warp(results[others]))
            gap = abs(belief.warp(results[suspect]) - belief.centre[0])
            is_slip[suspect] = gap > SLIP * max(belief.scale[0], least)
        return is_slip

    def _costs(self, amounts: Floats) -> tuple[Floats, Floats]:
        """The centres and the scales of the objectives, a column each, with lower being better."""
        beliefs = self.beliefs(amounts)
        objectives = self.plan.goals.objectives
        centres = [beliefs[name].centre * (1 if way == "minimize" else -1) for name, way in objectives.items()]
        return np.column_stack(centres), np.column_stack([beliefs[name].scale for name in objectives])

    def _negligible(self) -> Floats:
        span = np.ptp(self._costs(self.tried)[0], axis=0)
        scatter = [self.responses[name].scatter if name in self.responses else 0 for name in self.plan.goals.objectives]
        return np.asarray(np.maximum(NEGLIGIBLE_OF_SCATTER * np.array(scatter), NEGLIGIBLE_OF_SPAN * span) + TINY)


def _kinds(plan: Plan, book: Logbook) -> tuple[Bools, Bools]:
    """Which settings are unordered, and which are numbers above 0."""
    unordered = np.array([setting.is_unordered for setting in plan.settings])
    lowest = np.vstack([book.amounts, [setting.range[0] for setting in plan.settings]]).min(axis=0)
    return unordered, (lowest > 0) & ~unordered


def _undominated(costs: Floats) -> Ints:
    """The rows that no other one beats or equals in every column, ordered by the first."""
    kept: list[int] = []
    for row in np.lexsort(costs.T[::-1]):
        if not (costs[kept] <= costs[row]).all(axis=1).any():
            kept.append(row)
    return np.array(kept)
