"""Narrowing the variables' states: by evidence, and by what forbidden cells rule out."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from metaopt.core.arrays import Bools, Ints
from metaopt.factors.graph import FactorGraph, starts

MAX_ROUNDS = 200  # stopping early only leaves states in; it keeps long deterministic chains from quadratic time


class Domains(NamedTuple):
    """Which states remain: one flag for every state of every variable."""

    state_starts: Ints
    allowed: Bools

    @classmethod
    def given(cls, graph: FactorGraph, fixed: Mapping[int, int]) -> Domains:
        """All states, except that each variable in `fixed` has only the one given."""
        variables = np.array(list(fixed), np.int64)
        free = np.ones(len(graph.sizes), bool)
        free[variables] = False
        allowed = np.repeat(free, graph.sizes)
        allowed[graph.state_starts[variables] + np.array(list(fixed.values()), np.int64)] = True
        return cls(graph.state_starts, allowed)

    def sizes(self) -> Ints:
        """The number of remaining states of each variable."""
        return np.diff(starts(self.allowed)[self.state_starts])

    def consistent(self, graph: FactorGraph) -> Domains | None:
        """Without the states that some factor forbids in every remaining cell (arc consistency).

        None if a variable loses all its states, which proves that no assignment is feasible.
        """
        if np.isinf(graph.minima()).any():
            return None
        constraints = graph.select(np.flatnonzero(np.isinf(graph.maxima())))
        groups = [(scopes, np.isfinite(constraints.costs[cells])) for scopes, cells in constraints.by_shape()]
        narrowed = self._replace(allowed=self.allowed.copy())
        changed = np.ones(len(graph.sizes), bool)
        sizes = self.sizes()
        for _ in range(MAX_ROUNDS):
            for scopes, tables in groups:
                due = np.flatnonzero(changed[scopes].any(axis=0))
                if len(due):
                    narrowed._revise(scopes[:, due], tables[..., due])
            before = sizes
            sizes = narrowed.sizes()
            changed = sizes < before
            if not sizes.all():
                return None
            if not changed.any():
                break
        return narrowed

    def restrict(self, graph: FactorGraph) -> FactorGraph:
        """The graph over the remaining states, which are numbered afresh."""
        if self.allowed.all():
            return graph
        kept = np.empty(len(graph.costs), bool)
        for scopes, cells in graph.by_shape():
            kept[cells] = self._remaining(scopes, np.ones(cells.shape, bool))
        return FactorGraph.flat(self.sizes(), graph.scope_starts, graph.scopes, graph.costs[kept])

    def narrow(self, states: Ints) -> Ints:
        """Rows of states in the numbering of `restrict`. A state that is gone becomes a neighbouring one."""
        before = starts(self.allowed)
        first = self.state_starts[:-1]
        last_state = np.diff(before[self.state_starts]) - 1
        return np.asarray(np.minimum(before[first + states] - before[first], last_state))

    def widen(self, states: Ints) -> Ints:
        """The inverse of `narrow`."""
        first = self.state_starts[:-1]
        ranks = starts(self.allowed)[first] + states  # among all remaining states
        return np.asarray(np.flatnonzero(self.allowed)[ranks] - first)

    def _positions(self, variables: Ints, size: int) -> Ints:
        return self.state_starts[variables] + np.arange(size)[:, None]

    def _remaining(self, scopes: Ints, tables: Bools) -> Bools:
        """Clear, in a stack of tables, the cells that use a state that is gone."""
        for axis, variables in enumerate(scopes):
            size = tables.shape[axis]
            later_axes = [1] * (len(scopes) - axis - 1)
            tables &= self.allowed[self._positions(variables, size)].reshape(size, *later_axes, -1)
        return tables

    def _revise(self, scopes: Ints, tables: Bools) -> None:
        """Remove the states that have no allowed cell in some table of a stack."""
        tables = self._remaining(scopes, tables)
        for variables in scopes:
            supported = tables.reshape(len(tables), -1, len(variables)).any(axis=1)
            self.allowed[self._positions(variables, len(tables))[~supported]] = False
            tables = np.logical_or.reduce(tables)
