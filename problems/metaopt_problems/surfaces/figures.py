"""Each setting's effect, a contour map of the two that matter most, and the trade-off between objectives."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from metaopt import Result

WIDTH = 7.2  # inches
COLUMNS = 4
MOST_HELD = 6  # settings that a caption names
BLUE = "#0072B2"
RED = "#D55E00"
LIMIT_STYLES = ("solid", "dashed", "dotted", "dashdot")


def result_figures(result: Result) -> dict[str, Figure]:
    """The figures for a result's front and for its `details["surfaces"]`, by caption."""
    figures = {}
    if result.front:
        caption = "The trade-off between the objectives, as predicted."
        figures[caption] = _trade_off(result.front, result.details["objectives"], result.details.get("measured", []))
    for surface in result.details.get("surfaces", []):
        if not surface["effects"]:
            continue
        answer = "the middle of the front" if result.front else "the best setting"
        anchor = answer if surface["is_answer"] else "a central cut"
        outputs = ", ".join(surface["effects"][0]["outputs"])
        caption = f"Each setting's effect on {outputs}, from {anchor}, with the {surface['interval']}."
        if any(any(effect["outside"]) for effect in surface["effects"]):
            caption += " Dotted lines lie outside the data."
        figures[caption] = _effects(surface)
        if plane := surface["map"]:
            held = ", ".join(plane["held"]) if len(plane["held"]) <= MOST_HELD else f"the settings of {anchor}"
            rest = f", at {held}. The cuts are drawn whatever their other settings" if held else ""
            for name in plane["mapped"]:
                figures[f"{name} over {' and '.join(plane['settings'])}{rest}."] = _map(surface, name, anchor)
    return figures


def _effects(surface: dict[str, Any]) -> Figure:
    effects = surface["effects"]
    outputs = list(effects[0]["outputs"])
    columns = min(len(effects), COLUMNS + 1 if len(effects) == COLUMNS + 1 else COLUMNS)
    bands = -(-len(effects) // columns)
    figure = Figure((min(WIDTH, 2.6 * columns + 0.8), 0.4 + 1.65 * bands * len(outputs)), layout="constrained")
    grid = figure.add_gridspec(bands * len(outputs), columns)
    for row, name in enumerate(outputs):
        first = None
        for place, effect in enumerate(effects):
            band, column = divmod(place, columns)
            axes = figure.add_subplot(grid[band * len(outputs) + row, column], sharey=first)
            first = first or axes
            _effect(axes, effect, name, surface["limits"].get(name, []))
            axes.tick_params(labelleft=not column)
            if not column:
                axes.set_ylabel(textwrap.fill(name, 22), parse_math=False)
            if row == len(outputs) - 1:
                axes.set_xlabel(textwrap.fill(effect["setting"], 24), parse_math=False)
    return figure


def _effect(axes: Axes, effect: dict[str, Any], name: str, limits: list[float | None]) -> None:
    grid = np.array(effect["grid"])
    centre, lower, upper = np.array(effect["outputs"][name], float)
    if labels := effect["labels"]:
        axes.vlines(grid, lower, upper, color=BLUE, alpha=0.25, lw=7)
        axes.plot(grid, centre, "o", color=BLUE)
        is_crowded = len("".join(labels)) > 16
        axes.set_xticks(grid, [label[:14] for label in labels], parse_math=False, rotation=90 * is_crowded)
        axes.set_xlim(-0.6, len(grid) - 0.4)
    else:
        axes.fill_between(grid, lower, upper, color=BLUE, alpha=0.2, lw=0)
        axes.plot(grid, centre, color=BLUE, ls="dotted")
        axes.plot(grid, np.where(effect["outside"], np.nan, centre), color=BLUE)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.axvline(effect["anchor"], color="0.6", lw=0.7, zorder=0)
    for limit in limits:
        if limit is not None:
            axes.axhline(limit, color=RED, lw=1, ls="dashed")


def _map(surface: dict[str, Any], name: str, anchor: str) -> Figure:
    plane = surface["map"]
    outputs = {output: np.array(values, float) for output, values in plane["outputs"].items()}
    shape = outputs[name].shape
    x, y = np.meshgrid(*(np.linspace(low, high, len(outputs[name])) for low, high in plane["ranges"]))
    figure = Figure((5.8, 4.8), layout="constrained")
    axes = figure.add_subplot()
    filled = axes.contourf(x, y, outputs[name], levels=12, cmap="viridis")
    figure.colorbar(filled).set_label(name, parse_math=False)
    axes.set_xlabel(plane["settings"][0], parse_math=False)
    axes.set_ylabel(plane["settings"][1], parse_math=False)

    legend: list[Any] = []
    broken = np.full(shape, -np.inf)
    for place, (output, ends) in enumerate(surface["limits"].items()):
        style = LIMIT_STYLES[place % len(LIMIT_STYLES)]
        for sign, word, limit in zip((-1, 1), ("at least", "at most"), ends, strict=True):
            if limit is None:
                continue
            excess = sign * (outputs[output] - limit) / (np.ptp(outputs[output]) or 1)
            broken = np.maximum(broken, excess)
            if excess.min() < 0 < excess.max():
                axes.contour(x, y, excess, levels=[0], colors=RED, linestyles=style, linewidths=1.6)
                legend.append(Line2D([], [], color=RED, ls=style, label=f"{output} {word} {limit:g}"))
    if broken.max() > 0:
        axes.contourf(x, y, broken, levels=[0, broken.max() + 1], colors="white", alpha=0.6)
        legend.append(Patch(facecolor="#bcdcd8", label="pale: beyond a limit"))
    if plane["outside"]:
        outside = np.isin(np.arange(x.size), plane["outside"]).reshape(shape)
        hatched = axes.contourf(x, y, outside, levels=[0.5, 1.5], colors="none", hatches=["///"])
        hatched.set_hatchcolor("0.75")
        legend.append(Patch(facecolor="none", edgecolor="0.6", hatch="///", label="outside the data"))

    marks = [
        ("cuts", plane["cuts"], "o", 4.5),
        ("failed", plane["failed"], "X", 7),
        (anchor, [plane["anchor"]], "*", 14),
    ]
    for (label, points, marker, size), colour in zip(marks, ("white", RED, "gold"), strict=True):
        if points:
            look: dict[str, Any] = {"ms": size, "mfc": colour, "mec": "black", "mew": 0.6, "clip_on": False}
            legend += axes.plot(*np.transpose(points), marker, label=label, zorder=3, **look)
    for text in figure.legend(handles=legend, loc="outside lower center", ncols=3, frameon=False).get_texts():
        text.set_parse_math(False)
    return figure


def _trade_off(front: list[Any], names: list[str], measured: list[list[float]]) -> Figure:
    """The first two objectives, with a third as the colour."""
    first, second, *more = np.array([entry["value"] for entry in front]).T
    figure = Figure((5.2, 4), layout="constrained")
    axes = figure.add_subplot()
    points = axes.scatter(second, first, s=14, c=more[0] if more else BLUE, lw=0, label="best by the model")
    if measured:
        axes.plot(*np.transpose(measured)[1::-1], "o", mfc="none", mec="0.35", mew=0.7, label="measured")
        axes.legend(frameon=False)
    axes.set_xlabel(names[1], parse_math=False)
    axes.set_ylabel(names[0], parse_math=False)
    if more:
        figure.colorbar(points).set_label(names[2], parse_math=False)
    return figure
