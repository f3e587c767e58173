"""A progress bar over many runs."""

import sys
from collections.abc import Iterable, Iterator


def with_progress[Item](items: Iterable[Item], total: int, unit: str = "run") -> Iterator[Item]:
    """`items`, with a bar if somebody is watching."""
    if not sys.stderr.isatty():
        yield from items
        return
    from tqdm import tqdm

    yield from tqdm(items, total=total, unit=unit, leave=False, smoothing=0.05)
