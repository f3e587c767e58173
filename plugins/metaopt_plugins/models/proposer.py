"""The choice of the next points, from the record alone."""

import numpy as np

from metaopt import Context, Floats, Ints, Population
from metaopt_plugins.models.campaign import Campaign
from metaopt_plugins.models.global_steps import GlobalSteps
from metaopt_plugins.models.local_steps import LocalSteps, due_region

REHEARSALS = (0.5, 0.5)  # the rates at which steps that are not taken fill an empty cache
GLOBAL_EVERY = 3  # steps, with discrete variables, whose other states a trust region does not reach


class Proposer:
    """All that the operators ask of the models, for one state of the record."""

    def __init__(self, context: Context) -> None:
        self._campaign = Campaign(context)

    def propose(self, count: int, opening: int) -> Floats:
        """The genes of `count` points. The first trust region begins after `opening` evaluations."""
        campaign = self._campaign
        under_way = len(campaign.pending)
        local = self._local_steps(opening, under_way + count)
        whole = GlobalSteps(campaign)
        has_learnt = False
        for to_come in reversed(range(count)):
            number = len(campaign.seen) + len(campaign.pending)
            choice = None
            if local and not (campaign.space.discrete.any() and number % GLOBAL_EVERY == 0):
                choice = local.choose()
                if not has_learnt:
                    local.learn()
                    has_learnt = True
            new = (whole.choose() if choice is None else choice)[None]
            if to_come:
                whole.assume(new)
                if local:
                    local.model.assume(new)
            campaign.pending = np.vstack([campaign.pending, new])
        return campaign.pending[under_way:]

    def most_trusted(self, count: int) -> Population:
        """The evaluated points with the best predictions."""
        return self._campaign.seen.population[GlobalSteps(self._campaign).trusted()[:count]]

    def by_promise(self, genes: Floats) -> Ints:
        """The rows of `genes`, the most promising first."""
        return GlobalSteps(self._campaign, gap=0).by_promise(genes)  # a population may be tighter than any gap

    def _local_steps(self, opening: int, at_once: int) -> LocalSteps | None:
        campaign = self._campaign
        for rate in REHEARSALS if campaign.cache.curvature is None else ():
            if region := due_region(campaign, opening, at_once):
                rehearsal = LocalSteps(campaign, region)
                rehearsal.choose()
                rehearsal.learn(rate)
        region = due_region(campaign, opening, at_once)
        return LocalSteps(campaign, region) if region else None
