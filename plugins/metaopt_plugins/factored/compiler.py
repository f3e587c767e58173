"""Compiling with numba. A kernel calls only kernels of its own file, because the cache watches no other."""

import signal
import sys
import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    try:
        return cast(Kernel, numba.njit(function, cache=True, error_model="numpy"))
    except RuntimeError:  # neither the installation nor the user's cache folder can be written
        return cast(Kernel, numba.njit(function, error_model="numpy"))


def outermost[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """A kernel that Python calls. Ctrl-C waits for its end, since numba can crash if interrupted as it returns."""
    kernel: Any = compiled(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        is_exposed = threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGINT)
        if not is_exposed or not kernel.overloads:  # compiling takes too long to wait for
            return kernel(*arguments)
        held = []
        usual = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
        try:
            return kernel(*arguments)
        finally:
            signal.signal(signal.SIGINT, usual)
            if held:
                signal.raise_signal(signal.SIGINT)

    return cast(Kernel, call)


@cache
def prepare() -> None:
    """Load or compile every kernel, by running it on a tiny graph."""
    import numpy as np

    from metaopt.factors import FactorGraph
    from metaopt_plugins.factored import eliminating, mixing, searching

    @cache
    def announce() -> None:
        print("Compiling the solver's inner loops. This takes some seconds, and is cached.", file=sys.stderr)

    methods = {"on_start": lambda *_: announce(), "on_end": lambda *_: None}
    graph, states = FactorGraph.of([2], [[0]], [[0.0, 1.0]]), np.zeros(1, np.intp)
    with event.install_listener("numba:compile", type("Announcer", (event.Listener,), methods)()):
        _, _, trail, _ = eliminating.eliminate(graph, 2, False)
        eliminating.complete(trail, states)
        eliminating.merge_covered(graph, graph.incidence())
        mixing.between(graph, states, states)
        searching.diffuse(graph, graph.incidence(), states)
        searching.walk(graph, graph.incidence(), states, np.zeros(2), (1.0, 1.0, 1.0), 1, 0, 1, 1.0)
