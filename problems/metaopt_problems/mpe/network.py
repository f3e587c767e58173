"""A discrete Bayesian or Markov network."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from metaopt import Categorical, Floats, InputError, Ints
from metaopt.factors import FactorGraph, Lookup, starts

MOST_NAMED_IN_A_CYCLE = 20
NORMALISED = 1e-5  # rows that are off by no more than this count as distributions, stored in few digits

type Likelihood = tuple[float, ...]
"""A weight for each state of one variable."""


class Fault(InputError):
    """Something wrong in a network, at a line of its file where that is known."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True, eq=False)
class Network:
    """Named variables and tables of weights, which lie end to end with the last variable of a scope changing fastest.

    In a Bayesian network, `scopes[i]` is the parents of variable i followed by i, and `depths` counts the longest line
    of ancestors of each variable. A Markov network has no depths. Names and states are text, except that those of a
    pgmpy model keep their types. `notes` tell the user how a doubtful file was read.
    """

    names: Sequence[Any]
    states: Sequence[tuple[Any, ...]]
    scopes: list[list[int]]
    weights: Floats
    depths: Ints | None = None
    notes: tuple[str, ...] = ()

    @cached_property
    def graph(self) -> FactorGraph:
        """The costs, -log10 of the weights."""
        with np.errstate(divide="ignore"):
            costs = -np.log10(self.weights)
        return FactorGraph.of([len(states) for states in self.states], self.scopes, [costs])

    @cached_property
    def lookup(self) -> Lookup:
        """Scores batches of assignments."""
        return Lookup(self.graph)

    @cached_property
    def index(self) -> dict[str, int]:
        """The number of each variable, by the text of its name."""
        return {str(name): variable for variable, name in enumerate(self.names)}

    @cached_property
    def variables(self) -> list[Categorical]:
        """Each variable as a space holds it. Those with the same states share one, since a network may be huge."""
        texts = [repr(states) for states in self.states]  # (0, 1) equals (False, True), but must stay apart from it
        kinds = {text: Categorical(states) for text, states in dict(zip(texts, self.states, strict=True)).items()}
        return [kinds[text] for text in texts]

    @cached_property
    def row_starts(self) -> Ints:
        """In a Bayesian network, where each distribution begins in `weights`, and where the last one ends."""
        sizes = self.graph.sizes
        row_counts = self.graph.table_sizes() // sizes
        return starts(np.repeat(sizes, row_counts))

    def row_sums(self) -> Floats:
        """In a Bayesian network, the sum of each distribution."""
        return np.add.reduceat(self.weights, self.row_starts[:-1])

    @cached_property
    def is_normalised(self) -> bool:
        """Whether it is a Bayesian network in which every row sums to 1."""
        return self.depths is not None and bool(np.abs(self.row_sums() - 1).max() < NORMALISED)

    def irrelevant(self, variables: Iterable[int]) -> list[int]:
        """The variables that a sum about these can leave out, with their tables: what is no ancestor sums to 1."""
        if not self.is_normalised:
            return []
        relevant = set(variables)
        pending = list(relevant)
        while pending:
            parents = set(self.scopes[pending.pop()]) - relevant
            relevant |= parents
            pending += parents
        return [variable for variable in range(len(self.names)) if variable not in relevant]

    def tables(self) -> list[Floats]:
        """The weights of each table, flat."""
        return np.split(self.weights, self.graph.table_starts[1:-1])

    def weighted(self, likelihoods: Mapping[int, Likelihood]) -> Network:
        """The network in which each assignment's weight is multiplied by the likelihoods of its states."""
        if not likelihoods:
            return self
        if self.depths is None:
            scopes = self.scopes + [[variable] for variable in likelihoods]
            return replace(self, scopes=scopes, weights=np.concatenate([self.weights, *likelihoods.values()]))
        # In a variable's own table, a likelihood also steers ancestral sampling.
        weights = self.weights.copy()
        bounds = self.graph.table_starts
        for variable, likelihood in likelihoods.items():
            rows = weights[bounds[variable] : bounds[variable + 1]].reshape(-1, len(likelihood))
            rows *= likelihood
        return replace(self, weights=weights)


def depths_of(names: Sequence[str], scopes: Sequence[Sequence[int]], lines: Sequence[int | None]) -> Ints:
    """The longest line of ancestors of each variable, given the scopes of a Bayesian network and their lines."""
    order: Iterable[int] = range(len(names))
    if any(max(scope) > child for child, scope in enumerate(scopes)):
        try:
            order = list(TopologicalSorter({scope[-1]: scope[:-1] for scope in scopes}).static_order())
        except CycleError as error:
            cycle = error.args[1]
            path = " -> ".join(names[variable] for variable in cycle[:MOST_NAMED_IN_A_CYCLE])
            more = " -> ..." if len(cycle) > MOST_NAMED_IN_A_CYCLE else ""
            raise Fault(f"the arcs form a cycle, {path}{more}; remove one of them", lines[cycle[0]]) from None
    depths = [-1] * len(names)
    for child in order:
        depths[child] = 1 + max([depths[variable] for variable in scopes[child]])
    return np.array(depths, np.int64)
