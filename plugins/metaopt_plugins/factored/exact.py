"""Exact solutions: of the whole problem where that fits, and of the surroundings of the best otherwise."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from metaopt import Context, Ints, Population
from metaopt.factors import MEMORY_MB, Domains, Elimination, plan, spans
from metaopt_plugins.factored.workspace import FactoredOperator, Workspace

TRIAL_SHARE = 0.15  # of the time left, after which the pace must promise an end in time
ALLOWED_SHARE = 0.9
NEARBY_BYTES = 1e8


class TooSlow(Exception):
    """At this pace the time budget would run out."""


@dataclass
class Attempt:
    """An exact solution is tried once in a run."""

    tried: bool = False


class ExactElimination(FactoredOperator):
    """Solve the problem by bucket elimination and end the run, if that fits the memory limit and the budget.

    The tables' sizes are known before any is allocated. The `top` best solutions are exact too. If it does not fit,
    the population passes unchanged.
    """

    memory_mb: int = Field(MEMORY_MB, ge=0, le=10**7, description="The most megabytes that its tables may take.")

    def step(self, population: Population, context: Context) -> Population:
        attempt = context.state_as(Attempt)
        if not attempt.tried:
            attempt.tried = True
            population = context.evaluate(population)
            with suppress(TooSlow):
                self._solve(Workspace(context), context)
        return population

    def _solve(self, workspace: Workspace, context: Context) -> None:
        started = context.seconds
        allowed = workspace.seconds_left

        def keep_pace(done: float) -> None:
            taken = context.seconds - started
            if taken > TRIAL_SHARE * allowed and taken > done * ALLOWED_SHARE * allowed:
                context.note("There was too little time for an exact solution.")
                raise TooSlow

        # A reduction keeps the optimum, but not the runners-up.
        graph = workspace.graph if context.top == 1 else workspace.conditioned
        found = plan(graph, self.memory_mb * 1e6, keep_pace)
        if found is None:
            context.note(f"The tables of an exact solution would pass the limit of {self.memory_mb:,} MB (memory_mb).")
            return
        needed = found.cells / workspace.lookups_per_evaluation + context.top
        if needed > context.remaining:
            context.note(f"An exact solution needs a budget of {context.spent + needed + 1:,.0f} evaluations.")
            return
        workspace.charge(found.cells)
        context.findings["top_asked"] = context.top
        elimination = Elimination(graph, found, keep_pace)
        workspace.raise_bound(elimination.cost)

        rows = _best_in_time(elimination, context.top, workspace)
        is_whole = len(rows) == context.top or workspace.seconds_left > 0
        values = workspace.expand(np.array(rows)) if context.top == 1 else workspace.domains.widen(np.array(rows))
        spent = context.spent
        try:
            workspace.evaluate(values)
        finally:  # also when this very evaluation ends the run
            evaluated = round(context.spent - spent)
            context.findings["top_exact"] = is_whole and evaluated >= len(rows)
            workspace.check_proof()
        context.stop("proved" if is_whole else "seconds")


@dataclass
class Watch:
    """The best individual that `RunnersUp` has seen, and the generation in which it looks around that."""

    best: Population
    due: float


class RunnersUp(FactoredOperator):
    """Evaluate the best solutions near the best one, when more than one is asked for.

    They are the cheapest changes of one variable that a reduction has left open, and the exact best of all changes to
    the variables that it has eliminated. The population passes unchanged.
    """

    patience: int = Field(10, ge=0, le=10_000, description="Generations that a new best must last, after the first.")

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        best = context.best
        if context.top == 1 or best.violation[0]:
            return population
        watch = context.state_as(Watch, lambda: Watch(best, due=context.generation))
        if best.beats(watch.best)[0]:
            watch.best = best
            watch.due = context.generation + self.patience
        if context.generation >= watch.due:
            watch.due = math.inf
            workspace = Workspace(context)
            states = workspace.project(best)[0]
            self._change_open(workspace, states, context.top)
            self._change_eliminated(workspace, states, context.top)
        return population

    def _change_open(self, workspace: Workspace, states: Ints, count: int) -> None:
        graph, incidence = workspace.landscape()
        state_starts = incidence.state_starts

        # One item for each link of a variable to a factor, and each state of that variable.
        link_variables = np.repeat(np.arange(len(states)), np.diff(incidence.starts))
        sizes = graph.sizes[link_variables]
        links = np.repeat(np.arange(len(sizes)), sizes)
        variables = link_variables[links]
        targets = spans(np.zeros_like(sizes), sizes)
        workspace.charge(len(links))
        present = graph.cells(states[None])[0, incidence.factors[links]]
        changed = present + (targets - states[variables]) * incidence.strides[links]

        # A change is numbered like its state, among those of all variables.
        rises = graph.costs[changed] - graph.costs[present]
        total_rises = np.bincount(state_starts[variables] + targets, rises, state_starts[-1])
        changes = np.setdiff1d(np.arange(state_starts[-1]), state_starts[:-1] + states)
        cheapest = changes[np.argsort(total_rises[changes], kind="stable")[:count]]
        if len(cheapest):
            movers = np.searchsorted(state_starts, cheapest, "right") - 1
            rows = np.tile(states, (len(cheapest), 1))
            rows[np.arange(len(rows)), movers] = cheapest - state_starts[movers]
            workspace.evaluate(workspace.expand(rows))

    def _change_eliminated(self, workspace: Workspace, states: Ints, count: int) -> None:
        fixed = dict(zip(workspace.state.open.tolist(), states.tolist(), strict=True))
        domains = Domains.given(workspace.conditioned, fixed)
        graph = domains.restrict(workspace.conditioned)
        found = plan(graph, NEARBY_BYTES, workspace.check_time)
        if found is None:
            return
        workspace.charge(found.cells)
        rows = _best_in_time(Elimination(graph, found, workspace.check_time), count, workspace)
        if rows:
            workspace.evaluate(workspace.domains.widen(domains.widen(np.array(rows))))


def _best_in_time(elimination: Elimination, count: int, workspace: Workspace) -> list[Ints]:
    """The best `count` assignments, or as many as there is time for."""
    rows = []
    for states in elimination.best(count):
        rows.append(states)
        if workspace.seconds_left <= 0:
            break
    return rows
