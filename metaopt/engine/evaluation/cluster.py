"""Dask clusters, and how objects travel to workers that share no files with this process."""

import os
import platform
import threading
import uuid
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache
from typing import Any

import cloudpickle
from threadpoolctl import threadpool_limits

from metaopt.core.errors import InputError
from metaopt.engine.evaluation.workers import reseed_generators

CONNECT_SECONDS = 15
DISCONNECTED = "the connection to the cluster was lost; go on with `metaopt resume`"
one_at_a_time = threading.Lock()  # a worker's threads would share one objective, and spoil each other's times


class Connection:
    """To the Dask scheduler at `address`.

    Attributes:
        workers: The number of worker processes.
        death: What a job raises when its workers have died.
    """

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("a cluster needs Dask: install metaopt's extra `cluster`") from None
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        if not self._client.nthreads():
            warnings.warn(f"{address} has no workers yet; waiting for them", stacklevel=1)
            self._client.wait_for_workers(1)
        threads = self._client.nthreads()
        self.workers = len(threads)
        if max(threads.values()) > 1:
            warnings.warn("a worker process does one job at a time; start workers with --nthreads 1", stacklevel=1)
        self.death: type[Exception] = distributed.KilledWorker
        self._executor = self._client.get_executor(pure=False)

    def share(self, payload: bytes) -> Any:
        """What stands for `payload` in a job. It is a task, so the scheduler can make it again if its holder dies."""
        return self._client.submit(bytes, payload, key=f"metaopt-{uuid.uuid4().hex}")

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        if self._client.status != "running":
            raise InputError(DISCONNECTED)
        future: Future[Any] = self._executor.submit(function, *arguments)
        return future

    def close(self) -> None:
        self._client.close()


def pack(content: object) -> bytes:
    """`content` as bytes, with the code of any local plugin or lambda."""
    try:
        return bytes(cloudpickle.dumps(content))
    except Exception as error:
        raise InputError(f"the work cannot be sent to workers: {error}") from None


def pack_shared(shared: object) -> bytes:
    """The object that all jobs need, as `unpack_shared` takes it."""
    return pack((shared, _this_process()))


@lru_cache(maxsize=1)
def unpack_shared(payload: bytes) -> Any:
    """On a worker, the shared object, which is loaded once."""
    try:
        shared, sender = cloudpickle.loads(payload)
    except Exception as error:
        raise InputError(f"a worker cannot load its work ({error!r}); install the same packages there") from None
    if sender != _this_process():  # Dask's workers may be threads of the user's process, whose generators are theirs
        reseed_generators()
    threadpool_limits(1)
    return shared


def _this_process() -> tuple[str, int]:
    return platform.node(), os.getpid()
