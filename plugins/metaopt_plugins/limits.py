"""Constraints and equalities as one matrix, for the methods that use them column by column."""

import numpy as np

from metaopt import Floats, Population


def limits_of(population: Population, tolerance: float) -> Floats:
    """Columns that hold where they are at most 0: the constraints, then two for each equality."""
    columns = [np.empty((len(population), 0))]
    if population.constraints is not None:
        columns.append(population.constraints)
    if population.equalities is not None:
        columns += [population.equalities - tolerance, -population.equalities - tolerance]
    return np.hstack(columns)


def room_of(population: Population, tolerance: float) -> Floats:
    """For each column of `limits_of`, the largest margin that a method may keep from it."""
    constraints = 0 if population.constraints is None else population.constraints.shape[1]
    equalities = 0 if population.equalities is None else population.equalities.shape[1]
    return np.repeat([np.inf, tolerance * 0.9], [constraints, 2 * equalities])


def tolerance_of(population: Population) -> float:
    """How far from 0 an equality may be, as the violations of these evaluated individuals show it."""
    usable = population[np.isfinite(population.violation)]
    if usable.equalities is None or not len(usable):
        return 0.0
    excess = usable.violation
    if usable.constraints is not None:
        excess = excess - np.maximum(usable.constraints, 0).sum(axis=1)
    # The k largest gaps of a row exceed the tolerance by at most `excess`, and for one k by just that.
    gaps = -np.sort(-np.abs(usable.equalities), axis=1)
    bounds = (gaps.cumsum(axis=1) - excess[:, None]) / np.arange(1, gaps.shape[1] + 1)
    rounding = 4 * np.spacing(usable.violation)[:, None]
    return max(float((bounds - rounding).max()), 0.0)


def spread(columns: Floats) -> Floats:
    """For each column, a typical distance from the median that outliers do not sway; 1 for a constant."""
    if not columns.size:
        return np.ones(columns.shape[1:])
    gaps = np.abs(columns - _median(columns))
    typical = _median(gaps)
    largest = gaps.max(axis=0)
    return np.where(typical > 0, typical, np.where(largest > 0, largest, 1))


def _median(columns: Floats) -> Floats:
    middle: Floats = np.sort(columns, axis=0)[len(columns) // 2]  # np.median takes ten times as long
    return middle
