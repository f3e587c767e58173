"""The search for the most probable explanation of one set of evidence."""

import math
from functools import cached_property

from metaopt import Budget, Coding, Floats, Space, Values
from metaopt.factors import MEMORY_MB, AncestralPrior, Domains, FactorGraph, Lookup, plan
from metaopt_problems.mpe.evidence import Evidence, likelihoods, observed_states
from metaopt_problems.mpe.network import Network
from metaopt_problems.mpe.question import Question

EVALUATIONS_PER_VARIABLE = 10_000
MOST_LOOKUPS = 500_000_000  # a few seconds
MOST_PLANNED = 5000  # variables


class FactoredQuestion(Question):
    """A question whose value is a sum of tables. A candidate's violation is the number of them that give it a zero."""

    graph: FactorGraph
    lookup: Lookup

    def evaluate(self, values: Values) -> tuple[Floats, Floats]:
        costs, zeros = self.lookup(values)
        return 0.0 - costs, zeros  # where -costs would give a certain explanation the value -0.0

    def factor_graph(self) -> FactorGraph:
        """The costs, -log10 of the tables' weights, with the likelihoods of the evidence."""
        return self.graph

    def plain_bound(self) -> float:
        return min(super().plain_bound(), -float(self.graph.minima().sum()))

    @cached_property
    def suggested_budget(self) -> Budget:  # type: ignore[override]
        """In proportion to the network, and always enough for an exact solution that fits into memory."""
        graph = self.graph
        per_evaluation = max(1, graph.factor_count)
        candidates = math.prod(self.space.states[:64].tolist())
        evaluations = min(EVALUATIONS_PER_VARIABLE * self.space.dimension, 50 * candidates)
        lookups = max(min(evaluations * per_evaluation, MOST_LOOKUPS), 50 * len(graph.costs))
        # Each stored cell of 8 bytes is visited once per state, which spares most networks the planning.
        if lookups < MEMORY_MB * 1e6 / 8 * graph.sizes.max() and self.space.dimension < MOST_PLANNED:
            observed = observed_states(self.evidence)
            fixed = {column: observed[at] for column, at in enumerate(self.reported) if at in observed}
            domains = Domains.given(graph, fixed).consistent(graph)
            exact = plan(domains.restrict(graph), MEMORY_MB * 1e6) if domains else None
            lookups = max(lookups, 2 * exact.cells if exact else 0)
        return Budget(evaluations=round(lookups // per_evaluation + 1000, -2))


class Explanation(FactoredQuestion):
    """Maximises log10 of the joint probability of all variables.

    `evidence` gives variables, by number, the number of their observed state or a tuple of likelihoods.
    A candidate of probability zero is infeasible, and its violation is the number of tables that give it a zero.
    """

    def __init__(self, network: Network, evidence: Evidence | None = None, with_posteriors: bool = True) -> None:
        super().__init__(network, evidence or {}, None, with_posteriors)
        self.weighted = network.weighted(likelihoods(self.evidence))
        self.graph = self.weighted.graph
        self.lookup = self.weighted.lookup

    def prior(self, space: Space) -> Coding | None:
        """Ancestral sampling, in a Bayesian network."""
        network = self.weighted
        return None if network.depths is None else AncestralPrior(network.graph, network.weights, network.depths, space)
