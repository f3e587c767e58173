"""The evaluations since the last snapshot. A resumed search takes the same path, and finds them waiting."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from metaopt.core.scores import Scores
from metaopt.core.space import Values
from metaopt.engine.evaluation.evaluator import Evaluator
from metaopt.engine.meter import Meter
from metaopt.storage.log import Log

WORTH_KEEPING = 5e-4  # seconds; a quicker batch of a vectorised problem is simply evaluated again
WORTH_A_WRITE = 2e-3  # seconds; a slower evaluation does not wait for others to share its frame


class Piece(NamedTuple):
    """Consecutive evaluations."""

    first: int  # the number of evaluations before them
    checksum: int  # of their candidates
    seconds: float  # on the search's clock
    scores: Scores


class Journal:
    """An evaluator that replays what its file holds, and writes down what `evaluator` scores."""

    def __init__(self, path: Path, evaluator: Evaluator, meter: Meter, keeps_all: bool) -> None:
        self._log = Log(path)
        self._evaluator = evaluator
        self._meter = meter
        self._keeps_all = keeps_all
        self._unplayed = {entry[0]: Piece(*entry) for entry in self._log.read() if entry[0] >= meter.evaluations}

    def __call__(self, values: Values) -> Iterator[tuple[int, Scores]]:
        done = self._meter.evaluations
        start = 0
        gaps = []
        while start < len(values):
            piece = self._unplayed.pop(done + start, None)
            if piece and zlib.crc32(values[start : start + len(piece.scores)].tobytes()) == piece.checksum:
                self._meter.set_seconds(max(piece.seconds, self._meter.seconds()))
                yield start, piece.scores
                start += len(piece.scores)
                continue
            if piece:  # the search has taken another path, as it may under a time limit
                self._unplayed.clear()
            later = [first - done for first in self._unplayed if start < first - done < len(values)]
            stop = min(later, default=len(values))  # workers leave gaps, as they finish in any order
            gaps.append((start, stop))
            start = stop
        for start, stop in gaps:
            yield from self._evaluate(values, start, stop, done)

    def _evaluate(self, values: Values, start: int, stop: int, done: int) -> Iterator[tuple[int, Scores]]:
        rows = values[start:stop]
        for offset, scores in self._evaluator(rows.copy() if self._keeps_all else rows):
            count = len(scores)
            if self._keeps_all or scores.seconds * count > WORTH_KEEPING:
                checksum = zlib.crc32(rows[offset : offset + count].tobytes())
                self._log.append((done + start + offset, checksum, self._meter.seconds(), scores))
                if np.max(scores.seconds) > WORTH_A_WRITE or self._log.is_due:
                    self._log.flush()
            yield start + offset, scores

    def flush(self) -> None:
        self._log.flush()

    def trim(self) -> None:
        """Forget what a snapshot now holds."""
        if max(self._unplayed, default=-1) < self._meter.evaluations:
            self._log.clear()
