"""Compiled loops over a graph of finite costs: max-sum diffusion, and the walk of guided local search."""

import numpy as np

from metaopt import Floats, Ints
from metaopt.factors import FactorGraph, Incidence
from metaopt_plugins.compiler import outermost

MOST_COMPARED = 32  # improving moves per step, so that the first descent does not take quadratic time
NO_GAIN = 1e-9  # of the penalty weight; less is rounding


@outermost
def diffuse(graph: FactorGraph, incidence: Incidence, beliefs: Ints) -> None:
    """One sweep, in place: for each variable, shift cost between its factors until they agree on its min-marginals.

    No assignment's cost changes. `beliefs` receives each variable's cheapest state.
    """
    costs, marginals, mean = graph.costs, np.zeros(0), np.zeros(0)
    for variable in range(len(graph.sizes)):
        size, first = graph.sizes[variable], incidence.starts[variable]
        degree = incidence.starts[variable + 1] - first
        if degree * size > len(marginals) or size > len(mean):
            marginals, mean = np.zeros(2 * degree * size), np.zeros(2 * size)
        mean[:size] = 0.0
        for is_shifting in (False, True):
            for link in range(degree):
                factor, stride = incidence.factors[first + link], incidence.strides[first + link]
                start, end = graph.table_starts[factor], graph.table_starts[factor + 1]
                for state in range(size):
                    least, shift = np.inf, mean[state] - marginals[link * size + state]
                    block = start + state * stride
                    while block < end:
                        for cell in range(block, block + stride):
                            if is_shifting:
                                costs[cell] += shift
                            else:
                                least = min(least, costs[cell])
                        block += stride * size
                    if not is_shifting:
                        marginals[link * size + state] = least
                        mean[state] += least / degree
        beliefs[variable] = 0
        for state in range(size):
            beliefs[variable] = state if mean[state] < mean[beliefs[variable]] else beliefs[variable]


@outermost
def walk(
    graph: FactorGraph,
    incidence: Incidence,
    states: Ints,
    penalties: Floats,
    guidance: tuple[float, float, float],
    period: int,
    minima: int,
    steps: int,
    most_lookups: float,
) -> tuple[Ints, int, int]:
    """Go on from `states`, with one penalty per cell; both change in place. Costs must not be negative.

    A step takes the best move on the penalised costs. At a local minimum, it penalises the cell of the highest
    utility, cost / (1 + penalty). `guidance` is the weight of a penalty, the most that a cost counts in a move, and the
    factor by which penalties decay after each `period` minima.
    Returns the best states passed, the minima since the last decay, and the number of look-ups.
    """
    sizes, scope_starts, scopes, table_starts, costs = graph
    link_starts, linked_factors, link_strides, strides, state_starts = incidence
    weight, ceiling, decay = guidance
    count, factors = len(sizes), len(scope_starts) - 1
    guided, cells = np.empty(len(costs)), np.empty(factors, np.intp)
    scores = np.empty(state_starts[count])  # the guided cost of each variable's factors, were it in each state
    utility = np.zeros(2 * factors + 2)  # a tournament tree, with the factors as its leaves
    leaves = factors + 1
    pending, is_pending = np.empty(count, np.intp), np.ones(count, np.bool_)  # the variables that may have a move
    best, best_cost, cost = states.copy(), np.inf, 0.0
    waiting = lookups = 0

    for step in range(steps):
        if step == 0 or minima >= period:
            kept, minima = (decay, 0) if minima >= period else (1.0, minima)
            for cell in range(len(costs)):
                penalties[cell] *= kept
                guided[cell] = min(costs[cell], ceiling) + weight * penalties[cell]
            scores[:], cost = 0.0, 0.0
            for factor in range(factors):
                cell = table_starts[factor]
                for entry in range(scope_starts[factor], scope_starts[factor + 1]):
                    cell += states[scopes[entry]] * strides[entry]
                cells[factor], cost = cell, cost + costs[cell]
                utility[leaves + factor] = costs[cell] / (1 + penalties[cell])
                for entry in range(scope_starts[factor], scope_starts[factor + 1]):
                    variable, stride = scopes[entry], strides[entry]
                    for state in range(sizes[variable]):
                        scores[state_starts[variable] + state] += guided[cell + (state - states[variable]) * stride]
            for node in range(leaves - 1, 0, -1):
                utility[node] = max(utility[2 * node], utility[2 * node + 1])
            for variable in range(count):
                pending[variable], is_pending[variable] = variable, True
            waiting, lookups = count, lookups + len(costs)
        if lookups >= most_lookups:
            break

        mover, target, most_gain, compared = -1, 0, NO_GAIN * weight, 0
        for index in range(waiting - 1, -1, -1):
            variable = pending[index]
            first, can_gain = state_starts[variable], False
            for state in range(sizes[variable]):
                gain = scores[first + states[variable]] - scores[first + state]
                can_gain |= gain > NO_GAIN * weight
                if gain > most_gain:
                    mover, target, most_gain = variable, state, gain
            lookups += sizes[variable]
            if not can_gain:
                waiting -= 1
                pending[index], is_pending[variable] = pending[waiting], False
            elif (compared := compared + 1) == MOST_COMPARED:
                break

        if mover >= 0:
            first, last = link_starts[mover], link_starts[mover + 1]
        else:
            if cost < best_cost:
                best_cost = cost
                for variable in range(count):
                    best[variable] = states[variable]
            if utility[1] <= 0:
                break  # every factor is at its minimum
            node = 1
            while node < leaves:
                node = 2 * node + (utility[2 * node + 1] > utility[2 * node])
            first, last, minima = node - leaves, node - leaves + 1, minima + 1

        for link in range(first, last):
            if mover >= 0:
                factor = linked_factors[link]
                old = cells[factor]
                new = cells[factor] = old + (target - states[mover]) * link_strides[link]
                cost += costs[new] - costs[old]
            else:
                factor = link
                old = new = cells[factor]
                penalties[new] += 1
                guided[new] += weight
            for entry in range(scope_starts[factor], scope_starts[factor + 1]):
                variable, stride = scopes[entry], strides[entry]
                if variable == mover:
                    continue
                if mover >= 0:
                    for state in range(sizes[variable]):
                        offset = (state - states[variable]) * stride
                        scores[state_starts[variable] + state] += guided[new + offset] - guided[old + offset]
                    lookups += 2 * sizes[variable]
                else:
                    scores[state_starts[variable] + states[variable]] += weight
                if not is_pending[variable]:
                    pending[waiting], is_pending[variable], waiting = variable, True, waiting + 1
            node = leaves + factor
            utility[node] = costs[new] / (1 + penalties[new])
            while node > 1 and utility[node >> 1] != max(utility[node], utility[node ^ 1]):
                utility[node >> 1] = max(utility[node], utility[node ^ 1])
                node >>= 1
        if mover >= 0:
            states[mover] = target
    return (states.copy() if cost < best_cost else best), minima, lookups
