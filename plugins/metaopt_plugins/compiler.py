"""Compiling with numba. A kernel calls only kernels of its own file, because the cache watches no other."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, cast

import numba
from numba.core import event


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


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Tell the user, once, if a kernel that is called inside is not in the cache."""
    with event.install_listener("numba:compile", _Announcer()):
        yield


class _Announcer(event.Listener):  # type: ignore[misc]
    has_spoken = False

    def on_start(self, _: event.Event) -> None:
        if not self.has_spoken:
            print("Compiling the solver's inner loops. This takes some seconds, and is cached.", file=sys.stderr)
        self.has_spoken = True

    def on_end(self, _: event.Event) -> None:
        pass
