"""Where the training rows lay, within the box that the ranges of their inputs span.

An ellipsoid encloses them all, which leaves out the corners of a composite design. Ties cut off more: two speeds in a
fixed ratio, a high speed that never met a high feed, or the narrower range of speeds for one material.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from metaopt import Floats, Ints
from metaopt_problems.elm.samples import Samples

NARROW = 0.01  # the variance of a combination of standardised inputs, below which it counts as constant
SLACK = 0.02  # of an input's spread; leaves a search a band to move in where the tie is exact
ROUNDING = 1e-4  # of a radius, so that a row that is typed again with fewer digits stays inside
UNLIKELY = 0.001  # by chance
UNLIKELY_CORNER = 0.01
MOST_PAIRED_INPUTS = 12
SMALLEST_EMPTY_CORNER = 0.4  # as a share of each of its two inputs' ranges
FAR_CORNERS = 1.2  # radii; a few dozen rows that are scattered all over a box leave its corners closer than this


@dataclass(frozen=True)
class Tie:
    """A combination of inputs, or of their logarithms, that stayed within a band in all rows, or in a category's."""

    inputs: Ints
    log: bool
    weights: Floats
    low: float
    high: float
    category: int = -1  # if not -1, the band holds only where the first of `inputs` has this category

    @classmethod
    def around(cls, inputs: Ints, log: bool, weights: Floats, combination: Floats, category: int = -1) -> Self:
        """The tie whose band just holds the values that the `combination` took."""
        return cls(inputs, log, weights, float(combination.min()) - SLACK, float(combination.max()) + SLACK, category)

    def beyond(self, x: Floats) -> Floats:
        """How far each row lies beyond the band; at most 0 within it."""
        own = np.log(np.maximum(x[:, self.inputs], 1e-300)) if self.log else x[:, self.inputs]
        combination = (own * self.weights).sum(axis=1)
        distance: Floats = np.maximum(self.low - combination, combination - self.high)
        return distance if self.category < 0 else distance * (own[:, 0] == self.category)


@dataclass(frozen=True)
class Ellipsoid:
    """The points that are no farther from the rows' centre than the farthest row, by the Mahalanobis distance."""

    inputs: Ints
    centre: Floats
    axes: Floats  # a column for each; a point on the surface has coordinates of length 1 along them
    cuts_corners: bool  # whether the box has corners far outside it

    @classmethod
    def around(cls, samples: Samples) -> Self:
        """The ellipsoid of the numeric inputs. It has no end along directions in which they were tied."""
        inputs = _varying_numbers(samples)
        x = samples.means.x[:, inputs]
        centre = x.mean(axis=0)
        if len(inputs) < 2:
            return cls(inputs, centre, np.empty((len(inputs), 0)), cuts_corners=False)
        variances, directions = np.linalg.eigh(np.corrcoef(x.T))
        is_wide = variances >= NARROW
        whitening = directions[:, is_wide] / np.sqrt(variances[is_wide]) / x.std(axis=0)[:, None]
        radius = np.linalg.norm((x - centre) @ whitening, axis=1).max()
        axes = whitening / (radius * (1 + ROUNDING))

        half_widths = np.ptp(x, axis=0) / 2
        offset = x.min(axis=0) + half_widths - centre
        mean_square_of_corners = np.square(offset @ axes).sum() + np.square(half_widths[:, None] * axes).sum()
        return cls(inputs, centre, axes, bool(mean_square_of_corners > FAR_CORNERS**2))

    def beyond(self, x: Floats) -> Floats:
        """By how many radii each row lies outside; at most 0 inside."""
        # As a stack of one-row matrices, so that not even the rounding of a row depends on the others.
        offsets = np.ascontiguousarray(x[:, self.inputs] - self.centre)[:, None, :]
        return np.asarray(np.linalg.norm(offsets @ self.axes, axis=2)[:, 0] - 1)


def find_ties(samples: Samples) -> list[Tie]:
    """The relations between inputs that held in all rows, and hardly by chance."""
    x = samples.means.x
    numeric = _varying_numbers(samples)
    positive = numeric[x[:, numeric].min(axis=0) > 0]
    ties = [*_collinear(x, numeric, log=False), *_collinear(x, positive, log=True), *_empty_corners(x, numeric)]
    for label in np.flatnonzero(samples.levels):
        ties += _ranges_by_category(x, int(label), numeric)
    return ties


def _varying_numbers(samples: Samples) -> Ints:
    return np.flatnonzero((samples.levels == 0) & (np.ptp(samples.means.x, axis=0) > 0))


def _collinear(x: Floats, inputs: Ints, log: bool) -> Iterator[Tie]:
    if not 2 <= len(inputs) <= len(x) / 3:  # with few rows, some combination is narrow by chance
        return
    own = np.log(x[:, inputs]) if log else x[:, inputs]
    variances, directions = np.linalg.eigh(np.corrcoef(own.T))
    for direction in directions.T[variances < NARROW]:
        takes_part = np.abs(direction) > 0.1 * np.abs(direction).max()
        weights = (direction / own.std(axis=0))[takes_part]
        yield Tie.around(inputs[takes_part], log, weights, own[:, takes_part] @ weights)


def _empty_corners(x: Floats, inputs: Ints) -> Iterator[Tie]:
    """Bands along a diagonal of two inputs' rectangle, where no row came near one of its corners."""
    if len(inputs) > MOST_PAIRED_INPUTS:
        return
    for pair in map(np.array, combinations(inputs, 2)):
        own = x[:, pair]
        for signs in ([1, 1], [1, -1]):
            weights = signs / np.ptp(own, axis=0)
            terms = own * weights
            diagonal = terms.sum(axis=1)
            empty_side = max(terms.max(axis=0).sum() - diagonal.max(), diagonal.min() - terms.min(axis=0).sum())
            empty_area = min(empty_side, 1) ** 2 / 2
            if empty_side >= SMALLEST_EMPTY_CORNER and (1 - empty_area) ** len(x) < UNLIKELY_CORNER:
                yield Tie.around(pair, False, weights, diagonal)


def _ranges_by_category(x: Floats, label: int, inputs: Ints) -> Iterator[Tie]:
    numbers = x[:, inputs]
    spreads = numbers.std(axis=0)
    for category in np.unique(x[:, label]):
        own = numbers[x[:, label] == category]
        covered = ((own.min(axis=0) <= numbers) & (numbers <= own.max(axis=0))).mean(axis=0)
        # About the chance that so many rows, drawn from all, would span so small a share of them.
        chance = len(own) * covered ** (len(own) - 1)
        for at in np.flatnonzero(chance < UNLIKELY):
            weights = np.array([0, 1 / spreads[at]])
            yield Tie.around(np.array([label, inputs[at]]), False, weights, own[:, at] / spreads[at], int(category))
