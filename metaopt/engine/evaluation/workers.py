"""Local worker processes."""

import gc
import os
import random
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import cloudpickle
import loky
import numpy as np

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
QUICK_SCAN = 20_000  # objects, which take about two milliseconds to look through
_shared: Any = None
_parent = 0


def process_pool(workers: int, shared: object = None, threads: int | None = None) -> Executor:
    """Workers that leave Ctrl-C to this process, and end when it does.

    Args:
        workers: The number of processes. Each is a new interpreter, whatever Python's default start method is.
        shared: An object that each receives once, for `with_shared`. It may hold lambdas.
        threads: For each worker's numerical libraries; by default the workers split the cores among them.
    """
    threads = threads or max(1, loky.cpu_count() // workers)
    pool: Executor = _Pool(
        workers,
        initializer=_prepare,
        initargs=(cloudpickle.dumps(shared), os.getpid()),
        env=dict.fromkeys(THREAD_VARIABLES, str(threads)),
    )
    return pool


def with_shared(function: Callable[..., Any], *arguments: Any) -> Any:
    """On a worker, call `function` with the pool's shared object first."""
    if os.getppid() != _parent and sys.platform != "win32":  # nobody would get the result of a job that was queued
        os._exit(1)
    modules = len(sys.modules)
    outcome = function(_shared, *arguments)
    if len(sys.modules) > modules:  # an objective may import a seeded module only when it is called
        reseed_generators()
    return outcome


def reseed_generators() -> None:
    """Give every random generator in this process, numpy's or `random`'s, a stream of its own.

    A worker calls this after unpickling an objective, whose generators would otherwise draw the same noise in every
    process. Never call it while a search runs in the same process: that search's generator would be reseeded too.
    """
    objects = gc.get_objects()
    kinds = (np.random.BitGenerator, np.random.RandomState, random.Random)
    generators = [each for each in objects if issubclass(type(each), kinds)]
    for generator in generators:
        if isinstance(generator, np.random.BitGenerator):
            fresh = type(generator)().__getstate__()  # unlike `state`, it has the seed that `spawn` uses
            generator.__setstate__(fresh)  # type: ignore[attr-defined]
        elif isinstance(generator, np.random.RandomState):
            generator.set_state(generator.get_state(legacy=False) | {"has_gauss": 0})  # it keeps a normal draw in hand
        else:
            random.Random.seed(generator)
    # A later import can seed the global generators again, when the scan no longer sees them.
    np.random.seed()  # noqa: NPY002
    random.seed()
    if len(objects) > QUICK_SCAN:
        gc.freeze()  # most belong to imported modules; the next scan passes them over


class _Pool(loky.ProcessPoolExecutor):  # type: ignore[misc]
    """Starts its workers from a thread that is deaf to Ctrl-C, so that they are deaf from their first instruction."""

    _has_started = False

    def submit(self, *call: Any, **keywords: Any) -> Future[Any]:
        submit: Callable[..., Future[Any]] = super().submit
        if self._has_started:
            return submit(*call, **keywords)
        self._has_started = True
        with ThreadPoolExecutor(1, initializer=_block_interrupts) as starter:
            return starter.submit(submit, *call, **keywords).result()


def _block_interrupts() -> None:
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _prepare(shared: bytes, parent: int) -> None:
    global _shared, _parent
    _parent = parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    _shared = cloudpickle.loads(shared)
    reseed_generators()


def _end_with(parent: int) -> None:
    if sys.platform == "win32":  # where an orphan keeps its parent's id
        import _winapi

        _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent), _winapi.INFINITE)
    else:
        while os.getppid() == parent:
            time.sleep(0.2)
    os._exit(1)
