"""The table that papers print: every optimizer against the control, on each problem and across them all."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from metaopt.core.arrays import Bools, Floats
from metaopt.study.analysis.duels import duels
from metaopt.study.analysis.friedman import Friedman, friedman
from metaopt.study.analysis.outcomes import Outcomes
from metaopt.study.analysis.statistics import holm, merge_rounding

TOTALS = {"wins": "+", "ties": "=", "losses": "-"}  # the control's


class AgainstControl:
    """`control` is one of the `labels`. A sign is + where it is better than a rival, and - where it is worse."""

    def __init__(self, problems: Sequence[Outcomes], labels: list[str], control: str, alpha: float) -> None:
        self.problems = problems
        self.labels = labels
        self.control = control
        self.alpha = alpha
        self._row = labels.index(control)
        self._is_rival = np.arange(len(labels)) != self._row

    @property
    def control_first(self) -> list[str]:
        """The labels, in the order of a table's columns."""
        return sorted(self.labels, key=lambda label: label != self.control)

    @cached_property
    def by_problem(self) -> pd.DataFrame:
        """A row per problem and optimizer. Each `sign` rests on its own `p`; `p_holm` is corrected for them all."""
        blocks = [pd.DataFrame(self._columns(*each)) for each in zip(self.problems, self._ranks, strict=True)]
        table = pd.concat(blocks, ignore_index=True)
        is_tested = table["p"].notna()
        table["p_holm"] = np.nan
        table.loc[is_tested, "p_holm"] = holm(table["p"][is_tested].to_numpy())
        return table

    def _columns(self, outcomes: Outcomes, ranks: Floats) -> dict[str, Any]:
        scores = outcomes.scores
        test = duels(np.broadcast_to(scores[self._row], scores.shape), scores, outcomes.problem.paired)
        values = outcomes.sign * outcomes.reported_costs
        values[np.isnan(outcomes.values)] = np.nan
        with np.errstate(all="ignore"):
            # The errors keep digits that values near a large optimum would lose.
            spread = np.where(np.isnan(values), np.nan, outcomes.gaps) if outcomes.counts_errors else values
            mean = values.mean(axis=1)
            deviation = (spread - spread[:, :1]).std(axis=1, ddof=1) if values.shape[1] > 1 else np.nan
            mean_error = np.where(np.isnan(mean), np.nan, outcomes.gaps.mean(axis=1))
        return {
            "problem": outcomes.problem.label,
            "optimizer": self.labels,
            "mean": mean,
            "sd": deviation,
            "rank": ranks,
            "sign": self._signs(test.p < self.alpha, test.first_leads),
            "mean_error": mean_error,
            "no_answer": np.isnan(values).sum(axis=1),
            "p": np.where(self._is_rival, test.p, np.nan),
        }

    def _signs(self, is_decided: Bools, control_leads: Bools) -> pd.Series:
        signs = np.where(is_decided, np.where(control_leads, "+", "-"), "=")
        return pd.Series(signs).where(self._is_rival)

    @cached_property
    def _ranks(self) -> Floats:
        return np.array([_ranks_by_mean(outcomes) for outcomes in self.problems])

    @cached_property
    def friedman(self) -> Friedman | None:
        """The test of the ranks of the means, if there are several problems and several optimizers."""
        return friedman(self._ranks, self.alpha) if min(self._ranks.shape) > 1 else None

    @cached_property
    def overall(self) -> pd.DataFrame:
        """A row per optimizer: the totals of its signs, and Holm's post-hoc test of its mean rank (Demšar 2006)."""
        problems, optimizers = self._ranks.shape
        table = pd.DataFrame({"optimizer": self.labels})
        signs = self.by_problem["sign"].to_numpy().reshape(problems, optimizers)
        for total, sign in TOTALS.items():
            table[total] = pd.Series((signs == sign).sum(axis=0), dtype="Int64").where(self._is_rival)
        table["mean_rank"] = mean_ranks = self._ranks.mean(axis=0)
        table[["z", "p", "p_holm"]] = np.nan
        table["sign"] = None
        if self.friedman:
            z = (mean_ranks - mean_ranks[self._row]) / math.sqrt(optimizers * (optimizers + 1) / (6 * problems))
            p = 2 * stats.norm.sf(np.abs(z[self._is_rival]))
            if optimizers == 2:  # the two tests ask the same, and that one is exact
                p = np.array([self.friedman.p])
            table.loc[self._is_rival, ["z", "p", "p_holm"]] = np.column_stack([z[self._is_rival], p, holm(p)])
            is_decided = (table["p_holm"].to_numpy() < self.alpha) & (self.friedman.p < self.alpha)
            table["sign"] = self._signs(is_decided, z > 0)
        return table


def _ranks_by_mean(outcomes: Outcomes) -> Floats:
    """Fewer runs without an answer come first, and then the better mean of the others."""
    is_answered = ~np.isnan(outcomes.values)
    with np.errstate(all="ignore"):
        means = np.where(is_answered, outcomes.reported_costs, 0).sum(axis=1) / is_answered.sum(axis=1)
    means = merge_rounding(np.where(np.isnan(means), np.inf, means))
    _, standing = np.unique(np.column_stack([-is_answered.sum(axis=1), means]), axis=0, return_inverse=True)
    ranks: Floats = stats.rankdata(standing)
    return ranks
