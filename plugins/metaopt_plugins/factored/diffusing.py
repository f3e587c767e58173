"""The compiled sweep of max-sum diffusion."""

import numpy as np

from metaopt import Floats, Ints
from metaopt.factors import FactorGraph, Incidence
from metaopt.factors.compiler import compiled, outermost


@outermost
def diffuse(graph: FactorGraph, incidence: Incidence, beliefs: Ints) -> None:
    """One sweep, in place: for each variable, shift cost between its factors until they agree on its min-marginals.

    The costs must be finite. No assignment's cost changes. `beliefs` receives each variable's cheapest state.
    """
    costs = graph.costs
    marginals = np.zeros(0)  # of one variable, by factor and state
    mean = np.zeros(0)
    for variable in range(len(graph.sizes)):
        size = graph.sizes[variable]
        first = incidence.starts[variable]
        degree = incidence.starts[variable + 1] - first
        if degree * size > len(marginals) or size > len(mean):
            marginals = np.zeros(2 * degree * size)
            mean = np.zeros(2 * size)
        mean[:size] = 0.0
        for is_shifting in (False, True):
            for link in range(degree):
                factor = incidence.factors[first + link]
                stride = incidence.strides[first + link]
                end = graph.table_starts[factor + 1]
                for state in range(size):
                    start = graph.table_starts[factor] + state * stride
                    if is_shifting:
                        _shift(costs, start, end, stride, size, mean[state] - marginals[link * size + state])
                    else:
                        marginals[link * size + state] = _least(costs, start, end, stride, size)
                        mean[state] += marginals[link * size + state] / degree
        beliefs[variable] = 0
        for state in range(size):
            if mean[state] < mean[beliefs[variable]]:
                beliefs[variable] = state


@compiled
def _least(costs: Floats, start: int, end: int, stride: int, size: int) -> float:
    """The least of a table's cells with one state of a variable. They lie in runs of `stride`, from `start` on."""
    least = np.inf
    while start < end:
        for cell in range(start, start + stride):
            least = min(least, costs[cell])
        start += stride * size
    return least


@compiled
def _shift(costs: Floats, start: int, end: int, stride: int, size: int, amount: float) -> None:
    """Add to the same cells."""
    while start < end:
        for cell in range(start, start + stride):
            costs[cell] += amount
        start += stride * size
