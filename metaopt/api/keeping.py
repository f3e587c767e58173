"""A run in its folder: beginning it, taking it up again, extending it and finishing it."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import numpy as np

from metaopt.api.exchange import Exchange
from metaopt.api.search import Search
from metaopt.api.starting import read_x0
from metaopt.config.loading import ConfigSource, RunConfig, load_config
from metaopt.config.yaml_file import Document
from metaopt.core.budget import Budget
from metaopt.core.context import Stop
from metaopt.core.errors import InputError
from metaopt.core.result import Result
from metaopt.core.scores import Scores
from metaopt.core.space import Values
from metaopt.engine.outset import Outset, extending
from metaopt.engine.result import result_of
from metaopt.engine.seeds import DATA, draw_seed, stream
from metaopt.storage.checkpoint import Checkpoints
from metaopt.storage.evaluations import OUTSET, TABLE, EvaluationsFile, save_outset, stored_outset, stored_record
from metaopt.storage.folder import Folder
from metaopt.storage.inputs import Inputs


class Setup:
    """A config that has been read and checked, with its problem built and its search set up."""

    def __init__(
        self, source: ConfigSource | Document, settings: Sequence[str] = (), usual_seed: int | None = None
    ) -> None:
        loaded = load_config(RunConfig, source, settings)
        config = loaded.config
        self.document = loaded.document
        self.files = loaded.files
        seed = next(seed for seed in (config.seed, usual_seed, draw_seed()) if seed is not None)
        self.config = config.model_copy(update={"seed": seed})
        with self.document.blame("problem"):
            self.problem = config.problem.build(stream(seed, DATA))
        with self.document.blame("x0"):
            self.x0, self._notes = read_x0(config.x0, self.problem)
        self.search = self.search_from(self.x0, config.budget)

    def search_from(self, outset: Outset, budget: Budget) -> Search:
        config = self.config
        with self.document.blame():
            search = Search(self.problem, config.optimizer, budget, config.seed, config.top, outset=outset)
        search.notes += self._notes
        return search

    def take_up(self, folder: Folder) -> None:
        """Refuse a folder that holds another run. Only the budget and `asynchronous` may differ."""
        folder.check_files()
        manifest = folder.manifest()
        if manifest["kind"] != "run":
            raise InputError(f"{folder.path} holds no run, but a {manifest['kind']}; choose another folder")
        stored = manifest["config"]
        now = self.config.dump()
        parts = {key: folder.as_begun(stored[key], getattr(self.config, key)) for key in ("problem", "optimizer")}
        changed = [key for key, part in parts.items() if part is None]
        changed += [key for key in ("plugins", "seed", "top") if now[key] != stored[key]]
        if self.config.x0 is not None and _checksum(self.x0) != manifest.get("x0"):
            changed.append("x0")
        if changed:
            raise InputError(f"the config's {changed[0]} has changed since {folder.path} was begun; start a new run")
        self.config = self.config.model_copy(update=parts)


class Keeper(ExitStack):
    """Holds the folder's lock, and sets the search up to go on from where the folder stands.

    Attributes:
        checkpoints: For the runner.
        table: The observer that writes evaluations.csv.
    """

    def __init__(self, setup: Setup, folder: Folder, resume: bool) -> None:
        super().__init__()
        self._setup = setup
        self._folder = folder
        with ExitStack() as stack:
            stack.enter_context(folder.locked())
            is_resumed = resume and folder.is_begun
            if is_resumed:
                setup.take_up(folder)
            else:
                self._begin()
            parts = {"problem": setup.config.problem, "optimizer": setup.config.optimizer}
            self._inputs = stack.enter_context(Inputs(folder.path, parts, setup.files))
            if is_resumed:
                self._resume()
            setup.problem.use_folder(folder.path.resolve())
            self.checkpoints = self._checkpoints(setup.search)
            self.table = EvaluationsFile(folder.path, setup.search.engine)
            self.push(stack.pop_all())

    def _begin(self) -> None:
        setup = self._setup
        self._folder.check_empty()
        if setup.config.x0 is not None:
            save_outset(self._folder.path, setup.x0)
        self._folder.record("run", setup.config.dump(), setup.files, setup.document.path, x0=_checksum(setup.x0))

    def _resume(self) -> None:
        folder = self._folder
        setup = self._setup
        manifest = folder.manifest()
        if manifest["format"] == 1 and not folder.is_finished:
            from metaopt.storage.version_1 import upgrade_checkpoint

            upgrade_checkpoint(folder.path, setup.problem)
            self._record({"budget": manifest["config"]["budget"], "asynchronous": False})
        budget = Budget.model_validate(manifest["config"]["budget"])
        was_asynchronous = manifest["config"].get("asynchronous", False)
        outset = stored_outset(folder.path, setup.problem.space)
        if budget.dump() != setup.config.budget.dump() or (
            was_asynchronous != setup.config.asynchronous and not folder.is_finished
        ):
            outset = self._extend(self._search(outset, budget))
        setup.search = self._search(outset, setup.config.budget)

    def _search(self, outset: Outset, budget: Budget) -> Search:
        search = self._setup.search_from(outset, budget)
        if self._folder.first_format == 1:
            search.engine.pay_for_repeats()
        return search

    def _extend(self, earlier: Search) -> Outset:
        """Make all that the `earlier` search has done the outset. After a crash at any line, the folder is whole."""
        folder = self._folder
        problem = self._setup.problem
        if folder.is_finished:
            result = folder.result()
            record = stored_record(folder.path, problem)
        else:
            result = self._replayed(earlier)
            record = result.record
        _check_room(self._setup.search.engine.meter.budget, result, folder)
        outset = extending(result, record, problem.space, earlier.engine.outset)
        save_outset(folder.path, outset)
        folder.reopen()
        self._record({})
        return outset

    def _replayed(self, search: Search) -> Result:
        """What an unfinished search has found, from its checkpoints alone."""
        checkpoints = self._checkpoints(search)
        if checkpoints.exchange_log.path.exists():
            Exchange(search.engine, log=checkpoints.exchange_log).close()
        else:
            with suppress(Stop):
                checkpoints.run(0, search.engine, _refuse, ())
        return result_of(search.engine, "interrupted")

    def _record(self, kept: dict[str, Any]) -> None:
        manifest = self._folder.manifest()
        config = self._setup.config.dump() | {"x0": manifest["config"].get("x0")} | kept
        self._folder.record("run", config, self._setup.files, self._folder.source, x0=manifest.get("x0"))

    def _checkpoints(self, search: Search) -> Checkpoints:
        return Checkpoints(self._folder.path, self._inputs.note_now_and_then, search.engine.outset.number)

    def stored_result(self) -> Result:
        """The result of a run that had finished before."""
        result = self._folder.result()
        if record := stored_record(self._folder.path, self._setup.problem):
            result.read_record = partial(record.__getitem__, slice(None))
        return result

    def pause(self) -> None:
        """Write down all that has finished, as the run ends early."""
        self.checkpoints.pause()
        self.table.write()

    def finish(self, result: Result) -> None:
        """Save the result, and remove what only an unfinished run needs."""
        self._inputs.note_own_state()
        self.table.finish()
        if not self.table.is_whole and self._setup.problem.slow:
            result.notes.append(f"The evaluations were too many and too quick to be worth writing to {TABLE}.")
        self._folder.save(result)
        self.checkpoints.remove()
        (self._folder.path / OUTSET).unlink(missing_ok=True)


def _refuse(values: Values) -> Iterator[tuple[int, Scores]]:
    raise Stop("interrupted")


def _check_room(budget: Budget, result: Result, folder: Folder) -> None:
    spent = {
        "evaluations": result.evaluations + result.work,
        "generations": result.generations,
        "seconds": result.seconds,
    }
    for key, used in spent.items():
        if (limit := getattr(budget, key)) is not None and limit <= used:
            raise InputError(
                f"the budget has changed since {folder.path} was begun, but {used:,g} {key} are spent already; "
                "to extend the run, give it more than that"
            )


def _checksum(x0: Outset) -> int:
    arrays = [x0.points, *((x0.known.values, x0.known.scores.objectives) if x0.known else ())]
    return zlib.crc32(b"".join(np.asarray(array).tobytes() for array in arrays if array is not None))
