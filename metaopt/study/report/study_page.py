"""The report of a study: report.html, and beside it the tables and figures for a paper."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from metaopt.core.errors import InputError
from metaopt.storage.folder import Folder
from metaopt.study.analysis.cautions import cautions
from metaopt.study.analysis.outcomes import Outcomes
from metaopt.study.analysis.tables import RUN_COLUMNS, Run, Tables
from metaopt.study.analysis.verdict import findings
from metaopt.study.analysis.wording import listed
from metaopt.study.execute.pools import Lost, Pool
from metaopt.study.report.control_table import control_tables
from metaopt.study.report.files import frame_csv, write_files
from metaopt.study.report.iohanalyzer import ioh_files
from metaopt.study.report.latex import latex_files
from metaopt.study.report.pages import folder_page
from metaopt.study.report.plots import Plot
from metaopt.study.report.study_plots import overall_plots, problem_plots
from metaopt.study.report.style import look, render_job

CSV_TABLES = ("runs", "summary", "pairs", "ranks", "operators")
MOST_IN_MATRIX = 20
MOST_FAILURES = 30
STALE = (
    "*-igd-plus.csv",
    "tables/*-igd-plus.tex",
    "figures/convergence.pdf",
    "figures/*-[0-9]*-*.pdf",
    "tables/summary-[0-9]*.tex",
    "ioh/[0-9]*/**/IOHprofiler_*",
)


class MatrixCell(NamedTuple):
    """The test of one optimizer against another."""

    effect: float
    p: float
    winner: str | float  # NaN if there is none


class Section(NamedTuple):
    """What the page shows of one problem."""

    outcomes: Outcomes
    plots: list[Plot]
    rows: list[dict[str, Any]]  # of the summary, best first
    pairs: list[dict[str, Any]]
    matrix: dict[tuple[str, str], MatrixCell]
    details: dict[str, dict[str, float]]  # means, by name and optimizer


class Failure(NamedTuple):
    """The runs of one optimizer on one problem that failed alike."""

    problem: str
    optimizer: str
    error: str | None
    seeds: str
    trace: str


def write_study_report(tables: Tables, folder: Folder, pool: Pool) -> None:
    """The tables first, so that no fault in a figure can cost them. `pool` draws."""
    for stale in [file for pattern in STALE for file in folder.path.glob(pattern)]:
        stale.unlink()  # a study that has changed numbers them anew, or lacks them
    write_files(folder.path, ((f"{name}.csv", frame_csv(getattr(tables, name))) for name in CSV_TABLES))
    for suffix, against in tables.against_control.items():
        frames = {"comparison": against.by_problem, "post-hoc": against.overall}
        write_files(folder.path, ((f"{name}{suffix}.csv", frame_csv(frame)) for name, frame in frames.items()))
    write_files(folder.path, latex_files(tables))
    write_files(folder.path, ioh_files(tables))

    overall = list(overall_plots(tables))
    sections = [_section(tables, outcomes, number) for number, outcomes in enumerate(tables.outcomes, start=1)]
    images = _draw([*overall, *(plot for section in sections for plot in section.plots)], folder, pool)
    html = folder_page(
        "study",
        folder,
        study=tables,
        findings=findings(tables),
        cautions=cautions(tables),
        colours={label: look(row)["color"] for row, label in enumerate(tables.labels)},
        overall=overall,
        control_tables=list(control_tables(tables)),
        sections=sections,
        images=images,
        failures=_failures(tables),
        operators=_operators(tables),
    )
    write_files(folder.path, [("report.html", html)])


def _draw(plots: Iterable[Plot], folder: Folder, pool: Pool) -> dict[str, bytes]:
    """Write each plot's PDF, and give its SVG by name."""
    images = {}
    for (name, _), rendered in pool.map(render_job, [(plot.name, plot.draw) for plot in plots]):
        if isinstance(rendered, Lost):
            raise InputError(f"the workers died while drawing; try `metaopt report {folder.path}`")
        images[name] = rendered.svg
        write_files(folder.path, [(f"figures/{name}.pdf", rendered.pdf)])
    return images


def _section(tables: Tables, outcomes: Outcomes, number: int) -> Section:
    def here(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["problem"] == outcomes.problem.label]

    pairs = here(tables.pairs)
    matrix = {}
    if len(tables.labels) <= MOST_IN_MATRIX and not tables.is_ablation:
        for pair in pairs.itertuples():
            matrix[pair.first, pair.second] = MatrixCell(pair.effect, pair.p_holm, pair.winner)
            matrix[pair.second, pair.first] = MatrixCell(1 - pair.effect, pair.p_holm, pair.winner)
    runs = here(tables.runs)
    details = runs.drop(columns=RUN_COLUMNS).dropna(axis=1, how="all").astype(float)
    return Section(
        outcomes=outcomes,
        plots=list(problem_plots(tables, outcomes, number)),
        rows=here(tables.summary).sort_values("rank", kind="stable").to_dict("records"),
        pairs=pairs.to_dict("records") if matrix or tables.is_ablation else [],
        matrix=matrix,
        details=details.groupby(runs["optimizer"], sort=False).mean(skipna=False).to_dict(),
    )


def _failures(tables: Tables) -> list[Failure]:
    groups: dict[tuple[str, str, str | None], list[Run]] = defaultdict(list)
    for run in tables.each_run():
        if run.record.status == "failed":
            groups[run.problem, run.optimizer, run.record.error].append(run)
    return [
        Failure(*alike, seeds=listed((str(run.seed) for run in runs), most=10), trace=runs[0].record.traceback)
        for alike, runs in list(groups.items())[:MOST_FAILURES]
    ]


def _operators(tables: Tables) -> dict[str, list[dict[str, Any]]]:
    """For each optimizer, what its operators did in a mean run."""
    totals = tables.operators.drop(columns=["problem", "seed"]).groupby(["optimizer", "operator"], sort=False).sum()
    runs = len(tables.outcomes) * len(tables.plan.seeds)
    accounts = defaultdict(list)
    for (label, name), account in (totals / runs).iterrows():
        accounts[label].append({"name": name, **account})
    return accounts
