"""Which plots a study gets, and the numbers in them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from metaopt.core.arrays import Floats
from metaopt.study.analysis.friedman import Friedman
from metaopt.study.analysis.outcomes import Outcomes
from metaopt.study.analysis.statistics import ALPHA
from metaopt.study.analysis.tables import Tables
from metaopt.study.analysis.targets import targets_reached
from metaopt.study.execute.record import EVALUATIONS, SECONDS
from metaopt.study.report import plots
from metaopt.study.report.files import slug
from metaopt.study.report.plots import Series

MOST_LINES = 12
MOST_ROWS = 40
STOPS = 120
EARLY = 0.3  # of the budget; progress that ends before it is drawn against the logarithm of the evaluations


class Plot(NamedTuple):
    """A figure that is yet to be drawn, here or by a worker."""

    name: str  # of its PDF
    caption: str
    draw: Callable[[], Figure]


def overall_plots(tables: Tables) -> Iterator[Plot]:
    """The plots across all problems."""
    row_of = {label: row for row, label in enumerate(tables.labels)}
    order = [row_of[label] for label in tables.ranks["optimizer"]]
    if tables.is_ablation:
        yield _effects(tables)
    elif tables.friedman and len(order) <= MOST_ROWS:
        yield _critical_difference(tables, tables.friedman, order)
    if with_history := list(filter(_has_history, tables.outcomes)):
        yield _ecdf(with_history, tables.labels, order[:MOST_LINES])


def _effects(tables: Tables) -> Plot:
    problems = [problem.label for problem in tables.plan.problems]
    parts = [variant.label for variant in tables.plan.optimizers if variant.ablates]
    pairs = tables.pairs
    table = np.column_stack([pairs[["effect", "effect_low", "effect_high"]], pairs["winner"].notna()])
    caption = "What each part is worth, with 95% intervals. Right of the line it helps; filled dots pass the test."
    return Plot(
        "effects", caption, partial(plots.effects, parts, problems, table.reshape(len(problems), len(parts), 4))
    )


def _critical_difference(tables: Tables, test: Friedman, order: list[int]) -> Plot:
    series = [Series(row, tables.labels[row], test.mean_ranks[row]) for row in order]
    caption = (
        f"Mean ranks over {len(tables.outcomes)} problems ({'sign' if len(order) == 2 else 'Friedman'} test: "
        f"p = {test.p:.2g}). Bars join optimizers that their ranks alone do not tell apart (Nemenyi)."
    )
    draw = partial(plots.critical_difference, series, test.critical_difference, test.p < ALPHA)
    return Plot("critical-difference", caption, draw)


def _ecdf(problems: list[Outcomes], labels: list[str], rows: list[int]) -> Plot:
    first = min(np.nanmin(_first_stops(outcomes, EVALUATIONS)) for outcomes in problems)
    last = max(np.nanmax(outcomes.spent) for outcomes in problems)
    stops = np.geomspace(first, max(first, last), STOPS)
    shares = np.mean([targets_reached(outcomes, stops, rows) for outcomes in problems], axis=0)
    series = [Series(row, labels[row], share) for row, share in zip(rows, shares, strict=True)]
    caption = (
        "The ECDF of targets: the share that is reached, over all problems and runs. A problem's targets lie "
        "evenly on a logarithmic scale, from a typical first value down to the optimum, or to the best value found."
    )
    return Plot("ecdf", caption + _left_out(labels, MOST_LINES), partial(plots.ecdf, stops, series))


def problem_plots(outcomes: Outcomes, labels: list[str], number: int) -> Iterator[Plot]:
    """The plots of one problem, the `number`th of its study."""
    title = outcomes.problem.label
    stem = f"{number}-{slug(title)}"
    measure = _measure(outcomes)
    leaders = outcomes.best_first[:MOST_LINES]
    left_out = _left_out(labels, MOST_LINES)

    def series_of(data: Callable[[int], Floats], rows: list[int] = leaders) -> list[Series]:
        return [Series(row, labels[row], data(row)) for row in rows]

    if _has_history(outcomes):
        is_early = _ends_early(outcomes, leaders)
        by_evaluations = series_of(_band_of(outcomes, EVALUATIONS, np.geomspace if is_early else np.linspace))
        by_seconds = series_of(_band_of(outcomes, SECONDS, np.geomspace))
        caption = f"The best value so far: the median of the runs, in the band of their middle half.{left_out}"
        draw = partial(plots.convergence, title, measure, by_evaluations, by_seconds, is_early)
        yield Plot(f"convergence-{stem}", caption, draw)
    if np.isfinite(outcomes.costs).any():
        finals = series_of(partial(_final_values, outcomes), outcomes.best_first[:MOST_ROWS])
        caption = "Final values: median, quartiles and range, with up to 100 runs as dots."
        yield Plot(
            f"boxes-{stem}", caption + _left_out(labels, MOST_ROWS), partial(plots.boxes, title, measure, finals)
        )
    if fronts := [each for each in series_of(partial(_median_front, outcomes)) if len(each.data)]:
        yield Plot(f"fronts-{stem}", f"The front of each median run.{left_out}", partial(plots.fronts, title, fronts))
    if means := [each for each in series_of(partial(_means_of_best, outcomes)) if len(each.data) > 1]:
        caption = f"The k best distinct solutions, as far as every run found so many: the mean over the runs.{left_out}"
        yield Plot(f"best-few-{stem}", caption, partial(plots.best_few, title, means))


def _measure(outcomes: Outcomes) -> str:
    if outcomes.has_optimum:
        return "Gap to the optimum"
    name = "Hypervolume" if outcomes.problem.is_front else "Best value"
    return f"{name} ({'higher' if outcomes.sign < 0 else 'lower'} is better)"


def _left_out(labels: list[str], most: int) -> str:
    return f" Only the best {most} of {len(labels)} optimizers are drawn." if len(labels) > most else ""


def _has_history(outcomes: Outcomes) -> bool:
    return not outcomes.problem.is_front and any(len(history) for row in outcomes.histories for history in row)


def _ends_early(outcomes: Outcomes, rows: list[int]) -> bool:
    lasts = [history[-1, EVALUATIONS] for row in rows for history in outcomes.histories[row] if len(history)]
    return not lasts or bool(np.median(lasts) < EARLY * np.nanmax(outcomes.spent[rows]))


def _first_stops(outcomes: Outcomes, axis: int) -> Floats:
    """When each optimizer first had a value; NaN if it never did."""
    firsts = [min((run[0, axis] for run in runs if len(run)), default=np.nan) for runs in outcomes.histories]
    return np.maximum(firsts, 1e-6)


def _band_of(outcomes: Outcomes, axis: int, spacing: Callable[..., Floats]) -> Callable[[int], Floats]:
    """A function that gives an optimizer's rows of stops, and of the three quartiles of its runs there."""
    firsts = _first_stops(outcomes, axis)
    usual_first = np.nanmedian(firsts)
    ends = outcomes.spent if axis == EVALUATIONS else outcomes.field("seconds")

    def band(row: int) -> Floats:
        if np.isnan(firsts[row]):
            return np.full((4, STOPS), np.nan)
        last = np.nanquantile(ends[row], 1 if axis == EVALUATIONS else 0.9)
        first = max(firsts[row], min(usual_first, last / 2))  # a start with a single point must not stretch the axis
        stops = spacing(first, max(first, last), STOPS)
        shown = _shown(outcomes, outcomes.progress(row, axis, stops).T)
        return np.vstack([stops, np.quantile(shown, [0.25, 0.5, 0.75], axis=1, method="closest_observation")])

    return band


def _final_values(outcomes: Outcomes, row: int) -> Floats:
    return _shown(outcomes, outcomes.sign * outcomes.values[row])


def _shown(outcomes: Outcomes, costs: Floats) -> Floats:
    """Costs, by seed in their last axis, as gaps if the optimum is known and else as values."""
    if not outcomes.has_optimum:
        return outcomes.sign * costs
    gaps = costs - outcomes.sign * np.nan_to_num(outcomes.optima)
    return np.where(np.abs(gaps) <= outcomes.tolerance, 0, gaps)


def _median_front(outcomes: Outcomes, row: int) -> Floats:
    order = np.argsort(outcomes.costs[row])
    return outcomes.records[row][int(order[(len(order) - 1) // 2])].front


def _means_of_best(outcomes: Outcomes, row: int) -> Floats:
    tops = [record.top for record in outcomes.records[row]]
    count = min(map(len, tops))
    means: Floats = np.mean([top[:count] for top in tops], axis=0).cumsum() / np.arange(1, count + 1)
    return means
