"""How a study and its batches of jobs travel to a worker, and what the worker does with them."""

import os
import platform
import threading
from collections.abc import Callable
from functools import lru_cache
from time import perf_counter
from typing import Any, NamedTuple

import cloudpickle
from threadpoolctl import threadpool_limits

from metaopt.core.errors import InputError
from metaopt.engine.workers import reseed_generators

type Job = tuple[Any, ...]  # the arguments that follow the shared object

BATCH_SECONDS = 0.05
_one_at_a_time = threading.Lock()  # threads of one process would spoil each other's times


class Done(NamedTuple):
    """A worker's answer to a batch."""

    outcomes: list[Any]  # of its first jobs; the others were not begun
    slowest: float  # seconds


def pack(content: object) -> bytes:
    """`content` as bytes, with the code of any local plugin or lambda."""
    try:
        return bytes(cloudpickle.dumps(content))
    except Exception as error:
        raise InputError(f"the study cannot be sent to workers: {error}") from None


def pack_shared(shared: object) -> bytes:
    """The object that all jobs get first, as `run_batch` takes it."""
    return pack((shared, _this_process()))


def run_batch(payload: bytes, function: Callable[..., Any], batch: list[Job]) -> Done:
    """Do as many of the jobs as can start within a batch's time."""
    outcomes = []
    durations: list[float] = []
    with _one_at_a_time:
        shared = _unpack_shared(payload)
        for job in batch:
            started = perf_counter()
            outcomes.append(function(shared, *job))
            durations.append(perf_counter() - started)
            if sum(durations) > 2 * BATCH_SECONDS:
                break
    return Done(outcomes, max(durations))


def run_packed_batch(payload: bytes, call: bytes) -> Done:
    """Dask would look into jobs for tasks, so they travel as bytes."""
    return run_batch(payload, *cloudpickle.loads(call))


@lru_cache(maxsize=1)
def _unpack_shared(payload: bytes) -> Any:
    try:
        shared, sender = cloudpickle.loads(payload)
    except Exception as error:
        raise InputError(f"a worker cannot load the study ({error!r}); install the same packages there") from None
    if sender != _this_process():  # Dask's workers may be threads of the user's process, whose generators are theirs
        reseed_generators()
    threadpool_limits(1)
    return shared


def _this_process() -> tuple[str, int]:
    return platform.node(), os.getpid()
