"""Python functions that a config names as file.py:name."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, ValidationInfo

from metaopt import InputError, import_file, locate, unknown


def _located(reference: str, info: ValidationInfo) -> str:
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(f'write a function as file.py:name, not "{reference}"')
    located = f"{locate(file, info)}:{name}"
    function_at(located)  # so that a missing one is reported at its line of the config
    return located


def function_at(reference: str) -> Callable[[Any], Any]:
    """The function that a checked reference names."""
    file, _, name = reference.rpartition(":")
    functions: dict[str, Callable[[Any], Any]] = {
        key: value for key, value in vars(import_file(Path(file))).items() if callable(value)
    }
    if name not in functions:
        raise unknown(f"{file} has no function", name, functions)
    return functions[name]


Reference = Annotated[str, AfterValidator(_located)]
