"""Steps in a trust region, whose shape follows the curvature of the objective."""

import numpy as np

from metaopt import Floats, Ints
from metaopt_plugins.models.acquisition import expected_improvement, lower_bound, polish
from metaopt_plugins.models.campaign import Campaign, ranked
from metaopt_plugins.models.region import Region, trust_region
from metaopt_plugins.models.surrogate import Frame

CANDIDATES = 60
OPTIMISM = 1  # standard deviations that are taken off a predicted cost
CAUTION = 0.3  # and that are added to a predicted limit
METRIC_RATE = 0.1  # the weight of one step's curvature in the metric
MOST_CONDITION = 1e3
MOST_CURVED = 30  # variables for which the curvature is worth its time
PENALTY_DECAY = 0.9


def due_region(campaign: Campaign, opening: int, at_once: int) -> Region | None:
    """The trust region that the record calls for, or None if the next step is one over the whole box."""
    seen = campaign.seen
    space = campaign.space
    if campaign.is_noisy or campaign.has_front or not len(campaign.numeric) or seen.usable.sum() < 3:
        return None
    positions = seen.genes @ _metric(campaign) * np.where(space.categorical, space.states, 1)  # labels lie far apart
    return trust_region(positions, campaign.merit(), opening, at_once)


class LocalSteps:
    """A model of the points that are nearest to a region's centre. Categories stay as they are there."""

    def __init__(self, campaign: Campaign, region: Region) -> None:
        self.campaign = campaign
        self.radius = region.radius
        self.centre = campaign.seen.genes[region.centre]
        metric = _metric(campaign)
        frame = Frame(self.centre, metric)
        self.model = campaign.model(self._nearest(frame), frame, CAUTION)
        self.to_ball = metric / region.radius
        self.axes = np.linalg.inv(self.to_ball)[campaign.numeric]  # of the region, as steps of the genes
        self.multipliers = np.zeros(0)  # of the limits, at the last choice

    def choose(self) -> Floats | None:
        """The most promising new point. Beside pending ones, expected improvement keeps it away from them."""
        campaign = self.campaign
        model = self.model
        rng = campaign.context.rng
        inside = rng.standard_normal((CANDIDATES, len(self.axes)))
        inside *= rng.random((CANDIDATES, 1)) / np.linalg.norm(inside, axis=1, keepdims=True)
        candidates = campaign.seen.snapped((self.centre + inside @ self.axes).clip(0, 1))
        loss = lower_bound(OPTIMISM)
        start = self.centre
        if len(campaign.pending):
            loss = expected_improvement(campaign.target(model, self.centre))
            start = ranked(model, loss, candidates)[0]
        ball = ((start - self.centre) @ self.to_ball, self.axes @ self.to_ball)
        genes, self.multipliers = polish(model, loss, start, self.axes, ball)
        polished = campaign.rounded(model, loss, genes, self.radius)
        return campaign.best_new(model, loss, np.vstack([polished, candidates]))

    def learn(self, rate: float = METRIC_RATE) -> None:
        """After a choice, move the penalties towards twice its multipliers, and the metric towards the curvature."""
        cache = self.campaign.cache
        seen = self.campaign.seen
        multipliers = np.minimum(self.multipliers[: seen.limits.shape[1]], 500)
        wanted = np.maximum(2 * multipliers * self.model.cost_unit / self.model.limit_units, seen.usual_penalty() / 100)
        old = wanted if cache.penalty is None else cache.penalty
        cache.penalty = np.maximum(wanted, PENALTY_DECAY * old + (1 - PENALTY_DECAY) * wanted)

        if cache.curvature is None:
            cache.curvature = np.eye(len(self.axes))
        if len(self.axes) > MOST_CURVED:
            return
        values, vectors = np.linalg.eigh(self._hessian())
        if (largest := np.abs(values).max()) > 0:
            values = np.maximum(np.abs(values) / largest, 1 / MOST_CONDITION)
            curvature = _unit_volume(vectors * values @ vectors.T)
            cache.curvature = _unit_volume((1 - rate) * cache.curvature + rate * curvature)

    def _hessian(self) -> Floats:
        """Of the model's Lagrangian in the numeric genes, up to a factor."""
        step = 0.03 * self.axes
        first, second = np.triu_indices(len(step))
        corners = np.vstack([step[first] + step[second], step[first] - step[second]])
        forecast = self.model.forecast(self.centre + np.vstack([corners, -corners]))
        lagrangian = forecast.cost[:, 0] + forecast.limits @ self.multipliers
        along, across = lagrangian.reshape(2, 2, -1).sum(axis=0)
        hessian = np.zeros((len(step), len(step)))
        hessian[first, second] = hessian[second, first] = along - across
        to_axes = np.linalg.inv(self.axes[:, self.campaign.numeric])
        return np.asarray(to_axes @ hessian @ to_axes.T)

    def _nearest(self, frame: Frame) -> Ints:
        """A few more usable rows than determine a quadratic, and the failed ones among them."""
        seen = self.campaign.seen
        space = self.campaign.space
        n = space.dimension
        count = min((n + 1) * (n + 2) // 2 + 2 * n + 2, self.campaign.most_points)
        offsets = frame.of(seen.genes)
        offsets[:, space.categorical] = 0.5 * (offsets[:, space.categorical] != 0)
        nearest = (offsets * offsets).sum(axis=1).argsort(kind="stable")
        nearest = nearest[: np.searchsorted(seen.usable[nearest].cumsum(), count) + 1]
        is_usable = seen.usable[nearest]
        return np.concatenate([nearest[is_usable], nearest[~is_usable][: count // 2]])


def _metric(campaign: Campaign) -> Floats:
    """The root of the curvature, widened to all genes."""
    metric = np.eye(campaign.space.dimension)
    if campaign.cache.curvature is not None:
        values, vectors = np.linalg.eigh(campaign.cache.curvature)
        metric[np.ix_(campaign.numeric, campaign.numeric)] = vectors * np.sqrt(values) @ vectors.T
    return metric


def _unit_volume(matrix: Floats) -> Floats:
    return np.asarray(matrix / np.exp(np.linalg.slogdet(matrix)[1] / len(matrix)))
