"""What the factored operators share during a run: the graph that is left to search, and the bound."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, NoReturn, cast

import numpy as np

from metaopt import Context, Ints, Operator, Population, Problem
from metaopt.factors import Buckets, Domains, Elimination, Factored, FactorGraph, Incidence, plan_in_order

if TYPE_CHECKING:
    from metaopt.factors.reduction import Reduced

KERNELS = "metaopt_plugins.factored.kernels"
FORBIDDEN_MARGIN = 100  # typical ranges by which a forbidden cell costs more than any feasible assignment
ROUNDING = 1e-11  # relative to the sum of the costs' sizes

type Fields = tuple[Any, ...]
"""The fields of a named tuple as a plain one, which a checkpoint can hold."""


class FactoredOperator(Operator):
    """An operator that works on the problem's tables."""

    def refusal(self, problem: Problem) -> str | None:
        return None if is_factored(problem) else "needs a problem with a factor structure, such as mpe"


def is_factored(problem: Problem) -> bool:
    """Whether the factored operators can work on a problem."""
    return isinstance(problem, Factored) and problem.objectives == 1 and problem.repeats == 1


def load_kernels(context: Context) -> None:
    """Import `kernels` off the run's clock. Only a search needs it, so an operator imports from it after this call."""
    if KERNELS not in sys.modules:
        with context.untimed():
            import_module(KERNELS)


@dataclass(init=False)
class SharedState:
    """What a workspace keeps in `context.shared`."""

    domains: Fields  # the states that the evidence and arc consistency leave
    conditioned: Fields  # the problem's graph over those states
    graph: Fields  # what is left of that to search
    open: Ints  # the variables of `graph`, by their numbers in the problem
    reduced: Fields | None = None  # what decides the other variables, after a reduction
    version: int = 0  # rises whenever `graph` is replaced
    landscape: Fields | None = None  # `graph` as local search needs it
    incidence: Fields = ()  # of the landscape
    unit: float = 1.0  # the range of a typical table of the landscape
    worst: float = 0.0  # the most that a feasible assignment can cost on the landscape
    diffused: int = 0  # the last version whose landscape was diffused
    bound: float = -math.inf  # no assignment costs less
    rounding: float = 0.0  # by how much two sums of the same costs may differ


@dataclass
class OnGraph:
    """The base of an operator's state that holds only for one version of the workspace's graph."""

    version: int


class Workspace:
    """An operator's view of the `SharedState`, which the first view of a run fills.

    `graph` has the variables that are still open after the evidence, arc consistency and any reduction. `expand` turns
    its assignments into the problem's, at the same cost, and `project` goes the other way, at no higher cost.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self.whole = cast(Factored, context.problem).factor_graph()
        self.lookups_per_evaluation = max(1, self.whole.factor_count)
        stored = context.shared.setdefault("factors", {})
        self.state = SharedState()
        self.state.__dict__ = stored  # a view, as `context.state_as` gives
        if not stored:
            self._condition()
        elif trail := stored.pop("trail", None):
            self._migrate(trail)

    def _condition(self) -> None:
        space = self.context.problem.space
        is_fixed = np.ones(len(space.template), bool)
        is_fixed[space.free] = False
        fixed = dict(zip(np.flatnonzero(is_fixed).tolist(), space.template[is_fixed].tolist(), strict=True))
        self.context.findings["proved_optimal"] = False
        self.charge_done(len(self.whole.costs))
        domains = Domains.given(self.whole, fixed).consistent(self.whole)
        if domains is None:
            self.stop_as_impossible()
        graph = domains.restrict(self.whole)
        magnitudes = np.where(np.isfinite(graph.costs), np.abs(graph.costs), 0)
        self.state.rounding = ROUNDING * float(graph._replace(costs=magnitudes).maxima().sum())
        self.state.domains = tuple(domains)
        self.state.conditioned = tuple(graph)
        self._replace_graph(graph, np.flatnonzero(graph.sizes > 1))

    def _migrate(self, trail: Fields) -> None:
        """A checkpoint of version 0.1 has a reduction's order but not its tables, so those are made again."""
        _, removed, _ = trail
        graph = self.conditioned
        order = removed[removed >= 0]
        buckets = Elimination(graph, plan_in_order(graph, order.tolist())).buckets
        self.state.reduced = _fields(buckets, order, np.full(len(graph.sizes), -1))

    def reduce_to(self, graph: FactorGraph, reduced: Reduced) -> None:
        """Search `graph` from now on, which is what `reduced` leaves of the conditioned graph."""
        self.state.reduced = _fields(*reduced)
        self._replace_graph(graph, np.delete(np.arange(len(graph.sizes)), reduced.order))

    def _replace_graph(self, graph: FactorGraph, open_variables: Ints) -> None:
        graph = graph.over(open_variables)
        self.state.graph = tuple(graph)
        self.state.open = open_variables
        self.state.landscape = None
        self.state.version += 1
        self.raise_bound(float(graph.minima().sum()))

    @property
    def conditioned(self) -> FactorGraph:
        """The graph after the evidence and arc consistency, with all the problem's variables."""
        return FactorGraph(*self.state.conditioned)

    @property
    def domains(self) -> Domains:
        """The states that the conditioned graph has."""
        return Domains(*self.state.domains)

    @property
    def graph(self) -> FactorGraph:
        """The graph over the open variables."""
        return FactorGraph(*self.state.graph)

    def landscape(self) -> tuple[FactorGraph, Incidence]:
        """`graph` as local search needs it: each table's least cost is 0, and a forbidden cell has a finite cost."""
        state = self.state
        if state.landscape is None:
            graph = self.graph.select(np.flatnonzero(self.graph.arities()))
            costs = graph.costs - np.repeat(graph.minima(), graph.table_sizes())
            is_allowed = np.isfinite(costs)
            ranges = graph._replace(costs=np.where(is_allowed, costs, 0)).maxima()
            state.unit = float(np.median(ranges[ranges > 0])) if ranges.any() else 1.0
            state.worst = float(ranges.sum())
            costs[~is_allowed] = state.worst + FORBIDDEN_MARGIN * state.unit
            state.landscape = tuple(graph._replace(costs=costs))
            state.incidence = tuple(graph.incidence())
        return FactorGraph(*state.landscape), Incidence(*state.incidence)

    def state_on_graph[State: OnGraph](self, kind: type[State], create: Callable[[int], State]) -> State:
        """An operator's state that describes `graph`. `create` makes it from the version, anew after a reduction."""
        version = self.state.version
        state = self.context.state_as(kind, lambda: create(version))
        if state.version != version:
            vars(state).update(vars(create(version)))
        return state

    def project(self, population: Population) -> Ints:
        """Each individual's states of the open variables."""
        states = self.domains.narrow(self.context.decode(population.genes))
        return np.ascontiguousarray(states[:, self.state.open])

    def expand(self, rows: Ints) -> Ints:
        """The problem's best assignment for each row of states of the open variables."""
        states = np.zeros((len(rows), len(self.whole.sizes)), np.intp)
        states[:, self.state.open] = rows
        if self.state.reduced:
            load_kernels(self.context)
            from metaopt_plugins.factored.kernels import Reduced, complete

            tables, lists, order, partners = self.state.reduced
            reduced = Reduced(Buckets(FactorGraph(*tables), *lists), order, partners)
            for row in states:
                complete(reduced, row)
        return self.domains.widen(states)

    def evaluate(self, values: Ints) -> Population:
        """New individuals for the problem's own assignments. The run ends here if one of them meets the bound."""
        individuals = self.context.evaluate(self.context.best.spawn(self.context.encode(values)))
        self.check_proof()
        return individuals

    def charge(self, lookups: float) -> None:
        """Pay for look-ups before making them. The run ends here if the budget does not allow them."""
        self.context.charge(lookups / self.lookups_per_evaluation)

    def charge_done(self, lookups: float) -> None:
        """Pay for work that cannot be refused or cut short, but leave enough to evaluate its outcome."""
        self.context.charge(max(0, min(lookups / self.lookups_per_evaluation, self.context.remaining - 1)))

    @property
    def lookups_left(self) -> float:
        """What the budget allows, with room to evaluate the outcome."""
        return (self.context.remaining - 1) * self.lookups_per_evaluation

    @property
    def seconds_left(self) -> float:
        """Of the time budget; infinite without one."""
        return (self.context.budget.seconds or math.inf) - self.context.seconds

    def check_time(self, share_done: float = 0.0) -> None:
        """End the run if its time is up. It serves as the `tick` of a long computation."""
        if self.seconds_left <= 0:
            self.context.stop("seconds")

    def raise_bound(self, cost: float) -> None:
        """Record that no assignment costs less. An infinite bound ends the run."""
        if cost == math.inf:
            self.stop_as_impossible()
        self.state.bound = max(cost, self.state.bound)
        self._report_bound(self.state.bound - self.state.rounding)

    def stop_as_impossible(self) -> NoReturn:
        """End the run with the proof that no assignment is feasible."""
        self._report_bound(math.inf)
        self.context.stop("impossible")

    def _report_bound(self, cost: float) -> None:
        is_maximised = self.context.problem.signs[0] < 0
        self.context.findings.update({"upper_bound": -cost} if is_maximised else {"lower_bound": cost})

    def check_proof(self) -> None:
        """Note whether the best so far meets the bound, and stop then, unless runners-up are wanted."""
        best = self.context.best
        if len(best) and best.violation[0] == 0 and best.cost[0] <= self.state.bound + self.state.rounding:
            self.context.findings["proved_optimal"] = True
            if self.context.top == 1:
                self.context.stop("proved")


def _fields(buckets: Buckets, order: Ints, partners: Ints) -> Fields:
    tables, *lists = buckets
    return tuple(tables), tuple(lists), order, partners


def in_place_of_worst(population: Population, newcomer: Population) -> Population:
    """The population, in its order, with one individual for its worst."""
    if len(population) == 1:
        return newcomer
    rows = np.arange(len(population))
    rows[population.order()[-1]] = len(population)
    return population.join(newcomer)[rows]
