"""The finished runs of a study: one line of JSON each, in a file that only grows."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from metaopt.core.errors import InputError
from metaopt.study.execute.pools import Job, Lost, Pool
from metaopt.study.execute.trial import Record, failure

JOURNAL = "runs.jsonl"
SYNC_SECONDS = 1.0  # a killed command loses nothing; a power cut loses the short runs of this last while


class Journal(dict[str, Record]):
    """Records by key, without their solutions. A line counts only if it is whole. Without a path, nothing is stored."""

    def __init__(self, path: Path | None = None) -> None:
        self.path, self._next_sync, self._is_torn = path, 0.0, False
        if path and path.exists():
            with path.open("rb") as lines:
                for line in lines:
                    self._is_torn = not line.endswith(b"\n")
                    with suppress(ValueError, LookupError, TypeError):  # the run is simply done again
                        self._keep(json.loads(line))

    def complete(
        self, pool: Pool, function: Callable[..., Record], jobs: Mapping[Job, str], show: bool = False
    ) -> None:
        """Do the jobs whose keys are missing, and store each record as it arrives."""
        missing = {key: job for job, key in jobs.items() if key not in self}
        finished = pool.map(function, missing.values())
        for job, record in with_progress(finished, len(missing)) if show else finished:
            if isinstance(record, Lost):
                record = failure("its worker process died, every time that it was tried")
            self._add({"key": jobs[job]} | record)

    def _add(self, record: Record) -> None:
        if self.path:
            try:
                with self.path.open("ab") as file:
                    file.write(b"\n" * self._is_torn + json.dumps(record, default=float).encode() + b"\n")
                    self._is_torn = False
                    if monotonic() > self._next_sync:
                        file.flush()
                        os.fsync(file.fileno())
                        self._next_sync = monotonic() + SYNC_SECONDS
            except OSError as error:
                raise InputError(f"{self.path} cannot be written: {error.strerror}; mend that, and resume") from None
        self._keep(record)

    def _keep(self, record: Record) -> None:
        del record["solution"]
        record["history"] = np.array(record["history"], float).reshape(-1, 3)
        record["front"] = np.array(record["front"], float)
        self[record["key"]] = record


def with_progress(items: Iterable[Any], total: int, unit: str = "run") -> Iterator[Any]:
    """`items`, with a bar if somebody is watching."""
    if not sys.stderr.isatty():
        yield from items
        return
    from tqdm import tqdm

    yield from tqdm(items, total=total, unit=unit, leave=False, smoothing=0.05)
