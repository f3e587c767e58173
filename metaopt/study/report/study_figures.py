"""Which figures a study gets, and the numbers in them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.study.analysis.comparison import Comparison
from metaopt.study.analysis.outcomes import Outcomes
from metaopt.study.analysis.statistics import ALPHA
from metaopt.study.report import plots
from metaopt.study.report.exports import slug
from metaopt.study.report.plots import Series

MOST_LINES = 12
MOST_ROWS = 40
STOPS = 120


class Chart(NamedTuple):
    name: str  # of its PDF
    caption: str
    job: tuple[Any, ...]  # a function of `figures`, and its arguments


def overall_charts(comparison: Comparison) -> Iterator[Chart]:
    labels = comparison.labels
    order = [labels.index(label) for label in comparison.ranks["optimizer"]]
    if comparison.is_ablation:
        pairs, problems = comparison.pairs, [problem.label for problem in comparison.plan.problems]
        table = np.column_stack([pairs[["effect", "effect_low", "effect_high"]], pairs["winner"].notna()])
        parts = pairs["second"][: len(pairs) // len(problems)].tolist()
        caption = "What each part is worth, with 95% intervals. Right of the line it helps; filled dots pass the test."
        yield Chart("effects", caption, (plots.effects, parts, problems, table.reshape(len(problems), -1, 4)))
    elif (test := comparison.friedman) and len(labels) <= MOST_ROWS:
        series = [Series(row, labels[row], test.mean_ranks[row]) for row in order]
        caption = (
            f"Mean ranks over {len(comparison.outcomes)} problems ({'sign' if len(labels) == 2 else 'Friedman'} test: "
            f"p = {test.p:.2g}). Bars join optimizers that their ranks alone do not tell apart (Nemenyi)."
        )
        job = plots.critical_difference, series, test.critical_difference, test.p < ALPHA
        yield Chart("critical-difference", caption, job)
    if singles := [outcomes for outcomes in comparison.outcomes if _has_history(outcomes)]:
        first = min(_first_stop(outcomes, 0) for outcomes in singles)
        stops = np.geomspace(first, max(np.nanmax(outcomes.spent) for outcomes in singles), STOPS)
        series = [
            Series(row, labels[row], (stops, np.mean([each.targets_reached(row, stops) for each in singles], axis=0)))
            for row in order[:MOST_LINES]
        ]
        caption = (
            "The ECDF of targets: the share that is reached, over all problems and runs. A problem's targets lie "
            "evenly on a logarithmic scale, from a typical first value down to the optimum, or to the best value found."
        )
        yield Chart("ecdf", caption + _cut(labels, MOST_LINES), (plots.ecdf, series))


def problem_charts(outcomes: Outcomes, labels: list[str], number: int) -> Iterator[Chart]:
    title, order = outcomes.problem.label, np.argsort(outcomes.places, kind="stable").tolist()
    stem, leaders, cut = f"{number}-{slug(title)}", order[:MOST_LINES], _cut(labels, MOST_LINES)
    better = "higher" if outcomes.sign < 0 else "lower"
    measure = f"{'Hypervolume' if outcomes.is_front else 'Best value'} ({better} is better)"
    measure = "Gap to the optimum" if outcomes.has_optimum else measure
    if _has_history(outcomes):
        lasts = [history[-1, 0] for row in leaders for history in outcomes.histories(row) if len(history)]
        is_early = not lasts or bool(np.median(lasts) < 0.3 * np.nanmax(outcomes.spent[leaders]))
        panels = [
            [Series(row, labels[row], _band(outcomes, row, axis, spacing)) for row in leaders]
            for axis, spacing in enumerate((np.geomspace if is_early else np.linspace, np.geomspace))
        ]
        caption = f"The best value so far: the median of the runs, in the band of their middle half.{cut}"
        yield Chart(f"convergence-{stem}", caption, (plots.convergence, title, measure, is_early, *panels))
    if np.isfinite(outcomes.costs).any():
        series = [Series(row, labels[row], _shown(outcomes, outcomes.costs[row])) for row in order[:MOST_ROWS]]
        caption = f"Final values: median, quartiles and range, with up to 100 runs as dots.{_cut(labels, MOST_ROWS)}"
        yield Chart(f"boxes-{stem}", caption, (plots.boxes, title, measure, series))
    middle = np.argsort(outcomes.costs, axis=1)[:, (outcomes.costs.shape[1] - 1) // 2]
    series = [Series(row, labels[row], outcomes.records[row][middle[row]]["front"]) for row in leaders]
    if series := [each for each in series if len(each.data)]:
        yield Chart(f"fronts-{stem}", f"The front of each median run.{cut}", (plots.fronts, title, series))
    series = [Series(row, labels[row], _means_of_best(outcomes, row)) for row in leaders]
    if series := [each for each in series if len(each.data) > 1]:
        caption = f"The k best distinct solutions, as far as every run found so many: the mean over the runs.{cut}"
        yield Chart(f"best-few-{stem}", caption, (plots.best_few, title, series))


def _cut(labels: list[str], most: int) -> str:
    return f" Only the best {most} of {len(labels)} optimizers are drawn." if len(labels) > most else ""


def _has_history(outcomes: Outcomes) -> bool:
    return not outcomes.is_front and any(len(record["history"]) for row in outcomes.records for record in row)


def _first_stop(outcomes: Outcomes, axis: int, row: int | None = None) -> float:
    rows = outcomes.records if row is None else [outcomes.records[row]]
    firsts = [record["history"][0, axis] for records in rows for record in records if len(record["history"])]
    return max(float(min(firsts)), 1e-6) if firsts else np.nan


def _band(outcomes: Outcomes, row: int, axis: int, spacing: Callable[..., Floats]) -> Floats:
    """Rows of stops and of the three quartiles there."""
    if np.isnan(first := _first_stop(outcomes, axis, row)):
        return np.full((4, STOPS), np.nan)
    last = np.nanquantile(outcomes.field("seconds")[row], 0.9) if axis else np.nanmax(outcomes.spent[row])
    usual = np.nanmedian([_first_stop(outcomes, axis, other) for other in range(len(outcomes.records))])
    first = max(first, min(usual, last / 2))  # one optimizer that starts with a single point must not stretch the axis
    stops = spacing(first, max(first, last), STOPS)
    shown = _shown(outcomes, outcomes.progress(row, axis, stops).T)
    return np.vstack([stops, np.quantile(shown, [0.25, 0.5, 0.75], axis=1, method="closest_observation")])


def _shown(outcomes: Outcomes, costs: Floats) -> Floats:
    """Costs, by seed in their last axis, as gaps if the optimum is known and else as values."""
    if not outcomes.has_optimum:
        return outcomes.sign * costs
    gaps = costs - outcomes.sign * np.nan_to_num(outcomes.optima)
    return np.where(np.abs(gaps) <= outcomes.tolerance, 0, gaps)


def _means_of_best(outcomes: Outcomes, row: int) -> Floats:
    tops = [record["top"] for record in outcomes.records[row]]
    count = min(map(len, tops))
    means: Floats = np.mean([top[:count] for top in tops], axis=0).cumsum() / np.arange(1, count + 1)
    return means
