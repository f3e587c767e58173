"""Operators: the parts that recipes are made of."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, TypeAdapter, ValidationInfo, model_validator

from metaopt.core import catalog
from metaopt.core.component import Component
from metaopt.core.context import Context
from metaopt.core.errors import InputError
from metaopt.core.population import Population
from metaopt.core.problem import Problem


class Schedule(Component):
    """A number that changes over the run. It can stand for any numeric parameter of an operator."""

    start: float = Field(description="The value when the run starts.")
    end: float = Field(description="The value when the budget is spent.")
    shape: Literal["linear", "geometric"] = Field("linear", description="Equal differences, or equal ratios.")

    @model_validator(mode="after")
    def _one_sign(self) -> Self:
        if self.shape == "geometric" and self.start * self.end <= 0:
            raise InputError("a geometric schedule needs a start and an end of one sign, and neither can be 0")
        return self

    def at(self, progress: float) -> float:
        """The value when this share of the budget is spent."""
        if self.shape == "geometric":
            return float(self.start * (self.end / self.start) ** progress)
        return self.start + (self.end - self.start) * progress


class Composite(Component):
    """A component whose parameters may hold operators."""

    def groups(self) -> dict[str, tuple[Operator, ...]]:
        """The parameters that hold operators."""
        return {
            key: value for key, value in self if isinstance(value, tuple) and value and isinstance(value[0], Operator)
        }

    def operators(self) -> Iterator[Operator]:
        """Every operator inside this component, however deep."""
        for group in self.groups().values():
            for inner in group:
                yield inner
                yield from inner.operators()

    def rewritten(self, change: Callable[[Operator], Operator | None]) -> Self:
        """A copy with every inner operator passed through `change`, in the order of `operators`; None drops one."""
        groups = {
            key: [changed.rewritten(change) for changed in map(change, group) if changed is not None]
            for key, group in self.groups().items()
        }
        return self.replace(**groups) if groups else self


class Operator(Composite):
    """One step of an optimizer: its parameters as pydantic fields, and `step`.

    An operator is frozen. What it remembers lives in `context.state_as` or in columns of the population.

    >>> class Shake(Operator):
    ...     size: float = Field(0.1, gt=0, description="The standard deviation of a step.")
    ...
    ...     def step(self, population, context):
    ...         return population.moved(context.rng.normal(population.genes, self.size))
    """

    def step(self, population: Population, context: Context) -> Population:
        """The next population. Rows that are still pending at the end of a generation are evaluated then."""
        raise NotImplementedError(f"{type(self).__name__} has no step method")

    def refusal(self, problem: Problem) -> str | None:
        """Why this operator cannot serve `problem`, if it cannot: "needs a permutation variable"."""
        return None

    @property
    def name(self) -> str:
        return catalog.name_of("operator", type(self))

    @cached_property
    def schedules(self) -> dict[str, Schedule]:
        """The parameters that follow a schedule."""
        return {}

    @model_validator(mode="wrap")
    @classmethod
    def _read_schedules(cls, data: Any, validate: Callable[[Any], Self]) -> Self:
        schedules = {
            key: Schedule.model_validate(value)
            for key, value in (data.items() if isinstance(data, Mapping) else ())
            if key in cls.numeric_fields() and isinstance(value, Mapping | Schedule)
        }
        if not schedules:
            return validate(data)
        validate({**data, **{key: schedule.end for key, schedule in schedules.items()}})
        operator = validate({**data, **{key: schedule.start for key, schedule in schedules.items()}})
        operator.__dict__["schedules"] = schedules
        return operator

    def at(self, progress: float) -> Self:
        """This operator with the values that its schedules have at `progress`."""
        now = {key: schedule.at(progress) for key, schedule in self.schedules.items()}
        whole = {key: round(value) for key, value in now.items() if self.numeric_fields()[key] is int}
        return self.model_copy(update=now | whole)

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | self.schedules

    def dump(self) -> dict[str, Any]:
        name = catalog.stored_name("operator", type(self))
        return {"name": name} | super().dump() | {key: value.dump() for key, value in self.schedules.items()}


def _read_operator(entry: Any, info: ValidationInfo) -> Operator:
    if isinstance(entry, Operator):
        return entry
    name, kind, parameters = catalog.lookup("operator", entry)
    if "steps" in kind.model_fields and kind.model_fields["steps"].is_required() and "steps" not in parameters:
        raise InputError(f"{name} runs other operators; write {{name: {name}, steps: [...]}}")
    operator: Operator = kind.model_validate(parameters, context=info.context)
    return operator


_OPERATORS = TypeAdapter(tuple[Annotated[Any, PlainValidator(_read_operator)], ...], config={"defer_build": True})


def _read_steps(entries: Any, info: ValidationInfo) -> tuple[Operator, ...]:
    return _OPERATORS.validate_python(entries if isinstance(entries, list | tuple) else [entries], context=info.context)


if TYPE_CHECKING:
    from collections.abc import Sequence

    Steps = Sequence[Operator]
else:
    Steps = Annotated[
        tuple[Operator, ...], PlainValidator(_read_steps), PlainSerializer(lambda steps: [s.dump() for s in steps])
    ]
    """A parameter that holds operators: objects, names or `{name: ..., parameter: ...}`, one or a list."""
