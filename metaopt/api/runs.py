"""Running a config, in a folder or without one."""

from collections.abc import Sequence
from pathlib import Path

from metaopt.api.keeping import Keeper, Setup
from metaopt.api.runner import Means, Runner
from metaopt.config.loading import ConfigSource, stored_document
from metaopt.core.errors import InputError
from metaopt.core.problem import Problem
from metaopt.core.result import Result
from metaopt.engine.evaluation.evaluator import Evaluator
from metaopt.engine.observers.callback import Callback
from metaopt.engine.observers.progress import is_in_notebook
from metaopt.storage.folder import Folder
from metaopt.storage.inputs import holds_python_objects


class Unsaved(OSError):
    """A run has finished, but its folder could not be written; `result` holds what it found."""

    def __init__(self, error: OSError, result: Result) -> None:
        super().__init__(f"the result could not be saved: {error}")
        self.result = result


class Run(Setup):
    """A config whose problem this process evaluates."""

    @classmethod
    def stored(cls, folder: Folder, settings: Sequence[str] = ()) -> Run:
        """The run that was begun in `folder`. The `settings` may give it another budget."""
        if holds_python_objects(folder.manifest()["config"]):
            raise InputError(f"{folder.path} was begun with Python objects; repeat that call with resume=True")
        folder.check_files()
        if folder.is_source_edited and not settings:
            raise InputError(
                f"{folder.source} has changed since {folder.path} was begun; restore it, start a new run, "
                "or extend this one, as with --set budget.evaluations=120"
            )
        document = stored_document(folder)
        if isinstance(document.data, dict):
            document.data.pop("x0", None)  # the folder has its own copy of those points
        return cls(document, settings)

    def execute(self, means: Means, callback: Callback | None = None) -> Result:
        """Run without writing any file."""
        with Runner(means, asynchronous=self.config.asynchronous) as runner:
            return self.search.run_on(runner, callback)

    def execute_in(
        self, folder: Folder, resume: bool = False, means: Means | None = None, callback: Callback | None = None
    ) -> Result:
        """Run with checkpoints, and save the result."""
        with Keeper(self, folder, resume) as keeper:
            if folder.is_finished:
                return keeper.stored_result()
            kind = Runner if folder.first_format > 1 else _Version1Runner
            try:
                with kind(means or Means(), keeper.checkpoints, [keeper.table], self.config.asynchronous) as runner:
                    result = self.search.run_on(runner, callback)
            except BaseException:
                keeper.pause()
                raise
            try:
                keeper.finish(result)
            except OSError as error:
                raise Unsaved(error, result) from error
        return result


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
    cluster: str | None = None,
    callback: Callback | None = None,
) -> Result:
    """Run a config.

    Args:
        config: The path of a YAML file, or a dict with the same keys: `problem`, and if you like `optimizer`, `budget`,
            `seed`, `top`, `x0`, `asynchronous` and `plugins`. In a dict, the problem and the optimizer may be objects.
        out: A new folder for the result, the evaluations and the checkpoints. Without it, no file is written.
        resume: Go on with the run that was begun in `out`, or give its result if it has finished. With a larger
            budget than it had, this extends it.
        workers: The number of processes that evaluate. The result is the same with any number, unless `asynchronous`.
        cluster: The address of a Dask scheduler, in place of `workers`.
        callback: Called with a `Status` after each generation. Returning True ends the run.

    Returns:
        The best solution, and what finding it cost.

    >>> run({"problem": {"name": "mpe", "network": "asia"}}).solution["smoke"]
    'no'
    """
    means = Means(workers, cluster, show_progress=is_in_notebook())
    if out is None:
        return Run(config).execute(means, callback)
    folder = Folder(out)
    return Run(config, usual_seed=folder.seed if resume else None).execute_in(folder, resume, means, callback)
