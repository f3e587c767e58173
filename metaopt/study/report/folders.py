"""The report for any kind of folder."""

from pathlib import Path

from metaopt.core.errors import InputError
from metaopt.storage.folder import Folder
from metaopt.study.report.run_page import write_run_report

HELD_OUT = "held-out"  # the study within a tuning's folder


def report(path: str | Path, *, workers: int | None = None, plugins: bool = False) -> Path:
    """Write report.html for a finished run or study, and return its path.

    A folder may have come from anywhere, so the Python files that it names are run only with `plugins`.
    """
    folder = Folder(path)
    kind, page = folder.manifest()["kind"], folder.path / "report.html"
    if kind == "tuning":
        if not (folder.path / "tuned.yaml").exists():
            raise InputError(f"{folder.path} has no result yet; finish it with `metaopt resume {folder.path}`")
        return report(folder.path / HELD_OUT, workers=workers)
    with folder.locked():
        if kind == "run":
            write_run_report(folder, plugins)
        elif kind == "study":
            from metaopt.study.analysis.comparison import Comparison
            from metaopt.study.execute.pools import open_pool
            from metaopt.study.report.study_page import write_study_report

            with open_pool(None, workers) as pool:
                write_study_report(Comparison.load(folder.path), folder, pool)
        elif not page.exists():
            raise InputError(f"{folder.path} holds an unfinished {kind}; run it again")
    return page
