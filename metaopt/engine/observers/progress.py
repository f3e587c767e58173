"""The progress bar, on a terminal or in a notebook."""

import sys
from time import perf_counter
from typing import Any

from metaopt.core.arrays import Floats
from metaopt.core.population import Population
from metaopt.core.scores import Scores
from metaopt.engine.meter import Meter
from metaopt.engine.observer import Observer
from metaopt.engine.observers.history import History

REFRESH_SECONDS = 0.1
NOTEBOOK_DELAY = 0.5  # seconds; a quicker cell shows no bar


def is_in_notebook() -> bool:
    """Whether this process is a Jupyter kernel."""
    return "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


class CellOutput:
    """A file whose last line is one output of a notebook's cell. Unlike a widget, that needs no extension."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._handle: Any = None

    def write(self, text: str) -> None:
        line = text.strip()
        content = {"text/plain": line}
        if self._handle:
            self._handle.update(content, raw=True)
        elif line:
            self._handle = sys.modules["IPython.display"].display(content, raw=True, display_id=True)


def new_bar(**options: Any) -> Any:
    """A bar that vanishes when it is closed, with tqdm's `options`."""
    from tqdm import tqdm

    if is_in_notebook():
        options |= {"file": CellOutput(), "ncols": 80, "delay": NOTEBOOK_DELAY, "mininterval": 0.25, "position": 0}
    return tqdm(leave=False, **options)


def search_bar() -> Any:
    """A bar for `Progress`."""
    return new_bar(total=1.0, miniters=0, bar_format="{percentage:3.0f}% {bar} {remaining} left{desc}")


class Progress(Observer):
    """Shows one search on `bar`. A run's follow-up searches take the bar over in turn, each with its `number`."""

    def __init__(self, bar: Any, meter: Meter, history: History, number: int) -> None:
        self._bar = bar
        self._meter = meter
        self._history = history
        self._title = f" in follow-up search {number:,}" if number else ""
        self._due = 0.0
        self._shown_at = 0

    def evaluated(self, genes: Floats, scores: Scores) -> None:
        if perf_counter() >= self._due:
            self._show()

    def improved(self, best: Population, spent: float) -> None:
        if self._meter.evaluations == self._shown_at:  # the next call may take minutes
            self._show()

    def _show(self) -> None:
        self._due = perf_counter() + REFRESH_SECONDS
        self._shown_at = self._meter.evaluations
        best = self._history.best_value
        self._bar.set_description_str(self._title + ("" if best is None else f", best {best:.6g}"), refresh=False)
        self._bar.update(self._meter.progress() - self._bar.n)
