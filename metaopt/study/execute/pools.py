"""Where a study's jobs run: in this process, on local processes or on a Dask cluster, behind one `map`."""

import threading
import uuid
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import closing, contextmanager
from functools import lru_cache
from itertools import pairwise
from time import perf_counter
from typing import Any

import cloudpickle
from loky import BrokenProcessPool
from threadpoolctl import threadpool_limits

from metaopt.core.errors import InputError
from metaopt.engine.workers import process_pool, with_shared

Job = tuple[Any, ...]
ATTEMPTS = 3  # of a job whose worker dies, before the job is taken for the cause
BATCH_SECONDS = 0.05
CONNECT_SECONDS = 15
DISCONNECTED = "the connection to the cluster was lost; go on with `metaopt resume`"


class Lost:
    """The outcome of a job that took its worker down every time."""


class Pool:
    """Calls `function(shared, *job)`, here and at once. Subclasses send `shared` to each of their workers once."""

    capacity = 1  # batches that may be under way at a time
    deaths: tuple[type[Exception], ...] = ()  # what a job raises when its worker has died

    def __init__(self, shared: object) -> None:
        self.shared = shared

    def map(self, function: Callable[..., Any], jobs: Iterable[Job]) -> Iterator[tuple[Job, Any]]:
        """Each job with its outcome, as they finish. Jobs that are quicker than a message travel in batches."""
        waiting, running, deaths = deque(jobs), dict[Future[Any], list[Job]](), Counter[int]()
        slowest = BATCH_SECONDS
        while waiting or running:
            while waiting and len(running) < self.capacity:
                size = 1 if deaths[id(waiting[0])] else min(int(BATCH_SECONDS / slowest), len(waiting) // self.capacity)
                batch = [waiting.popleft() for _ in range(max(size, 1))]
                running[self.submit(function, batch)] = batch
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                batch = running.pop(future)
                if future.cancelled():
                    raise InputError(DISCONNECTED)
                if isinstance(future.exception(), self.deaths):
                    deaths.update(map(id, batch))  # each is tried alone from now on
                    outcomes = [Lost()] if deaths[id(batch[0])] >= ATTEMPTS and len(batch) == 1 else []
                else:
                    outcomes, seconds = future.result()
                    slowest = max(seconds, 0.8 * slowest, 1e-4)
                yield from zip(batch, outcomes, strict=False)
                waiting.extendleft(reversed(batch[len(outcomes) :]))

    def submit(self, function: Callable[..., Any], batch: list[Job]) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(([function(self.shared, *batch[0])], BATCH_SECONDS))
        return future

    def close(self) -> None:
        pass


class Processes(Pool):
    """An executor per process, so that a crash costs only the job that caused it."""

    def __init__(self, shared: object, count: int) -> None:
        self.capacity, self.deaths, self.shared = count, (BrokenProcessPool,), _packed(shared)
        self._latest: dict[Executor, Future[Any] | None] = {}

    def submit(self, function: Callable[..., Any], batch: list[Job]) -> Future[Any]:
        idle = next((executor for executor, last in self._latest.items() if not last or last.done()), None)
        executor = idle or process_pool(1, self.shared, threads=1)
        try:
            future = self._latest[executor] = executor.submit(with_shared, _call, function, batch)
        except self.deaths:
            self._latest.pop(executor, None)
            return self.submit(function, batch)
        return future

    def close(self) -> None:
        for executor in self._latest:
            executor.shutdown(kill_workers=True)  # type: ignore[call-arg]


class Cluster(Pool):
    """The workers of a Dask scheduler, which need neither the study's files nor its folder."""

    def __init__(self, shared: object, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("a cluster needs Dask: install metaopt's extra `cluster`") from None
        payload = _packed(shared)
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        threads = self._client.nthreads()
        if not threads:
            warnings.warn(f"{address} has no workers yet; waiting for them", stacklevel=1)
        elif max(threads.values()) > 1:
            warnings.warn("a worker process does one run at a time; start workers with --nthreads 1", stacklevel=1)
        self.capacity, self.deaths = max(256, 4 * len(threads)), (distributed.KilledWorker,)
        self._executor = self._client.get_executor(pure=False)
        # A task, not scattered data, so that the scheduler can make it again when its holder dies.
        self.shared = self._client.submit(bytes, payload, key=f"metaopt-{uuid.uuid4().hex}")

    def submit(self, function: Callable[..., Any], batch: list[Job]) -> Future[Any]:
        if self._client.status != "running":
            raise InputError(DISCONNECTED)
        future: Future[Any] = self._executor.submit(_call_packed, self.shared, _packed((function, batch)))
        return future

    def close(self) -> None:
        self._client.close()


@contextmanager
def open_pool(shared: object, workers: int | None = None, cluster: str | None = None) -> Iterator[Pool]:
    """Every job gets one thread: more would oversubscribe the cores, and their number could change rounding."""
    if cluster and workers:
        raise InputError("choose either workers or a cluster; a cluster's workers are started with `dask worker`")
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    pool = Cluster(shared, cluster) if cluster else Processes(shared, workers) if workers else Pool(shared)
    with closing(pool), threadpool_limits(1):
        yield pool


def _packed(content: object) -> bytes:
    try:
        return bytes(cloudpickle.dumps(content))
    except Exception as error:
        raise InputError(f"the study cannot be sent to workers: {error}") from None


@lru_cache(maxsize=1)
def _unpacked(payload: bytes) -> Any:
    try:
        shared = cloudpickle.loads(payload)
    except Exception as error:
        raise InputError(f"a worker cannot load the study ({error!r}); install the same packages there") from None
    threadpool_limits(1)
    return shared


_one_at_a_time = threading.Lock()  # threads of one process would spoil each other's times


def _call(payload: bytes, function: Callable[..., Any], batch: list[Job]) -> tuple[list[Any], float]:
    """The outcomes of as many jobs as can start within a batch's time, and the seconds of the slowest."""
    with _one_at_a_time:
        shared, outcomes, times = _unpacked(payload), [], [perf_counter()]
        for job in batch:
            outcomes.append(function(shared, *job))
            times.append(perf_counter())
            if times[-1] - times[0] > 2 * BATCH_SECONDS:
                break
    return outcomes, max(end - start for start, end in pairwise(times))


def _call_packed(payload: bytes, call: bytes) -> Any:
    """Dask would look into jobs for tasks, so they travel as bytes."""
    return _call(payload, *cloudpickle.loads(call))
