"""Checkpoints: a snapshot at a generation's end, and a journal of the slow evaluations since. No pickles."""

import struct
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import Any
from zipfile import BadZipFile

import numpy as np

from metaopt.core.errors import InputError
from metaopt.core.space import Values
from metaopt.engine.engine import Engine
from metaopt.engine.evaluator import Piece
from metaopt.storage.arrays import OpaqueState, pack_arrays, unpack_arrays
from metaopt.storage.files import write_atomically

SNAPSHOT_SECONDS = 2.0
WORTH_RECORDING = 5e-4  # seconds; a quicker piece is simply evaluated again
RECORD = struct.Struct("<QIIId")  # evaluations before it, rows, checksums of its candidates and scores, the clock


class Checkpoint:
    """Restores an engine from `folder`, and keeps what it does from then on."""

    def __init__(self, folder: Path, engine: Engine) -> None:
        self._snapshot, self._journal = folder / "checkpoint.npz", folder / "journal.bin"
        self._engine, self._source = engine, engine.source
        if self._snapshot.exists():
            try:
                engine.restore(unpack_arrays(self._snapshot.read_bytes()))
            except OSError, ValueError, LookupError, EOFError, BadZipFile:
                raise InputError(f"{self._snapshot} is damaged; delete it, and the run begins again") from None
        self._records = self._read_journal()
        self._next_snapshot = perf_counter() + SNAPSHOT_SECONDS
        engine.source = self._replay_or_record
        engine.after_generation.append(self._save_if_due)

    def _replay_or_record(self, values: Values, done: int) -> Iterator[Piece]:
        while len(values) and (record := self._records.pop(done, None)):
            checksum, seconds, scores = record
            if zlib.crc32(values[: len(scores)].tobytes()) != checksum:
                self._records.clear()  # the search has taken another path, as it may under a time limit
                break
            self._engine.set_clock(max(seconds, self._engine.clock()))
            yield scores[:, :-1] if scores.shape[1] > 2 else scores[:, 0], scores[:, -1]
            values, done = values[len(scores) :], done + len(scores)
        if not len(values):
            return
        started = perf_counter()
        for piece in self._source(values.copy() if self._engine.problem.rowwise else values, done):
            rows = len(piece[0])
            if perf_counter() - started > WORTH_RECORDING or self._engine.problem.rowwise:
                self._append(done, values[:rows], np.column_stack(piece).astype("<f8").tobytes())
            yield piece
            values, done, started = values[rows:], done + rows, perf_counter()

    def _append(self, done: int, values: Values, scores: bytes) -> None:
        checksums = zlib.crc32(values.tobytes()), zlib.crc32(scores)
        try:
            with self._journal.open("ab") as journal:
                journal.write(RECORD.pack(done, len(values), *checksums, self._engine.clock()) + scores)
        except OSError as error:
            _warn(error)

    def _read_journal(self) -> dict[int, tuple[int, float, Any]]:
        content = self._journal.read_bytes() if self._journal.exists() else b""
        width, records, at = self._engine.problem.objectives + 1, {}, 0
        while at + RECORD.size <= len(content):
            done, rows, candidates, checksum, seconds = RECORD.unpack_from(content, at)
            scores = content[at + RECORD.size : at + RECORD.size + 8 * rows * width]
            if not rows or zlib.crc32(scores) != checksum:
                break
            records[done] = candidates, seconds, np.frombuffer(scores, "<f8").reshape(rows, width)
            at += RECORD.size + len(scores)
        if at < len(content):  # a crash cut the last record short
            write_atomically(self._journal, content[:at])
        return records

    def _save_if_due(self, engine: Engine) -> None:
        if (started := perf_counter()) < self._next_snapshot:
            return
        try:
            write_atomically(self._snapshot, pack_arrays(engine.snapshot()))
            if max(self._records, default=-1) < engine.evaluations:
                self._journal.unlink(missing_ok=True)
        except OpaqueState:
            pass  # the journal goes on from the last snapshot, or from the start, and replaying it rebuilds the state
        except OSError as error:
            _warn(error)
        self._next_snapshot = perf_counter() + max(SNAPSHOT_SECONDS, 10 * (perf_counter() - started))

    def remove(self) -> None:
        self._snapshot.unlink(missing_ok=True)
        self._journal.unlink(missing_ok=True)


def _warn(error: OSError) -> None:
    warnings.warn(f"the run goes on, but its checkpoint cannot be saved: {error.strerror}", stacklevel=1)
