"""Searches that decide one variable after another, by the cost of each state given all other variables."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log
from typing import cast

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Ints, Population, Problem
from metaopt.factors import Factored, FactorGraph, Incidence, spans, starts
from metaopt_plugins.factored.workspace import FactoredOperator, OnGraph, Workspace, in_place_of_worst
from metaopt_plugins.moves.discrete_swarm import DiscreteFlight

MOST_BLANKET_ENTRIES = 2_000_000


def sweep(workspace: Workspace, rows: Ints, choose: Callable[[int, Floats], Ints]) -> None:
    """Set each variable of `rows`, in random order and in place, to what `choose` makes of its states' costs."""
    graph, links = workspace.landscape()
    workspace.charge(len(rows) * int(graph.sizes[graph.scopes].sum()))
    cells = np.ascontiguousarray(graph.cells(rows).T)
    for variable in workspace.context.rng.permutation(len(graph.sizes)).tolist():
        workspace.check_time()
        own = slice(links.starts[variable], links.starts[variable + 1])
        factors = links.factors[own]
        strides = links.strides[own, None]
        at_first_state = cells[factors] - strides * rows[:, variable]
        states = np.arange(graph.sizes[variable])[:, None, None]
        costs = graph.costs.take(at_first_state + strides * states).sum(axis=1)  # by state and row
        chosen = choose(variable, costs)
        rows[:, variable] = chosen
        cells[factors] = at_first_state + strides * chosen


class GreedyGibbs(FactoredOperator):
    """Give each variable in turn its best state, or now and then a Gibbs sample (Kask and Dechter 1999)."""

    noise: float = Field(0.3, ge=0, le=1, description="The share of the changes that are sampled.")
    temperature: float = Field(1.0, gt=0, le=1000, description="The cost that makes a state ten times less likely.")

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        workspace = Workspace(context)
        rng = context.rng

        def choose(variable: int, costs: Floats) -> Ints:
            is_sampled = rng.random(costs.shape[1]) < self.noise
            scale = is_sampled * (self.temperature / log(10))
            # The least cost after Gumbel noise is a sample from the Gibbs distribution.
            return np.asarray((costs - scale * rng.gumbel(size=costs.shape)).argmin(axis=0))

        rows = workspace.project(population)
        sweep(workspace, rows, choose)
        return population.moved(context.encode(workspace.expand(rows)))


@dataclass
class Swarms(OnGraph):
    """All swarms side by side. Each variable of each swarm has a slot, and each factor that a swarm touches a term.

    A term reads its variables from a row that holds a particle of every swarm and then the common solution.
    """

    swarms: Ints  # of each slot
    members: Ints  # the variable in each slot
    owners: Ints  # the swarm of each term
    tables: Ints  # where each term's table begins
    scopes: Ints  # where each term begins in `columns` and `strides`
    columns: Ints
    strides: Ints
    here: Ints  # the particles' states, by particle and slot
    own: Ints  # and the best that each has had
    velocity: Floats


class OverlappingSwarms(FactoredOperator, DiscreteFlight):
    """Give each variable a discrete swarm over its Markov blanket, and let the swarms compete (Fortier et al. 2015).

    A particle is scored by the tables that its variables touch, with the others taken from the best individual. Each
    variable then takes the best of the states that its swarms propose, and the outcome replaces the worst individual.
    """

    particles: int = Field(20, ge=1, le=1000, description="The size of each swarm.")

    def refusal(self, problem: Problem) -> str | None:
        if reason := super().refusal(problem):
            return reason
        graph = cast(Factored, problem).factor_graph()
        blanket_sizes = np.bincount(graph.scopes, graph.arities()[graph.owners()])
        return "needs smaller Markov blankets" if (blanket_sizes**2).sum() > MOST_BLANKET_ENTRIES else None

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        workspace = Workspace(context)
        graph, links = workspace.landscape()
        if not len(graph.sizes):
            return population
        state = workspace.state_on_graph(Swarms, lambda version: self._new_swarms(version, graph, links, context))
        common = workspace.project(population.fittest(1))
        slots = np.arange(len(state.members))

        # The memories are scored again, because the other variables have moved.
        new_costs = _swarm_costs(workspace, state, state.here, common)
        own_costs = _swarm_costs(workspace, state, state.own, common)
        own = np.where((new_costs <= own_costs)[:, state.swarms], state.here, state.own)
        own_costs = np.minimum(new_costs, own_costs)
        leaders = own[own_costs.argmin(axis=0)[state.swarms], slots]

        # The competition: each variable keeps its state, or takes one that a swarm's leader proposes.
        bounds = links.state_starts
        barred = np.full(bounds[-1], np.inf)
        barred[bounds[state.members] + leaders] = 0
        barred[bounds[:-1] + common[0]] = 0
        sweep(workspace, common, lambda at, costs: (costs.T + barred[bounds[at] : bounds[at + 1]]).argmin(axis=1))

        # The worst particle of each swarm learns the outcome.
        own[own_costs.argmax(axis=0)[state.swarms], slots] = common[0, state.members]
        state.velocity, place = self.fly(state.velocity, own - state.here, leaders - state.here, context.rng)
        state.own = own
        state.here = np.rint(place * (graph.sizes[state.members] - 1)).astype(np.intp)
        return in_place_of_worst(population, workspace.evaluate(workspace.expand(common)))

    def _new_swarms(self, version: int, graph: FactorGraph, links: Incidence, context: Context) -> Swarms:
        """A pair of numbers (a, b) is coded as a * count + b, so that `np.unique` sorts pairs and drops repeats."""
        count = len(graph.sizes)
        arities = graph.arities()
        degrees = np.diff(links.starts)

        # A swarm's members are its variable and all that share a factor with it.
        centres = np.repeat(np.repeat(np.arange(count), degrees), arities[links.factors])
        around = graph.scopes[spans(graph.scope_starts[links.factors], arities[links.factors])]
        slots = np.unique(np.concatenate([centres * count + around, np.arange(count) * (count + 1)]))
        swarms, members = np.divmod(slots, count)

        # Its terms are the factors of its members.
        touched = links.factors[spans(links.starts[members], degrees[members])]
        terms = np.unique(np.repeat(swarms, degrees[members]) * graph.factor_count + touched)
        owners, factors = np.divmod(terms, max(1, graph.factor_count))
        entries = spans(graph.scope_starts[factors], arities[factors])
        wanted = np.repeat(owners, arities[factors]) * count + graph.scopes[entries]
        columns = np.where(np.isin(wanted, slots), np.searchsorted(slots, wanted), len(slots) + graph.scopes[entries])

        particles = context.rng.integers(graph.sizes[members], size=(self.particles, len(members)))
        return Swarms(
            version,
            swarms,
            members,
            owners,
            tables=graph.table_starts[factors],
            scopes=starts(arities[factors])[:-1],
            columns=columns,
            strides=links.scope_strides[entries],
            here=particles,
            own=particles,
            velocity=np.zeros(particles.shape),
        )


def _swarm_costs(workspace: Workspace, state: Swarms, particles: Ints, common: Ints) -> Floats:
    """By particle and swarm, the cost of the factors that the swarm touches."""
    graph, _ = workspace.landscape()
    workspace.charge(len(particles) * len(state.tables))
    rows = np.hstack([particles, np.tile(common, (len(particles), 1))])
    cells = np.add.reduceat(rows[:, state.columns] * state.strides, state.scopes, axis=1)
    costs = graph.costs.take(cells + state.tables)
    return np.array([np.bincount(state.owners, row, len(graph.sizes)) for row in costs])
