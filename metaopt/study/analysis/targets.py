"""The empirical distribution of the evaluations that runs need to reach a ladder of targets."""

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.study.analysis.outcomes import Outcomes
from metaopt.study.analysis.statistics import ROUNDING
from metaopt.study.execute.record import EVALUATIONS, VALUE

TARGETS = 41
MOST_DECADES = 10


def targets_reached(outcomes: Outcomes, stops: Floats, rows: list[int]) -> Floats:
    """For the optimizers in `rows`, the share of all pairs of a run and a target that are reached at each stop."""
    ladders = _targets(outcomes)
    shares = []
    for row in rows:
        runs = zip(outcomes.progress(row, EVALUATIONS, stops), ladders, strict=True)
        shares.append(np.mean([1 - ladder.searchsorted(costs) / len(ladder) for costs, ladder in runs], axis=0))
    return np.array(shares)


def _targets(outcomes: Outcomes) -> Floats:
    """For each seed, costs from the optimum up to the worst typical start, even in the logarithm of their gap."""
    best = _best_costs(outcomes)
    floor = outcomes.tolerance * outcomes.has_optimum + ROUNDING * np.abs(best).max()
    finest = np.inf
    widest = 0.0
    for histories in outcomes.histories:
        gaps = [outcomes.sign * run[:, VALUE] - least for run, least in zip(histories, best, strict=True) if len(run)]
        if gaps:
            every_gap = np.concatenate(gaps)
            finest = every_gap[every_gap > floor].min(initial=finest)
            widest = max(widest, float(np.median([gap[0] for gap in gaps])))
    steps = [floor]
    if finest < widest < np.inf:
        steps.extend(np.geomspace(max(finest, widest / 10**MOST_DECADES), widest, TARGETS - 1))
    return np.asarray(best[:, None] + steps)


def _best_costs(outcomes: Outcomes) -> Floats:
    """By seed, the optimum. Where it is unknown, the best finite cost that any run found stands in for it."""
    finite = np.where(np.isfinite(outcomes.costs), outcomes.costs, np.inf)
    found = finite.min(axis=0 if outcomes.problem.paired else None)
    return np.where(np.isfinite(outcomes.optima), outcomes.sign * outcomes.optima, np.nan_to_num(found, posinf=0))
