"""Where a study's jobs run: in this process, on local processes or on a Dask cluster, behind one `map`."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import closing, contextmanager
from typing import Any

from loky import BrokenProcessPool
from threadpoolctl import threadpool_limits

from metaopt.core.errors import InputError
from metaopt.engine.evaluation.cluster import DISCONNECTED, Connection, pack, pack_shared
from metaopt.engine.evaluation.workers import process_pool, with_shared
from metaopt.study.execute.batches import BATCH_SECONDS, Done, Job, run_batch, run_packed_batch

ATTEMPTS = 3  # of a job whose worker dies, before the job is taken for the cause


class Lost:
    """The outcome of a job that took its worker down every time."""


class Pool:
    """Calls `function(shared, *job)`, here and at once. Subclasses send `shared` to each of their workers once."""

    capacity = 1  # batches that may be under way at a time
    deaths: tuple[type[Exception], ...] = ()  # what a job raises when its worker has died

    def __init__(self, shared: object) -> None:
        self.shared = shared

    def map[AnyJob: Job](self, function: Callable[..., Any], jobs: Iterable[AnyJob]) -> Iterator[tuple[AnyJob, Any]]:
        """Each job with its outcome, as they finish. Jobs that are quicker than a message travel in batches."""
        waiting = deque(jobs)
        running: dict[Future[Done], list[AnyJob]] = {}
        crashes = Counter[int]()  # by a job's id, since jobs need not be hashable
        slowest = BATCH_SECONDS  # a fading memory of the longest job
        while waiting or running:
            while waiting and len(running) < self.capacity:
                size = min(int(BATCH_SECONDS / slowest), len(waiting) // self.capacity)
                if size < 1 or crashes[id(waiting[0])]:  # a suspect is tried alone
                    size = 1
                batch = [waiting.popleft() for _ in range(size)]
                running[self.submit(function, list(batch))] = batch
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                batch = running.pop(future)
                if future.cancelled():
                    raise InputError(DISCONNECTED)
                if isinstance(future.exception(), self.deaths):
                    crashes.update(map(id, batch))
                    is_cause = len(batch) == 1 and crashes[id(batch[0])] >= ATTEMPTS
                    outcomes = [Lost()] if is_cause else []
                else:
                    outcomes, seconds = future.result()
                    slowest = max(seconds, 0.8 * slowest, 1e-4)
                yield from zip(batch, outcomes, strict=False)
                waiting.extendleft(reversed(batch[len(outcomes) :]))

    def submit(self, function: Callable[..., Any], batch: list[Job]) -> Future[Done]:
        """Begin a batch. Here, that is doing its first job."""
        future: Future[Done] = Future()
        future.set_result(Done([function(self.shared, *batch[0])], BATCH_SECONDS))
        return future

    def close(self) -> None:
        """Let go of the workers."""


class Processes(Pool):
    """An executor per process, so that a crash costs only the job that caused it."""

    deaths = (BrokenProcessPool,)

    def __init__(self, shared: object, count: int) -> None:
        self.shared = pack_shared(shared)
        self.capacity = count
        self._latest: dict[Executor, Future[Done]] = {}  # each executor's last batch

    def submit(self, function: Callable[..., Any], batch: list[Job]) -> Future[Done]:
        idle = next((executor for executor, latest in self._latest.items() if latest.done()), None)
        executor = idle or process_pool(1, self.shared, threads=1)
        try:
            self._latest[executor] = executor.submit(with_shared, run_batch, function, batch)
        except self.deaths:
            self._latest.pop(executor, None)
            return self.submit(function, batch)
        return self._latest[executor]

    def close(self) -> None:
        for executor in self._latest:
            executor.shutdown(kill_workers=True)  # type: ignore[call-arg]


class Cluster(Pool):
    """The workers of a Dask scheduler, which need neither the study's files nor its folder."""

    def __init__(self, shared: object, address: str) -> None:
        payload = pack_shared(shared)
        self._connection = Connection(address)
        self.capacity = max(256, 4 * self._connection.workers)
        self.deaths = (self._connection.death,)
        self.shared = self._connection.share(payload)

    def submit(self, function: Callable[..., Any], batch: list[Job]) -> Future[Done]:
        return self._connection.submit(run_packed_batch, self.shared, pack((function, batch)))

    def close(self) -> None:
        self._connection.close()


@contextmanager
def open_pool(shared: object, workers: int | None = None, cluster: str | None = None) -> Iterator[Pool]:
    """Every job gets one thread: more would oversubscribe the cores, and their number could change rounding."""
    if cluster and workers:
        raise InputError("choose either workers or a cluster; a cluster's workers are started with `dask worker`")
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    if cluster:
        pool: Pool = Cluster(shared, cluster)
    elif workers:
        pool = Processes(shared, workers)
    else:
        pool = Pool(shared)
    with closing(pool), threadpool_limits(1):
        yield pool
