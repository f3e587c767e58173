"""A finished study, as users get it."""

from functools import cached_property
from pathlib import Path
from typing import Self

from metaopt.core.errors import InputError
from metaopt.storage.folder import Folder
from metaopt.study.analysis.cautions import cautions
from metaopt.study.analysis.tables import Tables
from metaopt.study.analysis.verdict import findings, headline
from metaopt.study.execute.journal import Journal
from metaopt.study.plan.stored import Plan


class Comparison(Tables):
    """A finished study: its tables, and what they show. `compare` and `ablate` return one, and `load` reads one.

    The tables are pandas DataFrames, in each problem's own direction and units. For several objectives, a value is
    a hypervolume.

    Attributes:
        winner: The label of the best optimizer, or None if the tests name none.
        verdict: The findings and the cautions, in sentences.
        runs: A row per run.
        summary: A row per problem and optimizer.
        pairs: A row per problem and pair of optimizers, with their test.
        ranks: A row per optimizer, best first.
        history: A row per improvement of a run.
        operators: A row per run and operator.

    Example:
        >>> study = Comparison.load("results")
        >>> study.summary.pivot(index="problem", columns="optimizer", values="median")
    """

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """The study in the folder at `path`. It needs none of the study's plugins or data files.

        Raises:
            InputError: If the folder holds no study, or an unfinished one.
        """
        folder = Folder(path)
        manifest = folder.manifest()
        if manifest["kind"] != "study":
            raise InputError(f"{folder.path} holds a {manifest['kind']}, not a study")
        plan = Plan.read(manifest["plan"])
        journal = Journal(folder.path)
        if missing := set(plan.jobs().values()) - journal.keys():
            raise InputError(f"{len(missing):,} runs are missing; finish them with `metaopt resume {folder.path}`")
        return cls(plan, journal)

    @cached_property
    def winner(self) -> str | None:
        """The optimizer that the tests put ahead of every other, if there is one."""
        return headline(self).winner

    @cached_property
    def verdict(self) -> list[str]:
        """What the study shows, in sentences: the main one first, and any cautions last."""
        return findings(self) + cautions(self)

    @property
    def failures(self) -> int:
        """The number of runs that failed."""
        return int(self.summary["failed"].sum())

    def __repr__(self) -> str:
        return "\n".join(self.verdict)
