"""The problems and optimizers of a study, and the keys under which their runs are stored."""

import hashlib
import json
from functools import cached_property
from typing import Any, ClassVar

from pydantic import Field

from metaopt.core.budget import Budget
from metaopt.core.component import Component
from metaopt.core.problem import ProblemEntry
from metaopt.core.recipe import OptimizerEntry


class Entry(Component):
    """A problem or an optimizer, with what a study may say about it."""

    subject: ClassVar[str]  # the field that holds the problem or the optimizer
    remarks: ClassVar[tuple[str, ...]]  # the fields that change no run

    label: str = Field("", max_length=200, coerce_numbers_to_str=True, description="Its name in tables and figures.")
    position: int = Field(0, exclude=True, description="Where the study lists it.")

    @property
    def part(self) -> Component:
        """The problem or the optimizer."""
        part: Component = getattr(self, self.subject)
        return part

    @cached_property
    def key(self) -> str:
        """A digest of all that decides its runs, under which they are stored."""
        settings = self.dump()
        settings.pop("about", None)
        for remark in self.remarks:
            if getattr(self, remark) is not None:  # otherwise it is a parameter of the same name
                del settings[remark]
        if "<Python " not in str(settings):  # a dump describes such objects only in part
            del settings["label"]
        return fingerprint(settings)

    def dump(self) -> dict[str, Any]:
        own = {key: value for key, value in super().dump().items() if value is not None}
        subject: dict[str, Any] = own.pop(self.subject)
        return {"label": self.label} | subject | own


class Case(Entry):
    """A problem in a study."""

    subject = "problem"
    remarks = ("optimum", "reference")

    problem: ProblemEntry
    optimum: float | None = Field(None, description="The best possible value, if the problem does not know it itself.")
    reference: list[float] | None = Field(None, description="The point from which hypervolumes are measured.")
    budget: Budget | None = Field(None, description="This problem's budget, in place of the study's.")


class Contender(Entry):
    """An optimizer in a study."""

    subject = "optimizer"
    remarks = ("ablates",)

    optimizer: OptimizerEntry
    ablates: str | None = Field(None, description="The label of the whole recipe of which this one lacks a part.")


def fingerprint(data: Any) -> str:
    """Sixteen hexadecimal digits that stand for JSON data."""
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:16]
