"""Where a run's searches get their workers, their progress bar and their checkpoints."""

import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from metaopt.api.exchange import Exchange
from metaopt.core.errors import InputError
from metaopt.core.problem import Problem, score
from metaopt.core.scores import Scores
from metaopt.core.space import Values
from metaopt.engine.engine import Engine
from metaopt.engine.evaluation.evaluator import Evaluator, InProcess, OnWorkers, Submit, outcomes
from metaopt.engine.observer import Observer
from metaopt.engine.observers.progress import Progress, search_bar
from metaopt.storage.checkpoint import Checkpoints

WAKE_SECONDS = 0.2  # on Windows, Ctrl-C does not end an untimed wait


@dataclass(frozen=True)
class Means:
    """What a run may use. None of it changes the result of a synchronous search."""

    workers: int = 1
    cluster: str | None = None  # the address of a Dask scheduler
    show_progress: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.workers, int | np.integer) or self.workers < 1:
            raise InputError(f"workers must be a whole number from 1, not {self.workers}")
        if self.cluster and self.workers > 1:
            raise InputError("choose either workers or a cluster; a cluster's workers are started with `dask worker`")


class Runner(ExitStack):
    """Runs the main search, and then the follow-up searches that its problem starts: folds, cases, work steps.

    The `observers` watch only the main search, and only that is `asynchronous`.
    """

    def __init__(
        self,
        means: Means,
        checkpoints: Checkpoints | None = None,
        observers: Sequence[Observer] = (),
        asynchronous: bool = False,
    ) -> None:
        super().__init__()
        self.workers = means.workers
        self.asynchronous = asynchronous
        self._checkpoints = checkpoints
        self._observers = observers
        self._numbers = count()
        self._pool: Any = None
        self._outbox: Path | None = None
        self._cluster = None
        if means.cluster:
            from metaopt.engine.evaluation.cluster import Connection

            self._cluster = Connection(means.cluster)
            self.callback(self._cluster.close)
            self.workers = self._cluster.workers
        self._bar = self.enter_context(search_bar()) if means.show_progress else None

    def run(self, engine: Engine, observers: Sequence[Observer] = ()) -> str:
        """Run the next search, and return what stopped it."""
        number = next(self._numbers)
        observers = [*observers, *(() if number else self._observers)]
        if self._bar is not None:
            observers.append(Progress(self._bar, engine.meter, engine.history, number))
        if self.asynchronous and not number:
            return self._run_asynchronously(engine, observers)
        evaluator = self._evaluator(engine.problem, number)
        engine.start_clock()
        if self._checkpoints:
            return self._checkpoints.run(number, engine, evaluator, observers)
        return engine.run(evaluator, observers)

    def keep[Data](self, compute: Callable[[], Data]) -> Data:
        """Do the next piece of work that is no search."""
        number = next(self._numbers)
        return self._checkpoints.keep(number, compute) if self._checkpoints else compute()

    def _run_asynchronously(self, engine: Engine, observers: Sequence[Observer]) -> str:
        """Give each worker its next point as soon as it is free."""
        submit = self._sender(engine.problem, 0)
        engine.start_clock()
        log = None
        if self._checkpoints:
            log = self._checkpoints.exchange_log
            observers = [*observers, self._checkpoints.reminder]
        exchange = Exchange(engine, observers, log)
        running: dict[Future[Scores], Values] = {}
        try:
            while not exchange.stopped_by:
                while len(running) < self.workers and len(point := exchange.ask(1)):
                    running[submit(point)] = point
                wait(running, WAKE_SECONDS, FIRST_COMPLETED)
                for point, scores in outcomes(running):
                    exchange.tell(point, scores)
                exchange.go_on()
        finally:
            for job in running:
                job.cancel()
        return exchange.stopped_by

    def _evaluator(self, problem: Problem, number: int) -> Evaluator:
        if self.workers == 1 and not self._cluster:
            return InProcess(problem)
        return OnWorkers(problem, self.workers, self._sender(problem, number))

    def _sender(self, problem: Problem, number: int) -> Submit:
        """Send a problem to the workers, which outlast it, and give the function that submits its candidates."""
        from metaopt.engine.evaluation.cluster import pack, pack_shared
        from metaopt.engine.evaluation.workers import process_pool, with_shared

        if self._cluster:
            return partial(self._cluster.submit, _score_shared, self._cluster.share(pack_shared(problem)))
        if self.workers == 1:
            return partial(_score_here, problem)
        if self._pool is None:
            self._pool = process_pool(self.workers, shared=problem)
            self.callback(self._pool.shutdown, kill_workers=True)
            return partial(self._pool.submit, with_shared, score)
        if self._outbox is None:  # a file, so that each worker reads a problem once, whichever pieces it gets
            self._outbox = Path(self.enter_context(tempfile.TemporaryDirectory()), "problem")
        self._outbox.write_bytes(pack(problem))
        return partial(self._pool.submit, _score_follow_up, self._outbox, number)


def _score_here(problem: Problem, values: Values) -> Future[Scores]:
    job = Future[Scores]()
    try:
        job.set_result(score(problem, values))
    except Exception as error:
        job.set_exception(error)
    return job


def _score_shared(payload: bytes, values: Values) -> Scores:
    from metaopt.engine.evaluation.cluster import one_at_a_time, unpack_shared

    with one_at_a_time:
        return score(unpack_shared(payload), values)


def _score_follow_up(outbox: Path, number: int, values: Values) -> Scores:
    return score(_follow_up(outbox, number), values)


@lru_cache(maxsize=1)
def _follow_up(outbox: Path, number: int) -> Any:
    import cloudpickle

    from metaopt.engine.evaluation.workers import reseed_generators

    problem = cloudpickle.loads(outbox.read_bytes())
    reseed_generators()
    return problem
