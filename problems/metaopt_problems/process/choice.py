"""The choice of settings for one work step in one context, as a problem for any optimizer."""

import math
from dataclasses import dataclass

import numpy as np

from metaopt import (
    Bools,
    Budget,
    Categorical,
    Coding,
    Floats,
    InputError,
    Ints,
    Ordered,
    Problem,
    Scores,
    Space,
    Values,
)
from metaopt_problems.process.credible import Belief, MainEffects
from metaopt_problems.process.levels import Combinations, Levels, middle
from metaopt_problems.process.log import Log
from metaopt_problems.process.question import Question

MOST_STRATA = 200


class Choice(Problem):
    """One variable per setting. A combination that may not be recommended is infeasible."""

    direction = "maximize"
    constrained = True

    def __init__(self, spec: Question, log: Log) -> None:
        self.spec = spec
        self.log = log
        runs = len(log.good)
        bins = spec.bins or int(np.clip((runs / 10) ** (1 / len(log.settings)), 2, 6))  # some ten runs to a cell
        self.settings = [Levels.cut(column, bins, log.limits.get(column.name)) for column in log.settings]
        self.tried = Combinations(self.settings, runs)
        self.good: Ints = np.bincount(self.tried.of_run[log.good], minlength=len(self.tried))
        self.belief = self._adjusted_belief(Combinations([Levels.cut(each, 3) for each in log.confounders], runs))
        self.guess = MainEffects(self.tried.levels, self.good, self.tried.runs) if spec.untried else None
        self.network = None
        if spec.objective == "joint":
            from metaopt_problems.process.network import Network

            self.network = Network(self.settings, log.good)
        self.bounds = self.belief.quantile(self.tail)
        self._rate_factors = [self._rate_factor(column.name, column.values) for column in log.rate_factors]

        self.space = Space(
            {each.name: (Categorical if each.is_label else Ordered)(each.values) for each in self.settings}
        )
        scores = self.evaluate(self.tried.levels)
        feasible = np.flatnonzero(scores.violation == 0)
        self.ranking: Ints = feasible[np.argsort(-scores.objectives[feasible], kind="stable")]
        if len(self.ranking) and not spec.untried:
            self.optimum = float(scores.objectives[self.ranking[0]])
        choices = math.prod(len(each.values) for each in self.settings) if spec.untried else len(self.tried)
        self.suggested_budget = Budget(evaluations=min(max(2000, 50 * choices), 200_000))

    @property
    def tail(self) -> float:
        """The probability beyond either end of an interval."""
        return (1 - self.spec.confidence) / 2

    def _adjusted_belief(self, strata: Combinations) -> Belief:
        if len(strata) > MOST_STRATA:
            message = f"the confounders have {len(strata):,} combinations, and at most {MOST_STRATA} can be allowed for"
            raise InputError(message, ("confounders",))
        runs, good = np.zeros((2, len(self.tried), len(strata)), np.intp)
        np.add.at(runs, (self.tried.of_run, strata.of_run), 1)
        np.add.at(good, (self.tried.of_run, strata.of_run), self.log.good)
        return Belief.adjusted(good, runs)

    def _rate_factor(self, name: str, values: Floats) -> tuple[int | None, Floats]:
        """A setting's place and values; for another column, its median in each tried combination, then overall."""
        for place, setting in enumerate(self.settings):
            if setting.name == name:
                return place, np.array(setting.values, dtype=float)
        by_combination = values[np.lexsort((values, self.tried.of_run))]
        middles = np.cumsum(self.tried.runs) - self.tried.runs // 2 - 1
        return None, np.append(by_combination[middles], middle(values))

    def removal_rates(self, levels: Ints) -> Floats | None:
        """The removal rate of each combination, if the config asks for one."""
        if self.spec.removal_rate is None:
            return None
        index = self.tried.find(levels)
        factors = [values[index if place is None else levels[:, place]] for place, values in self._rate_factors]
        return self.spec.removal_rate.rate(factors)

    def belief_in(self, levels: Ints) -> Belief:
        """The belief in the share of good parts of each combination, tried or not."""
        index = self.tried.find(levels)
        belief = self.belief[index]
        if self.guess:
            guess = self.guess.belief(levels[index < 0])
            belief.mean[index < 0] = guess.mean
            belief.variance[index < 0] = guess.variance
        return belief

    def limit_constraints(self, levels: Ints) -> list[Floats]:
        """A column for each limited setting and each limit on the removal rate, at most 0 where it is kept."""
        limited = [(place, each) for place, each in enumerate(self.settings) if each.name in self.log.limits]
        constraints = [np.where(each.allowed[levels[:, place]], 0.0, 1.0) for place, each in limited]
        rates = self.removal_rates(levels)
        if self.spec.removal_rate and rates is not None:
            constraints += self.spec.removal_rate.constraints(rates)
        return constraints

    def evaluate(self, values: Values) -> Scores:
        index = self.tried.find(values)
        is_new: Bools = index < 0
        if self.network:
            scores = self.log.share * self.network.joint(values)
        else:
            scores = np.where(is_new, 0, self.bounds[index])
            if self.guess:
                scores[is_new] = self.guess.belief(values[is_new]).quantile(self.tail)
        can_guess = self.guess is not None and self.good.any()
        is_supported = np.where(is_new, can_guess, self.good[index] > 0)
        return Scores(scores, np.column_stack([*self.limit_constraints(values), 1.0 - is_supported]))

    def prior(self, space: Space) -> Coding | None:
        """Tried combinations, the better ranked the more often: among all, the best may be a needle in a haystack."""
        if self.guess or not len(self.ranking):
            return None
        copies = len(self.ranking) // np.arange(1, len(self.ranking) + 1)
        return AmongRows(self.tried.levels[np.sort(np.repeat(self.ranking, copies))], space.free)


@dataclass
class AmongRows:
    """Genes that pick a row of a sorted table: each chooses its column's value among the rows still in question."""

    rows: Ints
    columns: Ints

    def __post_init__(self) -> None:
        # For each column, where the block of rows that agree up to that column begins and ends.
        differs = np.logical_or.accumulate(np.diff(self.rows[:, self.columns], axis=0, prepend=-1) != 0, axis=1)
        blocks = np.cumsum(differs, axis=0).T
        self.starts: list[Ints] = [block.searchsorted(block, "left") for block in blocks]
        self.ends: list[Ints] = [block.searchsorted(block, "right") for block in blocks]

    def decode(self, genes: Floats) -> Values:
        """The row that each row of `genes` picks."""
        start = np.zeros(len(genes), np.intp)
        end = np.full(len(genes), len(self.rows))
        for gene, starts, ends in zip(genes.T, self.starts, self.ends, strict=True):
            row = np.minimum(start + (gene * (end - start)).astype(np.intp), end - 1)
            start = starts[row]
            end = ends[row]
        return self.rows[start]

    def encode(self, values: Values) -> Floats:
        """The genes of the rows that differ least from `values`."""
        rows = np.array([np.abs(self.rows - point).sum(axis=1).argmin() for point in values], np.intp)
        starts = np.column_stack([np.zeros(len(rows)), *(each[rows] for each in self.starts)])
        ends = np.column_stack([np.full(len(rows), len(self.rows)), *(each[rows] for each in self.ends)])
        middles = (starts + ends) / 2
        return np.asarray((middles[:, 1:] - starts[:, :-1]) / (ends - starts)[:, :-1])
