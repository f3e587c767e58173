"""The factor graph: a cost that is a sum of small tables."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metaopt.core.arrays import Floats, Ints


def starts(lengths: ArrayLike) -> Ints:
    """Where pieces of these lengths begin when laid end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def spans(first: Ints, lengths: Ints) -> Ints:
    """The ranges `first[i] : first[i] + lengths[i]`, end to end."""
    placed = starts(lengths)
    return np.repeat(first - placed[:-1], lengths) + np.arange(placed[-1])


class Incidence(NamedTuple):
    """What a loop over variables needs: the links of variable i are `starts[i] : starts[i + 1]`."""

    starts: Ints
    factors: Ints  # of each link
    strides: Ints  # of each link's variable in its factor
    scope_strides: Ints  # the same numbers in the order of the graph's `scopes`
    state_starts: Ints


class FactorGraph(NamedTuple):
    """Discrete variables and tables of costs over a few of them; an assignment costs the sum of its cells.

    An infinite cost forbids its cell. Everything is held in flat arrays, so that a graph can be handed to a compiled
    loop or stored in a checkpoint. In a table, the last variable of the scope changes fastest.
    """

    sizes: Ints
    scope_starts: Ints
    scopes: Ints
    table_starts: Ints
    costs: Floats

    @classmethod
    def of(cls, sizes: Sequence[int], scopes: Sequence[Sequence[int]], tables: Sequence[ArrayLike]) -> Self:
        """The graph of variables with `sizes` states and one table of costs for each scope."""
        costs = np.concatenate([np.empty(0), *(np.ravel(table) for table in tables)])
        flat = np.fromiter(chain.from_iterable(scopes), np.int64)
        return cls.flat(np.array(sizes, np.int64), starts([len(scope) for scope in scopes]), flat, costs)

    @classmethod
    def flat(cls, sizes: Ints, scope_starts: Ints, scopes: Ints, costs: Floats) -> Self:
        """The graph of scopes and tables that already lie end to end. Variables with one state leave the scopes."""
        varies = sizes[scopes] > 1
        scope_starts = starts(varies)[scope_starts]
        scopes = scopes[varies]
        cells = np.ones(len(scope_starts) - 1, np.int64)
        np.multiply.at(cells, np.repeat(np.arange(len(cells)), np.diff(scope_starts)), sizes[scopes])
        if cells.sum() != len(costs):
            raise ValueError(f"the scopes need {cells.sum()} costs, but the tables hold {len(costs)}")
        return cls(sizes, scope_starts, scopes, starts(cells), costs)

    @property
    def factor_count(self) -> int:
        """The number of tables."""
        return len(self.scope_starts) - 1

    @property
    def state_starts(self) -> Ints:
        """Where each variable begins in an array with one entry for every state of every variable."""
        return starts(self.sizes)

    def arities(self) -> Ints:
        """The number of variables in each scope."""
        return np.diff(self.scope_starts)

    def table_sizes(self) -> Ints:
        """The number of cells in each table."""
        return np.diff(self.table_starts)

    def owners(self) -> Ints:
        """The factor to which each entry of `scopes` belongs."""
        return np.repeat(np.arange(self.factor_count), self.arities())

    def strides(self) -> Ints:
        """For each entry of `scopes`, how far apart that variable's states lie in the factor's table."""
        strides = np.ones(len(self.scopes), np.int64)
        from_end = self.scope_starts[self.owners() + 1] - 1 - np.arange(len(self.scopes))
        for distance in range(1, from_end.max(initial=0) + 1):
            entries = np.flatnonzero(from_end == distance)
            strides[entries] = strides[entries + 1] * self.sizes[self.scopes[entries + 1]]
        return strides

    def incidence(self) -> Incidence:
        """The factors of each variable."""
        order = np.argsort(self.scopes, kind="stable")
        strides = self.strides()
        links = np.bincount(self.scopes, minlength=len(self.sizes))
        return Incidence(starts(links), self.owners()[order], strides[order], strides, self.state_starts)

    def scope_lists(self) -> list[list[int]]:
        """The scopes as Python lists."""
        scopes = self.scopes.tolist()
        bounds = self.scope_starts.tolist()
        return [scopes[bounds[factor] : bounds[factor + 1]] for factor in range(self.factor_count)]

    def cells(self, states: Ints) -> Ints:
        """For each row of states, the position in `costs` of each factor's cell. `Lookup` is quicker for many calls."""
        totals = np.zeros((len(states), len(self.scopes) + 1), np.int64)
        np.cumsum(states[:, self.scopes] * self.strides(), axis=1, out=totals[:, 1:])
        return np.asarray(np.diff(totals[:, self.scope_starts], axis=1) + self.table_starts[:-1])

    def minima(self) -> Floats:
        """The least cost in each table."""
        return np.minimum.reduceat(self.costs, self.table_starts[:-1])

    def maxima(self) -> Floats:
        """The highest cost in each table."""
        return np.maximum.reduceat(self.costs, self.table_starts[:-1])

    def select(self, factors: Ints) -> Self:
        """The same variables with these factors only."""
        arities = self.arities()[factors]
        cells = self.table_sizes()[factors]
        scopes = self.scopes[spans(self.scope_starts[factors], arities)]
        costs = self.costs[spans(self.table_starts[factors], cells)]
        return type(self)(self.sizes, starts(arities), scopes, starts(cells), costs)

    def over(self, variables: Ints) -> Self:
        """The same tables over these variables alone, numbered in this order. No other may be in a scope."""
        numbers = np.zeros(len(self.sizes), np.intp)
        numbers[variables] = np.arange(len(variables))
        return self._replace(sizes=self.sizes[variables], scopes=numbers[self.scopes])

    def by_shape(self) -> Iterator[tuple[Ints, NDArray[Any]]]:
        """Factors whose tables have one shape, stacked along the last axis: their scopes and their cells' positions."""
        arities = self.arities()
        for arity in np.flatnonzero(np.bincount(arities)):
            factors = np.flatnonzero(arities == arity)
            scopes = self.scopes[self.scope_starts[factors] + np.arange(arity)[:, None]]
            order = np.lexsort(self.sizes[scopes]) if arity else np.arange(len(factors))
            changes = np.diff(self.sizes[scopes[:, order]]).any(axis=0)
            for members in np.split(order, np.flatnonzero(changes) + 1):
                shape = self.sizes[scopes[:, members[0]]]
                cells = np.arange(shape.prod()).reshape((*shape, 1)) + self.table_starts[factors[members]]
                yield scopes[:, members], cells


@runtime_checkable
class Factored(Protocol):
    """A problem whose objective is a sum of tables, on which the factored operators can work."""

    def factor_graph(self) -> FactorGraph:
        """A graph with one variable for each of the space's, fixed ones included, and the same state indices.

        Its cost is the objective, negated if that is maximised, and infinite where a candidate is infeasible.
        """
        ...
