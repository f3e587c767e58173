"""Which plots a study gets, and the numbers in them."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import moocore
import numpy as np

from metaopt.core.arrays import Floats
from metaopt.study.analysis.friedman import Friedman
from metaopt.study.analysis.outcomes import Outcomes
from metaopt.study.analysis.tables import Tables
from metaopt.study.analysis.targets import targets_reached
from metaopt.study.execute.record import EVALUATIONS, SECONDS
from metaopt.study.report import front_plots, plots
from metaopt.study.report.files import slug
from metaopt.study.report.plots import Curves, Plot, Series

MOST_LINES = 12
MOST_ROWS = 40
MOST_CORNERS = 600
MOST_PANELS = 30
STOPS = 120
EARLY = 0.3  # of the budget; progress that ends before it is drawn against the logarithm of the evaluations
CONVERGENCE = "The best value so far: the median of the runs, in the band of their middle half."


def study_plots(tables: Tables) -> Iterator[Plot]:
    """All of them, the main one first."""
    of_problems = (problem_plots(tables, each, number) for number, each in enumerate(tables.outcomes, start=1))
    if tables.friedman or tables.is_ablation:
        return chain(overall_plots(tables), *of_problems)
    return chain(*of_problems, overall_plots(tables))


def overall_plots(tables: Tables) -> Iterator[Plot]:
    """The plots across all problems."""
    row_of = {label: row for row, label in enumerate(tables.labels)}
    order = [row_of[label] for label in tables.ranks["optimizer"]]
    with_history = list(filter(_has_history, tables.outcomes))
    if tables.is_ablation:
        yield _effects(tables)
    elif 1 < len(with_history) <= MOST_PANELS:
        curves = [_curves(each, tables.labels, _drawn(tables, order)) for each in with_history]
        caption = CONVERGENCE + _left_out(tables.labels, MOST_LINES)
        yield Plot("convergence", caption, partial(plots.convergence_grid, curves))
    if tables.friedman and not tables.is_ablation and len(order) <= MOST_ROWS:
        yield _critical_difference(tables, tables.friedman, order)
    if with_history:
        yield _ecdf(with_history, tables.labels, _drawn(tables, order))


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
    draw = partial(plots.critical_difference, series, test.critical_difference, test.p < tables.plan.alpha)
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


def problem_plots(tables: Tables, outcomes: Outcomes, number: int) -> Iterator[Plot]:
    """The plots of one problem, the `number`th of its study."""
    title = outcomes.problem.label
    stem = f"{number}-{slug(title)}"
    measure = _measure(outcomes)
    labels = tables.labels
    leaders = _drawn(tables, outcomes.best_first)
    left_out = _left_out(labels, MOST_LINES)

    def series_of(data: Callable[[int], Floats], rows: list[int] = leaders) -> list[Series]:
        return [Series(row, labels[row], data(row)) for row in rows]

    if _has_history(outcomes):
        curves = _curves(outcomes, labels, leaders)
        by_seconds = series_of(_band_of(outcomes, SECONDS, np.geomspace))
        draw = partial(plots.convergence, title, measure, curves.series, by_seconds, curves.is_early)
        yield Plot(f"convergence-{stem}", CONVERGENCE + left_out, draw)
    if np.isfinite(outcomes.costs).any():
        finals = series_of(partial(_final_values, outcomes), _drawn(tables, outcomes.best_first, MOST_ROWS))
        caption = "Final values: median, quartiles and range, with up to 100 runs as dots."
        yield Plot(
            f"boxes-{stem}", caption + _left_out(labels, MOST_ROWS), partial(plots.boxes, title, measure, finals)
        )
    if fronts := [each for each in series_of(partial(_median_front, outcomes)) if len(each.data)]:
        caption = f"The front of each median run.{left_out}"
        yield Plot(f"fronts-{stem}", caption, partial(front_plots.fronts, title, fronts))
    if len(outcomes.problem.signs) == 2:
        yield from _attainment(outcomes, labels, leaders, f"attainment-{stem}")
    if means := [each for each in series_of(partial(_means_of_best, outcomes)) if len(each.data) > 1]:
        caption = f"The k best distinct solutions, as far as every run found so many: the mean over the runs.{left_out}"
        yield Plot(f"best-few-{stem}", caption, partial(plots.best_few, title, means))


def _curves(outcomes: Outcomes, labels: list[str], rows: list[int]) -> Curves:
    is_early = _ends_early(outcomes, rows)
    band = _band_of(outcomes, EVALUATIONS, np.geomspace if is_early else np.linspace)
    series = [Series(row, labels[row], band(row)) for row in rows]
    return Curves(outcomes.problem.label, "Gap" if outcomes.has_optimum else "Best value", series, is_early)


def _attainment(outcomes: Outcomes, labels: list[str], rows: list[int], name: str) -> Iterator[Plot]:
    problem = outcomes.problem
    series = [Series(row, labels[row], attained(outcomes, row)) for row in rows]
    if series := [each for each in series if len(each.data[1])]:
        true_front = None if problem.true_front is None or problem.paired else np.array(problem.true_front)
        band = ", in a band from a quarter to three quarters" if len(series) <= front_plots.MOST_BANDS else ""
        dots = "" if true_front is None else " Grey dots are the true front."
        caption = f"Attainment: what half of the runs reach or beat{band}.{dots}{_left_out(labels, MOST_LINES)}"
        yield Plot(
            name, caption, partial(front_plots.attainment, problem.label, series, np.array(problem.signs), true_front)
        )


def attained(outcomes: Outcomes, row: int) -> list[Floats]:
    """The corners, as costs, of what a quarter, half and three quarters of an optimizer's runs weakly dominate."""
    records = outcomes.records[row]
    fronts = [record.front * outcomes.problem.signs for record in records if len(record.front)]
    fronts = [finite for front in fronts if len(finite := front[np.isfinite(front).all(axis=1)])]
    surfaces = []
    for share in (0.25, 0.5, 0.75):
        needed = math.ceil(share * len(records))  # a run without a front attains nothing
        corners = np.empty((0, 2))
        if needed <= len(fronts):
            runs = np.repeat(np.arange(len(fronts)), list(map(len, fronts)))
            percentile = 100 * (needed - 0.5) / len(fronts)
            corners = moocore.eaf(np.vstack(fronts), runs, percentiles=[percentile])[:, :2]
        surfaces.append(_thinned(corners[corners[:, 0].argsort()]))
    return surfaces


def _thinned(corners: Floats) -> Floats:
    rows = np.linspace(0, len(corners) - 1, min(len(corners), MOST_CORNERS))
    return corners.take(rows.round().astype(int), axis=0)


def _measure(outcomes: Outcomes) -> str:
    if outcomes.has_optimum:
        return "Gap to the optimum"
    return f"{outcomes.measure.capitalize()} ({'higher' if outcomes.sign < 0 else 'lower'} is better)"


def _drawn(tables: Tables, best_first: list[int], most: int = MOST_LINES) -> list[int]:
    """The rows of the best optimizers. A control that the study names is among them, however it did."""
    rows = best_first[:most]
    if tables.plan.control and (control := tables.labels.index(tables.plan.control)) not in rows:
        rows[-1] = control
    return rows


def _left_out(labels: list[str], most: int) -> str:
    return (
        f" Only {most} of {len(labels)} optimizers are drawn: the best, and a named control."
        if len(labels) > most
        else ""
    )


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
