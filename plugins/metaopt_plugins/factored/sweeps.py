"""Searches that decide one variable after another, by the cost of each state given all other variables."""

from collections.abc import Callable
from math import log

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Ints, Population, Problem
from metaopt.factors import FactorGraph, Incidence, spans, starts
from metaopt_plugins.factored.workspace import FactoredOperator, Workspace, in_place_of_worst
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
        factors, strides = links.factors[own], links.strides[own, None]
        at_first = cells[factors] - strides * rows[:, variable]
        costs = graph.costs.take(at_first + strides * np.arange(graph.sizes[variable])[:, None, None]).sum(axis=1)
        rows[:, variable] = chosen = choose(variable, costs)
        cells[factors] = at_first + strides * chosen


class GreedyGibbs(FactoredOperator):
    """Give each variable in turn its best state, or now and then a Gibbs sample (Kask and Dechter 1999)."""

    noise: float = Field(0.3, ge=0, le=1, description="The share of the changes that are sampled.")
    temperature: float = Field(1.0, gt=0, le=1000, description="The cost that makes a state ten times less likely.")

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        workspace, rng = Workspace(context), context.rng

        def choose(variable: int, costs: Floats) -> Ints:
            scale = (rng.random(costs.shape[1]) < self.noise) * (self.temperature / log(10))
            return np.asarray((costs - scale * rng.gumbel(size=costs.shape)).argmin(axis=0))

        rows = workspace.project(population)
        sweep(workspace, rows, choose)
        return population.moved(context.encode(workspace.expand(rows)))


class OverlappingSwarms(FactoredOperator, DiscreteFlight):
    """Give each variable a discrete swarm over its Markov blanket, and let the swarms compete (Fortier et al. 2015).

    A particle is scored by the tables that its variables touch, with the others taken from the best individual. Each
    variable then takes the best of the states that its swarms propose, and the outcome replaces the worst individual.
    """

    particles: int = Field(20, ge=1, le=1000, description="The size of each swarm.")

    def refusal(self, problem: Problem) -> str | None:
        if reason := super().refusal(problem):
            return reason
        graph: FactorGraph = problem.factor_graph()  # type: ignore[attr-defined]
        links = np.bincount(graph.scopes, np.diff(graph.scope_starts)[graph.owners()])
        return "needs smaller Markov blankets" if (links**2).sum() > MOST_BLANKET_ENTRIES else None

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        workspace, state, rng = Workspace(context), context.state, context.rng
        graph, links = workspace.landscape()
        if not len(graph.sizes):
            return population
        if state.get("version") != workspace.data["version"]:
            state.clear()
            state |= {"version": workspace.data["version"], **_blankets(graph, links)}
            sizes = graph.sizes[state["members"]]
            state["own"] = state["here"] = rng.integers(sizes, size=(self.particles, len(sizes)))
            state["velocity"] = np.zeros(state["here"].shape)
        members, swarms, common = state["members"], state["swarms"], workspace.project(population.fittest(1))

        def costs_of(places: Ints) -> Floats:
            workspace.charge(len(places) * len(state["tables"]))
            states = np.hstack([places, np.tile(common, (len(places), 1))])
            cells = np.add.reduceat(states[:, state["columns"]] * state["strides"], state["scopes"], axis=1)
            costs = graph.costs.take(cells + state["tables"])
            return np.array([np.bincount(state["owners"], row, len(graph.sizes)) for row in costs])

        # The memories are scored again, because the other variables have moved.
        here, own, slots = state["here"], state["own"], np.arange(len(members))
        new_costs, own_costs = costs_of(here), costs_of(own)
        own, own_costs = np.where((new_costs <= own_costs)[:, swarms], here, own), np.minimum(new_costs, own_costs)
        leaders = own[own_costs.argmin(axis=0)[swarms], slots]

        barred = np.full(links.state_starts[-1], np.inf)
        barred[links.state_starts[members] + leaders] = barred[links.state_starts[:-1] + common[0]] = 0
        bounds = links.state_starts
        sweep(workspace, common, lambda at, costs: (costs.T + barred[bounds[at] : bounds[at + 1]]).argmin(axis=1))

        own[own_costs.argmax(axis=0)[swarms], slots] = common[0, members]  # each swarm learns the outcome
        state["velocity"], place = self.fly(state["velocity"], own - here, leaders - here, rng)
        state |= {"own": own, "here": np.rint(place * (graph.sizes[members] - 1)).astype(np.intp)}
        return in_place_of_worst(population, workspace.evaluate(workspace.expand(common)))


def _blankets(graph: FactorGraph, links: Incidence) -> dict[str, Ints]:
    """All swarms side by side: their variables, and the factors that those touch.

    A factor reads `columns` of a row that holds the particles of all swarms and then the common solution.
    """
    count, arities, degrees = len(graph.sizes), np.diff(graph.scope_starts), np.diff(links.starts)
    centres = np.repeat(np.repeat(np.arange(count), degrees), arities[links.factors])
    around = graph.scopes[spans(graph.scope_starts[links.factors], arities[links.factors])]
    slots = np.unique(np.concatenate([centres * count + around, np.arange(count) * (count + 1)]))
    swarms, members = np.divmod(slots, count)
    touched = links.factors[spans(links.starts[members], degrees[members])]
    pairs = np.unique(np.repeat(swarms, degrees[members]) * graph.factor_count + touched)
    owners, factors = np.divmod(pairs, max(1, graph.factor_count))
    entries = spans(graph.scope_starts[factors], arities[factors])
    wanted = np.repeat(owners, arities[factors]) * count + graph.scopes[entries]
    columns = np.where(np.isin(wanted, slots), np.searchsorted(slots, wanted), len(slots) + graph.scopes[entries])
    return {
        "swarms": swarms,
        "members": members,
        "owners": owners,
        "tables": graph.table_starts[factors],
        "scopes": starts(arities[factors])[:-1],
        "columns": columns,
        "strides": links.scope_strides[entries],
    }
