"""The finished runs of a study: one line of JSON each, in a file that only grows."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from time import monotonic

from metaopt.core.errors import InputError
from metaopt.study.execute.batches import Job
from metaopt.study.execute.pools import Lost, Pool
from metaopt.study.execute.progress import with_progress
from metaopt.study.execute.record import RunRecord

JOURNAL = "runs.jsonl"
SYNC_SECONDS = 1.0  # a killed command loses nothing; a power cut loses the short runs of this last while


class Journal(dict[str, RunRecord]):
    """Records by key, without their solutions. A line counts only if it is whole, and the last line of a key wins."""

    def __init__(self, folder: Path | None = None, on_save: Callable[[], None] = lambda: None) -> None:
        """Read what `folder` holds. Without one, nothing is stored. `on_save` is called before each run is stored."""
        self._on_save = on_save
        self.path = None if folder is None else folder / JOURNAL
        self._next_sync = 0.0
        self._ends_mid_line = False
        if self.path and self.path.exists():
            with self.path.open("rb") as lines:
                for line in lines:
                    self._ends_mid_line = not line.endswith(b"\n")
                    with suppress(ValueError, LookupError, TypeError, AttributeError):  # the run is done again
                        data = json.loads(line)
                        key = data.pop("key")
                        self._keep(key, RunRecord.from_json(data))

    def forget_failures(self) -> None:
        """Count the failed runs as missing, so that they are done again."""
        for key in [key for key, record in self.items() if record.may_have_failed]:
            del self[key]

    def complete[AnyJob: Job](
        self, pool: Pool, function: Callable[..., RunRecord], jobs: Mapping[AnyJob, str], show: bool = False
    ) -> None:
        """Do the jobs whose keys are missing, and store each record as it arrives. With `show`, draw a progress bar."""
        missing = {key: job for job, key in jobs.items() if key not in self}
        finished = pool.map(function, missing.values())
        for job, outcome in with_progress(finished, len(missing)) if show else finished:
            record = as_record(outcome)
            if self.path:
                self._on_save()
                self._append(self.path, json.dumps({"key": jobs[job]} | record.as_json()))
            self._keep(jobs[job], record)

    def _append(self, path: Path, line: str) -> None:
        opening = "\n" if self._ends_mid_line else ""
        try:
            with path.open("ab") as file:
                file.write(f"{opening}{line}\n".encode())
                self._ends_mid_line = False
                if monotonic() > self._next_sync:
                    file.flush()
                    os.fsync(file.fileno())
                    self._next_sync = monotonic() + SYNC_SECONDS
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}; mend that, and resume") from None

    def _keep(self, key: str, record: RunRecord) -> None:
        record.solution = None  # no table needs them, and they would fill the memory
        self[key] = record


def as_record(outcome: RunRecord | Lost) -> RunRecord:
    """What a pool gave for a run, with a lost job as a failed run."""
    if isinstance(outcome, Lost):
        return RunRecord.failure("its worker process died, every time that it was tried")
    return outcome
