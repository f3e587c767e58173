"""A model on disk: plain arrays and JSON in one zip file, so that opening it runs no code."""

import io
import json
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from metaopt import InputError, pack_arrays, unpack_arrays
from metaopt_problems.elm.model import Input, Model, Target
from metaopt_problems.elm.network import Layers, Network, Scaling
from metaopt_problems.elm.predictor import Predictor
from metaopt_problems.elm.radial import RadialLayer, RadialNetwork
from metaopt_problems.elm.region import Ellipsoid, Tie
from metaopt_problems.elm.replicates import Replicates
from metaopt_problems.elm.ridge import Readout

FILE = "model.npz"
FORMAT = 2
MOST_UNPACKED_BYTES = 2_000_000_000
NETWORK_PARTS = (Network, Scaling, Layers, Readout, RadialNetwork, RadialLayer)
STORED = {kind.__name__: kind for kind in (Model, Input, Target, Predictor, Replicates, Tie, Ellipsoid, *NETWORK_PARTS)}


def model_bytes(model: Model) -> bytes:
    """The content of a model's file."""
    return pack_arrays({"format": FORMAT, "model": _as_tree(model)})


def load_model(path: str | Path) -> Model:
    """The model of an `elm` run, from its folder or from the file in it."""
    path = Path(path).expanduser()
    file = path if path.is_file() else path / FILE
    if not file.is_file():
        raise InputError(f"{path} holds no {FILE}; name the folder of a finished `elm` run")
    try:
        return read_model(file.read_bytes())
    except (OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(f"{file} cannot be read as a model: {error}") from None


def read_model(content: bytes) -> Model:
    """The model in the `content` of a file of this format or an earlier one."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MOST_UNPACKED_BYTES // 10**9} GB")
        is_format_1 = "outline.npy" in archive.namelist()
    stored = _unpack_format_1(content) if is_format_1 else unpack_arrays(content)
    if stored["format"] > FORMAT:
        raise ValueError("it was written by a newer metaopt")
    return Model(**_from_tree(stored["model"]["fields"]))


def _unpack_format_1(content: bytes) -> Any:
    """Format 1 has the same tree in a layout of its own. The fields that it lacks take their defaults."""
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        outline = arrays["outline"].tobytes()
        return json.loads(outline, object_hook=lambda node: arrays[node["array"]] if "array" in node else node)


def _as_tree(value: Any) -> Any:
    if is_dataclass(value):
        parts = {field.name: _as_tree(getattr(value, field.name)) for field in fields(value)}
        return {"type": type(value).__name__, "fields": parts}
    return [_as_tree(item) for item in value] if isinstance(value, list) else value


def _from_tree(node: Any) -> Any:
    match node:
        case {"type": kind, "fields": parts}:
            return STORED[kind](**_from_tree(parts))
        case dict():
            return {key: _from_tree(item) for key, item in node.items()}
        case list():
            return [_from_tree(item) for item in node]
    return node
