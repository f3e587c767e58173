"""How a study and its batches of jobs travel to a worker, and what the worker does with them."""

from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

import cloudpickle

from metaopt.engine.evaluation.cluster import one_at_a_time, unpack_shared

type Job = tuple[Any, ...]  # the arguments that follow the shared object

BATCH_SECONDS = 0.05


class Done(NamedTuple):
    """A worker's answer to a batch."""

    outcomes: list[Any]  # of its first jobs; the others were not begun
    slowest: float  # seconds


def run_batch(payload: bytes, function: Callable[..., Any], batch: list[Job]) -> Done:
    """Do as many of the jobs as can start within a batch's time."""
    outcomes = []
    durations: list[float] = []
    with one_at_a_time:
        shared = unpack_shared(payload)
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
