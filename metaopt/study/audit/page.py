"""The page and the figure of an audit."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from metaopt.core.arrays import Floats
from metaopt.core.recipe import Optimizer
from metaopt.storage.folder import Folder
from metaopt.study.audit.checks import CHECKS, errors, positions
from metaopt.study.audit.result import Audit
from metaopt.study.plan.grid import recipe_text
from metaopt.study.report.files import write_files
from metaopt.study.report.pages import page
from metaopt.study.report.plots import Plot
from metaopt.study.report.style import COLOURS, GREY, fit_scale, house_style, new_figure, render

BLUE, ORANGE = COLOURS[:2]
STRIP_TITLES = {
    "corner_biased": "The optimum at opposite places",
    "depends_on_rotation": "An ellipsoid, as it is and rotated",
    "depends_on_label_order": "The same labels in other orders",
}


class Strips(NamedTuple):
    """The errors on a group of probes, in one colour."""

    errors: Mapping[str, Floats]
    colour: str = BLUE
    label: str = ""


def write_audit_report(audit: Audit, optimizer: Optimizer, folder: Folder) -> None:
    """Write audit.json, report.html and its figure."""
    with house_style():
        svg, pdf = render(_figure(audit))
    html = page("audit", title=f"Audit of {audit.optimizer}", audit=audit, svg=svg, recipe=recipe_text(optimizer))
    findings = json.dumps(audit.as_dict(), indent=1)
    write_files(folder.path, [("audit.json", findings), ("figures/audit.pdf", pdf), ("report.html", html)])


def audit_plot(audit: Audit) -> Plot:
    """The evidence of every check."""
    return Plot("audit", "", partial(_figure, audit))


def _figure(audit: Audit) -> Figure:
    runs = audit.runs
    figure = new_figure(6)
    figure.set_layout_engine("constrained", hspace=0.08)
    panels = figure.subplot_mosaic(
        [
            ["centre_biased", "structurally_biased"],
            ["centre_biased", "corner_biased"],
            ["depends_on_rotation", "depends_on_label_order"],
        ]
    )
    tested = {name for name, finding in audit.findings.items() if finding.was_tested}

    axes = panels["centre_biased"]
    axes.set_title("The optimum at and off the centre", pad=20)
    if "centre_biased" in tested:
        groups = [Strips(errors(runs, "centred"), BLUE, "centred"), Strips(errors(runs, "shifted"), ORANGE, "shifted")]
        if "beats_random_search" in tested:
            groups.append(Strips(errors(runs, "baseline"), GREY, "random search"))
        _draw_strips(axes, groups)
        axes.legend(loc="lower left", bbox_to_anchor=(-0.05, 0.98), ncols=3, columnspacing=0.6, handletextpad=0)

    axes = panels["structurally_biased"]
    axes.set_title("On a random objective", pad=20)
    if "structurally_biased" in tested:
        axes.hist(positions(runs).ravel(), bins=20, range=(0, 1), density=True, color=BLUE, alpha=0.7, rwidth=0.92)
        axes.axhline(1, color="black", linewidth=0.8, linestyle="--")
        axes.set(xlabel="Final position in a variable's range", ylabel="Density (impartial: 1)")

    for check, title in STRIP_TITLES.items():
        panels[check].set_title(title)
        if check in tested:
            _draw_strips(panels[check], [Strips(errors(runs, CHECKS[check].groups[0]))])
    return figure


def _draw_strips(axes: Axes, groups: Sequence[Strips]) -> None:
    """A dot per run and a bar at the median, in a row for each probe."""
    rng = np.random.default_rng(0)
    names = list(groups[0].errors)
    for index, group in enumerate(groups):
        values = np.array(list(group.errors.values()))
        rows = np.arange(len(names)) + 0.26 * (index - (len(groups) - 1) / 2)
        heights = rows[:, None] + rng.uniform(-0.06, 0.06, values.shape)
        axes.scatter(values, heights, s=12, color=group.colour, alpha=0.6, linewidths=0, label=group.label)
        axes.vlines(np.median(values, axis=1), rows - 0.12, rows + 0.12, color="black", linewidth=1)
    fit_scale(axes, "x", np.concatenate([sample for group in groups for sample in group.errors.values()]))
    axes.set(yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.5, -0.5), xlabel="Error")
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
