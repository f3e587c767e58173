"""Running a study, in a folder or without one, and going on with it."""

import warnings
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

from metaopt.config.loading import ConfigSource, Loaded, load_config, stored_document
from metaopt.config.yaml_file import parse_yaml
from metaopt.core.errors import InputError
from metaopt.storage.folder import Folder
from metaopt.storage.inputs import Inputs, holds_python_objects
from metaopt.storage.yaml_text import yaml_text
from metaopt.study.analysis.comparison import Comparison
from metaopt.study.execute.journal import JOURNAL, Journal
from metaopt.study.execute.pools import Lost, Pool, open_pool
from metaopt.study.execute.runs import run_cell, sample_reference
from metaopt.study.plan.begun import adopt_keys, as_begun
from metaopt.study.plan.config import StudyConfig
from metaopt.study.plan.grid import Grid
from metaopt.study.plan.stored import Plan


def compare(
    study: ConfigSource, out: str | Path | None = None, *, workers: int | None = None, cluster: str | None = None
) -> Comparison:
    """Run every optimizer on every problem with every seed, and test which are better.

    Args:
        study: The path of a YAML file, or a dict with the same keys: `problems`, `optimizers`, and optionally `budget`,
            `seeds`, `top`, `tolerance`, `control`, `alpha` and `plugins`. In a dict, problems and optimizers may be
            objects.
        out: A folder for the runs, the tables and report.html; without it, nothing is written. If it holds part of
            this study, only what is missing is run.
        workers: The number of local processes; without it, the runs happen in this one.
        cluster: The address of a Dask scheduler, in place of `workers`.

    Returns:
        The tables and the verdict. A run that fails is recorded there, and raises nothing.

    Raises:
        InputError: For a fault in the study, before the first run; or if `out` holds something else.

    Example:
        >>> study = {"problems": ["sphere"], "optimizers": ["de", "random-search"], "budget": {"evaluations": 2000}}
        >>> compare(study).winner
        'de'
    """
    return Study.read(study).execute(None if out is None else Folder(out), workers, cluster)


class Study:
    """A study's config, read and checked."""

    def __init__(self, loaded: Loaded[StudyConfig], source: Path | None = None, may_shrink: bool = False) -> None:
        """`source` is a file to which the user may later add seeds, problems or optimizers.

        With `may_shrink`, stored runs that are no part of this study leave the report; without it, they are an error.
        """
        self.loaded = loaded
        self.grid = Grid(loaded)
        self.source = source
        self.may_shrink = may_shrink

    @classmethod
    def read(cls, source: ConfigSource, settings: tuple[str, ...] = ()) -> Self:
        """The study in a file or a dict, with any `settings` such as "seeds=5"."""
        loaded = load_config(StudyConfig, source, settings)
        return cls(loaded, None if settings else loaded.document.path)

    @classmethod
    def stored(cls, folder: Folder) -> Self:
        """The study in `folder`, with what was since added to its config.yaml, or else to its original file."""
        manifest = folder.manifest()
        if holds_python_objects(manifest["config"]):
            raise InputError(f"{folder.path} was begun with Python objects; repeat that call with the same out")
        folder.check_files()
        source = folder.source
        document = stored_document(folder)
        is_edited = document.data != parse_yaml(yaml_text(manifest["config"])).data
        study = cls(load_config(StudyConfig, document), source, may_shrink=True)
        if is_edited:
            study.source = None  # the folder's own copy leads from now on
        elif source and folder.is_source_edited:
            try:
                edited = cls.read(source)
                edited.take_up(folder)
                return edited
            except InputError as error:
                warnings.warn(f"going on without the changes to {source}: {error}", stacklevel=1)
                study.source = None
        return study

    def take_up(self, folder: Folder) -> None:
        """Find the runs that `folder` holds of this study, and refuse to leave out any others."""
        manifest = folder.manifest()
        if manifest["kind"] != "study":
            raise InputError(f"{folder.path} holds a {manifest['kind']}; choose another folder")
        folder.check_files()
        stored = Plan.read(manifest["plan"])
        self.go_on_as_begun(folder)
        adopt_keys(folder, self.grid, stored)
        if dropped := set(stored.jobs().values()) - set(self.grid.plan.jobs().values()):
            message = f"{len(dropped):,} runs of the study in {folder.path} are no part of this one"
            if not self.may_shrink:
                raise InputError(f"{message}; only add seeds, problems and optimizers, or choose another folder")
            warnings.warn(f"{message}; they stay in {JOURNAL}, but leave the report", stacklevel=1)
        sampled = {problem.key: problem.sampled_reference for problem in stored.problems}
        for problem in self.grid.plan.problems:
            problem.sampled_reference = sampled.get(problem.key)

    def go_on_as_begun(self, folder: Folder) -> None:
        """Let each optimizer's name mean what it meant when `folder` was begun."""
        config = as_begun(folder, self.loaded.config)
        if config is not self.loaded.config:
            self.loaded = replace(self.loaded, config=config)
            self.grid = Grid(self.loaded)

    def inputs(self, folder: Folder) -> Inputs:
        """The guard against changes in the Python objects and data files that the runs compute with."""
        config = self.grid.config
        entries = () if self.may_shrink else (*config.problems, *config.optimizers)  # those come from a stored config
        parts = {f"{entry.subject} {entry.label}": entry.part for entry in entries}
        return Inputs(folder.path, parts | ({"tuning": config.tune} if config.tune else {}), self.loaded.files)

    def execute(
        self, folder: Folder | None, workers: int | None = None, cluster: str | None = None, retry: bool = False
    ) -> Comparison:
        """Do the runs that are missing, and with `retry` those that failed; in a folder, write the report."""
        self._warn_if_unfair()
        if folder is None:
            with open_pool(self.grid, workers, cluster) as pool:
                journal = Journal()
                self._sample_references(pool, journal)
                journal.complete(pool, run_cell, self.grid.plan.jobs(), show=True)
                return Comparison(self.grid.plan, journal)
        if folder.is_begun:
            self.take_up(folder)
        with open_pool(self.grid, workers, cluster) as pool, folder.locked():
            return self._execute_in(folder, pool, retry)

    def _execute_in(self, folder: Folder, pool: Pool, retry: bool) -> Comparison:
        if not folder.is_begun:
            self._record_in(folder)
        with self.inputs(folder) as inputs:
            self._record_in(folder)
            journal = Journal(folder.path, inputs.note_now_and_then)
            if retry:
                journal.forget_failures()
            if self._sample_references(pool, journal):
                self._record_in(folder)
            journal.complete(pool, run_cell, self.grid.plan.jobs(), show=True)

        from metaopt.study.report.study_page import write_study_report  # matplotlib, which only a folder needs

        comparison = Comparison(self.grid.plan, journal)
        write_study_report(comparison, folder, pool)
        return comparison

    def _warn_if_unfair(self) -> None:
        plan = self.grid.plan
        if len(plan.optimizers) > 1 and any(problem.counts_generations for problem in plan.problems):
            message = "under a budget in generations, optimizers spend different numbers of evaluations"
            warnings.warn(f"{message}; the report shows them, but a budget in evaluations is fairer", stacklevel=1)

    def _sample_references(self, pool: Pool, journal: Journal) -> bool:
        """Give a reference point to each problem that lacks one and has runs to come. True if there were any."""
        plan = self.grid.plan
        unfinished = {cell.problem for cell, key in plan.jobs().items() if key not in journal}
        jobs = [(row,) for row in sorted(unfinished) if plan.problems[row].lacks_reference]
        for (row,), reference in pool.map(sample_reference, jobs):
            plan.problems[row].sampled_reference = None if isinstance(reference, Lost) else reference
        return bool(jobs)

    def _record_in(self, folder: Folder) -> None:
        write = folder.record if folder.is_begun else folder.begin
        write("study", self.grid.config.dump(), self.loaded.files, source=self.source, plan=asdict(self.grid.plan))
