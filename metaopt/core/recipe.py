"""Recipes: optimizers as data."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo

from metaopt.core import catalog
from metaopt.core.budget import Budget
from metaopt.core.component import Component
from metaopt.core.errors import InputError, unknown
from metaopt.core.operator import Composite, Operator, Steps
from metaopt.core.problem import Problem


class Size(Component):
    """A population that grows with the number d of free variables: base + per_variable d + per_log ln d."""

    base: int = Field(4, ge=1, description="The constant part.")
    per_variable: float = Field(0, ge=0, description="Individuals per variable.")
    per_log: float = Field(0, ge=0, description="Individuals per natural logarithm of the number of variables.")
    most: int = Field(1000, ge=1, description="The upper limit.")

    def of(self, dimension: int) -> int:
        return min(self.most, int(self.base + self.per_variable * dimension + self.per_log * math.log(dimension or 1)))


class Optimizer(Composite):
    """Anything that yields a recipe once the problem and the budget are known."""

    name: str = Field("custom", description="The name in results and reports.")
    about: str = Field("", description="What it does, in one line, and then its source.")

    def recipe(self, problem: Problem, budget: Budget) -> Recipe:
        raise NotImplementedError

    def configured(self, parameters: Mapping[str, Any], context: Any = None) -> Self:
        """A copy with other parameters: its own, or its operators' as `parameter` or `operator.parameter`."""
        own = {key: value for key, value in parameters.items() if key in type(self).model_fields}
        optimizer = self.model_validate(self.parameters() | own, context=context)
        for key, value in parameters.items():
            if key not in own:
                optimizer = optimizer._with_inner(str(key), value, context)
        return optimizer

    def _with_inner(self, key: str, value: Any, context: Any) -> Self:
        inner = {f"{operator.name}.{field}": field for operator in self.operators() for field in operator.parameters()}
        if not (matches := [path for path, field in inner.items() if key in (path, field)]):
            valid = [*type(self).model_fields, *inner.values(), *(inner if "." in key else ())]
            raise unknown(f"{self.name} has no parameter", key, valid, (key,))
        if len(matches) > 1:
            raise InputError(f'several operators have "{key}"; write {" or ".join(matches)}', (key,))
        owner, _, field = matches[0].rpartition(".")

        def change(operator: Operator) -> Operator:
            if operator.name != owner:
                return operator
            return operator.model_validate(operator.parameters() | {field: value}, context=context)

        return self.rewritten(change)


class Recipe(Optimizer):
    """A start, and the steps of one generation."""

    population: Annotated[int, Field(ge=1)] | Size = Field(50, description="The number of individuals at the start.")
    start: Steps = Field((), description="Operators that make the first population; left out, it is drawn at random.")
    steps: Steps = Field(description="The operators of one generation, in order.")
    prior: bool = Field(False, description="Search through the problem's prior, if it has one, not on its variables.")

    def recipe(self, problem: Problem, budget: Budget) -> Self:
        for operator in self.operators():
            if reason := operator.refusal(problem):
                raise InputError(f"{self.name} cannot serve this problem: {operator.name} {reason}", ("optimizer",))
        return self

    def size(self, dimension: int) -> int:
        return self.population if isinstance(self.population, int) else self.population.of(dimension)


def read_optimizer(entry: Any, context: Any = None) -> Optimizer:
    """The optimizer for a name, a name with parameters, or a recipe written in place."""
    if isinstance(entry, Optimizer):
        return entry
    if isinstance(entry, Mapping):
        name = str(entry.get("name"))
        is_own = "steps" in entry and name.partition(":")[0] not in catalog.names("recipe")
        if is_own and name in catalog.names("operator") and "steps" in catalog.load("operator", name).model_fields:
            message = f"{name} is an operator, not a recipe's name; write steps: [{{name: {name}, steps: [...]}}]"
            raise InputError(message, ("name",))
        if is_own or "name" not in entry:
            return Recipe.model_validate(entry, context=context)
    name, named, parameters = catalog.lookup("recipe", entry)
    optimizer: Optimizer = named.configured({"name": name} | parameters, context)
    return optimizer


def _read(entry: Any, info: ValidationInfo) -> Optimizer:
    return read_optimizer(entry, info.context)


OptimizerEntry = Annotated[Optimizer, PlainValidator(_read), PlainSerializer(lambda optimizer: optimizer.dump())]
"""A parameter that holds an optimizer, written as `read_optimizer` takes it."""
