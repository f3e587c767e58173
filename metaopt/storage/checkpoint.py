"""Checkpoints of a run's searches, from which they go on to the result of an unbroken run."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any

from metaopt.core.arrays import Floats
from metaopt.core.errors import InputError
from metaopt.core.population import Population
from metaopt.core.scores import Scores
from metaopt.engine.engine import Engine
from metaopt.engine.evaluation.evaluator import Evaluator
from metaopt.engine.observer import Observer
from metaopt.storage.arrays import OpaqueState, is_packable, unpack_arrays, write_arrays
from metaopt.storage.files import replacing
from metaopt.storage.journal import Journal
from metaopt.storage.log import Log, warn_unsaved

SNAPSHOT_SECONDS = 2.0
SNAPSHOT_SHARE = 0.03  # of the time, at most
KEEPING_SHARE = 0.1


class Checkpoints:
    """The main search is number 0, and those that its problem starts afterwards follow.

    The one under way has a snapshot and a journal. The outcomes of the finished ones are in `finished.bin`.
    `on_save` is called after the first evaluation, and then now and then. An asynchronous search has only its
    `exchange_log`. Each `extension` of the run has files of its own.
    """

    def __init__(self, folder: Path, on_save: Callable[[], None], extension: int = 0) -> None:
        self._folder = folder
        self._prefix = f"{extension}-" if extension else ""
        self.reminder = Reminder(on_save)
        self.exchange_log = Log(folder / f"{self._prefix}exchange.bin")
        self._log = Log(folder / f"{self._prefix}finished.bin")
        self._finished = {outcome["number"]: outcome for outcome in self._log.read()}
        self._unsaved: list[dict[str, Any]] = []
        self._due = perf_counter() + SNAPSHOT_SECONDS
        self._last: tuple[int, Engine, str] | None = None

    def run(self, number: int, engine: Engine, evaluator: Evaluator, observers: Sequence[Observer]) -> str:
        """Like `engine.run`, from where that search stopped."""
        self._keep_last()
        if outcome := self._finished.get(number):
            engine.restore_outcome(outcome)
            return str(outcome["stopped_by"])
        snapshot_file, journal_file = self._files(number)
        if snapshot_file.exists():
            try:
                engine.restore(unpack_arrays(snapshot_file.read_bytes()))
            except OSError, ValueError, LookupError:
                raise InputError(f"{snapshot_file} is damaged; delete it, and the search begins again") from None
        journal = Journal(journal_file, evaluator, engine.meter, keeps_all=engine.problem.rowwise)
        snapshots = Snapshots(snapshot_file, engine, journal)
        try:
            stopped_by = engine.run(journal, [*observers, snapshots, *([] if number else [self.reminder])])
        finally:
            journal.flush()
        self._last = number, engine, stopped_by
        return stopped_by

    def keep[Data](self, number: int, compute: Callable[[], Data]) -> Data:
        """What `compute` gives, or gave before. Packing that takes time too, so quick work is saved less often."""
        self._keep_last()
        data: Data = self._finished[number]["data"] if number in self._finished else compute()
        if number not in self._finished:
            self._unsaved.append({"number": number, "data": data})
        if perf_counter() > self._due:
            started = perf_counter()
            self.pause()
            self._due = perf_counter() + max(SNAPSHOT_SECONDS, (perf_counter() - started) / KEEPING_SHARE)
        return data

    def _keep_last(self) -> None:
        """Put the search that finished last in the log. Most runs have only one, whose result is saved anyway."""
        if self._last is None:
            return
        number, engine, stopped_by = self._last
        self._last = None
        outcome: dict[str, Any] = {"number": number, "stopped_by": stopped_by} | engine.outcome()
        if not is_packable(outcome):
            return
        self._log.append(outcome if number else outcome | engine.record.snapshot() | engine.trace.snapshot())
        files = [file for file in self._files(number) if file.exists()]
        if files or self._log.is_due:
            self._log.flush()
        for file in files:
            file.unlink()

    def _files(self, number: int) -> tuple[Path, Path]:
        tag = f"-{number}" if number else ""
        return self._folder / f"{self._prefix}checkpoint{tag}.npz", self._folder / f"{self._prefix}journal{tag}.bin"

    def pause(self) -> None:
        """Write down all that has finished, as the run ends early."""
        self._keep_last()
        for entry in filter(is_packable, self._unsaved):
            self._log.append(entry)
        self._unsaved = []
        self._log.flush()

    def remove(self) -> None:
        """Delete every file, once the result is saved."""
        for pattern in ("*checkpoint*.npz", "*journal*.bin", "*finished.bin", "*exchange.bin"):
            for file in self._folder.glob(pattern):
                file.unlink()


class Reminder(Observer):
    """Calls `on_save` after the first evaluation, and then every few seconds."""

    def __init__(self, on_save: Callable[[], None]) -> None:
        self._on_save = on_save
        self._due = 0.0

    def evaluated(self, genes: Floats, scores: Scores) -> None:
        if perf_counter() >= self._due:
            self._on_save()
            self._due = perf_counter() + SNAPSHOT_SECONDS


class Snapshots(Observer):
    """Saves the engine at the end of a generation, every few seconds."""

    def __init__(self, file: Path, engine: Engine, journal: Journal) -> None:
        self._file = file
        self._engine = engine
        self._journal = journal
        self._due = perf_counter() + SNAPSHOT_SECONDS

    def generation_ended(self, population: Population) -> None:
        started = perf_counter()
        if started < self._due:
            return
        try:
            # Without a snapshot the journal goes on, and replaying it rebuilds the state.
            with suppress(OpaqueState):
                with replacing(self._file) as file:
                    write_arrays(self._engine.snapshot(), file)
                self._journal.trim()
        except OSError as error:
            warn_unsaved(error)
        self._due = perf_counter() + max(SNAPSHOT_SECONDS, (perf_counter() - started) / SNAPSHOT_SHARE)
