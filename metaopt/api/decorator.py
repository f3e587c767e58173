"""A plain function as an operator."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

from pydantic import create_model

from metaopt.core.context import Context
from metaopt.core.operator import Operator
from metaopt.core.population import Population


def operator(function: Callable[..., Population]) -> type[Operator]:
    """Make an operator class of `function(population, context, **parameters)`; its further parameters become fields.

    >>> @operator
    ... def shake(population, context, size: float = 0.1):
    ...     return population.moved(context.rng.normal(population.genes, size))
    >>> shake(size=0.5).size
    0.5
    """
    parameters = list(inspect.signature(function, eval_str=True).parameters.values())[2:]
    fields: dict[str, Any] = {parameter.name: _field(parameter) for parameter in parameters}

    class Function(Operator):
        wrapped: ClassVar[Any] = staticmethod(function)  # where a fingerprint finds it

        def step(self, population: Population, context: Context) -> Population:
            return function(population, context, **{name: getattr(self, name) for name in fields})

    name = function.__name__
    module = function.__module__
    return create_model(name, __base__=Function, __module__=module, __doc__=function.__doc__, **fields)


def _field(parameter: inspect.Parameter) -> tuple[Any, Any]:
    has_default = parameter.default is not parameter.empty
    guessed: Any = type(parameter.default) if isinstance(parameter.default, int | float | str) else Any
    if guessed is int:  # a default of 1 may be a count or a rate
        guessed = int | float
    kind = guessed if parameter.annotation is parameter.empty else parameter.annotation
    return kind, parameter.default if has_default else ...
