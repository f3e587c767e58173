"""Training rows, and splits that keep replicates together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from metaopt import Bools, Floats, Ints

REPLICATE_CORRELATION = 0.2  # replicates share the model's misfit, so ten of them are worth fewer than ten settings
GROUP_INPUT = "(the group)"
MOST_GROUP_LEVELS = 100  # each is a feature


class Means(NamedTuple):
    """The distinct settings, the mean target or the class shares of each, and the weight of each."""

    x: Floats
    targets: Floats
    weights: Floats


@dataclass(frozen=True)
class Samples:
    """Rows of inputs with one target. A category, as an input or as the target, is held as its index."""

    names: tuple[str, ...]
    levels: Ints  # per input, the number of categories; 0 for a number
    x: Floats
    y: Floats
    classes: int = 0  # 0 for regression
    groups: Ints | None = None  # rows that belong together, beyond having equal inputs

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Bools | Ints) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, x=self.x[rows], y=self.y[rows], groups=groups)

    def with_group_input(self) -> Self:
        """The same rows with their group as a last input, so that its offset is not blamed on the other inputs."""
        if self.groups is None or self.groups.max() >= MOST_GROUP_LEVELS:
            return self
        levels = np.append(self.levels, self.groups.max() + 1)
        x = np.column_stack([self.x, self.groups])
        return replace(self, names=(*self.names, GROUP_INPUT), levels=levels, x=x)

    def without_group_input(self) -> Self:
        """The reverse of `with_group_input`."""
        if self.names[-1] != GROUP_INPUT:
            return self
        return replace(self, names=self.names[:-1], levels=self.levels[:-1], x=self.x[:, :-1])

    @cached_property
    def setting(self) -> Ints:
        """For each row, the index of its distinct combination of inputs."""
        order = np.lexsort(self.x.T)
        is_new = np.r_[False, (np.diff(self.x[order], axis=0) != 0).any(axis=1)]
        setting = np.empty(len(self), np.intp)
        setting[order] = np.cumsum(is_new)
        return setting

    @cached_property
    def means(self) -> Means:
        """What a network is fitted to. Row by row, replicates would persuade it to pass through their mean exactly."""
        counts = np.bincount(self.setting)
        targets = self.y[:, None] == np.arange(self.classes) if self.classes else self.y[:, None]
        means = np.column_stack([np.bincount(self.setting, column) / counts for column in targets.T])
        x = np.empty((len(counts), self.x.shape[1]))
        x[self.setting] = self.x
        weights = counts / (1 + REPLICATE_CORRELATION * (counts - 1))
        return Means(x, means, weights / weights.mean())

    @cached_property
    def units(self) -> Ints:
        """For each row, the index of what no split may cut: its replicates and its group."""
        return self.setting if self.groups is None else np.unique(self.groups, return_inverse=True)[1]

    @property
    def unit_count(self) -> int:
        """The number of distinct settings, or of groups."""
        return int(self.units.max()) + 1

    def held_out(self, share: float, rng: Generator) -> Bools:
        """A random `share` of the units, at least one and never all."""
        count = np.clip(round(share * self.unit_count), 1, self.unit_count - 1)
        return np.asarray(rng.permutation(self.unit_count)[self.units] < count)

    def folds(self, count: int, rng: Generator) -> Iterator[Bools]:
        """For each of up to `count` folds of whole units, which rows it holds."""
        fold = rng.permutation(self.unit_count)[self.units] % count
        return (fold == index for index in range(min(count, self.unit_count)))


def joined_groups(first: Ints, second: Ints) -> Ints:
    """The finest grouping that cuts neither of two groupings."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][first], dtype=np.intp)
