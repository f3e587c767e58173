"""A finished study, as users get it."""

from functools import cached_property
from pathlib import Path
from typing import Self

from metaopt.core.errors import InputError
from metaopt.core.result import Displayed
from metaopt.storage.folder import Folder
from metaopt.study.analysis.cautions import cautions
from metaopt.study.analysis.tables import Tables
from metaopt.study.analysis.verdict import findings, headline
from metaopt.study.execute.journal import Journal
from metaopt.study.plan.stored import Plan

MOST_LINES = 10


class Comparison(Tables, Displayed):
    """A finished study: its tables, and what they show. `compare` and `ablate` return one, and `load` reads one.

    The tables are pandas DataFrames, in each problem's own direction and units. For several objectives, a value is
    a hypervolume.

    Attributes:
        winner: The label of the best optimizer, or None if the tests name none.
        verdict: The findings and the cautions, in sentences.
        runs: A row per run.
        summary: A row per problem and optimizer.
        comparison: A row per problem and optimizer, as papers print it: against the control.
        post_hoc: A row per optimizer, with the totals of `comparison` and the test of its mean rank.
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
    def findings(self) -> list[str]:
        """The main sentence, and one for each problem, or in an ablation for each part."""
        return findings(self)

    @cached_property
    def cautions(self) -> list[str]:
        """What a reader must know before trusting the findings."""
        return cautions(self)

    @property
    def verdict(self) -> list[str]:
        """What the study shows, in sentences: the main one first, and any cautions last."""
        return self.findings + self.cautions

    @property
    def failures(self) -> int:
        """The number of runs that failed."""
        return int(self.summary["failed"].sum())

    def __repr__(self) -> str:
        lines = self.findings[:MOST_LINES]
        if more := len(self.findings) - len(lines):
            lines.append(f"... and {more:,} more in `verdict`.")
        return "\n".join(lines + self.cautions)
