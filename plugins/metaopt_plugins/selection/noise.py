"""Selection under noise."""

from dataclasses import replace

import numpy as np

from metaopt import Context, Operator, Population


class ReEvaluate(Operator):
    """Evaluate everyone again and average over the repeats, so that luck with a noisy objective does not last."""

    def step(self, population: Population, context: Context) -> Population:
        known = context.evaluate(population)
        fresh = context.evaluate(replace(known, pending=np.ones(len(known), bool)))
        has_stayed = (known.recall("repeated_genes", known.genes) == known.genes).all(axis=1)
        repeats = 1 + np.where(has_stayed, known.recall("repeats", np.ones(len(known))), 1)
        mean = (known.cost.T * (1 - 1 / repeats) + fresh.cost.T / repeats).T  # transposed for several objectives
        return replace(fresh, cost=mean).remember(repeats=repeats, repeated_genes=known.genes)
