"""Marginal MAP: the most probable states of some variables, with all others summed out."""

from collections.abc import Sequence

import numpy as np

from metaopt import Budget, Floats, InputError, Values
from metaopt.factors import Batch, FactorGraph, Lookup, Plan, Summation, plan_in_order
from metaopt_problems.mpe.evidence import Evidence, observed_states
from metaopt_problems.mpe.inference import MOST_CELLS, MOST_VARIABLES, Inference, Intractable
from metaopt_problems.mpe.network import Network
from metaopt_problems.mpe.problem import Explanation, FactoredQuestion
from metaopt_problems.mpe.question import Question

BLOCK_CELLS = 2_000_000  # of one pass over a batch
FEW_CANDIDATES = 20  # where a block holds fewer, a time limit is checked inside a batch
USUAL_CELLS = 500_000_000  # of a search without a budget: some seconds
FROM_EXPLANATION = 0.8  # the share of a start's states
UNDERFLOW = 400  # a cost by which a weight vanishes beside another


def ask(network: Network, evidence: Evidence, query: Sequence[int] | None, with_posteriors: bool = True) -> Question:
    """The problem for one set of evidence. A query is summed out beforehand if that fits, or else per candidate.

    Without `with_posteriors`, only a query gets them.
    """
    if query is None:
        return Explanation(network, evidence, with_posteriors)
    inference = Inference(network)
    unobserved = set(query) - observed_states(evidence).keys()
    graph, _ = inference.conditioned(evidence, query, spared=unobserved)
    try:
        return SummedBeforehand(network, evidence, query, graph, inference.plan(graph, spared=unobserved))
    except Intractable:
        pass
    try:
        return SummedPerCandidate(network, evidence, query, graph)
    except Intractable:
        raise InputError(
            f"summing out the other variables would pass the limit of {MOST_CELLS:,} cells or {MOST_VARIABLES:,} "
            "variables, even for one candidate; add variables to the query, or leave it out",
            ("query",),
        ) from None


class SummedBeforehand(FactoredQuestion):
    """What is left of the sum is tables over the query variables, so every factored operator applies."""

    def __init__(
        self, network: Network, evidence: Evidence, query: Sequence[int], graph: FactorGraph, plan: Plan
    ) -> None:
        super().__init__(network, evidence, query)
        remaining = Summation(graph, plan).remaining()
        self.graph = remaining._replace(sizes=network.graph.sizes).over(np.array(query))
        self.lookup = Lookup(self.graph)


class SummedPerCandidate(Question):
    """One elimination sums for a whole batch of candidates. The violation is the fewest tables that give a zero."""

    slow = True

    def __init__(self, network: Network, evidence: Evidence, query: Sequence[int], graph: FactorGraph) -> None:
        super().__init__(network, evidence, query)
        # A zero gets a cost that dwarfs all others, so that an impossible candidate's total counts its zeros.
        is_zero = np.isinf(graph.costs)
        largest = graph._replace(costs=np.where(is_zero, 0, np.abs(graph.costs))).maxima()
        self._zero_cost = 4 * (largest.sum() + np.log10(graph.sizes).sum()) + UNDERFLOW
        self._batch = Batch(graph._replace(costs=np.where(is_zero, self._zero_cost, graph.costs)), always=query)
        pair = self._batch.graph(np.zeros((2, len(graph.sizes)), np.intp))
        found = Inference(network).plan(pair, [self._batch.case], 2 * MOST_CELLS)
        self._order = found.order
        cells = found.cells // 2 + len(graph.sizes)
        self._block = max(2, BLOCK_CELLS // cells)
        self.rowwise = self._block < FEW_CANDIDATES
        self.suggested_budget = Budget(evaluations=min(1000 * max(1, self.space.dimension), USUAL_CELLS // cells + 100))

    def plausible_states(self, posteriors: list[Floats]) -> list[Floats]:
        """Mostly the state in the most probable explanation, since independent draws seldom fit together."""
        states = Inference(self.network).explanation(self.evidence, self.reported)
        return [
            FROM_EXPLANATION * (np.arange(len(posterior)) == state) + (1 - FROM_EXPLANATION) * posterior
            for posterior, state in zip(posteriors, states, strict=True)
        ]

    def evaluate(self, values: Values) -> tuple[Floats, Floats]:
        starts = range(0, len(values), self._block)
        costs = np.concatenate([self._costs(values[start : start + self._block]) for start in starts])
        zeros = np.abs(np.round(costs / self._zero_cost))
        return np.where(zeros > 0, -np.inf, 0.0 - costs), zeros

    def _costs(self, values: Values) -> Floats:
        rows = np.zeros((len(values), len(self.network.names)), np.intp)
        rows[:, self.reported] = values
        graph = self._batch.graph(rows)
        return Summation(graph, plan_in_order(graph, self._order)).costs(self._batch.numbered(rows))
