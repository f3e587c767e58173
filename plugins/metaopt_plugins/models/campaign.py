"""What is known when points are chosen, and the parts that every way of choosing them shares."""

import numpy as np

from metaopt import Context, Floats, Ints
from metaopt_plugins.models.acquisition import STRICT, Loss, breach, polish
from metaopt_plugins.models.cache import Cache
from metaopt_plugins.models.observations import Observations
from metaopt_plugins.models.surrogate import Frame, Surrogate

MOST_POINTS = 100  # in a model, or 3 per variable if that is more
LENIENT = 10  # the price of breaking a limit for a candidate that is yet to be polished


class Campaign:
    """The record, and the points whose results are pending: those under way, and those chosen for the same batch."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.space = context.space
        self.seen = Observations(context)
        self.cache = context.state_as(Cache)
        self.pending = self.seen.snapped(context.under_way)
        self.numeric = np.flatnonzero(~self.space.categorical)
        self.most_points = max(MOST_POINTS, 3 * self.space.dimension)
        self.is_noisy = context.problem.repeats > 1
        self.has_front = context.problem.objectives > 1

    def merit(self) -> Floats:
        """For each row of the record, its cost plus the price of the limits that it breaks."""
        penalty = self.cache.penalty
        return self.seen.merit(self.seen.usual_penalty() if penalty is None else penalty)

    def order(self) -> Ints:
        """The rows of the record, best first."""
        if not self.has_front:
            return self.merit().argsort(kind="stable")
        order = self.seen.population.order()
        return order[np.argsort(~self.seen.usable[order], kind="stable")]

    def model(self, rows: Ints, frame: Frame, caution: float = 0) -> Surrogate:
        """A surrogate of these rows, which expects nothing new near the pending points."""
        model = Surrogate(self.seen, rows, frame, self.context, caution, self.cache.parameters)
        model.assume(self.pending[-self.most_points :])
        return model

    def target(self, model: Surrogate, genes: Floats) -> float:
        """The cost to improve on: that of a point, or of a pending point that is predicted to be better."""
        forecast = model.forecast(np.vstack([genes, self.pending]))
        breaches = breach(forecast)
        return float(forecast.cost[breaches <= breaches[0] + 1e-6, 0].min())

    def rounded(self, model: Surrogate, loss: Loss, genes: Floats, radius: float) -> Floats:
        """The point with its ordered genes rounded, and its real ones polished again within `radius` to suit them."""
        snapped: Floats = self.seen.snapped(genes[None])[0]
        if not self.space.real.any() or np.array_equal(snapped, genes):
            return snapped
        axes = radius * np.eye(self.space.dimension)[self.space.real]
        return polish(model, loss, snapped, axes, (np.zeros(len(axes)), np.eye(len(axes)))).genes

    def best_new(self, model: Surrogate, loss: Loss, candidates: Floats, gap: float = 0) -> Floats | None:
        """The best candidate that keeps the preconditions and lies beyond `gap` of all that was tried.

        With noise, a repeat is new too.
        """
        tried = self.pending if self.is_noisy else np.vstack([self.seen.genes, self.pending])
        candidates = ranked(model, loss, candidates, STRICT)
        allowed = candidates[(self.seen.preconditions(candidates) <= 0).all(axis=1)]
        new = (genes for genes in allowed if np.linalg.norm(tried - genes, axis=1).min(initial=1) > max(gap, 1e-15))
        return next(new, None)


def ranked(model: Surrogate, loss: Loss, candidates: Floats, price: float = LENIENT) -> Floats:
    """The candidates by their loss plus the price of their worst breach of a limit."""
    forecast = model.forecast(candidates)
    return candidates[np.argsort(loss(forecast) + price * breach(forecast), kind="stable")]
