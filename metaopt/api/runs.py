"""Running a config, in a folder or without one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from metaopt.api.runner import Runner
from metaopt.api.search import Search
from metaopt.config.loading import ConfigSource, RunConfig, load_config, stored_document
from metaopt.config.yaml_file import Document
from metaopt.core.component import Component
from metaopt.core.errors import InputError
from metaopt.core.problem import Problem
from metaopt.core.result import Result
from metaopt.engine.evaluator import Evaluator
from metaopt.engine.observers.callback import Callback
from metaopt.engine.observers.progress import is_in_notebook
from metaopt.engine.seeds import DATA, draw_seed, stream
from metaopt.storage.checkpoint import Checkpoints
from metaopt.storage.folder import Folder
from metaopt.storage.inputs import Inputs, holds_python_objects


class Unsaved(OSError):
    """A run has finished, but its folder could not be written; `result` holds what it found."""

    def __init__(self, error: OSError, result: Result) -> None:
        super().__init__(f"the result could not be saved: {error}")
        self.result = result


class Run:
    """A config that has been read and checked, with its problem built."""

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
            problem = config.problem.build(stream(seed, DATA))
        self.search = self._search(problem)

    def _search(self, problem: Problem) -> Search:
        config = self.config
        with self.document.blame():
            return Search(problem, config.optimizer, config.budget, config.seed, config.top)

    @classmethod
    def stored(cls, folder: Folder) -> Run:
        """The run that was begun in `folder`."""
        if holds_python_objects(folder.manifest()["config"]):
            raise InputError(f"{folder.path} was begun with Python objects; repeat that call with resume=True")
        folder.check_files()
        return cls(stored_document(folder))

    def execute_in(
        self,
        folder: Folder,
        resume: bool = False,
        workers: int = 1,
        callback: Callback | None = None,
        show_progress: bool = False,
    ) -> Result:
        """Run with checkpoints, and save the result."""
        with folder.locked():
            if resume and folder.is_begun:
                self._check_unchanged(folder)
            else:
                folder.begin("run", self.config.dump(), [*self.files, *filter(None, [self.document.path])])
            with Inputs(folder.path, self._components(), self.files) as inputs:
                if folder.is_finished:
                    return folder.result()
                kind = self._upgrade(folder)
                checkpoints = Checkpoints(folder.path, inputs.note_own_state)
                try:
                    with kind(workers, checkpoints, show_progress) as runner:
                        result = self.search.run_on(runner, callback)
                except BaseException:
                    checkpoints.pause()
                    raise
            try:
                folder.save(result)
            except OSError as error:
                raise Unsaved(error, result) from error
            checkpoints.remove()
        return result

    def _components(self) -> dict[str, Component]:
        return {"problem": self.config.problem, "optimizer": self.config.optimizer}

    def _check_unchanged(self, folder: Folder) -> None:
        folder.check_files()
        manifest = folder.manifest()
        if manifest["kind"] != "run":
            raise InputError(f"{folder.path} holds no run, but a {manifest['kind']}; choose another folder")
        now = self.config.dump()
        for key, value in self.config:
            stored = manifest["config"].get(key, type(self.config).model_fields[key].default)
            if isinstance(value, Component):
                begun = folder.as_begun(stored, value)
                is_same = begun is not None
                if is_same and begun is not value:
                    self.config = self.config.model_copy(update={key: begun})
                    self.search = self._search(self.search.engine.problem)
            else:
                is_same = now[key] == stored
            if not is_same:
                raise InputError(f"the config's {key} has changed since {folder.path} was begun; start a new run")

    def _upgrade(self, folder: Folder) -> type[Runner]:
        """Bring an unfinished run to today's format, and give the kind of runner that keeps it on its path."""
        manifest = folder.manifest()
        if manifest["format"] == 1:
            from metaopt.storage.version_1 import upgrade_checkpoint

            upgrade_checkpoint(folder.path, self.search.engine.problem)
            files = [file for file in map(Path, manifest["files"]) if file.exists()]
            folder.record("run", self.config.dump(), files)
        elif folder.first_format > 1:
            return Runner
        self.search.engine.pay_for_repeats()
        return _Version1Runner


class _Version1Runner(Runner):
    def _evaluator(self, problem: Problem, number: int) -> Evaluator:
        from metaopt.storage.version_1 import with_summed_constraints

        return with_summed_constraints(super()._evaluator(problem, number), problem)


def run(
    config: ConfigSource,
    out: str | Path | None = None,
    *,
    resume: bool = False,
    workers: int = 1,
    callback: Callback | None = None,
) -> Result:
    """Run a config.

    Args:
        config: The path of a YAML file, or a dict with the same keys: `problem`, and if you like `optimizer`,
            `budget`, `seed`, `top` and `plugins`. In a dict, the problem and the optimizer may be objects.
        out: A new folder for the result and the checkpoints. Without it, no file is written.
        resume: Go on with the run that was begun in `out`, or give its result if it has finished.
        workers: The number of processes that share each batch. The result is the same with any number.
        callback: Called with a `Status` after each generation. Returning True ends the run.

    Returns:
        The best solution, and what finding it cost.

    >>> run({"problem": {"name": "mpe", "network": "asia"}}).solution["smoke"]
    'no'
    """
    if out is None:
        with Runner(workers, show_progress=is_in_notebook()) as runner:
            return Run(config).search.run_on(runner, callback)
    folder = Folder(out)
    seed: Any = folder.manifest()["config"].get("seed") if resume and folder.is_begun else None
    return Run(config, usual_seed=seed).execute_in(folder, resume, workers, callback, is_in_notebook())
