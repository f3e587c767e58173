"""The plots of several objectives."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from metaopt.core.arrays import Floats
from metaopt.study.report.plots import Series, add_legend, panels
from metaopt.study.report.style import GREY, look, new_figure, short

MOST_POINTS = 300
MOST_AGAINST_FIRST = 3  # objectives; more get parallel coordinates
MOST_BANDS = 6


def fronts(title: str, series: Sequence[Series]) -> Figure:
    """A front per series, with a row of values for each solution."""
    draw = _against_first if series[0].data.shape[1] <= MOST_AGAINST_FIRST else _parallel_coordinates
    figure = draw(series)
    figure.suptitle(short(title, 90), fontsize=9.5)
    return figure


def _some(front: Floats) -> Floats:
    return front[:: math.ceil(len(front) / MOST_POINTS)]


def _against_first(series: Sequence[Series]) -> Figure:
    figure = new_figure(3.2)
    for column, axes in enumerate(figure.subplots(1, series[0].data.shape[1] - 1, squeeze=False)[0], start=1):
        for number, _, front in series:
            axes.plot(*_some(front)[:, [0, column]].T, linestyle="", markersize=3, markeredgewidth=0, **look(number))
        axes.set(xlabel="Objective 1", ylabel=f"Objective {column + 1}")
        axes.grid()
    add_legend(figure, series, linestyle="")
    return figure


def _parallel_coordinates(series: Sequence[Series]) -> Figure:
    """A panel per series and a line per solution. Each objective has its own range, the same in every panel."""
    everything = np.ma.masked_invalid(np.vstack([each.data for each in series]))
    low = everything.min(axis=0).filled(0)
    high = everything.max(axis=0).filled(1)
    span = np.where(high > low, high - low, 1)
    objectives = np.arange(1, len(low) + 1)
    columns = 1 if len(low) > 10 else min(len(series), 2)
    figure, grid = panels(len(series), columns, 1.7 if len(series) > columns else 2.8)
    for axes, (number, label, front) in zip(grid, series, strict=True):
        heights = np.clip((_some(front) - low) / span, 0, 1)
        lines = [np.column_stack([objectives, each]) for each in heights]
        opacity = min(0.8, 3 / math.sqrt(len(lines)))
        axes.add_collection(LineCollection(lines, color=look(number)["color"], linewidth=0.6, alpha=opacity))
        axes.vlines(objectives, 0, 1, color="black", linewidth=0.6)
        small: dict[str, Any] = {
            "ha": "center",
            "fontsize": 6.5 if len(low) * columns <= 16 else 4.5,
            "color": "#555555",
        }
        for objective, least, most in zip(objectives.tolist(), low, high, strict=True):
            axes.text(objective, -0.03, f"{least:.2g}", va="top", **small)
            axes.text(objective, 1.02, f"{most:.3g}", va="bottom", **small)
        axes.set(xticks=objectives, yticks=[], xlim=(0.7, len(low) + 0.3), ylim=(-0.12, 1.12))
        axes.set_title(short(label), fontsize=8.5)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    figure.supxlabel("Objective", fontsize=8.5)
    return figure


def attainment(title: str, series: Sequence[Series], signs: Floats, true_front: Floats | None) -> Figure:
    """A series holds the corners of three surfaces, as costs: those that 25%, 50% and 75% of its runs attain."""
    figure = new_figure(3.6)
    axes = figure.subplots()
    corners = np.vstack([surface for each in series for surface in each.data])
    edge = corners.max(axis=0) + 0.04 * np.ptp(corners, axis=0)
    for number, _, surfaces in series:
        stops = np.unique([*np.vstack(surfaces)[:, 0], edge[0]])
        best, median, worst = (signs[1] * _height(surface, stops, edge[1]) for surface in surfaces)
        colour = look(number)["color"]
        if len(series) <= MOST_BANDS:
            axes.fill_between(signs[0] * stops, best, worst, step="post", color=colour, alpha=0.18, linewidth=0)
        first = int(stops.searchsorted(surfaces[1][0, 0]))
        x = signs[0] * np.append(stops[first], stops[first:])
        y = np.append(signs[1] * edge[1], median[first:])
        axes.step(x, y, where="post", linewidth=1, markevery=(0.02 * number, 0.25), **look(number))
    if true_front is not None:
        axes.plot(*true_front.T, ".", color=GREY, markersize=1.5, zorder=3)
    axes.set(xlabel="Objective 1", ylabel="Objective 2", title=short(title, 70))
    axes.grid()
    add_legend(figure, series)
    return figure


def _height(surface: Floats, stops: Floats, ceiling: float) -> Floats:
    """The second cost that a staircase has reached at each stop of the first."""
    return np.append(ceiling, surface[:, 1])[surface[:, 0].searchsorted(stops, "right")]
