"""`plot()` and the notebook view of results, studies and audits. Each imports only what its own kind needs."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from metaopt.core.errors import InputError, unknown
from metaopt.core.result import Result
from metaopt.study.report.pages import page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from metaopt.study.report.plots import Plot


def plot(subject: Any, name: str | None) -> Figure:
    """The first plot that `name` stands for: "boxes" and "boxes-1" both mean "boxes-1-sphere"."""
    from matplotlib import pyplot

    from metaopt.study.report.style import house_style

    names = []
    for each in _plots(subject):
        names.append(each.name)
        if name is None or f"{each.name}-".startswith(f"{name}-"):
            break
    else:
        raise unknown("there is no figure", str(name), names) if names else InputError("there is nothing to draw")
    with house_style():
        figure = each.draw()
        figure.draw_without_rendering()  # ticks take their style when they are first drawn
    pyplot.figure(figure)  # for pyplot.show(); in a notebook, this also sets up the display of figures
    if "inline" in pyplot.get_backend():
        pyplot.close(figure)  # or the cell would show it twice
    return figure


def _plots(subject: Any) -> Iterable[Plot]:
    if isinstance(subject, Result):
        from metaopt.study.report.run_plots import run_plots

        return run_plots(subject)
    if _is_audit(subject):
        from metaopt.study.audit.page import audit_plot

        return [audit_plot(subject)]
    from metaopt.study.report.study_plots import study_plots

    return study_plots(subject)


def html(subject: Any) -> str:
    """A fragment that leaves its looks to the notebook."""
    if isinstance(subject, Result):
        from metaopt.study.report.solutions import solution_table

        return page("notebook_run", result=subject, **solution_table(subject))
    if _is_audit(subject):
        return page("notebook_audit", audit=subject)
    from metaopt.study.report.control_table import control_tables

    return page("notebook_study", study=subject, control_tables=control_tables(subject))


def _is_audit(subject: object) -> bool:
    from metaopt.study.audit.result import Audit

    return isinstance(subject, Audit)
