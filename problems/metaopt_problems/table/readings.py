"""Columns that are a result over again: its single readings, their scatter, or the same in another unit."""

import re
from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from metaopt import Floats
from metaopt_problems.table.bookkeeping import words
from metaopt_problems.table.columns import Column
from metaopt_problems.table.names import without_unit

ROWS_COMPARED = 200
FEWEST_ROWS = 5
MOST_READINGS = 20  # side by side, under names that have nothing in common
AGREEING_SHARE = 0.8  # of the rows; the rest may be mistyped
CENTRES = "mean|average|avg|ave|av|median|mittel|mittelwert"
SCATTER = re.compile(r"sd|std|stdev|dev|var|variance|cv|sem|err|error|snr|predicted|fit|residual")
REPEATS = r"\d+|[a-e]|i+|st|nd|rd|th|reading|rep|replicate|trial|run|meas|measured|measurement|min|max|range|#"
QUALIFIER = re.compile(f"{CENTRES}|{SCATTER.pattern}|{REPEATS}")

type Summary = Callable[..., Floats]


def readings_of(target: Column, columns: list[Column]) -> list[str]:
    """The names of those `columns` that are not known before `target` is, because they are measurements of it."""
    rows = np.flatnonzero(~np.isnan(target.values))
    rows = rows[:: 1 + len(rows) // ROWS_COMPARED]
    result = target.values[rows]
    if target.categories is not None or len(rows) < FEWEST_ROWS or not np.ptp(result):
        return []
    values = {column.name: column.values[rows] for column in columns if column.categories is None}
    values = {name: own for name, own in values.items() if (~np.isnan(own)).sum() >= FEWEST_ROWS}
    families: dict[str, list[str]] = {}
    for name in values:
        families.setdefault(_quantity(name), []).append(name)

    namesakes = families.get(_quantity(target.name), [])
    found = {name for name in namesakes if _is_scatter(name) or _follows(result, values[name], name, target.name)}
    found |= {name for name, own in values.items() if np.array_equal(own, result)}
    for names, summary in _groups(result, values, list(families.values())):
        if _is_summary(result, np.column_stack([values[name] for name in names]), summary):
            found.update(names)
    return [name for name in values if name in found]


def _parts(name: str) -> list[str]:
    return re.findall(r"\d+|[^\d ]+", words(without_unit(name)))


def _quantity(name: str) -> str:
    """What "Ra2", "Ra_sd" and "Mean Ra (µm)" have in common."""
    parts = _parts(name)
    return " ".join(part for part in parts if not QUALIFIER.fullmatch(part)) or "".join(parts[:1])


def _is_scatter(name: str) -> bool:
    return any(map(SCATTER.fullmatch, _parts(name)))


def _follows(result: Floats, values: Floats, name: str, target: str) -> bool:
    """Whether a namesake scatters closely around the result, or is the result in another unit."""
    known = ~np.isnan(values)
    result = result[known]
    values = values[known]
    if not np.ptp(values) or not np.ptp(result):
        return False
    if without_unit(name) == without_unit(target):
        return bool(np.corrcoef(result, values)[0, 1] > 0.99)
    # An earlier state, such as the roughness before polishing, keeps to one side of the result.
    difference = values - result
    is_close = np.sqrt(np.square(difference).mean()) < result.std()
    return bool(is_close and abs(difference.mean()) < 1.5 * difference.std() + 1e-12)


def _groups(
    result: Floats, values: dict[str, Floats], families: list[list[str]]
) -> Iterator[tuple[list[str], Summary]]:
    """Sets of columns that might be readings: those named alike, and those of the result's size side by side."""
    for family in families:
        numbered = [name for name in family if any(part.isdecimal() for part in _parts(name))]
        for names in (family, numbered):
            if len(names) > 1:
                yield from ((names, summary) for summary in (np.nanmean, np.nanmedian, np.nanmax, np.nanmin))
    size = np.abs(result).mean()
    alike = [name for name, own in values.items() if size / 3 < np.nanmean(np.abs(own)) < 3 * size]
    for first, last in combinations(range(len(alike)), 2):
        if last - first < MOST_READINGS:
            yield alike[first : last + 1], np.nanmean


def _is_summary(result: Floats, readings: Floats, summary: Summary) -> bool:
    """Whether the result is this summary of the readings, to the rounding of both."""
    filled = ~np.isnan(readings).all(axis=1)
    error = np.abs(summary(readings[filled], axis=1) - result[filled])
    if np.quantile(error, AGREEING_SHARE) > 0.25 * result.std():  # coarse rounding alone proves nothing
        return False
    rounding = (_last_digit(result) + _last_digit(readings[~np.isnan(readings)])) / 2
    return bool(np.quantile(error, AGREEING_SHARE) <= 1.001 * rounding)


def _last_digit(values: Floats) -> float:
    """The place value of the last decimal that the values were written with."""
    decimals = next((count for count in range(9) if np.array_equal(values.round(count), values)), 9)
    return 10.0**-decimals
