"""The page and the figure of an audit."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from metaopt.core.arrays import Floats
from metaopt.core.recipe import Optimizer
from metaopt.storage.folder import Folder
from metaopt.study.audit.checks import Runs, errors, positions
from metaopt.study.audit.result import Audit
from metaopt.study.plan.grid import recipe_text
from metaopt.study.report.pages import page, write_files
from metaopt.study.report.style import COLOURS, GREY, fit_scale, house_style, new_figure, render

BLUE, ORANGE = COLOURS[:2]


def write_audit_report(audit: Audit, optimizer: Optimizer, runs: Runs, folder: Folder) -> None:
    with house_style():
        svg, pdf = render(_figure(audit, runs))
    html = page("audit", title=f"Audit of {audit.optimizer}", audit=audit, svg=svg, recipe=recipe_text(optimizer))
    findings = json.dumps(audit.as_dict(), indent=1)
    write_files(folder.path, [("audit.json", findings), ("figures/audit.pdf", pdf), ("report.html", html)])


def _figure(audit: Audit, runs: Runs) -> Figure:
    figure = new_figure(5.4)
    figure.set_layout_engine("constrained", hspace=0.08)
    centre, structure, rotation, labels = figure.subplots(2, 2, height_ratios=(3, 2)).ravel()
    tested = {name for name, finding in audit.findings.items() if finding.holds is not None}
    if "centre_biased" in tested:
        groups = [("centred", "centred", BLUE), ("shifted", "shifted", ORANGE)]
        groups += [("baseline", "random search", GREY)] * ("beats_random_search" in tested)
        _strips(centre, [(text, colour, _errors(runs, group)) for group, text, colour in groups])
        centre.legend(loc="lower left", bbox_to_anchor=(-0.05, 0.97), ncols=3, columnspacing=0.6, handletextpad=0)
    centre.set_title("The optimum at and off the centre", pad=20)
    if "structurally_biased" in tested:
        structure.hist(positions(runs).ravel(), bins=20, range=(0, 1), density=True, color=BLUE, alpha=0.7, rwidth=0.92)
        structure.axhline(1, color="black", linewidth=0.8, linestyle="--")
        structure.set(xlabel="Final position in a variable's range", ylabel="Density (impartial: 1)")
    structure.set_title("On a random objective", pad=20)
    for axes, group, check, title in (
        (rotation, "rotation", "depends_on_rotation", "An ellipsoid, as it is and rotated"),
        (labels, "labels", "depends_on_label_order", "The same labels in other orders"),
    ):
        if check in tested:
            _strips(axes, [("", BLUE, _errors(runs, group))])
        axes.set_title(title)
    return figure


def _errors(runs: Runs, group: str) -> dict[str, Floats]:
    return {name: errors(records) for name, records in runs[group].items()}


def _strips(axes: Axes, groups: Sequence[tuple[str, str, Mapping[str, Floats]]]) -> None:
    """A dot per run and a bar at the median, in a row for each name."""
    rng, names = np.random.default_rng(0), list(groups[0][2])
    for index, (label, colour, samples) in enumerate(groups):
        values = np.array(list(samples.values()))
        rows = np.arange(len(names)) + 0.26 * (index - (len(groups) - 1) / 2)
        heights = rows[:, None] + rng.uniform(-0.06, 0.06, values.shape)
        axes.scatter(values, heights, s=12, color=colour, alpha=0.6, linewidths=0, label=label)
        axes.vlines(np.median(values, axis=1), rows - 0.12, rows + 0.12, color="black", linewidth=1)
    fit_scale(axes, "x", np.concatenate([sample for *_, samples in groups for sample in samples.values()]))
    axes.set(yticks=range(len(names)), yticklabels=names, ylim=(len(names) - 0.5, -0.5), xlabel="Error")
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
