"""Reduction, diffusion, guided local search and optimal recombination."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Ints, Population, Steps
from metaopt.factors import FactorGraph, remaining_graph
from metaopt_plugins.factored.workspace import FactoredOperator, OnGraph, Workspace, in_place_of_worst, load_kernels

MOST_BURST_LOOKUPS = 5e6  # some milliseconds, so that limits and Ctrl-C are heard
SLOWEST_LOOKUPS_PER_SECOND = 5e7  # shortens the last burst of a time budget
DIFFUSION_SHARE = 0.25  # of what is left of the budget
CELLS_PER_MINIMUM = 50  # on a large graph, this sets the period
MOVES_PER_VARIABLE = 8  # and this the burst


class Reduction(FactoredOperator):
    """Eliminate the variables that are cheap to eliminate, once, so that later operators search a smaller graph.

    The optimum is kept. A factor whose scope another covers is merged into it.
    """

    cells: int = Field(64, ge=1, le=4096, description="The largest new table, unless those it replaces are larger.")

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        workspace = Workspace(context)
        if workspace.state.reduced:
            return population
        workspace.check_time()
        load_kernels(context)
        from metaopt_plugins.factored.kernels import merge_covered, reduce

        reduced, lookups = reduce(workspace.conditioned, self.cells, False)
        workspace.charge_done(lookups)
        graph = remaining_graph(reduced.buckets)
        is_kept = merge_covered(graph, graph.incidence())
        workspace.reduce_to(graph.select(np.flatnonzero(is_kept)), reduced)
        completed = workspace.evaluate(workspace.expand(workspace.project(population.fittest(1))))
        return in_place_of_worst(population, completed)


class Diffusion(FactoredOperator):
    """Shift costs between factors by max-sum diffusion (Werner 2007), once, without changing any solution's value.

    That tightens the bound and shows local search where to go. The best beliefs replace the worst individual.
    """

    sweeps: int = Field(100, ge=1, le=10_000, description="Passes over the variables.")

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        workspace = Workspace(context)
        if workspace.state.diffused == workspace.state.version:
            return population
        load_kernels(context)
        from metaopt_plugins.factored.kernels import diffuse

        graph, incidence = workspace.landscape()
        beliefs = np.zeros(len(graph.sizes), np.intp)
        lookups = 2 * int(graph.table_sizes() @ graph.arities())
        spared_lookups = workspace.lookups_left * (1 - DIFFUSION_SHARE)
        spared_seconds = workspace.seconds_left * (1 - DIFFUSION_SHARE)
        for _ in range(self.sweeps):
            workspace.charge(lookups)
            diffuse(graph, incidence, beliefs)
            if workspace.lookups_left < spared_lookups or workspace.seconds_left < spared_seconds:
                break
        shifts = graph.minima()
        graph.costs[:] -= np.repeat(shifts, graph.table_sizes())
        workspace.state.diffused = workspace.state.version
        if shifts.sum() > workspace.state.worst + workspace.state.unit:
            workspace.stop_as_impossible()
        workspace.raise_bound(float(workspace.graph.minima().sum() + shifts.sum()))
        return in_place_of_worst(population, workspace.evaluate(workspace.expand(beliefs[None])))


@dataclass
class Walk(OnGraph):
    """Where guided local search stands."""

    states: Ints
    penalties: Floats
    record: Population  # the best that it has found or begun from
    minima: int = 0  # since the penalties last decayed


class GuidedLocalSearch(FactoredOperator):
    """Walk by single changes, and penalise a costly cell at each local minimum (GLS+; Hutter, Hoos and Stützle 2005).

    The walk goes on from one generation to the next, and moves to the best individual whenever that is better than all
    it has found. The best point of each burst replaces the worst individual. Weights are in units of a typical table's
    range, so the scale of costs is immaterial.
    """

    moves: int = Field(5000, ge=1, le=10**6, description="Moves and penalties per burst; more on a large graph.")
    weight: float = Field(2.0, gt=0, le=100, description="What one penalty adds to a cell's cost.")
    ceiling: float = Field(2.0, gt=0, le=1000, description="The most that a cell's cost counts when choosing a move.")
    decay: float = Field(0.99, gt=0, le=1, description="The share of the penalties that is kept at each decay.")
    period: int = Field(200, ge=1, le=10**6, description="Local minima between decays; more on a large graph.")

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        workspace = Workspace(context)
        load_kernels(context)
        from metaopt_plugins.factored.kernels import Guidance, walk

        graph, incidence = workspace.landscape()
        leader = population.fittest(1)
        state = workspace.state_on_graph(
            Walk, lambda version: Walk(version, workspace.project(leader)[0], np.zeros(len(graph.costs)), leader)
        )
        if leader.beats(state.record)[0]:
            state.states = workspace.project(leader)[0]
            state.record = leader

        unit = workspace.state.unit
        period = max(self.period, len(graph.costs) // CELLS_PER_MINIMUM)
        guidance = Guidance(self.weight * unit, self.ceiling * unit, float(self.decay), period)
        moves = max(self.moves, MOVES_PER_VARIABLE * len(graph.sizes))
        allowed = min(
            workspace.lookups_left,
            workspace.seconds_left * SLOWEST_LOOKUPS_PER_SECOND,
            MOST_BURST_LOOKUPS + 4 * len(graph.costs),
        )
        best, state.minima, lookups = walk(
            graph, incidence, state.states, state.penalties, guidance, state.minima, moves, float(allowed)
        )
        workspace.charge_done(lookups)
        found = workspace.evaluate(workspace.expand(best[None]))
        if found.beats(state.record)[0]:
            state.record = found
        return in_place_of_worst(population, found)


class OptimalRecombination(FactoredOperator):
    """Run the steps, and replace each individual that they change by the best mix of it and the former best.

    The mix is found by elimination over the variables in which the two differ, so it is no worse than either. An
    improvement is also mixed with the best of the whole run, which matters after a restart.
    """

    steps: Steps = Field(description="The operators that make new individuals.")
    cells: int = Field(256, ge=2, le=2**16, description="The largest table; beyond it, neighbours share a parent.")

    def step(self, population: Population, context: Context) -> Population:
        parents = context.evaluate(population)
        children = context.evaluate(context.run(self.steps, parents))
        workspace = Workspace(context)
        elite = parents.fittest(1)
        is_new = np.ones(len(children), bool)
        if len(children) == len(parents):
            is_new = (children.genes != parents.genes).any(axis=1)
        if not is_new.any():
            return children
        load_kernels(context)
        mixed = self._mix(workspace, elite, children[is_new])
        leader = mixed.fittest(1)
        if leader.beats(elite)[0] and context.best.beats(leader)[0]:
            self._mix(workspace, context.best, leader)
        rows = np.where(is_new, len(children) + np.cumsum(is_new) - 1, np.arange(len(children)))
        return children.join(mixed)[rows]

    def _mix(self, workspace: Workspace, elite: Population, others: Population) -> Population:
        graph, _ = workspace.landscape()
        mate = workspace.project(elite)[0]
        rows = workspace.project(others)
        for row, is_better in zip(rows, others.beats(elite), strict=True):
            workspace.check_time()
            better, worse = (row, mate) if is_better else (mate, row)
            row[:] = self._best_mix(workspace, graph, better, worse)
        if len(rows) == 1 and workspace.state.reduced and (rows == mate).all():
            return elite
        return workspace.evaluate(workspace.expand(rows))

    def _best_mix(self, workspace: Workspace, graph: FactorGraph, better: Ints, worse: Ints) -> Ints:
        from metaopt_plugins.factored.kernels import between, complete, reduce

        choice, variables = between(graph, better, worse)
        numbers = workspace.context.rng.permutation(len(variables))  # so that no two mixes make the same ties
        reduced, lookups = reduce(choice._replace(scopes=numbers[choice.scopes]), self.cells, True)
        workspace.charge_done(lookups + graph.factor_count)
        sides = np.zeros(len(variables), np.intp)
        complete(reduced, sides)
        taken = variables[sides[numbers] == 1]
        mixed = better.copy()
        mixed[taken] = worse[taken]
        return mixed
