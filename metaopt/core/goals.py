"""Which of an objective's named outputs are optimised, and which have limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from metaopt.core.arrays import Floats
from metaopt.core.component import Component
from metaopt.core.errors import InputError, unknown
from metaopt.core.scores import Scores, output_columns

Direction = Literal["minimize", "maximize"]
BINDING = 0.01  # of a bound; a value so near has reached it


class Limit(Component):
    """The range that an output must keep. With `min` equal to `max`, it is an equality."""

    min: float | None = Field(None, description="The least value allowed.")
    max: float | None = Field(None, description="The largest value allowed.")

    @model_validator(mode="before")
    @classmethod
    def _says_which_side(cls, data: Any) -> Any:
        if not isinstance(data, Mapping | Limit):
            raise InputError(f"write a limit with min, max or both, as in {{max: 200}}, not as {data}")
        return data

    @model_validator(mode="after")
    def _can_be_kept(self) -> Self:
        if self.min is None and self.max is None:
            raise InputError("a limit needs min, max or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise InputError(f"a limit's min of {self.min:g} is above its max of {self.max:g}")
        return self

    def excesses(self, values: Floats) -> list[Floats]:
        """For each side, how far `values` lie beyond it, as a share of the bound, so that units do not matter."""
        sides = [(sign, bound) for sign, bound in ((-1, self.min), (1, self.max)) if bound is not None]
        return [sign * (values - bound) / (abs(bound) or 1) for sign, bound in sides]


@dataclass(frozen=True)
class Goals:
    """Turns named outputs into `Scores`.

    Attributes:
        objectives: The outputs to optimise, in order, each with its direction.
        limits: The ranges that outputs must keep.
        tolerance: By what share of its value an equality may be missed.

    >>> goals = Goals({"mass": "minimize"}, {"stress": Limit(max=200)})
    >>> goals.scores({"mass": np.array([3.1]), "stress": np.array([250.0])}).violation
    array([0.25])
    """

    objectives: Mapping[str, Direction]
    limits: Mapping[str, Limit] = field(default_factory=dict)
    tolerance: float = 1e-4

    @classmethod
    def of(
        cls, minimize: Sequence[str], maximize: Sequence[str], limits: Mapping[str, Limit], tolerance: float = 1e-4
    ) -> Self:
        """The goals as a config states them. The outputs to minimize come first."""
        objectives: dict[str, Direction] = dict.fromkeys(minimize, "minimize")
        objectives |= dict.fromkeys(maximize, "maximize")
        if len(objectives) < len(minimize) + len(maximize):
            raise InputError("minimize and maximize may name each output only once")
        if not objectives:
            raise InputError("say which output to minimize or maximize")
        return cls(objectives, limits, tolerance)

    @property
    def direction(self) -> tuple[Direction, ...]:
        """For `Problem.direction`."""
        return tuple(self.objectives.values())

    @property
    def names(self) -> list[str]:
        """The outputs that must be numbers."""
        return list({**self.objectives, **self.limits})

    @property
    def widths(self) -> tuple[int, int]:
        """The number of constraints and of equalities that the limits give."""
        equalities = sum(limit.min == limit.max for limit in self.limits.values())
        sides = sum(bound is not None for limit in self.limits.values() for bound in (limit.min, limit.max))
        return sides - 2 * equalities, equalities

    def standing(self, outputs: Mapping[str, float]) -> dict[str, dict[str, Any]]:
        """For each limit: the `value` of its output, its `min` and `max`, and whether it `binds`."""
        standing = {}
        for name, limit in self.limits.items():
            binds = bool(np.max(limit.excesses(np.array([outputs[name]]))) >= -BINDING)
            standing[name] = {"value": outputs[name], "min": limit.min, "max": limit.max, "binds": binds}
        return standing

    def check(self, outputs: Mapping[Any, Any]) -> None:
        """Refuse the outputs of one call if one of `names` is missing, or is neither a number nor None."""
        for name in self.names:
            if name not in outputs:
                raise unknown("the objective gave no output", name, outputs)
            if output_columns([{name: outputs[name]}])[name].dtype.hasobject:
                raise InputError(f"the output {name} must be a number, but it is {outputs[name]!r:.60}")

    def scores_of_calls(self, calls: Sequence[Mapping[Any, Any]], errors: Sequence[str] | None = None) -> Scores:
        """Like `scores`, from the outputs of each call. Where one of `names` is no number, the call has failed."""
        outputs = output_columns(calls)
        for name in self.names:
            cells = outputs.get(name, np.full(len(calls), np.nan))
            outputs[name] = np.array([np.nan if isinstance(cell, str) else cell for cell in cells], float)
        return self.scores(outputs, errors)

    def scores(self, outputs: Mapping[str, NDArray[Any]], errors: Sequence[str] | None = None) -> Scores:
        """The scores of rows with these outputs: an array for each of `names`, and any others, which are kept."""
        numbers = {name: np.asarray(outputs[name], float) for name in self.names}
        objectives = np.column_stack([numbers[name] for name in self.objectives])
        constraints = []
        equalities = []
        for name, limit in self.limits.items():
            excesses = limit.excesses(numbers[name])
            if limit.min == limit.max:
                equalities.append(excesses[-1])
            else:
                constraints += excesses
        return Scores(
            objectives if len(self.objectives) > 1 else objectives[:, 0],
            np.column_stack(constraints) if constraints else None,
            np.column_stack(equalities) if equalities else None,
            self.tolerance,
            outputs,
            errors,
        )
