"""Exact answers to many cases at once, by one elimination in which the case is a variable."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from metaopt import Floats, Ints, Solve
from metaopt.factors import UNOBSERVED, Batch, Elimination, FactorGraph, Lookup, Plan, Summation, plan_in_order
from metaopt_problems.mpe.evidence import Evidence, likelihoods, observed_states
from metaopt_problems.mpe.inference import Inference
from metaopt_problems.mpe.network import Network
from metaopt_problems.mpe.posteriors import Posterior, by_name

MOST_CELLS_PER_CASE = 500_000  # beyond this, a case's own search is about as quick, and it is checkpointed
BLOCK_CELLS = 4_000_000


class Answer(NamedTuple):
    """What is reported of one case."""

    status: str
    top: Sequence[Any]
    top_exact: bool = False
    log10_evidence: float | None = None
    posterior: Posterior | None = None  # of a query's variables


def impossible_status(conflict: Iterable[Any]) -> str:
    """The status of a case in which these variables cannot have their observed states together."""
    return f"impossible: {', '.join(map(str, conflict))}"


class BatchSolver:
    """Solves cases that differ only in their observed states. Making it raises `Intractable` if they are too wide."""

    def __init__(self, network: Network, cases: Sequence[Evidence], query: Sequence[int] | None) -> None:
        self.network = network
        self.cases = cases
        self.query = query
        self.reported = list(range(len(network.names)) if query is None else query)
        self.weighted = network.weighted(likelihoods(cases[0]))
        self._observed = [observed_states(evidence) for evidence in cases]
        self._conflicts: list[Evidence] = []
        self._cells = len(network.names)

        # One graph serves the probability of the evidence. Without a query, the explanation needs all tables.
        self._for_sum = self._batch(query or ())
        self._for_best = self._for_sum if query else self._batch(self.reported)
        pair = self._rows(0, 1)
        self._sum_order = self._plan(self._for_sum.graph(pair), ()).order
        graph = self._for_best.graph(pair)
        self._hidden_order = []
        if query:
            hidden = self._plan(graph, query)
            self._hidden_order = hidden.order
            graph = Summation(graph, hidden).remaining()
        self._best_order = self._plan(graph, self._hidden_order).order

    def _batch(self, wanted: Sequence[int]) -> Batch:
        counts = Counter(variable for observed in self._observed for variable in observed)
        irrelevant = self.network.irrelevant([*counts, *self.cases[0], *wanted])
        graph = self.weighted.graph
        graph = graph.select(np.delete(np.arange(graph.factor_count), irrelevant))
        always = [variable for variable in counts if counts[variable] == len(self.cases)]
        sometimes = [variable for variable in counts if counts[variable] < len(self.cases)]
        return Batch(graph, [*always, *irrelevant], sometimes)

    def _plan(self, pair: FactorGraph, spared: Sequence[int]) -> Plan:
        """The plan for the graph of two cases."""
        found = Inference(self.network).plan(pair, [*spared, self._for_sum.case], 2 * MOST_CELLS_PER_CASE)
        self._cells = max(self._cells, found.cells // 2)
        return found

    def _rows(self, start: int, stop: int) -> Ints:
        block = self._observed[start:stop]
        rows = np.full((len(block), len(self.network.names)), UNOBSERVED)
        for row, observed in zip(rows, block, strict=True):
            row[list(observed)] = list(observed.values())
        return rows

    def answers(self, top: int, solve: Solve) -> Iterator[Answer]:
        """The answer to each case, with its `top` best explanations."""
        size = max(2, BLOCK_CELLS // self._cells)
        for start in range(0, len(self.cases), size):
            yield from map(Answer._make, solve.keep(partial(self._block, start, start + size, top)))

    def _block(self, start: int, stop: int, top: int) -> list[tuple[Any, ...]]:
        """Answers as plain tuples, which a checkpoint can hold."""
        rows = self._rows(start, stop)
        totals, posteriors = self._sums(rows)
        answers = []
        for number, entries in enumerate(self._best(rows, top)):
            if entries:
                answers.append(Answer("proved optimal", entries, True, totals[number], posteriors[number]))
            else:
                answers.append(Answer(impossible_status(self._conflict(self.cases[start + number])), top=[]))
        return list(map(tuple, answers))

    def _sums(self, rows: Ints) -> tuple[list[float], Sequence[Posterior | None]]:
        """For each case, log10 of the probability of its evidence, and the posteriors of a query."""
        graph = self._for_sum.graph(rows)
        summed = Summation(graph, plan_in_order(graph, self._sum_order), with_marginals=bool(self.query))
        numbered = self._for_sum.numbered(rows)
        totals = (0.0 - summed.costs(numbered)).tolist()
        if not self.query:
            return totals, [None] * len(rows)
        marginals = summed.marginals()
        chances = []  # by variable, case and state
        for variable in self.query:
            size = len(self.network.states[variable])
            certain = np.equal.outer(numbered[:, variable], np.arange(size)).astype(float)
            found = marginals[variable].T[: len(rows)] if variable in marginals else certain
            chances.append(np.broadcast_to(found, certain.shape).tolist())
        return totals, [by_name(self.network, self.query, case) for case in zip(*chances, strict=True)]

    def _best(self, rows: Ints, top: int) -> list[list[dict[str, Any]]]:
        """For each case, its best explanations; none if it is impossible."""
        graph = self._for_best.graph(rows)
        if self.query:
            graph = Summation(graph, plan_in_order(graph, self._hidden_order)).remaining()
        solved = Elimination(graph, plan_in_order(graph, self._best_order))
        numbered = self._for_best.numbered(rows)
        if top == 1:
            best = solved.complete(numbered)
        else:
            best = np.vstack([numbered[:0], *(states for row in numbered for states in solved.best(top, row))])
        costs: Floats = Lookup(graph)(best)[0] if self.query else self.weighted.lookup(best[:, :-1])[0]
        is_possible = np.isfinite(solved.costs(best))

        names = [self.network.names[variable] for variable in self.reported]
        labels = [self.network.states[variable] for variable in self.reported]
        entries: list[list[dict[str, Any]]] = [[] for _ in rows]
        columns = best[is_possible][:, [-1, *self.reported]]
        for cost, (case, *states) in zip(costs[is_possible].tolist(), columns.tolist(), strict=True):
            solution = dict(zip(names, map(getitem, labels, states, strict=True), strict=True))
            entries[case].append({"value": 0.0 - cost, "solution": solution})
        return entries

    def _conflict(self, evidence: Evidence) -> list[Any]:
        """The names of observations that cannot occur together. Cases often share their conflict."""
        conflict = next((known for known in self._conflicts if known.items() <= evidence.items()), None)
        if conflict is None:
            variables = Inference(self.network).conflict(evidence, is_proved=True) or []
            conflict = {variable: evidence[variable] for variable in variables}
            self._conflicts.append(conflict)
        return [self.network.names[variable] for variable in conflict]
