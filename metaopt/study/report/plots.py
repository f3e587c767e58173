"""The kinds of plot. They take plain arrays, so that any worker can draw them."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from metaopt.core.arrays import Floats
from metaopt.core.result import Milestone
from metaopt.study.report.style import COLOURS, GREY, WIDTH, fit_linear, fit_scale, look, new_figure, short

ROW = 0.24  # inches
MOST_DOTS = 100


class Plot(NamedTuple):
    """A figure that is yet to be drawn, here or by a worker."""

    name: str  # of its PDF
    caption: str
    draw: Callable[[], Figure]


class Series(NamedTuple):
    """One optimizer's part of a figure."""

    number: int  # its place in the study, which picks its look
    label: str
    data: Any


def add_legend(figure: Figure, series: Sequence[Series], **line: Any) -> None:
    """Below the axes, which keep their size."""
    if len(series) > 1:
        labels = [short(each.label) for each in series]
        column_inches = 0.6 + 0.07 * max(map(len, labels))
        columns = max(1, min(len(series), 6, int(WIDTH / column_inches)))
        handles = [Line2D([], [], **look(each.number), **line) for each in series]
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, columnspacing=1.4)
        figure.set_figheight(figure.get_figheight() + 0.19 * math.ceil(len(series) / columns))


def panels(count: int, columns: int, height: float, **shared: Any) -> tuple[Figure, list[Axes]]:
    """A figure with so many axes, in rows of this `height`."""
    rows = math.ceil(count / columns)
    figure = new_figure(0.3 + rows * height)
    grid = figure.subplots(rows, columns, squeeze=False, **shared).ravel()
    for unused in grid[count:]:
        unused.remove()
    return figure, list(grid[:count])


def _line(axes: Axes, x: Floats, y: Floats, number: int, **style: Any) -> None:
    """With a few markers, staggered so that lines on top of each other all show."""
    axes.plot(x, y, markevery=(number * 7 % 24, 24), markeredgecolor="white", markeredgewidth=0.4, markersize=5,
              **look(number), **style)  # fmt: skip


def convergence(
    title: str, measure: str, by_evaluations: Sequence[Series], by_seconds: Sequence[Series], is_early: bool
) -> Figure:
    """Against evaluations and against time. A series holds rows of stops, first quartiles, medians and third ones.

    Evaluations get a logarithmic axis only if the runs' progress `is_early`.
    """
    figure = new_figure(2.9)
    pair = figure.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.06})
    shown = _levels([*by_evaluations, *by_seconds])
    _draw_bands(pair[0], by_evaluations, shown, is_early)
    _draw_bands(pair[1], by_seconds, shown, is_early=True)
    fit_scale(pair[0], "y", shown)
    pair[0].set_xlabel("Evaluations")
    pair[1].set_xlabel("Seconds")
    pair[0].set_ylabel(measure)
    figure.suptitle(short(title, 90), fontsize=9.5)
    add_legend(figure, by_evaluations)
    return figure


class Curves(NamedTuple):
    """One problem's part of `convergence_grid`."""

    title: str
    measure: str
    series: Sequence[Series]
    is_early: bool


def convergence_grid(problems: Sequence[Curves]) -> Figure:
    """The left half of `convergence`, for each problem."""
    columns = 2 if len(problems) in (2, 4) else 3
    figure, grid = panels(len(problems), columns, 2.2 if columns == 2 else 1.7)
    for axes, (title, measure, series, is_early) in zip(grid, problems, strict=True):
        _draw_bands(axes, series, _levels(series), is_early)
        fit_scale(axes, "y", _levels(series))
        axes.set_title(short(title, 102 // columns), fontsize=8)
        axes.set_ylabel(measure, fontsize=7.5)
        axes.tick_params(labelsize=7 if columns == 2 else 6)
    for axes in grid[-columns:]:
        axes.set_xlabel("Evaluations", fontsize=7.5)
    add_legend(figure, problems[0].series)
    return figure


def _levels(series: Sequence[Series]) -> Floats:
    return np.concatenate([each.data[1:].ravel() for each in series])


def _draw_bands(axes: Axes, series: Sequence[Series], shown: Floats, is_early: bool) -> None:
    known = shown[np.isfinite(shown)]
    extremes = (known.min(), known.max()) if len(known) else (0, 1)
    opacity = 0.18 if len(series) <= 6 else 0.09
    for number, _, (stops, first, median, third) in series:
        band = np.where(np.isfinite(median), np.clip([first, third], *extremes), np.nan)
        axes.fill_between(stops, *band, color=look(number)["color"], alpha=opacity, linewidth=0)
        _line(axes, stops, median, number)
    stops = np.concatenate([each.data[0] for each in series])
    if is_early:
        fit_scale(axes, "x", stops)
    else:
        fit_linear(axes.xaxis, stops[np.isfinite(stops)])
    axes.grid()


def boxes(title: str, measure: str, series: Sequence[Series]) -> Figure:
    """A box per optimizer, with its runs as dots. Runs with NaN or an infinite value are counted beside it."""
    figure = new_figure(0.85 + ROW * len(series))
    axes = figure.subplots()
    rng = np.random.default_rng(0)
    for row, (number, _, values) in enumerate(series):
        colour = look(number)["color"]
        known = values[np.isfinite(values)]
        if len(known):
            axes.boxplot(
                known, positions=[row], orientation="horizontal", widths=0.62, whis=(0, 100), manage_ticks=False,
                patch_artist=True, showcaps=False, showfliers=False, whiskerprops={"color": colour, "linewidth": 0.8},
                boxprops={"facecolor": (colour, 0.22), "edgecolor": colour, "linewidth": 0.8},
                medianprops={"color": "black", "linewidth": 1.4, "solid_capstyle": "butt", "zorder": 4},
            )  # fmt: skip
            dots = known[:MOST_DOTS]
            axes.plot(dots, row + rng.uniform(-0.2, 0.2, len(dots)), "o", color=colour, alpha=0.6, ms=2.8, mew=0)
        unseen = {"without an answer": np.isnan(values).sum(), "infinite": np.isinf(values).sum()}
        if note := ",".join(f" {count} of {len(values)} {kind}" for kind, count in unseen.items() if count):
            axes.text(1, row, note, transform=axes.get_yaxis_transform(), va="center", fontsize=7.5, color="#B00020")
    fit_scale(axes, "x", np.concatenate([each.data for each in series]))
    _name_rows(axes, [each.label for each in series])
    axes.set_xlabel(measure)
    axes.set_title(short(title, 70))
    return figure


def _name_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), list(map(short, labels)))
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def ecdf(stops: Floats, series: Sequence[Series]) -> Figure:
    """The share of targets that each optimizer has reached at `stops` of evaluations."""
    figure = new_figure(3.1)
    axes = figure.subplots()
    for number, _, share in series:
        _line(axes, stops, share, number)
    fit_scale(axes, "x", stops)
    axes.set(xlabel="Evaluations", ylabel="Targets reached", ylim=(-0.02, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    add_legend(figure, series)
    return figure


def best_few(title: str, series: Sequence[Series]) -> Figure:
    """The mean of the k best values, against k."""
    figure = new_figure(2.7)
    axes = figure.subplots()
    for number, _, means in series:
        axes.plot(np.arange(1, len(means) + 1), means, markevery=math.ceil(len(means) / 10), **look(number))
    axes.set(xlabel="k", ylabel="Mean of the k best values", title=short(title, 70))
    axes.locator_params("x", integer=True)
    axes.grid()
    add_legend(figure, series)
    return figure


def critical_difference(series: Sequence[Series], difference: float, is_significant: bool) -> Figure:
    """Demšar's diagram of mean ranks, best first. Bars join those that the test does not tell apart."""
    ranks = np.array([each.data for each in series])
    count = len(series)
    # A bar goes from an optimizer to the last within its reach, unless an earlier bar covers that.
    reach = ranks.searchsorted(ranks + (difference if is_significant else count), "right") - 1
    groups = [(first, last) for first, last in enumerate(reach) if last > max([first, *reach[:first]])]
    half = math.ceil(count / 2)  # these are named on the left
    top = 1 + 0.45 * len(groups)  # the depth of the first name, below the bars
    figure = new_figure(0.75 + 0.21 * (top + half))
    axes = figure.subplots()
    margin = 0.04 * count
    for place, (number, label, rank) in enumerate(series):
        is_left = place < half
        edge = 1 - margin if is_left else count + margin
        depth = top + (place if is_left else count - 1 - place)
        axes.plot([rank, rank, edge], [0, depth, depth], markevery=[0], linewidth=0.9, clip_on=False, **look(number))
        text = f"{short(label, 32)} ({rank:.2f})"
        offset = (-4 if is_left else 4, 0)
        side = "right" if is_left else "left"
        axes.annotate(
            text, (edge, depth), offset, textcoords="offset points", ha=side, va="center", annotation_clip=False
        )
    for row, (first, last) in enumerate(groups):
        axes.plot(ranks[[first, last]], [0.55 + 0.45 * row] * 2, color="black", linewidth=2.6, solid_capstyle="round")
    axes.set(xlim=(1 - margin, count + margin), ylim=(top + half - 0.4, 0), yticks=[])
    axes.set_xticks(range(1, count + 1, math.ceil(count / 15)))
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, bounds=(1, count))
    axes.set_title(f"Mean rank (critical difference {difference:.2f})", loc="center", fontsize=8.5)
    return figure


def effects(parts: Sequence[str], problems: Sequence[str], table: Floats) -> Figure:
    """A panel per problem. For each part, `table` has the effect, its interval, and whether the test is decided."""
    columns = min(len(problems), 4)
    figure, grid = panels(len(problems), columns, 0.6 + ROW * len(parts), sharey=True)
    for axes, problem, results in zip(grid, problems, table, strict=True):
        axes.axvline(0.5, color="black", linewidth=0.6)
        for row, (effect, low, high, is_decided) in enumerate(results):
            colour = COLOURS[0 if effect > 0.5 else 1] if is_decided else GREY
            axes.plot([low, high], [row, row], color=colour)
            axes.plot(effect, row, "o", color=colour, markerfacecolor=colour if is_decided else "white", markersize=5)
        axes.set(xlim=(-0.06, 1.06), xticks=[0, 0.5, 1], xticklabels=["0", "0.5", "1"])
        axes.set_title(short(problem, 80 // columns), loc="center", fontsize=8)
        _name_rows(axes, parts)
    figure.supxlabel("Chance that the whole recipe does better", fontsize=8.5)
    return figure


def progress(history: Sequence[Milestone], spent: float) -> Figure:
    """One run's best value against evaluations."""
    figure = new_figure(2.7)
    axes = figure.subplots()
    stops = np.array([*(mark.evaluations for mark in history), spent])
    values = np.array([mark.value for mark in (*history, history[-1])])
    axes.step(stops, values, where="post", markevery=[-2], **look(0))
    fit_scale(axes, "x", stops)
    fit_scale(axes, "y", values)
    axes.set(xlabel="Evaluations", ylabel="Best value")
    axes.grid()
    return figure
