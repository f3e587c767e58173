"""What operators, recipes, problem specifications and configs share: validated, frozen parameters."""

import re
import types
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self, Union, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator

from metaopt.core.errors import InputError, unknown

NUMBER = re.compile(r"[-+]?((0|[1-9]\d*|[1-9]\d{0,2}(_\d{3})+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


class Unquoted(str):
    """A YAML scalar as it was typed. It stays text unless the field that it lands in wants something else."""


def literal(value: Any) -> Any:
    """`value` with the unquoted numbers, booleans and nulls of a config converted, however deep they lie.

    A config's scalars stay text until a field asks for another type. So a field that takes any type needs this, as
    `Annotated[Any, BeforeValidator(literal)]`.
    """
    if isinstance(value, Mapping):
        return {str(key): literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    if NUMBER.fullmatch(value):
        return float(value) if set(value) & set(".eE") else int(value)
    return WORDS.get(value.lower(), str(value))


class Component(BaseModel):
    """A frozen set of parameters. Its docstring and field descriptions are its documentation."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True, defer_build=True
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        # Such classes travel to workers by value, and most versions of pydantic cannot unpickle an unbuilt one.
        if cls.__module__.startswith(("__main__", "_metaopt_local_")) or "<locals>" in cls.__qualname__:
            cls.model_rebuild(raise_errors=False)

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        keys = {field.alias or name: name for name, field in cls.model_fields.items()}
        read = dict(data)
        for key, value in data.items():
            if str(key).isdecimal() and value == "":
                raise InputError(f'a comma cuts a number in two before "{key}"; write 1.6 or 10000', (key,))
            if key not in keys:
                raise unknown("there is no key", key, keys, (key,))
            if isinstance(value, Unquoted) and (literal(value) is None or keys[key] in cls.numeric_fields()):
                read[key] = literal(value)
            field = cls.model_fields[keys[key]]
            if read[key] is None and field.default is not None and types.NoneType not in _options(field.annotation):
                del read[key]  # a key without a value means the default, unless null has a meaning of its own
            elif isinstance(read[key], bool) and keys[key] in cls.numeric_fields():
                raise InputError(f"{key} must be a number, not {value}", (key,))
        return read

    @classmethod
    @cache
    def numeric_fields(cls) -> Mapping[str, type]:
        """The fields that take a number, each with `int` or `float`."""
        return {
            name: kind
            for name, field in cls.model_fields.items()
            for kind in (int, float)
            if kind in (options := _options(field.annotation)) and str not in options and bool not in options
        }

    def parameters(self) -> dict[str, Any]:
        """The keyword arguments that would make this component again."""
        return {field.alias or name: getattr(self, name) for name, field in type(self).model_fields.items()}

    def replace(self, **changes: Any) -> Self:
        """A validated copy with other parameters."""
        return self.model_validate(self.parameters() | changes)

    def dump(self) -> dict[str, Any]:
        """The component as a config writes it. An array becomes a list, and any other Python object its name."""
        return self.model_dump(mode="json", by_alias=True, fallback=_written)


def _written(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else python_name(value)


def python_name(value: Any) -> str:
    """What a stored config holds in place of a function, a class or another object that no YAML can express."""
    return f"<Python {getattr(value, '__qualname__', type(value).__qualname__)}>"


def _options(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _options(get_args(annotation)[0])
    if get_origin(annotation) in (Union, types.UnionType):
        return [option for member in get_args(annotation) for option in _options(member)]
    return [annotation]


def locate(path: str | Path, info: ValidationInfo) -> Path:
    """The file that a config means by `path`, for a validator that got pydantic's `info`.

    The path is relative to the config. Runs remember the file's contents, and refuse to resume if they change.
    """
    context = info.context or {}
    found = (Path(context.get("base", ".")) / Path(path).expanduser()).resolve()
    if not found.is_file():
        siblings = [file.name for file in found.parent.iterdir()] if found.parent.is_dir() else []
        raise unknown(f"{found.parent} has no file", found.name, siblings, hint_only=True)
    context.get("files", []).append(found)
    return found


InputFile = Annotated[Path, AfterValidator(locate)]
"""A parameter that names an existing file, relative to the config."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn pydantic's report into an `InputError` about its first fault."""
    try:
        yield
    except ValidationError as report:
        error = max(report.errors(), key=lambda error: error["type"] == "value_error")
        cause = error.get("ctx", {}).get("error")
        place = (*error["loc"], *getattr(cause, "place", ()))
        if isinstance(cause, InputError):
            raise InputError(str(cause), place) from None
        key = next(
            (part for part in reversed(place) if re.fullmatch(r"[a-z][a-z_]*", str(part)) and part not in _TYPES), ""
        )
        if error["type"] == "missing":
            raise InputError(f'the key "{key}" is missing', place) from None
        fault = str(cause or error["msg"]).replace("Input should", "should").split(" or instance of")[0]
        raise InputError(f"{key} is {str(error['input'])[:60]!r}: {fault}".lstrip(), place) from None


_TYPES = ("int", "float", "str", "bool")  # pydantic names a union's members in its paths
