"""The report of a single run, with the figures that its problem supplies."""

from matplotlib.figure import Figure

from metaopt.config.loading import Config, load_config
from metaopt.core import catalog
from metaopt.core.errors import InputError
from metaopt.core.problem import ProblemEntry, ProblemSpec
from metaopt.core.result import Result
from metaopt.storage.folder import Folder
from metaopt.study.execute.record import scalars
from metaopt.study.report.design_plots import limits_of
from metaopt.study.report.files import slug, write_files
from metaopt.study.report.pages import folder_page
from metaopt.study.report.run_plots import run_plots
from metaopt.study.report.solutions import solution_table
from metaopt.study.report.style import house_style, render


class _ProblemOnly(Config):
    problem: ProblemEntry


def write_run_report(folder: Folder, plugins: bool = False) -> None:
    """Write report.html and its PDFs. Local plugin files are run, for their figures, only with `plugins`."""
    result = folder.result()
    caution = ""
    with house_style():
        try:
            figures = _problem_figures(folder, result, plugins)
        except Exception as error:  # a plugin's fault must not cost the rest
            figures = {}
            caution = f"The problem's own figures are left out: {error}"
        for plot in run_plots(result):
            if not (plot.name in ("front", "designs") and figures):  # the problem draws its own
                figures[plot.caption] = plot.draw()
        images = []
        for count, (caption, figure) in enumerate(figures.items(), start=1):
            name = f"{count}-{slug(caption)}"
            rendered = render(figure)
            images.append((name, caption, rendered.svg))
            write_files(folder.path, [(f"figures/{name}.pdf", rendered.pdf)])
    limits = limits_of(result)
    html = folder_page(
        "run",
        folder,
        result=result,
        problem=folder.manifest()["config"]["problem"]["name"],
        caution=caution,
        figures=images,
        limits=limits,
        details=dict(scalars(result.details | ({"limits": {}} if limits else {}))),
        operators=[{"name": name} | account for name, account in result.operators.items()],
        **solution_table(result),
    )
    write_files(folder.path, [("report.html", html)])


def _problem_figures(folder: Folder, result: Result, plugins: bool) -> dict[str, Figure]:
    config = folder.manifest()["config"]
    name = config["problem"]["name"]
    if name in catalog.names("problem"):
        if catalog.load("problem", name).figures is ProblemSpec.figures:
            return {}  # without reading its files, which may be Python
    elif name.startswith("<Python "):
        return {}
    elif config["plugins"] and not plugins:
        raise InputError(f"{name} comes from a local plugin; `metaopt report --plugins` runs that file to draw them")
    folder.check_files()
    needed = {"plugins": config["plugins"] if plugins else [], "problem": config["problem"]}
    return dict(load_config(_ProblemOnly, needed).config.problem.figures(result))
