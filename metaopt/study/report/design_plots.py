"""The picture of all designs that a run has evaluated."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from metaopt.core.result import Result
from metaopt.study.report.plots import panels
from metaopt.study.report.style import COLOURS, GREY, fit_scale, short

MOST_VARIABLES = 9
MOST_LIMITS = 6
MOST_DESIGNS = 1500
MOST_LABELS = 12
ALARM = COLOURS[1]
INFEASIBLE: dict[str, Any] = {"marker": "x", "color": GREY, "markersize": 3.5, "markeredgewidth": 0.6, "linestyle": ""}
FAILED: dict[str, Any] = {"marker": "|", "color": ALARM, "markersize": 7, "linestyle": ""}
BEST: dict[str, Any] = {"marker": "*", "color": "white", "markeredgecolor": "black", "markersize": 11, "linestyle": ""}


def shown_variables(result: Result) -> list[str]:
    """Those of a run with one objective, if they are few; a permutation has no axis."""
    solution = result.solution or {}
    names = [name for name, value in solution.items() if not isinstance(value, list)]
    return names if len(solution) <= 2 * MOST_VARIABLES else []


def _has_goals(result: Result) -> bool:
    return bool(result.outputs) and result.details.keys() >= {"objectives", "limits"}


def limits_of(result: Result) -> dict[str, Any]:
    """The standing of each limit on a named output."""
    return dict(result.details["limits"]) if _has_goals(result) else {}


def designs(result: Result) -> Figure:
    """The value of each design against each variable, and against each output that has a limit."""
    table = result.evaluated
    table = table.iloc[np.unique(np.linspace(0, len(table) - 1, MOST_DESIGNS).astype(int))]
    values = table.iloc[:, -4].to_numpy(float)  # by place, since a variable may have taken the name
    is_feasible = table.iloc[:, -3].to_numpy(bool)
    has_failed = np.isnan(values)
    limits = dict(list(limits_of(result).items())[:MOST_LIMITS])
    variables = shown_variables(result)[:MOST_VARIABLES]
    best = {**result.outputs, **(result.solution or {})}

    names = [*variables, *limits]
    figure, grid = panels(len(names), 2 if len(names) in (2, 4) else min(3, len(names)), 2.1, sharey=True)
    for axes, name in zip(grid, names, strict=True):
        x, best_x = _positions(axes, table[name].tolist(), best[name])
        axes.plot(x[~is_feasible], values[~is_feasible], **INFEASIBLE, zorder=1)
        axes.plot(x[has_failed], np.full(has_failed.sum(), 0.97), **FAILED, transform=axes.get_xaxis_transform())
        order = table.index[is_feasible] + 1
        dots = axes.scatter(
            x[is_feasible], values[is_feasible], c=order, s=12, linewidths=0, cmap="viridis_r", zorder=2
        )
        axes.plot(best_x, np.array(result.value), **BEST, zorder=3)
        axes.set_xlabel(short(name, 30) + (" (binds)" if limits.get(name, {}).get("binds") else ""))
        _draw_limit(axes, limits.get(name, {}))
    fit_scale(grid[0], "y", values)
    figure.supylabel(short(result.details["objectives"][0] if _has_goals(result) else "Value"), fontsize=8.5)
    figure.colorbar(dots, ax=grid, label="Evaluation", aspect=40)
    kinds = {"best": BEST, "infeasible": INFEASIBLE, "failed": FAILED}
    counts = {"best": 1, "infeasible": (~is_feasible & ~has_failed).sum(), "failed": has_failed.sum()}
    handles = [Line2D([], [], **style, label=kind) for kind, style in kinds.items() if counts[kind]]
    figure.legend(handles=handles, loc="outside lower center", ncols=3)
    return figure


def _positions(axes: Axes, cells: Sequence[Any], best: Any) -> tuple[Any, float]:
    """Where the designs and the best one lie on the axis, which this sets up for numbers or for labels."""
    if all(type(cell) in (int, float) for cell in (*cells, best)):
        numbers = np.array(cells, float)
        fit_scale(axes, "x", numbers)
        return numbers, best
    labels, places = np.unique([str(cell).removeprefix("'") for cell in (*cells, best)], return_inverse=True)
    if len(labels) <= MOST_LABELS:
        axes.set_xticks(range(len(labels)), [short(label, 14) for label in labels], rotation=45 * (len(labels) > 3))
    axes.set_xlim(-0.5, len(labels) - 0.5)
    return places[:-1] + np.random.default_rng(0).uniform(-0.2, 0.2, len(cells)), places[-1]


def _draw_limit(axes: Axes, limit: Mapping[str, Any]) -> None:
    for side in ("min", "max"):
        if limit.get(side) is not None:
            axes.axvline(limit[side], color=ALARM, linewidth=1, linestyle="--", zorder=0)
