"""A progress bar over many runs."""

import sys
from collections.abc import Iterable, Iterator

from metaopt.engine.observers.progress import is_in_notebook, new_bar


def with_progress[Item](items: Iterable[Item], total: int, unit: str = "run") -> Iterator[Item]:
    """`items`, with a bar if somebody is watching."""
    if not sys.stderr.isatty() and not is_in_notebook():
        yield from items
        return
    yield from new_bar(iterable=items, total=total, unit=unit, smoothing=0.05)
