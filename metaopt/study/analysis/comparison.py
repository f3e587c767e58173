"""A finished study, as users get it."""

from functools import cached_property
from pathlib import Path
from typing import Self

from metaopt.core.errors import InputError
from metaopt.storage.folder import Folder
from metaopt.study.analysis import verdict
from metaopt.study.analysis.tables import Tables
from metaopt.study.execute.journal import JOURNAL, Journal
from metaopt.study.plan.grid import Plan


class Comparison(Tables):
    """A finished study: its tables, and what they show."""

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """The study in a folder. It needs none of the study's plugins or data files."""
        folder = Folder(path)
        if (manifest := folder.manifest())["kind"] != "study":
            raise InputError(f"{folder.path} holds a {manifest['kind']}, not a study")
        plan, journal = Plan.read(manifest["plan"]), Journal(folder.path / JOURNAL)
        if missing := set(plan.jobs().values()) - journal.keys():
            raise InputError(f"{len(missing):,} runs are missing; finish them with `metaopt resume {folder.path}`")
        return cls(plan, journal)

    @cached_property
    def winner(self) -> str | None:
        """The optimizer that the tests put ahead of every other, if there is one."""
        return verdict.overall(self)[0]

    @cached_property
    def verdict(self) -> list[str]:
        """What the study shows, in sentences: the main one first."""
        return verdict.findings(self) + verdict.cautions(self)

    @property
    def failures(self) -> int:
        return int(self.summary["failed"].sum())

    def __repr__(self) -> str:
        return "\n".join(self.verdict)
