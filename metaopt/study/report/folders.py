"""The report for any kind of folder."""

from pathlib import Path

from metaopt.core.errors import InputError
from metaopt.storage.folder import Folder
from metaopt.study.report.run_page import write_run_report

HELD_OUT = "held-out"  # in a tuning's folder: the study that judges the winner
TUNED = "tuned.yaml"  # and the winner, which is written last


def report(path: str | Path, *, workers: int | None = None, plugins: bool = False) -> Path:
    """Write report.html for a finished run, study or tuning, with its figures and tables beside it.

    Args:
        path: The folder that `run`, `compare`, `ablate` or `tune` wrote.
        workers: The number of processes that draw a study's figures; without it, this one does.
        plugins: Whether to run the local plugin files of a single run, for its problem's own figures. A folder may
            have come from anywhere, so the Python files that it names are not run otherwise.

    Returns:
        The path of the page, which needs no other file and no network.

    Raises:
        InputError: If the folder is unfinished, or another command is working in it.

    Example:
        >>> report("results").name
        'report.html'
    """
    folder = Folder(path)
    kind = folder.manifest()["kind"]
    page = folder.path / "report.html"
    if kind == "tuning":
        if not (folder.path / TUNED).exists():
            raise InputError(f"{folder.path} has no result yet; finish it with `metaopt resume {folder.path}`")
        return report(folder.path / HELD_OUT, workers=workers)
    with folder.locked():
        if kind == "run":
            write_run_report(folder, plugins)
        elif kind == "study":
            _report_study(folder, workers)
        elif not page.exists():
            raise InputError(f"{folder.path} holds an unfinished {kind}; run it again")
    return page


def _report_study(folder: Folder, workers: int | None) -> None:
    # Here, since the report of a single run needs neither pandas nor scipy.
    from metaopt.study.analysis.comparison import Comparison
    from metaopt.study.execute.pools import open_pool
    from metaopt.study.report.study_page import write_study_report

    with open_pool(None, workers) as pool:
        write_study_report(Comparison.load(folder.path), folder, pool)
