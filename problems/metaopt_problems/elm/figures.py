"""Figures for the report of `elm`: predicted against measured on held-out rows."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

STYLES = {"cross_validation": ("cross-validation", "o", "#9db7d5"), "test": ("test rows", "D", "#1f4e8c")}


def held_out_figures(targets: dict[str, dict[str, Any]]) -> dict[str, Figure]:
    """A figure for each target in `details["targets"]`, by caption."""
    figures = {}
    for name, report in targets.items():
        figure = figures[f"{name}: predicted against measured"] = Figure((4.6, 4.4), layout="constrained")
        axes = figure.add_subplot()
        if report["classes"]:
            _confusion(axes, report["held_out"], report["classes"])
        else:
            _scatter(axes, report["held_out"])
        axes.set_xlabel(textwrap.fill(f"measured {name}", 55), parse_math=False)
        axes.set_ylabel("predicted")
    return figures


def _scatter(axes: Axes, held_out: dict[str, dict[str, list[float]]]) -> None:
    for kind, (label, marker, colour) in STYLES.items():
        if points := held_out.get(kind):
            axes.scatter(points["measured"], points["predicted"], s=18, marker=marker, color=colour, label=label, lw=0)
    limits = (min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1]))
    axes.plot(limits, limits, color="0.5", lw=0.8, zorder=0, label="no error")
    axes.set(xlim=limits, ylim=limits, aspect="equal")
    axes.legend(frameon=False, loc="upper left")


def _confusion(axes: Axes, held_out: dict[str, dict[str, list[float]]], classes: list[str]) -> None:
    counts = np.zeros((len(classes), len(classes)), int)
    for points in held_out.values():
        np.add.at(counts, (np.array(points["predicted"], int), np.array(points["measured"], int)), 1)
    axes.imshow(counts, cmap="Blues", origin="lower")
    for row, column in np.argwhere(counts):
        colour = "white" if 2 * counts[row, column] > counts.max() else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
    axes.set_xticks(range(len(classes)), classes, parse_math=False)
    axes.set_yticks(range(len(classes)), classes, parse_math=False)
