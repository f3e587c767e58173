"""Ancestral sampling, as a map from the unit cube to plausible explanations."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from metaopt.core.arrays import Floats, Ints
from metaopt.core.space import Space, Values
from metaopt.factors.graph import FactorGraph, spans, starts

NEVER = 2.0  # a threshold that no gene reaches
MOST_AT_ONCE = 2**20  # comparisons or cells; a large batch goes in blocks
MOST_LEVELS = 500  # in a deeper network, a numpy step for each level costs more than loading a compiled loop
WORTH_COMPILING = 20_000  # genes; Python draws fewer in a tenth of the time that loading the loop takes


class Level(NamedTuple):
    """Free variables of one depth, which can be drawn together. A last axis of length 1 stands for the batch."""

    genes: Ints
    variables: Ints
    parents: Ints  # one row per parent, padded with strides of 0
    strides: Ints
    cells: Ints  # where each variable's first thresholds lie, padded with its last


class Bins(NamedTuple):
    """How each row of each table cuts a gene into intervals. All three are laid out like the tables."""

    thresholds: Floats  # the upper end of each interval
    states: Ints  # the state in each interval
    middles: Floats  # by state


class AncestralPrior:
    """Each gene picks its variable's state by the inverse of the distribution given the parents. Evidence stays fixed.

    The states lie along a gene from the likeliest to the least likely, so a gene keeps its meaning when a parent
    changes. The run's shuffled labels break ties.

    Factor i of `graph` is variable i given its parents, with i last in the scope. `weights` is laid out like the
    costs, and `depths` is larger for each variable than for its parents.
    """

    def __init__(self, graph: FactorGraph, weights: Floats, depths: Ints, space: Space) -> None:
        self.graph = graph
        self.weights = weights
        self.depths = depths
        self.space = space

    def decode(self, genes: Floats) -> Values:
        """The states that `genes` pick, from the roots downwards."""
        if not self._is_deep:
            return _in_blocks(self._decode_by_levels, genes, self._widest_level)
        states = np.tile(self.space.template, (len(genes), 1))
        draw = _draw_states if genes.size < WORTH_COMPILING else _compiled_draw_states()
        draw(self.graph, self._bins, self._order, self.space.free, np.array(genes, order="C"), states)
        return states

    def encode(self, values: Values) -> Floats:
        """The middle of each state's interval. A state of probability zero has none, and decodes to another."""

        def middles(rows: Values) -> Floats:
            return self._bins.middles.take(self.graph.cells(rows)[:, self.space.free])

        return _in_blocks(middles, values, len(self.graph.scopes))

    def _decode_by_levels(self, genes: Floats) -> Values:
        uniform = np.ascontiguousarray(genes.T)
        thresholds, labels, _ = self._bins
        states = np.repeat(self.space.template[:, None], len(genes), axis=1)
        for level in self._levels:
            cells = np.add.reduce(states.take(level.parents, axis=0) * level.strides) + level.cells
            passed = thresholds.take(cells) <= uniform.take(level.genes, axis=0)
            counts = np.add.reduce(passed.view(np.uint8), dtype=np.uint8 if len(passed) < 256 else np.intp)
            states[level.variables] = labels.take(cells[0] + counts)
        return np.ascontiguousarray(states.T)

    @cached_property
    def _bins(self) -> Bins:
        graph = self.graph
        labels = spans(np.zeros_like(graph.sizes), graph.sizes)
        shuffled = np.concatenate([self.space.labels(gene) for gene in range(self.space.dimension)])
        labels[spans(graph.state_starts[self.space.free], self.space.states)] = shuffled
        children = np.repeat(np.arange(len(graph.sizes)), graph.table_sizes() // graph.sizes)  # of each row
        row_starts = starts(graph.sizes[children])
        bins = Bins(np.empty(len(graph.costs)), np.empty(len(graph.costs), np.intp), np.empty(len(graph.costs)))
        for size in set(graph.sizes.tolist()):  # all rows of one length at once, as the columns of a matrix
            rows = np.flatnonzero(graph.sizes[children] == size)
            first = row_starts[rows]
            ranks = np.arange(size)[:, None]
            states = labels[graph.state_starts[children[rows]] + ranks]
            likeliest_first = np.argsort(-self.weights[first + states], axis=0, kind="stable")
            states = np.take_along_axis(states, likeliest_first, axis=0)
            weights = self.weights[first + states]
            cumulative = np.cumsum(weights + (weights.max(axis=0) == 0), axis=0)  # a row of zeros counts as uniform
            ends = cumulative / cumulative[-1]
            bins.states[first + ranks] = states
            bins.thresholds[first + ranks] = np.where(ends < 1, ends, NEVER)
            bins.middles[first + states] = ends - np.diff(ends, axis=0, prepend=0) / 2
        return bins

    @cached_property
    def _order(self) -> Ints:
        """The genes, with parents before their children."""
        return np.argsort(self.depths[self.space.free], kind="stable")

    @cached_property
    def _is_deep(self) -> bool:
        return bool(self.depths.max() > MOST_LEVELS)

    @cached_property
    def _levels(self) -> list[Level]:
        graph = self.graph
        strides = graph.strides()
        depths = self.depths[self.space.free[self._order]]
        levels = []
        for genes in np.split(self._order, np.flatnonzero(np.diff(depths)) + 1):
            variables = self.space.free[genes]
            first_entry = graph.scope_starts[variables]
            own_entry = graph.scope_starts[variables + 1] - 1
            entries = np.minimum(first_entry + np.arange((own_entry - first_entry).max())[:, None], own_entry)
            parent_strides = strides[entries] * (entries < own_entry)
            last_state = graph.sizes[variables] - 1
            cells = graph.table_starts[variables] + np.minimum(np.arange(last_state.max())[:, None], last_state)
            levels.append(Level(genes, variables, graph.scopes[entries], parent_strides[..., None], cells[..., None]))
        return levels

    @cached_property
    def _widest_level(self) -> int:
        return max(level.cells.size for level in self._levels)


def _in_blocks(function: Callable[[Values], Values], rows: Values, width: int) -> Values:
    """`function(rows)`, for a function that needs `width` numbers for each row, in blocks that limit its memory."""
    block = max(1, MOST_AT_ONCE // max(1, width))
    if len(rows) <= block:
        return function(rows)
    return np.vstack([function(rows[start : start + block]) for start in range(0, len(rows), block)])


def _draw_states(graph: FactorGraph, bins: Bins, order: Ints, variables: Ints, genes: Floats, states: Ints) -> None:
    """Fill in `states` one variable at a time. `variables` names that of each gene."""
    for row in range(len(genes)):
        for gene in order:
            variable = variables[gene]
            parents_row = 0
            for entry in range(graph.scope_starts[variable], graph.scope_starts[variable + 1] - 1):
                parent = graph.scopes[entry]
                parents_row = parents_row * graph.sizes[parent] + states[row, parent]
            cell = graph.table_starts[variable] + parents_row * graph.sizes[variable]
            while bins.thresholds[cell] <= genes[row, gene]:
                cell += 1
            states[row, variable] = bins.states[cell]


@cache
def _compiled_draw_states() -> Callable[..., None]:
    from metaopt.factors.compiler import outermost

    return outermost(_draw_states)
