"""Running a study, in a folder or without one, and going on with it."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from metaopt.config.loading import ConfigSource, Loaded, load_config
from metaopt.core.errors import InputError
from metaopt.storage.folder import Folder, digest
from metaopt.study.execute.journal import JOURNAL, Journal
from metaopt.study.execute.pools import open_pool
from metaopt.study.execute.trial import run_cell
from metaopt.study.plan.config import StudyConfig
from metaopt.study.plan.grid import Grid, Plan

if TYPE_CHECKING:
    from metaopt.study.analysis.comparison import Comparison


class Study:
    """A study's config, read and checked."""

    def __init__(self, loaded: Loaded[StudyConfig], source: Path | None = None) -> None:
        """`source` is a file to which the user may later add seeds, problems or optimizers."""
        self.loaded, self.grid, self.source = loaded, Grid(loaded), source
        self.may_shrink = False

    @classmethod
    def read(cls, source: ConfigSource, settings: tuple[str, ...] = ()) -> Study:
        loaded = load_config(StudyConfig, source, settings)
        return cls(loaded, None if settings else loaded.document.path)

    @classmethod
    def stored(cls, folder: Folder) -> Study:
        """The study in `folder`, with what was since added to its config.yaml, or else to its original file."""
        manifest = folder.manifest()
        if "<Python " in str(manifest["config"]):
            raise InputError(f"{folder.path} was begun with Python objects; repeat that call with the same out")
        folder.check_files()
        source = Path(manifest["source"]) if manifest.get("source") else None
        study = cls(load_config(StudyConfig, folder.config), source)
        study.may_shrink = True
        if study.grid.config.dump() != manifest["config"]:
            study.source = None  # the folder's own copy leads from now on
        elif source and source.is_file() and digest(source) != manifest["source_digest"]:
            try:
                edited = cls.read(source)
                edited.check_extends(folder)
                return edited
            except InputError as error:
                warnings.warn(f"going on without the changes to {source}: {error}", stacklevel=1)
                study.source = None
        return study

    def check_extends(self, folder: Folder) -> None:
        """Refuse to leave out runs of the study that `folder` holds."""
        manifest = folder.manifest()
        if manifest["kind"] != "study":
            raise InputError(f"{folder.path} holds a {manifest['kind']}; choose another folder")
        folder.check_files()
        if dropped := set(Plan.read(manifest["plan"]).jobs().values()) - set(self.grid.plan.jobs().values()):
            message = f"{len(dropped):,} runs of the study in {folder.path} are no part of this one"
            if not self.may_shrink:
                raise InputError(f"{message}; only add seeds, problems and optimizers, or choose another folder")
            warnings.warn(f"{message}; they stay in {JOURNAL}, but leave the report", stacklevel=1)

    def execute(
        self, folder: Folder | None, workers: int | None = None, cluster: str | None = None, retry: bool = False
    ) -> Comparison:
        """Do the runs that are missing, and with `retry` those that failed; in a folder, write the report."""
        grid = self.grid
        grid.warn_if_unfair()
        with open_pool(grid, workers, cluster) as pool:
            if folder is None:
                (journal := Journal()).complete(pool, run_cell, grid.plan.jobs())
                return _compared(grid.plan, journal)
            with folder.locked():
                self._record_in(folder)
                journal = Journal(folder.path / JOURNAL)
                for key in [key for key, record in journal.items() if retry and record["status"] == "failed"]:
                    del journal[key]
                journal.complete(pool, run_cell, grid.plan.jobs(), show=True)
                from metaopt.study.report.study_page import write_study_report

                write_study_report(comparison := _compared(grid.plan, journal), folder, pool)
                return comparison

    def _record_in(self, folder: Folder) -> None:
        more: dict[str, Any] = {"plan": asdict(self.grid.plan), "source": None}
        if self.source:
            more |= {"source": str(self.source.resolve()), "source_digest": digest(self.source)}
        if folder.is_begun:
            self.check_extends(folder)
        write = folder.record if folder.is_begun else folder.begin
        write("study", self.grid.config.dump(), self.loaded.files, **more)


def _compared(plan: Plan, journal: Journal) -> Comparison:
    from metaopt.study.analysis.comparison import Comparison  # pandas and scipy, which workers need not import

    return Comparison(plan, journal)


def compare(
    study: ConfigSource, out: str | Path | None = None, *, workers: int | None = None, cluster: str | None = None
) -> Comparison:
    """Run a study, given as a path or a dict: here, on `workers` processes, or on the Dask scheduler at `cluster`.

    Files are written only with `out`. If that folder holds part of this study, only what is missing is run.
    """
    return Study.read(study).execute(None if out is None else Folder(out), workers, cluster)
