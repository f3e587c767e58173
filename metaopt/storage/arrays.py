"""The one way in which arrays go to disk: an .npz file, with a JSON layout for the data around them. No pickles."""

import io
import json
from typing import Any, BinaryIO
from zipfile import BadZipFile

import numpy as np

from metaopt.core.population import Population
from metaopt.core.scores import Scores


class OpaqueState(TypeError):
    """Some data is neither arrays nor plain values, so only a pickle could store it."""


def pack_arrays(tree: Any) -> bytes:
    """Nested lists, tuples and dicts of arrays, populations, scores, numbers and text, as the bytes of an .npz file.

    >>> unpack_arrays(pack_arrays({"weights": np.ones(2), "name": "mine"}))
    {'weights': array([1., 1.]), 'name': 'mine'}
    """
    file = io.BytesIO()
    write_arrays(tree, file)
    return file.getvalue()


def write_arrays(tree: Any, file: BinaryIO) -> None:
    """Like `pack_arrays`, straight to a file, which spares a copy in memory."""
    arrays: dict[str, Any] = {}
    layout = json.dumps(_layout(tree, arrays)).encode()
    np.savez(file, layout=np.frombuffer(layout, np.uint8), **arrays)


def is_packable(tree: Any) -> bool:
    """Whether `pack_arrays` takes `tree`."""
    try:
        _layout(tree, {})
    except OpaqueState:
        return False
    return True


def _layout(node: Any, arrays: dict[str, Any]) -> Any:
    """`node` as JSON data, with a key in place of each array, which goes into `arrays`."""
    if isinstance(node, np.ndarray | np.generic) and not node.dtype.hasobject:
        key = str(len(arrays))
        arrays[key] = node
        return {"array" if isinstance(node, np.ndarray) else "scalar": key}
    if node is None or isinstance(node, str | int | float):
        return node
    if isinstance(node, Population):
        return {"population": _layout([node.genes, node.cost, node.violation, node.pending, node.memory], arrays)}
    if isinstance(node, Scores):
        return {"scores": _layout([node.columns(), node.tolerance], arrays)}
    if isinstance(node, np.ndarray) and node.ndim == 1:
        return {"objects": _layout(node.tolist(), arrays)}
    if type(node) is list:
        return [_layout(item, arrays) for item in node]
    if type(node) is tuple:
        return {"tuple": _layout(list(node), arrays)}
    if type(node) is dict:
        return {"dict": [_layout([key, value], arrays) for key, value in node.items()]}
    raise OpaqueState(type(node).__name__)


def unpack_arrays(content: bytes) -> Any:
    """The data that `pack_arrays` made `content` from. Any other content raises `ValueError`."""

    def unpack(node: dict[str, Any]) -> Any:
        ((kind, inner),) = node.items()
        match kind:
            case "population":
                inner[0].setflags(write=False)
                return Population(*inner)
            case "scores":
                return Scores.from_columns(*inner)
            case "objects":
                return np.fromiter(inner, object)
            case "array":
                return arrays[inner]
            case "scalar":
                return arrays[inner][()]
            case "tuple":
                return tuple(inner)
        return dict(inner)

    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return json.loads(arrays["layout"].tobytes(), object_hook=unpack)
    except (OSError, LookupError, EOFError, TypeError, BadZipFile) as error:
        raise ValueError(f"these are no packed arrays: {error}") from None
