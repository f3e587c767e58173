"""What a reader must know before trusting a study's findings."""

from collections.abc import Iterator

import numpy as np

from metaopt.study.analysis.duels import duel
from metaopt.study.analysis.tables import Tables
from metaopt.study.analysis.wording import listed, number


def cautions(tables: Tables) -> list[str]:
    """A sentence or two for each doubt."""
    doubts = (_failures, _beaten_optima, _references, _uneven_budgets, _too_few_seeds)
    return [line for doubt in doubts for line in doubt(tables)]


def _failures(tables: Tables) -> Iterator[str]:
    summary = tables.summary

    def who(column: str) -> str:
        return listed(summary["optimizer"][summary[column] > 0].unique())

    runs = summary["runs"].sum()
    if count := summary["failed"].sum():
        yield f"{count:,} of {runs:,} runs failed ({who('failed')}); they rank last."
        error = next(run.record.error for run in tables.each_run() if run.record.status == "failed")
        yield f"The first failure: {error}"
    if count := summary["infeasible"].sum():
        yield f"{count:,} of {runs:,} runs found no feasible solution ({who('infeasible')}); they rank last."
    if count := summary["failed_evaluations"].sum():
        total = tables.runs["evaluations"].sum()
        problems = listed(summary["problem"][summary["failed_evaluations"] > 0].unique())
        yield f"{count:,} of {total:,} evaluations failed or gave NaN, on {problems} ({who('failed_evaluations')})."


def _beaten_optima(tables: Tables) -> Iterator[str]:
    for outcomes in tables.outcomes:
        if outcomes.is_optimum_beaten:
            excess = np.nanmax(outcomes.sign * outcomes.stated_optima - outcomes.costs)
            sequel = "gaps and successes still refer to it" if outcomes.has_optimum else "it is not used"
            yield f"On {outcomes.problem.label}, a run beats the stated optimum by {number(excess, 3)}; {sequel}."


def _references(tables: Tables) -> Iterator[str]:
    advice = "Give the problem a `reference`."
    for outcomes in tables.outcomes:
        problem = outcomes.problem
        if not problem.is_front or problem.reference is not None or not outcomes.fronts:
            continue
        if problem.lacks_reference:
            yield f"On {problem.label}, hypervolumes compare within this study only. {advice}"
        elif count := sum((front >= outcomes.reference).any() for front in outcomes.fronts):
            yield f"On {problem.label}, {count:,} fronts reach past the reference point, which cuts them. {advice}"


def _uneven_budgets(tables: Tables) -> Iterator[str]:
    by_generations = [problem.label for problem in tables.plan.problems if problem.counts_generations]
    spent = tables.summary["evaluations"][tables.summary["problem"].isin(by_generations)].dropna()
    if len(tables.labels) > 1 and spent.nunique() > 1:
        yield (
            f"The budget counts generations, so optimizers spent from {spent.min():,.0f} to {spent.max():,.0f} "
            "evaluations. A budget in evaluations is fairer."
        )


def _too_few_seeds(tables: Tables) -> Iterator[str]:
    seeds = len(tables.plan.seeds)
    ramp = np.arange(seeds, dtype=float)
    least_p = {paired: duel(-1 - ramp, ramp, paired).p for paired in (False, True)}
    plan = tables.plan
    blind = [each.label for each in plan.problems if least_p[each.paired] * tables.test_count >= plan.alpha]
    if blind and tables.pairs["winner"][tables.pairs["problem"].isin(blind)].isna().all():
        yield f"With {seeds} seeds, even a clear difference on one problem may not pass the tests; add seeds."
