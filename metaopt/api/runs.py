"""Running a config, in a folder or without one."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from metaopt.api.search import Callback, Search
from metaopt.config.loading import ConfigSource, RunConfig, load_config
from metaopt.core.errors import InputError
from metaopt.core.result import Result
from metaopt.engine.engine import Engine
from metaopt.engine.seeds import DATA, draw_seed, stream
from metaopt.storage.folder import Folder


class Unsaved(OSError):
    """A run has finished, but its folder could not be written; `result` holds what it found."""

    def __init__(self, error: OSError, result: Result) -> None:
        super().__init__(f"the result could not be saved: {error}")
        self.result = result


class Run:
    """A config that has been read and checked, with its problem built."""

    def __init__(self, source: ConfigSource, settings: Sequence[str] = (), usual_seed: int | None = None) -> None:
        loaded = load_config(RunConfig, source, settings)
        config, self.document, self.files = loaded.config, loaded.document, loaded.files
        seed = next(seed for seed in (config.seed, usual_seed, draw_seed()) if seed is not None)
        self.config = config.model_copy(update={"seed": seed})
        with self.document.blame("problem"):
            problem = config.problem.build(stream(seed, DATA))
        with self.document.blame():
            self.search = Search(problem, config.optimizer, config.budget, seed, config.top)

    @classmethod
    def stored(cls, folder: Folder) -> Run:
        """The run that was begun in `folder`."""
        if "<Python " in str(folder.manifest()["config"]):
            raise InputError(f"{folder.path} was begun with Python objects; repeat that call with resume=True")
        folder.check_files()
        return cls(folder.config)

    def execute_in(
        self, folder: Folder, resume: bool = False, watch: Callable[[Engine], None] | None = None, **options: Any
    ) -> Result:
        """Run with checkpoints, and save the result. `watch` sees the engine after every batch."""
        from metaopt.storage.checkpoint import Checkpoint

        checkpoints = []

        def attach(engine: Engine) -> None:
            engine.after_batch = watch
            checkpoints.append(Checkpoint(folder.path, engine))

        with folder.locked():
            if resume and folder.is_begun:
                self._check_unchanged(folder)
            else:
                folder.begin("run", self.config.dump(), [*self.files, *filter(None, [self.document.path])])
            if folder.is_finished:
                return folder.result()
            result = self.search.run(attach=attach, **options)
            try:
                folder.save(result)
            except OSError as error:
                raise Unsaved(error, result) from error
            checkpoints[0].remove()
        return result

    def _check_unchanged(self, folder: Folder) -> None:
        folder.check_files()
        begun, now = folder.manifest()["config"], self.config.dump()
        if changed := [key for key in now if now[key] != begun.get(key)]:
            raise InputError(f"the config's {changed[0]} has changed since {folder.path} was begun; start a new run")


def run(
    config: ConfigSource,
    out: str | Path | None = None,
    *,
    resume: bool = False,
    workers: int = 1,
    callback: Callback | None = None,
) -> Result:
    """Run a config, given as a path or a dict.

    Files are written only with `out`, a new folder. With `resume`, a run that was begun there goes on.
    """
    if out is None:
        return Run(config).search.run(workers, callback)
    folder = Folder(out)
    seed = folder.manifest()["config"].get("seed") if resume and folder.is_begun else None
    return Run(config, usual_seed=seed).execute_in(folder, resume, workers=workers, callback=callback)
