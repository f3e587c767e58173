"""Names and numbers, as people read them."""

import math
from collections.abc import Iterable

NOTHING = "\N{EN DASH}"
USUAL_DIGITS = 5


def listed(names: Iterable[str], most: int = 6) -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    shown = list(names)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1} more"]
    *others, last = shown
    return f"{', '.join(others)} and {last}" if others else last


def number(value: float | None, digits: int = USUAL_DIGITS) -> str:
    """To so many significant digits, with thousands marks where it is large and a dash where it is unknown."""
    if value is None or math.isnan(value):
        return NOTHING
    size = abs(value)
    if 1000 <= size < 1e9 and (value % 1 == 0 or size >= 10 ** (digits - 1)):
        return f"{value:,.0f}"
    if size < 0.01:
        digits = max(2, digits - 2)
    return f"{value + 0.0:.{digits}g}"  # the sum turns -0 into 0


def digits_to_tell_apart(values: Iterable[float]) -> int:
    """The usual number, or more where large values differ only in their tails."""
    known = [value for value in values if math.isfinite(value)] or [0]
    spread = max(known) - min(known)
    size = max(map(abs, known))
    if not 1e-11 * size < spread < size:
        return USUAL_DIGITS
    return max(USUAL_DIGITS, 3 + int(math.log10(size / spread)))
