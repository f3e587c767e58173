"""The migration of folders in format version 1.

Its configs held a hash in the name of each Python object. Its searches had no record: they paid for repeats, and saw
their constraints as one sum. One that is resumed keeps those rules, so that it stays on its path.
"""

import json
import platform
import re
import struct
import warnings
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from metaopt.core import catalog
from metaopt.core.component import Component
from metaopt.core.operator import Operator
from metaopt.core.problem import Given, Problem, ProblemSpec
from metaopt.core.recipe import Optimizer
from metaopt.core.scores import Scores
from metaopt.core.space import Values
from metaopt.engine.evaluation.evaluator import Evaluator
from metaopt.storage.arrays import pack_arrays, unpack_arrays
from metaopt.storage.files import write_atomically
from metaopt.storage.fingerprint_1 import describe_code, describe_object
from metaopt.storage.log import frame
from metaopt.storage.recipes_1 import as_released

PIECE = struct.Struct("<QIIId")  # evaluations before it, rows, checksums of its candidates and scores, the clock
HASHED_NAME = re.compile(r"(<Python [^\"]*?) [0-9a-f]{32}>")
NOT_IN_SPACES = re.compile(r"0x[0-9a-f]+|, step=None|, log=False(?=\))")  # addresses, and newer fields
FUNCTION_ATTRIBUTES = (
    "function", "direction", "tolerance", "repeats", "by_name", "rowwise", "constraints", "equalities", "reference",
    "constrained",
)  # fmt: skip


def readings(part: Any) -> list[Any]:
    """What a problem or an optimizer may have meant, the likeliest first."""
    return [as_released(part), part] if isinstance(part, Optimizer) else [part]


def upgraded_entry(stored: Any, component: Component, manifest: Mapping[str, Any]) -> Any:
    """A stored problem or optimizer without the hashes, if they are those of the objects in `component`."""
    text = json.dumps(stored, ensure_ascii=False)
    hashed = {match[0] for match in HASHED_NAME.finditer(text)}
    if not hashed:
        return stored
    python = manifest["versions"]["python"].rpartition(".")[0]
    if python != platform.python_version().rpartition(".")[0]:
        message = f"the folder was begun under Python {python}, so its Python objects are compared by name alone"
        warnings.warn(message, stacklevel=1)
    elif not hashed <= set(_hashed_names(component)):
        return stored
    upgraded = json.loads(HASHED_NAME.sub(r"\1>", text))
    return {key: value for key, value in upgraded.items() if (key, value) != ("space", "<Python tuple>")}


def _hashed_names(value: Any) -> Iterator[str]:
    match value:
        case Given(problem=problem):
            bare = copy(problem)
            vars(bare).pop("space", None)
            if type(problem).__module__.startswith("metaopt."):
                bare.__dict__ = {name: getattr(problem, name) for name in FUNCTION_ATTRIBUTES}
            yield describe_code(bare)
            yield describe_object((NOT_IN_SPACES.sub("", repr(problem.space)), problem.direction))
        case Component():
            kind: catalog.Kind = "operator" if isinstance(value, Operator) else "problem"
            if isinstance(value, Operator | ProblemSpec) and not catalog.registered_name(kind, type(value)):
                yield describe_code(type(value))
            yield from _hashed_names(value.parameters())
        case dict() | list() | tuple():
            for item in value.values() if isinstance(value, dict) else value:
                yield from _hashed_names(item)
        case None | str() | int() | float() | Path() | np.ndarray():
            pass
        case _:
            yield str(describe_object(value))


def upgrade_checkpoint(folder: Path, problem: Problem) -> None:
    """Rewrite the snapshot and the journal of an unfinished run. Doing so twice does no harm."""
    with suppress(FileNotFoundError, ValueError, LookupError):  # a damaged one is reported when it is restored
        snapshot = unpack_arrays((folder / "checkpoint.npz").read_bytes())
        record: dict[str, Any] = {"count": snapshot["evaluations"], "genes": [], "scores": None}
        write_atomically(folder / "checkpoint.npz", pack_arrays({"repeats": 0, "record": record} | snapshot))
    with suppress(FileNotFoundError):
        if pieces := list(_pieces((folder / "journal.bin").read_bytes(), problem)):
            write_atomically(folder / "journal.bin", frame(pieces))


def _pieces(journal: bytes, problem: Problem) -> Iterator[tuple[int, int, float, Scores]]:
    width = problem.objectives + 1
    start = 0
    while start + PIECE.size <= len(journal):
        first, rows, candidates, checksum, seconds = PIECE.unpack_from(journal, start)
        content = journal[start + PIECE.size : start + PIECE.size + 8 * rows * width]
        if not rows or zlib.crc32(content) != checksum:
            return
        numbers = np.frombuffer(content, "<f8").reshape(rows, width)
        objectives = numbers[:, :-1] if problem.objectives > 1 else numbers[:, 0]
        yield first, candidates, seconds, _summed(Scores(objectives, numbers[:, -1:]), problem)
        start += PIECE.size + len(content)


def with_summed_constraints(evaluator: Evaluator, problem: Problem) -> Evaluator:
    return lambda values: _summing(evaluator, problem, values)


def _summing(evaluator: Evaluator, problem: Problem, values: Values) -> Iterator[tuple[int, Scores]]:
    for start, scores in evaluator(values):
        yield start, _summed(scores, problem)


def _summed(scores: Scores, problem: Problem) -> Scores:
    violation = scores.violation
    constraints = violation[:, None] if problem.constrained or violation.any() else None
    return Scores(scores.objectives, constraints, outputs=scores.outputs, errors=scores.errors, seconds=scores.seconds)
