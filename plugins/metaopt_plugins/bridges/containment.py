"""Gives pymoo's and pycma's stray draws the run's seed, and silences their prints, without touching anyone else's.

Both draw from numpy's global generator or from unseeded ones. Seeding or replacing those would reach the objective and
every other thread. So their modules get stand-ins for `np` and `print`, which differ from the real ones only in a
thread that is inside a `Containment`.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
from numpy.random import Generator, RandomState

LIBRARIES = ("pymoo.", "cma.")


class Containment:
    """A context manager for one call into the library.

    Args:
        rng: The run's generator, from which all stray draws follow.
        lends_global: Whether to seed the real global generator too, and restore it afterwards. Operators that the
            user wrote for pymoo may need that to be repeatable.
    """

    def __init__(self, rng: Generator, lends_global: bool = False) -> None:
        self.rng = rng
        self.lends_global = lends_global
        self._seed = rng.integers(2**32)
        self._own_global: RandomState | None = None
        self._undo = ExitStack()

    def __enter__(self) -> None:
        self._undo.enter_context(warnings.catch_warnings(action="ignore"))
        self._undo.enter_context(_current.set(self))
        if self.lends_global:
            self._undo.enter_context(_as_global(self.global_generator()))

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def global_generator(self) -> RandomState:
        """What the library takes for numpy's global generator."""
        if self._own_global is None:
            self._own_global = RandomState(self._seed)
        return self._own_global


_current: ContextVar[Containment | None] = ContextVar("containment", default=None)


@contextmanager
def released() -> Iterator[None]:
    """Leave the containment for a while, as to call the objective from inside the library."""
    containment = _current.get()
    if containment is None:
        yield
        return
    containment.__exit__()
    try:
        yield
    finally:
        containment.__enter__()


def install_stand_ins() -> None:
    """Give them to the libraries' modules that have been imported so far."""
    for name, module in list(sys.modules.items()):
        if name.startswith(LIBRARIES):
            vars(module).setdefault("print", _print)
            if vars(module).get("np") is np:
                vars(module)["np"] = _numpy()


@contextmanager
def _as_global(generator: RandomState) -> Iterator[None]:
    users = np.random.get_state()  # noqa: NPY002
    np.random.set_state(generator.get_state())  # noqa: NPY002
    try:
        yield
    finally:
        generator.set_state(np.random.get_state())  # noqa: NPY002
        np.random.set_state(users)  # noqa: NPY002


def _print(*arguments: Any, **keywords: Any) -> None:
    if _current.get() is None:
        print(*arguments, **keywords)


def _default_rng(seed: Any = None) -> Generator:
    containment = _current.get()
    if seed is None and containment is not None:
        seed = containment.rng.integers(2**63)
    return np.random.default_rng(seed)


def _global_draw(name: str) -> Callable[..., Any]:
    def draw(*arguments: Any, **keywords: Any) -> Any:
        containment = _current.get()
        source = np.random if containment is None or containment.lends_global else containment.global_generator()
        return getattr(source, name)(*arguments, **keywords)

    return draw


@cache
def _numpy() -> ModuleType:
    draws = {name: _global_draw(name) for name in np.random.__all__ if hasattr(RandomState, name)}
    return _altered(np, random=_altered(np.random, default_rng=_default_rng, **draws))


def _altered(module: ModuleType, **changes: Any) -> ModuleType:
    copy = ModuleType(module.__name__)
    vars(copy).update(vars(module), **changes)
    return copy
