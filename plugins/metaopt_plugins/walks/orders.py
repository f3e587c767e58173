"""Annealing on a permutation, which learns the problem's structure and evaluates only the moves that may pass."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Ints, Operator, Population, Problem
from metaopt_plugins.walks.heights import Heights, with_best

MOST_ITEMS = 300  # each model has a number for each pair
VIEWS = 4  # neighbours, successors, precedence and places
PROBES = 32  # random moves that are remembered, for the unit of the temperature
PROBE_EVERY = 50  # evaluations


@dataclass(kw_only=True)
class Chain(Heights):
    """The walk's point, and for each of the `VIEWS` a linear model of what a move does to the cost."""

    point: Population
    order: Ints  # the point's items
    weights: Floats  # a row for each view
    variances: Floats  # of the weights, in units of the view's scale
    scales: Floats
    errors: Floats  # a running mean of each view's
    successes: Floats  # for each kind of move, running counts of those that went down and of all
    probes: Floats  # the sizes of the latest random moves' changes
    unit: float = 0
    count: int = 0  # of evaluated moves

    @classmethod
    def at(cls, point: Population, block: slice) -> Self:
        order = point.genes[0, block].argsort(kind="stable")
        shape = (VIEWS, len(order) * (len(order) + 3))
        return cls(
            point=point,
            order=order,
            weights=np.zeros(shape),
            variances=np.ones(shape),
            scales=np.zeros(VIEWS),
            errors=np.zeros(VIEWS),
            successes=np.ones((2, 3)),
            probes=np.empty(0),
        )

    def probe(self, rises: Floats) -> None:
        """Take the unit of the temperature from the smaller of the changes that random moves make."""
        self.probes = np.append(self.probes, np.abs(rises[rises != 0]))[-PROBES:]
        if len(self.probes):
            self.unit = np.sort(self.probes).item(len(self.probes) // 3)


class ScreenedAnnealing(Operator):
    """Anneal the best individual's longest permutation by swaps, insertions and reversals, and learn which pay.

    Four linear models forecast each move: from neighbours, from successors, from precedence and from places. The one
    that has lately been the most accurate screens the moves, and only those that may be accepted are evaluated. It
    tries as many at once as the population has individuals. Give the temperature a falling schedule.
    """

    temperature: float = Field(0.05, gt=0, le=100, description="As a multiple of a small random move's change.")
    screened: int = Field(20, ge=1, le=1000, description="The most moves that are forecast for one evaluation.")
    optimism: float = Field(1, ge=0, le=10, description="Standard deviations by which a doubtful move is favoured.")

    def refusal(self, problem: Problem) -> str | None:
        if not 0 < max((block.stop - block.start for block in problem.space.permutations), default=0) <= MOST_ITEMS:
            return f"needs a permutation of at most {MOST_ITEMS} items"
        return "needs one objective" if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        if not context.space.permutations:  # as when searching through a prior
            return population
        with context.untimed():
            from metaopt_plugins.walks import order_kernels as kernels
        population = context.evaluate(population)
        block = max(context.space.permutations, key=lambda block: block.stop - block.start)
        chain = context.state_as(Chain, lambda: Chain.at(population.fittest(1), block))
        model = (chain.weights, chain.variances, chain.scales, chain.errors, chain.successes)
        count = len(population)
        is_probe = chain.count < PROBES or chain.count // count % PROBE_EVERY == 0

        draws = context.rng.random((count, 1 if is_probe else self.screened, 4))
        temperature = self.temperature * chain.unit
        moves, allowances, keys = kernels.propose(chain.order, *model, draws, temperature, self.optimism)
        genes = chain.point.genes.repeat(count, axis=0)
        genes[:, block] = keys
        tried = context.evaluate(population.spawn(genes))

        rises = chain.of(tried) - chain.of(chain.point)
        kernels.learn(chain.order, *model, moves, rises, chain.count)
        chain.count += count
        if is_probe:
            chain.probe(rises)
        row = int((rises - allowances).argmin())
        if rises.item(row) <= allowances.item(row):
            chain.point = tried if count == 1 else tried[row : row + 1]
            chain.order = keys[row].argsort()
        return with_best(population, tried)
