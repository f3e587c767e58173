"""Steps over the whole box."""

from functools import cached_property

import numpy as np

from metaopt import Floats, Ints
from metaopt_plugins.models.acquisition import breach, expected_improvement, front_improvement, lower_bound, polish
from metaopt_plugins.models.campaign import Campaign, ranked
from metaopt_plugins.models.surrogate import Frame, Surrogate

CANDIDATES = 150  # drawn at random, and as many near the best points
FINALISTS = 20
OPTIMISM = 1  # standard deviations that are taken off a predicted cost
GAP = 0.01  # points that are nearer to each other say the same about the whole box
REACH = 0.2  # of a polish's first step


class GlobalSteps:
    """A model of the best points, and of the latest, so that the search does not return to them."""

    def __init__(self, campaign: Campaign, gap: float = GAP) -> None:
        self.campaign = campaign
        self.seen = campaign.seen
        self.gap = 0 if campaign.is_noisy else gap
        self.can_model = self.seen.usable.sum() > 1

    @cached_property
    def leaders(self) -> Ints:
        """The best usable rows, best first."""
        order = self.campaign.order()
        return order[self.seen.usable[order]][: 4 * self.campaign.most_points]

    @cached_property
    def model(self) -> Surrogate:
        most = self.campaign.most_points
        best = self.seen.distinct(self.leaders, self.gap, most // (10 if self.campaign.is_noisy else 2))
        latest = np.setdiff1d(np.arange(len(self.seen)), best)[::-1]
        rows = self.seen.distinct(np.concatenate([best, latest]), self.gap, most)
        return self.campaign.model(rows, Frame(self.seen.genes[best[0]]))

    def assume(self, genes: Floats) -> None:
        """Tell the model of new pending points, if it has been fitted."""
        if "model" in vars(self):
            self.model.assume(genes)

    def choose(self) -> Floats:
        """The most promising new point, or failing that, one far from all others."""
        campaign = self.campaign
        space = campaign.space
        uniform = self.seen.snapped(campaign.context.rng.random((CANDIDATES, space.dimension)))
        if not self.can_model:
            return self._farthest(uniform)
        model = self.model
        if campaign.has_front:
            parents = self.seen.genes[self.leaders[: max(5, min(len(self.leaders), campaign.most_points) // 3)]]
            loss = front_improvement(self._front(), OPTIMISM)
        else:
            parents = self.seen.genes[(self.trusted() if campaign.is_noisy else self.leaders)[:5]]
            loss = expected_improvement(campaign.target(model, parents[0]))

        finalists = ranked(model, loss, np.vstack([uniform, self._near(parents)]))[:FINALISTS]
        if space.discrete.any() or campaign.has_front:  # where a polish does little
            finalists = ranked(model, loss, np.vstack([finalists, self._near(finalists[:3])]))[:FINALISTS]
        if len(campaign.numeric):
            genes, _ = polish(model, loss, finalists[0], REACH * np.eye(space.dimension)[campaign.numeric])
            finalists = np.vstack([campaign.rounded(model, loss, genes, REACH), finalists])
        choice = campaign.best_new(model, loss, finalists, self.gap)  # the model would not learn from a nearer point
        return self._farthest(uniform) if choice is None else choice

    def trusted(self) -> Ints:
        """The usable rows, from the best prediction to the worst."""
        rows = np.flatnonzero(self.seen.usable)
        if not self.can_model:
            return rows
        forecast = self.model.forecast(self.seen.genes[rows])
        return rows[np.lexsort((forecast.cost[:, 0], breach(forecast)))]

    def by_promise(self, genes: Floats) -> Ints:
        """The rows of `genes`, the most promising first, and those that have been evaluated last."""
        if not self.can_model:
            return np.arange(len(genes))
        genes = self.seen.snapped(genes)
        loss = front_improvement(self._front(), OPTIMISM) if self.campaign.has_front else lower_bound(OPTIMISM)
        forecast = self.model.forecast(genes)
        tried = {row.tobytes() for row in self.seen.genes}
        is_tried = np.array([row.tobytes() in tried for row in genes])
        return np.lexsort((loss(forecast), breach(forecast), is_tried))

    def _front(self) -> Floats:
        """The costs of the best front, with those predicted for the pending points."""
        violation = self.seen.population.violation[self.leaders]
        cost = self.model.scaled(self.seen.cost[self.leaders[violation == violation.min()]])
        cost = np.vstack([cost, self.model.forecast(self.campaign.pending).cost])
        dominates = (cost[:, None] <= cost).all(axis=2) & (cost[:, None] < cost).any(axis=2)
        return cost[~dominates.any(axis=0)]

    def _near(self, parents: Floats) -> Floats:
        """Variations of the parents: a few discrete genes changed, and the numeric ones shaken at random scales."""
        space = self.campaign.space
        rng = self.campaign.context.rng
        genes = parents[rng.integers(len(parents), size=CANDIDATES)]
        changed = space.discrete & (rng.random(genes.shape) < min(1.5 / space.dimension, 0.5))
        genes = space.perturb(genes, changed, rng)
        shake = rng.standard_normal(genes.shape) * 0.3 * 0.03 ** rng.random((CANDIDATES, 1))
        return self.seen.snapped((genes + shake * ~space.categorical).clip(0, 1))

    def _farthest(self, candidates: Floats) -> Floats:
        """The candidate that is farthest from all that has been tried, of those that keep the preconditions best."""
        tried = np.vstack([self.seen.genes, self.campaign.pending])
        squared = (candidates**2).sum(axis=1)[:, None] + (tried**2).sum(axis=1) - 2 * candidates @ tried.T
        excess = np.maximum(self.seen.preconditions(candidates), 0).sum(axis=1)
        return np.asarray(candidates[np.lexsort((-squared.min(axis=1, initial=np.inf), excess))[0]])
