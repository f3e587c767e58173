"""The report of a single run, with the figures that its problem supplies."""

import shlex
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from metaopt.config import registry
from metaopt.config.loading import Config, load_config
from metaopt.core.errors import InputError
from metaopt.core.problem import ProblemEntry, ProblemSpec
from metaopt.core.result import Result
from metaopt.storage.folder import Folder
from metaopt.study.execute.trial import scalars
from metaopt.study.report import plots
from metaopt.study.report.exports import number, slug
from metaopt.study.report.pages import page, write_files
from metaopt.study.report.style import house_style, render

MOST_VARIABLES = 200
MOST_SOLUTIONS = 8


class _ProblemOnly(Config):
    problem: ProblemEntry


def write_run_report(folder: Folder, plugins: bool = False) -> None:
    result, manifest, caution = folder.result(), folder.manifest(), ""
    with house_style():
        try:
            supplied = _problem_figures(folder, result, plugins)
        except Exception as error:  # a plugin's fault must not cost the rest
            supplied, caution = {}, f"The problem's own figures are left out: {error}"
        if result.front and not supplied:
            front = np.array([entry["value"] for entry in result.front], float)
            supplied = {"The front.": plots.fronts("", [plots.Series(0, "", front)])}
        elif not result.front and result.history:
            supplied["The best value so far."] = plots.progress(result.history, result.evaluations + result.work)
        drawn = [(f"{at}-{slug(text)}", text, *render(each)) for at, (text, each) in enumerate(supplied.items(), 1)]
    entries = result.top[:MOST_SOLUTIONS] or result.front[:: -(-len(result.front) // MOST_SOLUTIONS) or 1]
    html = page(
        "run",
        title=folder.path.resolve().name,
        result=result,
        problem=manifest["config"]["problem"]["name"],
        caution=caution,
        figures=[(name, caption, svg) for name, caption, svg, _ in drawn],
        entries=entries,
        objectives=np.atleast_2d(np.transpose([entry["value"] for entry in entries])).tolist(),
        variables=list(entries[0]["solution"])[:MOST_VARIABLES] if entries else [],
        details=dict(scalars(result.details)),
        operators=[{"name": name} | account for name, account in result.operators.items()],
        shown=_shown,
        manifest=manifest,
        config=folder.config.read_text(encoding="utf-8"),
        path=shlex.quote(folder.path.resolve().name),
    )
    write_files(folder.path, [*((f"figures/{name}.pdf", pdf) for name, _, _, pdf in drawn), ("report.html", html)])


def _problem_figures(folder: Folder, result: Result, plugins: bool) -> dict[str, Figure]:
    config = folder.manifest()["config"]
    name = config["problem"]["name"]
    if name in registry.names("problem"):
        if registry.load("problem", name).figures is ProblemSpec.figures:
            return {}  # without reading its files, which may be Python
    elif name.startswith("<Python "):
        return {}
    elif config["plugins"] and not plugins:
        raise InputError(f"{name} comes from a local plugin; `metaopt report --plugins` runs that file to draw them")
    folder.check_files()
    needed = {"plugins": config["plugins"] * plugins, "problem": config["problem"]}
    return dict(load_config(_ProblemOnly, needed).config.problem.figures(result))


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value[:MOST_SOLUTIONS])) + ", ..." * (len(value) > MOST_SOLUTIONS)
    return number(value, 6) if isinstance(value, float) else str(value)
