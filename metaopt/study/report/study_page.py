"""The report of a study: report.html, and beside it the tables and figures for a paper."""

import shlex
from collections import defaultdict
from typing import Any

import pandas as pd

from metaopt.core.errors import InputError
from metaopt.storage.folder import Folder
from metaopt.study.analysis import verdict
from metaopt.study.analysis.comparison import Comparison
from metaopt.study.analysis.outcomes import Outcomes
from metaopt.study.execute.pools import Lost, Pool
from metaopt.study.report.exports import csv_files, ioh_files, latex_files
from metaopt.study.report.pages import page, write_files
from metaopt.study.report.study_figures import overall_charts, problem_charts
from metaopt.study.report.style import draw, look

MOST_IN_MATRIX = 20
MOST_FAILURES = 30
NUMBERED = ("figures/*-[0-9]*-*.pdf", "tables/summary-[0-9]*.tex", "ioh/[0-9]*/**/IOHprofiler_*")


def write_study_report(comparison: Comparison, folder: Folder, pool: Pool) -> None:
    """The tables first, so that no fault in a figure can cost them. `pool` draws."""
    for stale in [file for pattern in NUMBERED for file in folder.path.glob(pattern)]:
        stale.unlink()  # a study that has grown numbers them anew
    for files in (csv_files, latex_files, ioh_files):
        write_files(folder.path, files(comparison))
    overall = list(overall_charts(comparison))
    by_problem = [list(problem_charts(each, comparison.labels, at)) for at, each in enumerate(comparison.outcomes, 1)]
    jobs = [(chart.name, *chart.job) for charts in (overall, *by_problem) for chart in charts]
    images = {}
    for (name, *_), drawn in pool.map(draw, jobs):
        if isinstance(drawn, Lost):
            raise InputError(f"the workers died while drawing; try `metaopt report {folder.path}`")
        images[name], pdf = drawn
        write_files(folder.path, [(f"figures/{name}.pdf", pdf)])
    html = page(
        "study",
        title=folder.path.resolve().name,
        study=comparison,
        findings=verdict.findings(comparison),
        cautions=verdict.cautions(comparison),
        colours={label: look(row)["color"] for row, label in enumerate(comparison.labels)},
        overall=overall,
        sections=[_section(comparison, *parts) for parts in zip(comparison.outcomes, by_problem, strict=True)],
        images=images,
        failures=_failures(comparison),
        operators=_operators(comparison),
        manifest=folder.manifest(),
        config=folder.config.read_text(encoding="utf-8"),
        path=shlex.quote(folder.path.resolve().name),
    )
    write_files(folder.path, [("report.html", html)])


def _section(comparison: Comparison, outcomes: Outcomes, charts: list[Any]) -> dict[str, Any]:
    summary, pairs, runs = (
        frame[frame["problem"] == outcomes.problem.label]
        for frame in (comparison.summary, comparison.pairs, comparison.runs)
    )
    matrix: dict[tuple[str, str], dict[str, Any]] = {}
    if len(comparison.labels) <= MOST_IN_MATRIX and not comparison.is_ablation:
        for pair in pairs.itertuples():
            matrix[pair.first, pair.second] = {"effect": pair.effect, "p": pair.p_holm, "winner": pair.winner}
            matrix[pair.second, pair.first] = {"effect": 1 - pair.effect, "p": pair.p_holm, "winner": pair.winner}
    details = runs.loc[:, "error":].iloc[:, 1:].dropna(axis=1, how="all").astype(float)
    return {
        "outcomes": outcomes,
        "charts": charts,
        "rows": summary.sort_values("rank", kind="stable").to_dict("records"),
        "pairs": pairs.to_dict("records"),
        "matrix": matrix,
        "details": details.groupby(runs["optimizer"], sort=False).mean(skipna=False).to_dict(),
    }


def _failures(comparison: Comparison) -> list[dict[str, Any]]:
    """Failed runs, gathered by their error."""
    groups = defaultdict(list)
    for names, record, _, _ in comparison.each_run():
        if record["status"] == "failed":
            groups[names["problem"], names["optimizer"], record["error"]].append((names["seed"], record["traceback"]))
    return [
        {"problem": problem, "optimizer": label, "error": error, "trace": runs[0][1]}
        | {"seeds": verdict.listed((str(seed) for seed, _ in runs), 10)}
        for (problem, label, error), runs in list(groups.items())[:MOST_FAILURES]
    ]


def _operators(comparison: Comparison) -> dict[str, list[dict[str, Any]]]:
    """For each optimizer, what its operators did in a mean run."""
    totals: pd.DataFrame = comparison.operators.groupby(["optimizer", "operator"], sort=False)[
        ["evaluations", "improvements", "seconds"]
    ].sum()
    runs, accounts = len(comparison.outcomes) * len(comparison.plan.seeds), defaultdict(list)
    for (label, name), account in (totals / runs).iterrows():
        accounts[label].append({"name": name, **account})
    return accounts
