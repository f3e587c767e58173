"""The plots of a single run, for its page and for `Result.plot`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from metaopt.core.arrays import Floats, Ints
from metaopt.core.result import Result, TraceRow
from metaopt.study.report import design_plots, front_plots, plots
from metaopt.study.report.plots import Plot, Series, panels
from metaopt.study.report.style import COLOURS, GREY, fit_linear, fit_scale, new_figure, short

IMPROVEMENTS = ".improvements"
WINDOWS = 12  # in which the improvements are shared out
MOST_PARAMETERS = 10
MOST_POINTS = 2000


def run_plots(result: Result) -> Iterator[Plot]:
    """The main one first."""
    if result.front:
        front = np.array([entry["value"] for entry in result.front], float)
        yield Plot("front", "The front.", partial(front_plots.fronts, "", [Series(0, "", front)]))
    elif result.history:
        draw = partial(plots.progress, result.history, result.evaluations + result.work)
        yield Plot("progress", "The best value so far.", draw)
    is_few = result.outputs or result.evaluations <= design_plots.MOST_DESIGNS
    if (result.read_record or result.read_table) and is_few and design_plots.shown_variables(result):
        caption = "The evaluated designs, by each variable and by each output that has a limit."
        yield Plot("designs", caption, partial(design_plots.designs, result))
    if len(trace := result.read_trace()) > 2:
        caption = "The course of the search: diversity, the finders of new best values, and adapted parameters."
        yield Plot("trace", caption, partial(course, trace))
    if (result.read_record or result.read_table) and _is_plane(result):
        caption = "The path of the search. The line joins the best points so far, and the star is the last."
        yield Plot("path", caption, partial(path, result))


def _is_plane(result: Result) -> bool:
    values = list((result.solution or {}).values())
    return len(values) == 2 and all(isinstance(value, int | float) for value in values)


def course(trace: Sequence[TraceRow]) -> Figure:
    """A panel for the diversity, one for the improvements, and one for each parameter that changed."""
    names = dict.fromkeys(name for row in trace for name in row)
    columns = {name: np.array([row.get(name, np.nan) for row in trace], float) for name in names}
    spent = columns.pop("evaluations")
    del columns["generation"]
    counts = {name.removesuffix(IMPROVEMENTS): columns.pop(name) for name in names if name.endswith(IMPROVEMENTS)}
    groups: dict[str, dict[str, Floats]] = {"Diversity": {"": columns.pop("diversity")}}
    for name, values in columns.items():
        if len(np.unique(values[np.isfinite(values)])) > 1:
            groups.setdefault(name.partition("[")[0], {})[name] = values
    shown = list(groups.items())[: 1 + MOST_PARAMETERS]

    count = len(shown) + bool(counts)
    across = count if count <= 3 else 2
    figure, grid = panels(count, across, 2.1)
    for axes in grid:
        fit_linear(axes.xaxis, spent)
        axes.locator_params("x", nbins=10 // across)
        axes.set_xlim(0, spent[-1])
    if counts:
        _draw_shares(grid.pop(1), spent, counts, legend_columns=1 if across == 3 else 2)
    for axes, (title, lines) in zip(grid, shown, strict=True):
        for colour, (name, values) in zip(COLOURS, lines.items(), strict=False):
            axes.plot(spent, values, color=colour, label=name.removeprefix(title))
        fit_scale(axes, "y", np.concatenate(list(lines.values())), least_ratio=1000)
        axes.set_title(short(title))
        axes.grid()
        if len(lines) > 1:
            axes.legend(ncols=2, fontsize=7)
    figure.supxlabel("Evaluations", fontsize=8.5)
    return figure


def shares(spent: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """From a row of running counts per operator: the edges of windows, and each row's share of each window."""
    ends = np.unique(spent.searchsorted(np.linspace(0, spent[-1], WINDOWS + 1)[1:]).clip(max=len(spent) - 1))
    ends[-1] = len(spent) - 1
    found = np.diff(np.nan_to_num(counts)[:, ends], prepend=0)
    return np.append(0, spent[ends]), found / np.maximum(found.sum(axis=0), 1)


def _draw_shares(axes: Axes, spent: Floats, counts: Mapping[str, Floats], legend_columns: int) -> None:
    edges, table = shares(spent, np.array(list(counts.values())))
    for index, (name, share, top) in enumerate(zip(counts, table, table.cumsum(axis=0), strict=True)):
        colour = COLOURS[index % len(COLOURS)]
        label = f"{short(name, 22)} ({counts[name][-1]:,.0f})"
        axes.bar(edges[:-1], share, np.diff(edges), top - share, align="edge", color=colour, ec="white", label=label)
    rows = math.ceil(len(counts) / legend_columns)
    axes.set(ylim=(0, 1.03 + 0.16 * rows), yticks=[0, 0.5, 1], title="Share of the new best values")
    axes.spines["left"].set_bounds(0, 1)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper left", ncols=legend_columns, fontsize=7, borderaxespad=0, handlelength=1, columnspacing=1)


def best_so_far(costs: Floats) -> Ints:
    """The rows that are cheaper than all before them."""
    earlier = np.minimum.accumulate(np.append(np.inf, costs[:-1]))
    return np.flatnonzero(costs < earlier)


def _column(name: str, variables: list[str]) -> str:
    """In the table of evaluations, a variable keeps its name."""
    return _column(f"{name}_", variables) if name in variables else name


def path(result: Result) -> Figure:
    """Every point of a search in two variables, coloured by its time and by its value."""
    x_name, y_name = variables = list(result.solution or ())
    table = result.evaluated
    x, y = table.iloc[:, :2].to_numpy(float).T
    sign = -1 if result.direction == "maximize" else 1
    is_feasible = table[_column("feasible", variables)].to_numpy(bool)
    costs = np.where(is_feasible, sign * table[_column("value", variables)].to_numpy(float), np.inf)
    leaders = best_so_far(costs)
    # A search contracts, so its early points are the ones that can be told apart.
    rows = np.union1d(np.rint(np.linspace(0, 1, MOST_POINTS) ** 2 * (len(x) - 1)).astype(int), leaders[-1:])
    good = rows[is_feasible[rows]]
    bad = rows[~is_feasible[rows]]
    distinct, ranks = np.unique(costs[good], return_inverse=True)

    figure = new_figure(3.1)
    by_time, by_value = figure.subplots(1, 2, sharex=True, sharey=True)
    dots = by_time.scatter(x[rows], y[rows], c=rows + 1, s=6, linewidths=0, cmap="plasma_r")
    figure.colorbar(dots, label="Evaluation", aspect=30)
    by_value.plot(x[bad], y[bad], "x", color=GREY, markersize=2.5, markeredgewidth=0.4, zorder=0)
    dots = by_value.scatter(x[good], y[good], c=ranks, s=6, linewidths=0, cmap="viridis_r")
    if len(good):
        ticks = np.unique(np.linspace(0, len(distinct) - 1, 5).astype(int))
        bar = figure.colorbar(dots, label="Value (crosses: infeasible)" if len(bad) else "Value", aspect=30)
        bar.set_ticks(ticks.tolist(), labels=[f"{sign * cost:.4g}" for cost in distinct[ticks]])
    for axes in (by_time, by_value):
        axes.plot(x[leaders], y[leaders], "o-", color="black", linewidth=0.8, markersize=2.5)
        axes.plot(x[leaders[-1:]], y[leaders[-1:]], "*", color="white", markeredgecolor="black", markersize=11)
        axes.set_xlabel(short(x_name))
    by_time.set_ylabel(short(y_name))
    return figure
