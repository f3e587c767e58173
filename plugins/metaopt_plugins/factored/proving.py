"""Proofs for graphs that are too wide to eliminate."""

import math
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from metaopt import Context, Ints, Population
from metaopt.factors import FactorGraph
from metaopt_plugins.factored.workspace import FactoredOperator, Workspace, in_place_of_worst

# A backtrack takes about as long as looking up every cell and this many more; starting, as long as some backtracks.
LOOKUPS_PER_BACKTRACK = 10_000
START_BACKTRACKS = 300
FEWEST_BACKTRACKS = 100
MOST_BACKTRACKS = 10**15
START_SECONDS = 0.1
SECONDS_PER_CELL = 2e-6  # of handing the graph over, which cannot be cut short
MOST_CELLS = 5_000_000

GROWTH = 4  # of the turns
FIRST_SHARE = 1 / 3  # of what is left of the budget, for the first turn
LATER_SHARE = 0.85

# Gaps, in ranges of an average table.
CLOSE = 1.5  # within it a proof is likely to be quick; beyond it, the other operators get a head start
HOPELESS = 12  # beyond it, they get long pauses too
HEAD_START = 15  # as a multiple of the patience
SHORT_PAUSE = 0.25  # as multiples of the turn's work
LONG_PAUSE = 10


@dataclass
class Turns:
    """When toulbar2 gets its next turn, and how long that is."""

    backtracks: int
    best_cost: float = math.inf
    due_generation: int = 0
    due_spent: float = 0.0
    last_spent: float = -1.0  # when the operator last ran
    last_seconds: float = 0.0  # that the last turn took
    last_backtracks: int = 0


class Toulbar2(FactoredOperator):
    """Let toulbar2's branch and bound prove the best solution optimal, or improve it, in turns of growing length.

    It gets the graph as reduction and diffusion have left it, and the best value as its upper bound. A turn that ends
    without a proof still tightens the bound. Turns are counted in backtracks and charged, so a run is repeatable.
    """

    patience: int = Field(8, ge=0, le=10_000, description="Generations that a new best must last; more, later on.")
    backtracks: int = Field(1500, ge=1, le=10**9, description="The first turn's limit; each is four times the last.")

    def step(self, population: Population, context: Context) -> Population:
        from metaopt_plugins.factored.toulbar2 import SolverError, installation

        population = context.evaluate(population)
        workspace = Workspace(context)
        turns = context.state_as(Turns, lambda: Turns(self.backtracks))
        if context.findings["proved_optimal"] or not turns.backtracks:
            return population
        try:
            if turns.last_spent < 0:
                installation()
            if self._is_due(turns, workspace):
                population = self._take_turn(turns, workspace, population)
        except SolverError as error:
            context.note(f"No {'further ' if turns.last_seconds else ''}proof was tried: {error}.")
            turns.backtracks = 0
        turns.last_spent = context.spent
        return population

    def _is_due(self, turns: Turns, workspace: Workspace) -> bool:
        """Whether the other operators have had their time, and have stopped gaining from it."""
        context = workspace.context
        cost = float(context.best.cost[0])
        if cost < turns.best_cost:
            turns.best_cost = cost
            turns.due_generation = context.generation + max(self.patience, context.generation // 2)
        if context.spent == turns.last_spent:  # they do nothing
            return True
        if context.generation < turns.due_generation or context.spent < turns.due_spent:
            return False
        return context.generation >= HEAD_START * self.patience or _is_within(
            CLOSE, cost - workspace.state.bound, workspace
        )

    def _take_turn(self, turns: Turns, workspace: Workspace, population: Population) -> Population:
        from metaopt_plugins.factored.toulbar2 import branch_and_bound

        context = workspace.context
        graph, _ = workspace.landscape()
        cells = len(graph.costs)
        if cells > MOST_CELLS:
            context.note(f"No proof was tried: the graph has more than {MOST_CELLS:,} cells.")
            return population
        share = LATER_SHARE if turns.last_seconds else FIRST_SHARE
        seconds = share * workspace.seconds_left
        lookups_per_backtrack = cells + LOOKUPS_PER_BACKTRACK
        affordable = share * workspace.lookups_left / lookups_per_backtrack - START_BACKTRACKS
        # A turn starts afresh, so it is of no use unless it gets further than the last.
        least_seconds = max(2 * turns.last_seconds, START_SECONDS + SECONDS_PER_CELL * cells)
        if seconds < least_seconds or affordable < max(FEWEST_BACKTRACKS, 2 * turns.last_backtracks):
            return population

        states = workspace.project(context.best)[0]
        is_feasible = _cost(workspace.graph, states) < math.inf
        upper_bound = _cost(graph, states) if is_feasible else workspace.state.worst + workspace.state.unit
        is_last = seconds < 2 * GROWTH**2 * turns.last_seconds  # two more turns might not both end in time
        backtracks = int(min(MOST_BACKTRACKS if is_last else turns.backtracks, affordable))
        started = context.seconds
        spent = context.spent
        outcome = branch_and_bound(graph, upper_bound, backtracks, seconds)
        workspace.charge_done((outcome.backtracks + START_BACKTRACKS) * lookups_per_backtrack)
        pause = SHORT_PAUSE if _is_within(HOPELESS, upper_bound - outcome.bound, workspace) else LONG_PAUSE
        turns.due_spent = context.spent + pause * (context.spent - spent)
        turns.last_seconds = context.seconds - started
        turns.last_backtracks = outcome.backtracks
        turns.backtracks *= GROWTH

        # The landscape's costs differ from the problem's by a constant, which any feasible assignment shows.
        states = states if outcome.states is None else outcome.states
        offset = _cost(workspace.graph, states) - _cost(graph, states)
        if offset == math.inf:
            if outcome.tolerance is not None:  # on the landscape, every feasible assignment would have cost less
                workspace.stop_as_impossible()
            return population
        if outcome.tolerance is not None:
            workspace.state.rounding += outcome.tolerance
            context.findings["proof_tolerance"] = workspace.state.rounding
        workspace.raise_bound(outcome.bound + offset)
        found = workspace.evaluate(workspace.expand(states[None]))
        return population if outcome.states is None else in_place_of_worst(population, found)


def _is_within(ranges: float, gap: float, workspace: Workspace) -> bool:
    graph, _ = workspace.landscape()
    return gap * graph.factor_count <= ranges * workspace.state.worst


def _cost(graph: FactorGraph, states: Ints) -> float:
    return float(np.sum(graph.costs[graph.cells(states[None])]))
