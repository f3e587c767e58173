"""The choice of the next points, from the record alone."""

import numpy as np

from metaopt import Context, Floats, Ints, Population
from metaopt_plugins.models.acquisition import (
    STRICT,
    Loss,
    breach,
    expected_improvement,
    front_improvement,
    lower_bound,
    polish,
)
from metaopt_plugins.models.cache import Cache
from metaopt_plugins.models.observations import Observations
from metaopt_plugins.models.region import Region, trust_region
from metaopt_plugins.models.surrogate import Frame, Surrogate

MOST_POINTS = 100  # in a model, or 3 per variable if that is more
CANDIDATES = 300
OPTIMISM = 1
EARLY = 1
CAUTION = 0.3
METRIC_RATE = 0.1
MOST_CONDITION = 1e3
PENALTY_DECAY = 0.9
REHEARSALS = 3
GLOBAL_EVERY = 3


class Proposer:
    """Proposes points for one state of the record."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.space = context.space
        self.seen = Observations(context)
        self.cache = context.state_as(Cache)
        self.numeric = np.flatnonzero(~self.space.categorical)
        self.most_points = max(MOST_POINTS, 3 * self.space.dimension)
        self.is_noisy = context.problem.repeats > 1
        self.pending = self.seen.snapped(context.under_way)
        self.whole: Surrogate | None = None

    def propose(self, count: int, opening: int) -> Floats:
        """The genes of up to `count` new points. The first trust region begins after `opening` evaluations."""
        self.opening = opening
        self.count = count
        already = len(self.pending)
        region = self._region()
        if region and self.cache.curvature is None:
            for _ in range(REHEARSALS):
                self._local_step(region, self._local_model(region))
                if not (region := self._region()):
                    break
        local = self._local_model(region) if region else None
        for _ in range(self.count):
            choice = self.pending[:0]
            is_global_turn = self.space.discrete.any() and (len(self.seen) + len(self.pending)) % GLOBAL_EVERY == 0
            if region and local and not is_global_turn:
                choice = self._local_step(region, local)
            if not len(choice):
                choice = self._global_step()
            self.pending = np.vstack([self.pending, choice])
            if len(self.pending) < already + self.count:
                for model in filter(None, (local, self.whole)):
                    model.assume(choice)
        return self.pending[already:]

    def merit(self) -> Floats:
        if self.cache.penalty is None:
            return self.seen.merit(self.seen.usual_penalty())
        return self.seen.merit(self.cache.penalty)

    def metric(self) -> Floats:
        metric = np.eye(self.space.dimension)
        if self.cache.curvature is not None:
            values, vectors = np.linalg.eigh(self.cache.curvature)
            metric[np.ix_(self.numeric, self.numeric)] = vectors * np.sqrt(values) @ vectors.T
        return metric

    def _region(self) -> Region | None:
        seen = self.seen
        if self.is_noisy or self.context.problem.objectives > 1 or not len(self.numeric) or seen.usable.sum() < 3:
            return None
        at_once = self.count + len(self.context.under_way)
        return trust_region(self._positions(self.metric()), self.merit(), self.opening, at_once)

    def _positions(self, metric: Floats) -> Floats:
        """The record in the metric, with the labels of a category far apart."""
        return self.seen.genes @ metric * np.where(self.space.categorical, self.space.states, 1)

    def _local_model(self, region: Region) -> Surrogate:
        seen = self.seen
        n = self.space.dimension
        frame = Frame(seen.genes[region.centre], self.metric())
        offsets = frame.of(seen.genes)
        offsets[:, self.space.categorical] = 0.5 * (offsets[:, self.space.categorical] != 0)
        nearest = (offsets * offsets).sum(axis=1).argsort(kind="stable")
        count = min((n + 1) * (n + 2) // 2 + 2 * n + 2, self.most_points)
        usable = nearest[seen.usable[nearest]][:count]
        reach = np.flatnonzero(nearest == usable[-1])[0]
        failed = nearest[:reach][~seen.usable[nearest[:reach]]][: count // 2]
        model = Surrogate(seen, np.concatenate([usable, failed]), frame, self.context, CAUTION, self.cache.parameters)
        model.assume(self.pending[: self.most_points])
        return model

    def _local_step(self, region: Region, model: Surrogate) -> Floats:
        """The most promising new point in the trust region, if there is one."""
        rng = self.context.rng
        centre = model.frame.centre
        assert model.frame.metric is not None
        to_ball = model.frame.metric / region.radius
        axes = np.linalg.inv(to_ball)[self.numeric]
        is_first = not len(self.pending)
        loss = lower_bound(OPTIMISM) if is_first else expected_improvement(self._target(model, centre))

        directions = rng.standard_normal((CANDIDATES // 5, len(axes)))
        directions *= rng.random((len(directions), 1)) / np.linalg.norm(directions, axis=1, keepdims=True)
        candidates = self.seen.snapped((centre + directions @ axes).clip(0, 1))
        start = centre if is_first else self._ranked(model, loss, candidates, price=10)[0]
        polished = polish(model, loss, start, axes, ((start - centre) @ to_ball, axes @ to_ball))
        if len(self.pending) == len(self.context.under_way):
            self._learn(model, region, axes, polished.multipliers)
        return self._best_new(model, loss, self._rounded(model, loss, polished.genes, region.radius), candidates)

    def _learn(self, model: Surrogate, region: Region, axes: Floats, multipliers: Floats) -> None:
        """Move the penalties towards twice the multipliers, and the metric towards the model's curvature."""
        cache = self.cache
        seen = self.seen
        limits = seen.limits.shape[1]
        if limits:
            usual = model.cost_unit / model.limit_units
            wanted = np.clip(2 * multipliers[:limits], 0.1, 1e3) * usual
            old = wanted if cache.penalty is None else cache.penalty
            cache.penalty = np.maximum(wanted, PENALTY_DECAY * old + (1 - PENALTY_DECAY) * wanted)

        n = len(axes)
        if cache.curvature is None:
            cache.curvature = np.eye(n)
        if not EARLY and (seen.usable.sum() < (n + 1) * (n + 2) // 2 or (n + 1) * (n + 2) // 2 > self.most_points):
            return
        step = 0.03 * axes
        first, second = np.triu_indices(n)
        corners = np.vstack([step[first] + step[second], step[first] - step[second]])
        forecast = model.forecast(model.frame.centre + np.vstack([corners, -corners]))
        plus, minus = (forecast.cost[:, 0] + forecast.limits @ multipliers).reshape(2, 2, -1).sum(axis=0)
        hessian = np.zeros((n, n))
        hessian[first, second] = hessian[second, first] = plus - minus
        to_axes = np.linalg.inv(axes[:, self.numeric])
        values, vectors = np.linalg.eigh(to_axes @ hessian @ to_axes.T)
        if not (largest := np.abs(values).max()) > 0:
            return
        values = np.maximum(np.abs(values) / largest, 1 / MOST_CONDITION)
        blend = (1 - METRIC_RATE) * cache.curvature + METRIC_RATE * _unit_volume(vectors * values @ vectors.T)
        cache.curvature = _unit_volume(blend)

    def global_model(self) -> Surrogate:
        """A model over the whole box: of the best points, and of the latest, so that it does not return to them."""
        if self.whole is None:
            seen = self.seen
            order = self.order()
            rows = order
            if not self.is_noisy:
                rows = seen.distinct(order, 0.01, self.most_points)
            if len(order) > self.most_points:
                best = rows[: self.most_points // (10 if self.is_noisy else 2)]
                latest = np.setdiff1d(np.arange(len(seen))[-4 * self.most_points :], best)[::-1]
                rows = seen.distinct(np.concatenate([best, latest]), 0.01 * (not self.is_noisy), self.most_points)
            frame = Frame(seen.genes[order[0]])
            self.whole = Surrogate(seen, rows, frame, self.context, 0, self.cache.parameters)
            self.whole.assume(self.pending[: self.most_points])
        return self.whole

    def order(self) -> Ints:
        """The rows of the record, best first."""
        if self.context.problem.objectives == 1:
            return self.merit().argsort(kind="stable")
        order = self.seen.population.order()
        return order[np.argsort(~self.seen.usable[order], kind="stable")]

    def most_trusted(self, count: int) -> Population:
        """The evaluated points with the best predictions."""
        rows = np.flatnonzero(self.seen.usable)
        if len(rows) > 1:
            forecast = self.global_model().forecast(self.seen.genes[rows])
            rows = rows[np.lexsort((forecast.cost[:, 0], breach(forecast)))]
        return self.seen.population[rows[:count]]

    def by_promise(self, genes: Floats) -> Ints:
        """The rows of `genes`, the most promising first, and those that have been evaluated last."""
        if self.seen.usable.sum() < 2:
            return np.arange(len(genes))
        genes = self.seen.snapped(genes)
        order = self.order()
        best = order[: self.most_points]
        latest = np.arange(len(self.seen))[-self.most_points // 4 :]
        rows = np.union1d(best[: -len(latest)] if len(order) > len(best) else best, latest)
        model = Surrogate(self.seen, rows, Frame(self.seen.genes[order[0]]), self.context, 0, self.cache.parameters)
        model.assume(self.pending[: self.most_points])
        loss = lower_bound(OPTIMISM)
        if self.context.problem.objectives > 1:
            loss = front_improvement(self._front(model, best[self.seen.usable[best]]), OPTIMISM)
        forecast = model.forecast(genes)
        tried = {row.tobytes() for row in self.seen.genes}
        return np.lexsort((loss(forecast), breach(forecast), [row.tobytes() in tried for row in genes]))

    def _global_step(self) -> Floats:
        """The most promising new point in the whole box, if there is one."""
        seen = self.seen
        uniform = seen.snapped(self.context.rng.random((CANDIDATES, self.space.dimension)))
        if seen.usable.sum() < 2:
            return self._farthest(uniform)
        model = self.global_model()
        leaders = self.order()[: self.most_points]
        leaders = leaders[seen.usable[leaders]]
        if self.context.problem.objectives > 1:
            loss = front_improvement(self._front(model, leaders), OPTIMISM)
            parents = seen.genes[leaders[: max(5, len(leaders) // 3)]]
        else:
            parents = seen.snapped(self.most_trusted(5).genes) if self.is_noisy else seen.genes[leaders[:5]]
            loss = expected_improvement(self._target(model, parents[0]))

        candidates = np.vstack([uniform[: CANDIDATES // 2], self._near(parents, CANDIDATES // 2)])
        candidates = self._ranked(model, loss, candidates, price=10)
        if self.space.discrete.any() or self.context.problem.objectives > 1:
            candidates = np.vstack([candidates[:20], self._near(candidates[:3], CANDIDATES // 3)])
            candidates = self._ranked(model, loss, candidates, price=10)
        best = candidates[:1]
        if len(self.numeric):
            axes = 0.2 * np.eye(self.space.dimension)[self.numeric]
            best = self._rounded(model, loss, polish(model, loss, candidates[0], axes).genes, 0.2)
        choice = self._best_new(model, loss, best, candidates[:20])
        return choice if len(choice) else self._farthest(uniform)

    def _target(self, model: Surrogate, genes: Floats) -> float:
        """The cost to improve on: that of a point, or of a pending point that is predicted to be better."""
        forecast = model.forecast(np.vstack([genes, self.pending]))
        return float(forecast.cost[breach(forecast) <= breach(forecast)[0] + 1e-6, 0].min())

    def _front(self, model: Surrogate, leaders: Ints) -> Floats:
        """The costs of the best front, with those predicted for the pending points."""
        violation = self.seen.population.violation[leaders]
        cost = model.scaled(self.seen.cost[leaders[violation == violation.min()]])
        cost = np.vstack([cost, model.forecast(self.pending).cost])
        is_dominated = ((cost[:, None] <= cost).all(axis=2) & (cost[:, None] < cost).any(axis=2)).any(axis=0)
        return cost[~is_dominated]

    def _near(self, parents: Floats, count: int) -> Floats:
        """Variations of the parents: a few discrete genes changed, and the numeric ones shaken."""
        rng = self.context.rng
        genes = parents[rng.integers(len(parents), size=count)]
        changed = self.space.discrete & (rng.random(genes.shape) < 1.5 / self.space.dimension)
        genes = self.space.perturb(genes, changed, rng)
        shake = rng.standard_normal(genes.shape) * 0.3 * 0.03 ** rng.random((count, 1))
        return self.seen.snapped((genes + shake * ~self.space.categorical).clip(0, 1))

    def _rounded(self, model: Surrogate, loss: Loss, genes: Floats, radius: float) -> Floats:
        """The point with its ordered genes rounded, and its real ones polished again to suit them."""
        snapped = self.seen.snapped(genes[None])
        if not self.space.real.any() or np.array_equal(snapped[0], genes):
            return snapped
        axes = radius * np.eye(self.space.dimension)[self.space.real]
        return polish(model, loss, snapped[0], axes, (np.zeros(len(axes)), np.eye(len(axes)))).genes[None]

    def _ranked(self, model: Surrogate, loss: Loss, candidates: Floats, price: float) -> Floats:
        forecast = model.forecast(candidates)
        return candidates[np.argsort(loss(forecast) + price * breach(forecast), kind="stable")]

    def _best_new(self, model: Surrogate, loss: Loss, polished: Floats, candidates: Floats) -> Floats:
        """The polished point or a better candidate, as one row; none if all have been tried."""
        tried = self.pending if self.is_noisy else np.vstack([self.seen.genes, self.pending])
        ranked = self._ranked(model, loss, np.vstack([polished, candidates]), STRICT)
        for genes in ranked[(self.seen.preconditions(ranked) <= 0).all(axis=1)]:
            if np.abs(tried - genes).max(axis=1).min(initial=1) > 1e-15:
                return np.asarray(genes[None])
        return candidates[:0]

    def _farthest(self, candidates: Floats) -> Floats:
        """The candidate that is farthest from all that has been tried."""
        tried = np.vstack([self.seen.genes, self.pending])
        squared = (candidates**2).sum(axis=1)[:, None] + (tried**2).sum(axis=1) - 2 * candidates @ tried.T
        excess = np.maximum(self.seen.preconditions(candidates), 0).sum(axis=1)
        return candidates[np.lexsort((-squared.min(axis=1, initial=np.inf), excess))[:1]]


def _unit_volume(matrix: Floats) -> Floats:
    return np.asarray(matrix / np.exp(np.linalg.slogdet(matrix)[1] / len(matrix)))
