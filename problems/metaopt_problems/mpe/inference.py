"""Exact inference: how probable evidence is, the posteriors given it, and why it is impossible."""

import math
from collections.abc import Collection, Sequence
from time import perf_counter

import numpy as np

from metaopt import Floats, Ints
from metaopt.factors import Domains, Elimination, FactorGraph, Plan, Summation, plan
from metaopt_problems.mpe.evidence import Evidence, likelihoods, observed_states
from metaopt_problems.mpe.network import Network

MOST_CELLS = 30_000_000  # about a second
MOST_VARIABLES = 20_000
MOST_PROOFS = 100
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
        graph, _ = self.conditioned(evidence, ())
        return -Summation(graph, self.plan(graph), self._tick).cost

    def posteriors(self, evidence: Evidence, variables: Sequence[int]) -> tuple[list[Floats], float]:
        """The probability of each state of each variable given the evidence, and the `log10_probability` of that."""
        graph, domains = self.conditioned(evidence, variables)
        summed = Summation(graph, self.plan(graph), self._tick, with_marginals=True)
        marginals = summed.marginals()
        posteriors = []
        for variable in variables:
            is_allowed = domains.allowed[domains.state_starts[variable] : domains.state_starts[variable + 1]]
            posterior = is_allowed.astype(float)
            if variable in marginals:
                posterior[is_allowed] = marginals[variable][:, 0] / (marginals[variable].sum() or 1)
            posteriors.append(posterior)
        return posteriors, -summed.cost

    def explanation(self, evidence: Evidence, variables: Sequence[int]) -> Ints:
        """The states of some variables in the most probable explanation of possible evidence by their ancestors."""
        graph, domains = self.conditioned(evidence, variables)
        states = next(Elimination(graph, self.plan(graph), self._tick).best())
        return domains.widen(states)[list(variables)]

    def conditioned(
        self, evidence: Evidence, wanted: Collection[int], spared: Collection[int] = ()
    ) -> tuple[FactorGraph, Domains]:
        """The graph that a sum about the `wanted` variables needs, and the states that it has.

        Those are the states that the evidence and arc consistency leave, and all states of the `spared` variables.
        """
        whole = self._weighted_graph(evidence)
        irrelevant = self.network.irrelevant([*evidence, *wanted])
        graph = whole.select(np.delete(np.arange(whole.factor_count), irrelevant))
        given = Domains.given(graph, observed_states(evidence) | dict.fromkeys(irrelevant, 0))
        domains = given.consistent(graph)
        if domains is None:
            graph = FactorGraph.of(graph.sizes.tolist(), [[]], [math.inf])
            domains = given
        for variable in spared:
            domains.allowed[domains.state_starts[variable] : domains.state_starts[variable + 1]] = True
        return domains.restrict(graph), domains

    def plan(self, graph: FactorGraph, spared: Collection[int] = (), most_cells: float = MOST_CELLS) -> Plan:
        """An order of elimination that is within the limits."""
        variables = int(np.count_nonzero(graph.sizes > 1))
        if variables > MOST_VARIABLES:
            raise Intractable
        self._check_time(SECONDS_PER_VARIABLE * variables)
        found = plan(graph, 8 * most_cells, self._tick, spared=spared)
        if found is None or found.cells > most_cells:
            raise Intractable
        return found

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
            graph, _ = self.conditioned(evidence, ())
            return math.inf in graph.minima() or Elimination(graph, self.plan(graph), self._tick).cost == math.inf
        except Intractable:
            return False

    def _weighted_graph(self, evidence: Evidence) -> FactorGraph:
        self._check_time(SECONDS_PER_CELL * len(self.network.weights))
        return self.network.weighted(likelihoods(evidence)).graph

    def _tick(self, share_done: float) -> None:
        self._check_time()

    def _check_time(self, needed: float = 0) -> None:
        if perf_counter() + needed > self.deadline:
            raise Intractable
