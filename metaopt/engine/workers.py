"""Local worker processes."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import cloudpickle
import loky

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_shared: Any = None


def process_pool(workers: int, shared: object = None, threads: int | None = None) -> Executor:
    """Workers that split the cores among them, and receive `shared` once. Lambdas may be sent to them."""
    threads = threads or max(1, loky.cpu_count() // workers)
    pool: Executor = loky.ProcessPoolExecutor(
        workers,
        initializer=_prepare,
        initargs=(cloudpickle.dumps(shared), os.getpid()),
        env=dict.fromkeys(THREAD_VARIABLES, str(threads)),
    )
    return pool


def with_shared(function: Callable[..., Any], *arguments: Any) -> Any:
    """On a worker, call `function` with the pool's shared object first."""
    return function(_shared, *arguments)


def _prepare(shared: bytes, parent: int) -> None:
    global _shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    _shared = cloudpickle.loads(shared)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
