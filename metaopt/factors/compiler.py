"""Compiling loops with numba. Importing it takes a quarter of a second, so import this module only where it pays."""

import signal
import sys
import threading
import zlib
from collections.abc import Callable
from functools import cache, wraps
from inspect import getmembers, isfunction
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol, cast

import numba
from numba.core import event
from numba.extending import register_jitable


def compiled[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """A kernel that other kernels of its file call. It is compiled at its first use, and cached."""
    try:
        return cast(Kernel, numba.njit(function, cache=True, error_model="numpy"))
    except RuntimeError:  # neither the installation nor the user's cache folder can be written
        return cast(Kernel, numba.njit(function, error_model="numpy"))


def inlined[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """A part of a kernel's innermost loop. It allocates nothing, and so need not count references to its arrays."""
    return cast(Kernel, numba.njit(function, error_model="numpy", forceinline=True, _nrt=False))


class Mark(Protocol):
    """A decorator that returns the function which it is given."""

    def __call__[Kernel: Callable[..., Any]](self, function: Kernel) -> Kernel: ...


def compiled_with(module: ModuleType) -> Mark:
    """Let kernels call the plain functions of `module`, and give a decorator that marks the kernels which do.

    The cache watches only a kernel's own file. So the mark is a checksum of the module, in the kernel's cached name.
    """
    for _, function in getmembers(module, isfunction):
        register_jitable(error_model="numpy")(function)
    checksum = zlib.crc32(Path(str(module.__file__)).read_bytes())

    def mark[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
        function.__qualname__ += f"_{checksum:x}"
        return function

    return mark


def outermost[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """A kernel that Python calls. Ctrl-C waits for its end, since numba can crash if interrupted as it returns."""
    kernel: Any = compiled(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        if not kernel.overloads:  # compiling takes too long to hold Ctrl-C back
            with event.install_listener("numba:compile", _Announcer()):
                return kernel(*arguments)
        if threading.current_thread() is not threading.main_thread() or not signal.getsignal(signal.SIGINT):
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


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _announce_once()

    def on_end(self, _: object) -> None:
        pass


@cache
def _announce_once() -> None:
    print("Compiling the solver's inner loops. This takes some seconds, and is cached.", file=sys.stderr)
