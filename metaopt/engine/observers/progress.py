"""The progress bar."""

from typing import Any

from metaopt.core.arrays import Floats
from metaopt.core.scores import Scores
from metaopt.engine.meter import Meter
from metaopt.engine.observers.history import History
from metaopt.engine.observers.observer import Observer


def new_bar() -> Any:
    """A bar on standard error that vanishes when it is closed."""
    from tqdm import tqdm

    return tqdm(total=1.0, leave=False, miniters=0, bar_format="{percentage:3.0f}% {bar} {remaining} left{desc}")


class Progress(Observer):
    """Shows one search on `bar`. A run's follow-up searches take the bar over in turn, each with its `number`."""

    def __init__(self, bar: Any, meter: Meter, history: History, number: int) -> None:
        self._bar = bar
        self._meter = meter
        self._history = history
        self._title = f" in follow-up search {number:,}" if number else ""

    def evaluated(self, genes: Floats, scores: Scores) -> None:
        best = self._history.best_value
        self._bar.set_description_str(self._title + ("" if best is None else f", best {best:.6g}"), refresh=False)
        self._bar.update(self._meter.progress() - self._bar.n)
