"""Where a run's searches get their workers, their progress bar and their checkpoints."""

import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from functools import lru_cache, partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from metaopt.core.errors import InputError
from metaopt.core.problem import Problem, score
from metaopt.core.scores import Scores
from metaopt.core.space import Values
from metaopt.engine.engine import Engine
from metaopt.engine.evaluator import Evaluator, InProcess, OnWorkers
from metaopt.engine.observers.observer import Observer
from metaopt.engine.observers.progress import Progress, search_bar
from metaopt.storage.checkpoint import Checkpoints


class Runner(ExitStack):
    """Runs the main search, and then the follow-up searches that its problem starts: folds, cases, work steps."""

    def __init__(self, workers: int = 1, checkpoints: Checkpoints | None = None, show_progress: bool = False) -> None:
        super().__init__()
        if not isinstance(workers, int | np.integer) or workers < 1:
            raise InputError(f"workers must be a whole number from 1, not {workers}")
        self._workers = workers
        self._checkpoints = checkpoints
        self._bar = self.enter_context(search_bar()) if show_progress else None
        self._numbers = count()
        self._pool: Any = None
        self._outbox: Path | None = None

    def run(self, engine: Engine, observers: Sequence[Observer] = ()) -> str:
        """Run the next search, and return what stopped it."""
        number = next(self._numbers)
        if self._bar is not None:
            observers = [*observers, Progress(self._bar, engine.meter, engine.history, number)]
        evaluator = self._evaluator(engine.problem, number)
        engine.meter.set_seconds(0)
        if self._checkpoints:
            return self._checkpoints.run(number, engine, evaluator, observers)
        return engine.run(evaluator, observers)

    def _evaluator(self, problem: Problem, number: int) -> Evaluator:
        if self._workers == 1:
            return InProcess(problem)
        return OnWorkers(problem, self._workers, self._sender(problem, number))

    def _sender(self, problem: Problem, number: int) -> Callable[[Values], Future[Scores]]:
        """Send a problem to the workers, which outlast it, and give the function that submits its candidates."""
        import cloudpickle

        from metaopt.engine.workers import process_pool, with_shared

        if self._pool is None:
            self._pool = process_pool(self._workers, shared=problem)
            self.callback(self._pool.shutdown, kill_workers=True)
            return partial(self._pool.submit, with_shared, score)
        if self._outbox is None:  # a file, so that each worker reads a problem once, whichever pieces it gets
            self._outbox = Path(self.enter_context(tempfile.TemporaryDirectory()), "problem")
        self._outbox.write_bytes(cloudpickle.dumps(problem))
        return partial(self._pool.submit, _score_follow_up, self._outbox, number)


def _score_follow_up(outbox: Path, number: int, values: Values) -> Scores:
    return score(_follow_up(outbox, number), values)


@lru_cache(maxsize=1)
def _follow_up(outbox: Path, number: int) -> Any:
    import cloudpickle

    from metaopt.engine.workers import reseed_generators

    problem = cloudpickle.loads(outbox.read_bytes())
    reseed_generators()
    return problem
