"""Configs: from a file or a dict to validated components."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PlainSerializer, ValidationInfo, field_validator

from metaopt.config.local_plugins import load_plugin
from metaopt.config.yaml_file import Document, parse_yaml, read_yaml
from metaopt.core.budget import Budget
from metaopt.core.component import Component, InputFile, locate
from metaopt.core.errors import InputError
from metaopt.core.problem import ProblemEntry
from metaopt.core.recipe import Optimizer, OptimizerEntry, Recipe
from metaopt.core.result import strict
from metaopt.storage.folder import Folder
from metaopt.storage.moves import moved

ConfigSource = str | Path | Mapping[str, Any]


class Config(Component):
    """What the configs of runs and studies share."""

    plugins: list[InputFile] = Field([], description="Python files whose operators, problems and recipes to load.")

    @field_validator("plugins", mode="before")
    @classmethod
    def _one_or_many(cls, paths: Any) -> Any:
        return paths if isinstance(paths, list | tuple) else [paths]

    @field_validator("plugins")
    @classmethod
    def _load(cls, paths: list[Path], info: ValidationInfo) -> list[Path]:
        for path in paths:  # as the first field, before any name is looked up
            load_plugin(path)
        return paths


def _written_x0(x0: Any) -> Any:
    """A table or a result is left out. The run's folder keeps its own copy of the points anyway."""
    is_plain = isinstance(x0, Path | Mapping) or (isinstance(x0, list | tuple | np.ndarray) and len(x0) <= 100)
    return strict(x0) if is_plain else None


class RunConfig(Config):
    """One optimizer on one problem."""

    problem: ProblemEntry = Field(description="What to solve.")
    optimizer: OptimizerEntry = Field(
        "auto", validate_default=True, description="A name, a recipe, or a recipe's file."
    )
    budget: Budget = Field(default_factory=Budget, description="When to stop; left out, the problem suggests it.")
    seed: int | None = Field(None, ge=0, description="Left out, one is drawn and recorded.")
    top: int = Field(1, ge=1, le=100_000, description="How many of the best distinct solutions to report.")
    x0: Annotated[Any, PlainSerializer(_written_x0)] = Field(
        None, description="Where to start: a point, points, a table or a run folder. Rows with results cost nothing."
    )
    asynchronous: bool = Field(False, description="Give a free worker its next design at once; no seed repeats that.")

    @field_validator("x0")
    @classmethod
    def _beside_config(cls, x0: Any, info: ValidationInfo) -> Any:
        if not isinstance(x0, str | Path):
            return x0
        base = Path((info.context or {}).get("base", "."))
        found = (base / Path(x0).expanduser()).resolve()
        if not found.exists():
            raise InputError(f"x0 is a point, points, a table or a run folder, and there is no {found}")
        return found

    @field_validator("optimizer", mode="before")
    @classmethod
    def _read_file(cls, entry: Any, info: ValidationInfo) -> Any:
        if not is_recipe_file(entry):
            return entry
        needs = {"files": (info.context or {}).get("files", []), "plugins": info.data.get("plugins", [])}
        return read_recipe_file(locate(entry, info), needs)


@dataclass
class Loaded[AnyConfig: Config]:
    config: AnyConfig
    document: Document
    files: list[Path]  # that the config names


def load_config[AnyConfig: Config](
    kind: type[AnyConfig], source: ConfigSource | Document, settings: Sequence[str] = ()
) -> Loaded[AnyConfig]:
    """Read and check a config. Each of `settings` is `key.inner=value`, and overrides it."""
    if isinstance(source, str | Path):
        source = read_yaml(Path(source).expanduser())
    document = source if isinstance(source, Document) else Document(source)
    files: list[Path] = []
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f'write a setting as key=value, such as budget.evaluations=5000, not "{setting}"')
        document.data = _with_setting(document.data, key.strip().split("."), parse_yaml(text).data)
    with document.blame():
        if not isinstance(document.data, Mapping):
            raise InputError(f"a config is a mapping with the keys {', '.join(kind.model_fields)}")
        if kind is RunConfig and "problems" in document.data:
            raise InputError("`problems` makes this a study, which `metaopt compare` runs", ("problems",))
        base = document.path.parent if document.path else Path()
        return Loaded(kind.model_validate(document.data, context={"base": base, "files": files}), document, files)


def stored_document(folder: Folder) -> Document:
    """The config in a folder. If the project has moved since, its paths lead to the new place."""
    document = read_yaml(folder.config)
    return replace(document, data=moved(document.data, folder.moves()))


def is_recipe_file(name: object) -> bool:
    return isinstance(name, str | Path) and Path(name).suffix.lower() in (".yaml", ".yml")


class RecipeFile(RunConfig):
    """A run's config, of which only the optimizer matters."""

    problem: Any = None


def read_recipe_file(path: Path, context: Any = None) -> Optimizer:
    """The optimizer of a run's config, or a recipe that stands alone in a file, with or without `plugins`."""
    document = read_yaml(path)
    data = dict(document.data) if isinstance(document.data, Mapping) else {"optimizer": document.data}
    if "optimizer" not in data and not data.keys() & {"name", *Recipe.model_fields}:
        raise InputError(f"{path} holds no recipe; it needs the key optimizer, or a recipe's steps")
    if "optimizer" not in data:
        document.data = {"plugins": data.pop("plugins", []), "optimizer": data}
    if is_recipe_file(data.get("optimizer")):
        raise InputError(f"{path} must hold the recipe itself, not name another file")
    loaded = load_config(RecipeFile, document)
    if context:
        context["files"] += loaded.files
        context.setdefault("plugins", []).extend(loaded.config.plugins)
    return loaded.config.optimizer


def _with_setting(data: Any, keys: list[str], value: Any) -> Any:
    if not keys:
        return value
    key, *rest = keys
    if isinstance(data, list):
        if not key.isdecimal() or int(key) >= len(data):
            raise InputError(f'a setting picks from this list by a number from 0 to {len(data) - 1}, not by "{key}"')
        return [_with_setting(item, rest, value) if index == int(key) else item for index, item in enumerate(data)]
    mapping = dict(data) if isinstance(data, Mapping) else {"name": data} if data else {}
    return mapping | {key: _with_setting(mapping.get(key, "auto" if key == "optimizer" else None), rest, value)}
