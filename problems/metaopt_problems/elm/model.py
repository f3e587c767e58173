"""The model that a run saves: plain arrays and JSON in one zip file, so that opening it runs no code."""

import io
import json
import zipfile
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.lib.format import read_array

from metaopt import Bools, Floats, InputError
from metaopt_problems.elm.network import Layers, Network, Scaling
from metaopt_problems.elm.predictor import Predictor
from metaopt_problems.elm.replicates import Replicates
from metaopt_problems.elm.ridge import Readout
from metaopt_problems.elm.ties import Tie
from metaopt_problems.table import Column, Table, fold
from metaopt_problems.table.numbers import same_number

FILE = "model.npz"
FORMAT = 1
MOST_UNPACKED_BYTES = 2_000_000_000


@dataclass(frozen=True)
class Input:
    """An input, and what the training rows held of it."""

    name: str
    low: float
    high: float
    whole: bool
    categories: list[str]  # none for a number

    @classmethod
    def of(cls, column: Column) -> Self:
        values = column.values
        return cls(
            column.name, values.min().item(), values.max().item(), not (values % 1).any(), [*(column.categories or ())]
        )

    def indices(self, labels: tuple[str, ...] | list[str]) -> Floats:
        """The index of each label among the categories, or -1."""
        known = {fold(category): index for index, category in enumerate(self.categories)}
        keys = (fold(label) if fold(label) in known else same_number(label, known) or "" for label in labels)
        return np.array([known.get(key, -1) for key in keys], dtype=float)

    def read(self, table: Table) -> Floats:
        if not self.categories:
            return table.numbers(self.name)
        column = table.categories(self.name)
        indices = np.append(self.indices(column.categories or ()), np.nan)
        return indices[np.nan_to_num(column.values, nan=-1).astype(np.intp)]


@dataclass(frozen=True)
class Target:
    name: str
    classes: list[str]  # none for a number
    predictor: Predictor
    beats_mean: bool  # on held-out rows

    @property
    def warning(self) -> str:
        return f"On held-out rows, the model of {self.name} did no better than a constant; do not rely on it."


@dataclass(frozen=True)
class Model:
    inputs: list[Input]
    targets: list[Target]
    ties: list[Tie]
    reading: dict[str, Any]  # the options with which its table was read

    def outside(self, x: Floats) -> Bools:
        """Which cells lie outside the training range, hold a new category, or break a tie between inputs."""
        low, high = np.array([(each.low, each.high) for each in self.inputs]).T
        outside: Bools = (x < low) | (x > high)
        is_inside = ~outside.any(axis=1)
        for tie in self.ties:
            outside[:, tie.inputs] |= (is_inside & (tie.excess(x) > 0))[:, None]
        return outside

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {}
        outline = json.dumps({"format": FORMAT, "model": _pack(self, arrays)})
        file = io.BytesIO()
        np.savez(file, outline=np.frombuffer(outline.encode(), np.uint8), **arrays)
        return file.getvalue()


STORED = {
    kind.__name__: kind
    for kind in (Model, Input, Target, Predictor, Network, Scaling, Layers, Readout, Replicates, Tie)
}


def load_model(path: str | Path) -> Model:
    """The model of an `elm` run, from its folder or from the file in it."""
    path = Path(path).expanduser()
    file = path if path.is_file() else path / FILE
    if not file.is_file():
        raise InputError(f"{path} holds no {FILE}; name the folder of a finished `elm` run")
    return read_model(file)


def read_model(file: Path | io.BytesIO) -> Model:
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MOST_UNPACKED_BYTES // 10**9} GB")
            arrays = {
                Path(name).stem: read_array(archive.open(name), allow_pickle=False) for name in archive.namelist()
            }
            outline = json.loads(arrays["outline"].tobytes())
            if outline["format"] > FORMAT:
                raise ValueError("it was written by a newer metaopt")
            return Model(**_unpack(outline["model"]["fields"], arrays))
    except (OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(f"{file} cannot be read as a model: {error}") from None


def _pack(value: Any, arrays: dict[str, Any]) -> Any:
    if is_dataclass(value):
        packed = {field.name: _pack(getattr(value, field.name), arrays) for field in fields(value)}
        return {"type": type(value).__name__, "fields": packed}
    if isinstance(value, np.ndarray):
        arrays[name := f"array{len(arrays)}"] = value
        return {"array": name}
    return [_pack(item, arrays) for item in value] if isinstance(value, list) else value


def _unpack(value: Any, arrays: Any) -> Any:
    match value:
        case {"type": kind, "fields": packed}:
            return STORED[kind](**_unpack(packed, arrays))
        case {"array": name}:
            return arrays[name]
        case dict():
            return {key: _unpack(item, arrays) for key, item in value.items()}
        case list():
            return [_unpack(item, arrays) for item in value]
    return value
