"""Elimination by sums: the total weight of a graph, and the marginal distribution of each variable."""

from collections import defaultdict
from functools import reduce
from math import log

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.factors.elimination import Elimination
from metaopt.factors.graph import FactorGraph
from metaopt.factors.ordering import Plan, Tick, unheard

LN10 = log(10)
LARGEST = np.finfo(float).max


class Summation(Elimination):
    """An elimination in which each variable takes all its states. Costs are read as -log10 of weights.

    If the plan has every variable, `cost` is that of all assignments together. Otherwise `remaining` has the summed
    costs of the spared ones. It holds a whole bucket at a time, and `with_marginals`, all of the plan's `cells`.

    >>> from metaopt.factors import plan
    >>> graph = FactorGraph.of([2, 2], [[0, 1]], [-np.log10([1.0, 2.0, 3.0, 4.0])])
    >>> summed = Summation(graph, plan(graph, memory=1e6), with_marginals=True)
    >>> round(10**-summed.cost), summed.marginals()[0].round(2).tolist()
    (10, [[0.3], [0.7]])
    """

    def __init__(self, graph: FactorGraph, plan: Plan, tick: Tick = unheard, *, with_marginals: bool = False) -> None:
        self._with_marginals = with_marginals
        self._conditionals: list[tuple[list[int], Floats]] = []  # P(the first of some variables | the others)
        super().__init__(graph, plan, tick)

    def _fill(self, message: Floats, terms: list[Floats], variables: list[int]) -> None:
        costs = reduce(np.add, terms[1:], np.array(terms[0], order="C"))
        # Weights relative to the best state cannot all underflow. Where all states are forbidden, they are all 0.
        least = np.minimum(np.minimum.reduce(costs), LARGEST)
        costs -= least
        costs *= -LN10
        weights = np.exp(costs, out=costs)
        total = np.add.reduce(weights)
        with np.errstate(divide="ignore"):
            message[...] = least - np.log(total) / LN10
        if self._with_marginals:
            weights /= np.maximum(total, 1)
            self._conditionals.append((variables, weights.reshape(*weights.shape[: len(variables)], -1)))
        self._advance(weights.size)

    def marginals(self) -> dict[int, Floats]:
        """For each eliminated variable, the probability of each state (rows) in each case of a `Batch` (columns).

        Without a batch there is one column, and also for a variable that no case bears on. It can be called once.
        """
        # A bucket's table went to the bucket of its first variable. So that one's joint distribution covers its scope.
        waiting = defaultdict(list)
        for (variable, *scope), _ in self._conditionals:
            if scope:
                waiting[scope[0]].append((variable, scope))

        marginals = {}
        of_scopes: dict[int, Floats] = {}  # by the bucket's variable
        while self._conditionals:
            variables, conditional = self._conditionals.pop()
            variable = variables[0]
            joint = conditional * of_scopes.pop(variable) if len(variables) > 1 else conditional
            for earlier, scope in waiting[variable]:
                of_scopes[earlier] = _summed_to(scope, variables, joint)
            marginals[variable] = _summed_to([variable], variables, joint)
            self._advance(0)
        return marginals


def _summed_to(kept: list[int], variables: list[int], joint: Floats) -> Floats:
    """A table over `variables` and cases, summed over all but those `kept`. `einsum` is faster than `sum` at that."""
    axes = list(range(joint.ndim))
    summed: Floats = np.einsum(joint, axes, [*map(variables.index, kept), axes[-1]])
    return summed
