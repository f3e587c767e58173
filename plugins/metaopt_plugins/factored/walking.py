"""The compiled walk of guided local search."""

from typing import NamedTuple

import numpy as np

from metaopt import Bools, Floats, Ints
from metaopt.factors import FactorGraph, Incidence
from metaopt.factors.compiler import inlined, outermost

MOST_COMPARED = 32  # improving moves per step, so that the first descent does not take quadratic time
NO_GAIN = 1e-9  # of the penalty weight; less is rounding
NOBODY = -1


class Guidance(NamedTuple):
    """How penalties steer the walk."""

    weight: float  # what one penalty adds to a cell's cost
    ceiling: float  # the most that a cell's own cost counts in a move
    decay: float  # the share of the penalties that is kept after each period
    period: int  # in local minima


class Walker(NamedTuple):
    """Where the walk stands, and what is kept up to date so that a step touches only its neighbourhood."""

    states: Ints
    penalties: Floats  # of each cell
    guided: Floats  # each cell's cost with its penalties
    cells: Ints  # of each factor, at `states`
    scores: Floats  # the guided cost of each variable's factors, were it in each of its states
    utilities: Floats  # a tournament tree: node i is the larger of 2i and 2i + 1, and the leaves are the factors
    pending: Ints  # a stack of the variables that may have an improving move
    is_pending: Bools
    height: Ints  # one number: that of the stack


@outermost
def walk(
    graph: FactorGraph,
    incidence: Incidence,
    states: Ints,
    penalties: Floats,
    guidance: Guidance,
    minima: int,
    steps: int,
    most_lookups: float,
) -> tuple[Ints, int, int]:
    """Go on from `states`, with one penalty per cell; both change in place. Costs must be finite and not negative.

    A step takes the best move on the penalised costs. At a local minimum, it penalises the cell of the highest
    utility, cost / (1 + penalty). `minima` counts the local minima since the penalties last decayed.
    Returns the best states passed, the new count of minima, and the number of look-ups.
    """
    factors = len(graph.scope_starts) - 1
    walker = Walker(
        states,
        penalties,
        np.empty(len(graph.costs)),
        np.empty(factors, np.intp),
        np.empty(incidence.state_starts[-1]),
        np.zeros(2 * factors + 2),
        np.empty(len(states), np.intp),
        np.ones(len(states), np.bool_),
        np.zeros(1, np.intp),
    )
    best = states.copy()
    best_cost = np.inf
    cost = 0.0
    lookups = 0
    for step in range(steps):
        if step == 0 or minima >= guidance.period:
            if minima >= guidance.period:
                penalties *= guidance.decay
                minima = 0
            cost = _recompute(graph, incidence, walker, guidance)
            lookups += len(graph.costs)
        if lookups >= most_lookups:
            break

        mover, target, compared = _best_move(graph, incidence, walker, NO_GAIN * guidance.weight)
        lookups += compared
        if mover != NOBODY:
            cost, updated = _move(graph, incidence, walker, mover, target, cost)
            lookups += updated
            continue

        if cost < best_cost:
            best_cost = cost
            for variable in range(len(states)):
                best[variable] = states[variable]
        if walker.utilities[1] <= 0:
            break  # every factor is at its minimum
        _penalise(graph, incidence, walker, guidance.weight)
        minima += 1
    return (states.copy() if cost < best_cost else best), minima, lookups


@inlined
def _recompute(graph: FactorGraph, incidence: Incidence, walker: Walker, guidance: Guidance) -> float:
    """Derive all of the walker from its states and penalties, and return the cost of those states."""
    for cell in range(len(graph.costs)):
        walker.guided[cell] = min(graph.costs[cell], guidance.ceiling) + guidance.weight * walker.penalties[cell]
    walker.scores[:] = 0.0
    first_leaf = len(walker.utilities) // 2
    cost = 0.0
    for factor in range(len(walker.cells)):
        cell = graph.table_starts[factor]
        for entry in range(graph.scope_starts[factor], graph.scope_starts[factor + 1]):
            cell += walker.states[graph.scopes[entry]] * incidence.scope_strides[entry]
        walker.cells[factor] = cell
        cost += graph.costs[cell]
        walker.utilities[first_leaf + factor] = graph.costs[cell] / (1 + walker.penalties[cell])
        for entry in range(graph.scope_starts[factor], graph.scope_starts[factor + 1]):
            variable = graph.scopes[entry]
            for state in range(graph.sizes[variable]):
                offset = (state - walker.states[variable]) * incidence.scope_strides[entry]
                walker.scores[incidence.state_starts[variable] + state] += walker.guided[cell + offset]
    for node in range(first_leaf - 1, 0, -1):
        walker.utilities[node] = max(walker.utilities[2 * node], walker.utilities[2 * node + 1])
    for variable in range(len(walker.states)):
        walker.pending[variable] = variable
        walker.is_pending[variable] = True
    walker.height[0] = len(walker.states)
    return cost


@inlined
def _best_move(graph: FactorGraph, incidence: Incidence, walker: Walker, least_gain: float) -> tuple[int, int, int]:
    """The variable and the state that gain the most, and the look-ups. Variables that cannot gain leave the stack."""
    mover = NOBODY
    target = 0
    most_gain = least_gain
    improving = 0
    lookups = 0
    height = walker.height[0]
    for index in range(height - 1, -1, -1):
        variable = walker.pending[index]
        first = incidence.state_starts[variable]
        present = walker.scores[first + walker.states[variable]]
        can_gain = False
        for state in range(graph.sizes[variable]):
            gain = present - walker.scores[first + state]
            can_gain |= gain > least_gain
            if gain > most_gain:
                mover = variable
                target = state
                most_gain = gain
        lookups += graph.sizes[variable]
        if can_gain:
            improving += 1
            if improving == MOST_COMPARED:
                break
        else:
            height -= 1
            walker.pending[index] = walker.pending[height]
            walker.is_pending[variable] = False
    walker.height[0] = height
    return mover, target, lookups


@inlined
def _move(
    graph: FactorGraph, incidence: Incidence, walker: Walker, mover: int, target: int, cost: float
) -> tuple[float, int]:
    """Give `mover` the state `target`. Returns what becomes of `cost`, and the look-ups."""
    lookups = 0
    for link in range(incidence.starts[mover], incidence.starts[mover + 1]):
        factor = incidence.factors[link]
        old = walker.cells[factor]
        new = old + (target - walker.states[mover]) * incidence.strides[link]
        walker.cells[factor] = new
        cost += graph.costs[new] - graph.costs[old]
        for entry in range(graph.scope_starts[factor], graph.scope_starts[factor + 1]):
            variable = graph.scopes[entry]
            if variable != mover:
                first = incidence.state_starts[variable]
                present = walker.states[variable]
                stride = incidence.scope_strides[entry]
                for state in range(graph.sizes[variable]):
                    offset = (state - present) * stride
                    walker.scores[first + state] += walker.guided[new + offset] - walker.guided[old + offset]
                lookups += 2 * graph.sizes[variable]
                _wake(walker, variable)
        _set_utility(walker.utilities, factor, graph.costs[new] / (1 + walker.penalties[new]))
    walker.states[mover] = target
    return cost, lookups


@inlined
def _penalise(graph: FactorGraph, incidence: Incidence, walker: Walker, weight: float) -> None:
    """Add a penalty to the present cell of the highest utility."""
    first_leaf = len(walker.utilities) // 2
    node = 1
    while node < first_leaf:
        node = 2 * node + (walker.utilities[2 * node + 1] > walker.utilities[2 * node])
    factor = node - first_leaf
    cell = walker.cells[factor]
    walker.penalties[cell] += 1
    walker.guided[cell] += weight
    for entry in range(graph.scope_starts[factor], graph.scope_starts[factor + 1]):
        variable = graph.scopes[entry]
        walker.scores[incidence.state_starts[variable] + walker.states[variable]] += weight
        _wake(walker, variable)
    _set_utility(walker.utilities, factor, graph.costs[cell] / (1 + walker.penalties[cell]))


@inlined
def _wake(walker: Walker, variable: int) -> None:
    if not walker.is_pending[variable]:
        walker.is_pending[variable] = True
        walker.pending[walker.height[0]] = variable
        walker.height[0] += 1


@inlined
def _set_utility(utilities: Floats, factor: int, utility: float) -> None:
    node = len(utilities) // 2 + factor
    utilities[node] = utility
    while node > 1:
        parent = node >> 1
        winner = max(utilities[node], utilities[node ^ 1])
        if utilities[parent] == winner:
            break
        utilities[parent] = winner
        node = parent
