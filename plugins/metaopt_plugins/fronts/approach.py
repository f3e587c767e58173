"""Reaching a front in one place by single-objective methods, and taking the whole population along."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
from pydantic import Field

from metaopt import Bools, Context, Floats, Integer, Ints, Operator, Population, Real, Space
from metaopt_plugins.fronts.sorting import HUGE
from metaopt_plugins.moves.coordinate import CoordinateSearch
from metaopt_plugins.moves.quasi_newton import QuasiNewton

PROBES = 4  # on each axis, to see whether it trades objectives off
LEAST_EFFORT = 15  # evaluations per variable, below which the probes would cost too much of the share
NEGLIGIBLE = 1e-5  # a gain, in units of the first population's spread


@dataclass
class Way:
    """How far the approach has come."""

    best: Population  # of one
    weights: Floats  # of the objectives in the sum
    axes: Ints  # the genes that are searched
    last_gain: float  # the evaluations spent by then
    lines: dict[str, Any] = field(default_factory=dict)  # the state of the line searches
    is_over: bool = False


class Approach(Operator):
    """Optimize the variables that trade nothing off, in one individual, and give the result to all (Ma et al. 2016).

    A few probes along each axis show whether it moves along the front, or only towards it. On the latter kind the
    objectives agree, so their sum is minimised, by a quasi-Newton descent and by global line searches. Then every
    individual tries the values that were found; where neither it nor its trial dominates, both stay. Afterwards, and
    with one objective, this does nothing.
    """

    share: float = Field(0.4, gt=0, le=1, description="The run's progress at which it ends at the latest.")
    patience: int = Field(40, ge=1, description="It ends after so many evaluations per variable without a gain.")

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        if population.cost.ndim == 1:
            return population
        way = context.state_as(Way, lambda: self._set_out(population, context))
        if way.is_over:
            return population
        spent = context.spent
        view = SumView(context, way, way.lines)
        CoordinateSearch(coupled=60).step(view.best, cast(Context, view))
        is_gaining = spent < context.spent < way.last_gain + self.patience * len(way.axes)
        if is_gaining and context.progress < self.share:
            return population
        way.is_over = True
        genes = population.genes.copy()
        genes[:, way.axes] = way.best.genes[:, way.axes]
        trials = context.evaluate(population.moved(genes))
        is_better = trials.beats(population)
        is_different = ~is_better & ~population.beats(trials) & (trials.cost != population.cost).any(axis=1)
        return population.replaced(is_better, trials).join(trials[is_different])

    def _set_out(self, population: Population, context: Context) -> Way:
        """Choose the individual and the axes, and descend."""
        cost = population.cost.clip(-HUGE, HUGE)
        finite = cost[(np.abs(cost) < HUGE).all(axis=1)]
        spread = finite.std(axis=0) if len(finite) else np.zeros(cost.shape[1])
        weights = 1 / np.where(spread > 1 / HUGE, spread, 1)
        base = population[np.lexsort((cost @ weights, population.violation))[:1]]
        space = context.space
        axes = (space.real | space.discrete).nonzero()[0]
        is_affordable = self.share * context.remaining >= LEAST_EFFORT * len(axes) > 0
        axes = axes[_agree(base, axes, weights, context)] if is_affordable else axes[:0]
        way = Way(base, weights, axes, context.spent, is_over=not len(axes))
        if len(axes):
            view = SumView(context, way, {})
            QuasiNewton(share=self.share / 2, iterations=3 * len(axes) + 10).step(view.best, cast(Context, view))
            way.last_gain = context.spent
        return way


def _agree(base: Population, axes: Ints, weights: Floats, context: Context) -> Bools:
    """For each axis, whether the objectives change along it, and of any two probes one is as good in all."""
    genes = np.tile(base.genes, (len(axes), PROBES, 1))
    strata = np.arange(PROBES) + context.rng.random((len(axes), PROBES))
    genes[np.arange(len(axes)), :, axes] = strata / PROBES
    probes = context.evaluate(base.spawn(genes.reshape(-1, genes.shape[2])))
    scores = np.column_stack([probes.cost.clip(-HUGE, HUGE) * weights, probes.violation.clip(max=HUGE)])
    if probes.equalities is not None:  # to leave one is a loss, on whichever side
        equalities = np.nan_to_num(probes.equalities).clip(-HUGE, HUGE)
        scores = np.hstack([scores, equalities, -equalities])
    lines = scores.reshape(len(axes), PROBES, -1)
    differences = lines[:, :, None] - lines[:, None]
    is_better = differences < -1e-9
    is_traded = is_better.any(axis=3) & is_better.any(axis=3).mT
    return np.asarray(is_better[..., : len(weights)].any(axis=(1, 2, 3)) & ~is_traded.any(axis=(1, 2)))


class SumView:
    """A context for a single-objective operator: it sees only the way's axes, and the weighted sum of the costs."""

    def __init__(self, context: Context, way: Way, state: dict[str, Any]) -> None:
        self._context = context
        self._way = way
        self.state = state
        states = context.space.states[way.axes].tolist()
        self.space = Space({str(at): Integer(1, count) if count else Real(0, 1) for at, count in enumerate(states)})

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    @property
    def best(self) -> Population:
        return self._seen(self._way.best)

    def record(self, latest: int | None = None) -> Population:
        return self._seen(self._context.record(latest))

    def state_as[State](self, kind: type[State], create: Callable[[], State] | None = None) -> State:
        if not self.state:
            self.state.update(vars((create or kind)()))
        state = object.__new__(kind)
        state.__dict__ = self.state
        return state

    def evaluate(self, population: Population) -> Population:
        rows = population.pending.nonzero()[0]
        if not len(rows):
            return population
        way = self._way
        genes = way.best.genes.repeat(len(rows), axis=0)
        genes[:, way.axes] = population.genes[rows]
        scored = self._context.evaluate(way.best.spawn(genes))
        seen = self._seen(scored)
        leader = seen.order()[:1]
        old = self.best
        if seen[leader].beats(old)[0]:
            way.best = scored[leader]
            if seen[leader].beats(replace(old, cost=old.cost - NEGLIGIBLE))[0]:
                way.last_gain = self._context.spent
        return population.with_scores(rows, seen)

    def _seen(self, population: Population) -> Population:
        genes = population.genes[:, self._way.axes]
        return replace(population, genes=genes, cost=population.cost.clip(-HUGE, HUGE) @ self._way.weights)
