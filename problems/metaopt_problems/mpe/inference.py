"""What can be said about evidence apart from its best explanation: how probable it is, and why it is impossible."""

import math
from time import perf_counter

import numpy as np

from metaopt.factors import MEMORY_MB, Domains, Elimination, FactorGraph, plan
from metaopt_problems.mpe.evidence import Evidence, likelihoods, observed_states
from metaopt_problems.mpe.network import Network

MOST_CELLS = 30_000_000  # about a second
MOST_VARIABLES = 20_000
MOST_PROOFS = 100
NORMALISED = 1e-5  # rows that are off by no more than this count as distributions, stored in few digits
SECONDS_PER_CELL = 1e-7  # of the steps that cannot be interrupted
SECONDS_PER_VARIABLE = 2e-5  # the least that eliminating one takes


class Intractable(Exception):
    """The question takes too much memory or time."""


def consistent_domains(network: Network, evidence: Evidence) -> Domains | None:
    """The states that the evidence and arc consistency leave, or None if they show the evidence to be impossible."""
    graph = network.weighted(likelihoods(evidence)).graph
    return Domains.given(graph, observed_states(evidence)).consistent(graph)


class Inference:
    """Exact answers that take at most `seconds` in all; a question that would take longer raises `Intractable`."""

    def __init__(self, network: Network, seconds: float = math.inf) -> None:
        self.network = network
        self.deadline = perf_counter() + seconds

    def log10_probability(self, evidence: Evidence) -> float:
        """log10 of the total weight of the assignments that agree with the evidence."""
        graph = self._weighted_graph(evidence)
        fixed = observed_states(evidence)
        if self.network.depths is not None and np.abs(self.network.row_sums() - 1).max() < NORMALISED:
            # Whatever is no ancestor of the evidence sums to 1.
            relevant = self._ancestors(evidence)
            graph = graph.select(np.array(sorted(relevant), np.intp))
            fixed |= dict.fromkeys(set(range(len(graph.sizes))) - relevant, 0)
        return -self._cost(graph, fixed, summed=True)

    def conflict(self, evidence: Evidence, is_proved: bool = False) -> list[int] | None:
        """Observed variables whose states cannot occur together, as few as can be shown; None without a proof.

        It leaves out ever shorter runs of the variables, as long as the others are still impossible.
        """
        if not (is_proved or self._is_refuted(evidence)):
            return None
        needed = list(evidence)
        proofs = 0
        for halvings in range(len(evidence).bit_length() + 1):
            length = max(1, len(evidence) >> halvings)
            start = 0
            while start < len(needed) and proofs < MOST_PROOFS:
                others = needed[:start] + needed[start + length :]
                proofs += 1
                if self._is_refuted({variable: evidence[variable] for variable in others}):
                    needed = others
                else:
                    start += length
        return sorted(needed)

    def _is_refuted(self, evidence: Evidence) -> bool:
        try:
            return self._cost(self._weighted_graph(evidence), observed_states(evidence), summed=False) == np.inf
        except Intractable:
            return False

    def _weighted_graph(self, evidence: Evidence) -> FactorGraph:
        self._check_time(SECONDS_PER_CELL * len(self.network.weights))
        return self.network.weighted(likelihoods(evidence)).graph

    def _cost(self, graph: FactorGraph, fixed: dict[int, int], summed: bool) -> float:
        domains = Domains.given(graph, fixed).consistent(graph)
        if domains is None:
            return math.inf
        variables = int(np.count_nonzero(domains.sizes() > 1))
        if variables > MOST_VARIABLES:
            raise Intractable
        self._check_time(SECONDS_PER_VARIABLE * variables)
        graph = domains.restrict(graph)
        found = plan(graph, min(MEMORY_MB * 1e6, 8 * MOST_CELLS), lambda _: self._check_time())
        if found is None or found.cells > MOST_CELLS:
            raise Intractable
        return Elimination(graph, found, lambda _: self._check_time(), summed=summed).cost

    def _ancestors(self, evidence: Evidence) -> set[int]:
        found = set(evidence)
        pending = list(evidence)
        while pending:
            parents = set(self.network.scopes[pending.pop()]) - found
            found |= parents
            pending += parents
        return found

    def _check_time(self, needed: float = 0) -> None:
        if perf_counter() + needed > self.deadline:
            raise Intractable
