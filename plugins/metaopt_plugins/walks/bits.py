"""Tabu search on bits, which evaluates only the flips whose outcome is in doubt."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Bools, Context, Floats, Ints, Operator, Population, Problem
from metaopt_plugins.walks.heights import Heights, with_best

MOST_BITS = 1000  # the model has a number for each pair
FIRST_VARIANCE = 1e-2  # of a coupling
LEAST_VARIANCE = 1e-5
LEARNING_RATE = 0.7  # of the variances
TRUST_MEMORY = 0.995
DOWNHILL_WEAR = 0.3  # the share of the penalty for wear that a flip downhill bears
TABU = 1e6  # a penalty
TINY = 1e-9


@dataclass(kw_only=True)
class Slopes(Heights):
    """For each bit, by how much the cost rises when it goes from 0 to 1 at the point x, in units of the first slopes.

    A slope was last measured at the bit's anchor. Each other bit that has changed since then has shifted it by their
    coupling, and has added that coupling's variance to its doubt.
    """

    x: Bools
    anchors: Bools  # a row for each bit
    measured: Floats
    shifts: Floats
    doubts: Floats
    couplings: Floats
    variances: Floats
    agreement: float = 1e-3  # running sums, whose ratio is the share of the forecast shifts that came true
    boldness: float = 1e-3

    def rises(self) -> Floats:
        """The expected rise on flipping each bit."""
        trust = min(max(self.agreement / self.boldness, 0), 1)
        slopes = self.measured + trust * self.shifts
        return np.where(self.x, -slopes, slopes)

    def flip(self, bit: int) -> None:
        self.x[bit] ^= True
        self.shifts += self.couplings[bit] if self.x[bit] else -self.couplings[bit]
        self.doubts += np.where(self.anchors[:, bit] == self.x[bit], -self.variances[bit], self.variances[bit])

    def learn(self, bit: int, rise: float) -> None:
        """Take in a measured flip. Its surprise is shared among the couplings by their variances (a Kalman step)."""
        slope = -rise if self.x[bit] else rise
        forecast = self.shifts.item(bit)
        change = slope - self.measured.item(bit)
        size = forecast**2 + change**2 + LEAST_VARIANCE
        self.agreement = TRUST_MEMORY * self.agreement + forecast * change / size
        self.boldness = TRUST_MEMORY * self.boldness + forecast**2 / size + 1e-12

        self.anchors[bit, bit] = self.x[bit]
        others = (self.anchors[bit] != self.x).nonzero()[0]
        if len(others):
            self._blame(bit, others, surprise=change - forecast)
        self.anchors[bit] = self.x
        self.measured[bit] = slope
        self.shifts[bit] = self.doubts[bit] = 0

    def _blame(self, bit: int, others: Ints, surprise: float) -> None:
        old = self.variances[bit, others]
        shares = old / old.sum()
        corrections = shares * np.where(self.x[others], surprise, -surprise)
        if abs(surprise) < TINY:  # none of them matters, or all are known
            new = (1 - LEARNING_RATE) * old
        else:
            new = old + LEARNING_RATE * (corrections**2 - shares * old)
        new = np.maximum(new, LEAST_VARIANCE)
        self.couplings[bit, others] = self.couplings[others, bit] = self.couplings[bit, others] + corrections
        self.variances[bit, others] = self.variances[others, bit] = new

        has_changed = self.anchors[others, bit] != self.x[bit]  # since each of the others was measured
        self.shifts[others] += has_changed * (corrections if self.x[bit] else -corrections)
        self.doubts[others] += has_changed * (new - old)


@dataclass(kw_only=True)
class Walk(Slopes):
    """The tabu search's point and memory."""

    genes: Floats  # of the point where it began
    unit: float  # of the slopes
    height: float  # at x
    flips: Floats  # of each bit, so far
    tabu_until: Ints
    ties: Floats | float = 0  # tiny penalties that settle them
    steps: int = 0
    record: float = np.inf  # the lowest height at which it has stood
    stalled: int = 0  # steps since then

    @classmethod
    def at(cls, genes: Floats, x: Bools, heights: Floats) -> Self:
        """From the height of x, followed by that of each of its neighbours."""
        n = len(x)
        rises = heights[1:] - heights[0]
        unit = float(np.abs(rises).mean()) or 1.0
        return cls(
            lowest=heights.min(),
            highest=heights.max(),
            x=x,
            anchors=np.tile(x, (n, 1)),
            measured=np.where(x, -rises, rises) / unit,
            shifts=np.zeros(n),
            doubts=np.zeros(n),
            couplings=np.zeros((n, n)),
            variances=FIRST_VARIANCE * (1 - np.eye(n)),
            genes=genes,
            unit=unit,
            height=heights.item(0),
            record=heights.item(0),
            flips=np.zeros(n),
            tabu_until=np.zeros(n, np.intp),
        )

    def is_known(self, bit: int) -> bool:
        """Whether the bit's slope was measured at this very point."""
        return self.doubts.item(bit) < LEAST_VARIANCE / 2


class TabuFlips(Operator):
    """Tabu search from the best individual, on the variables with two states (Glover 1989).

    Each step flips the best bit that was not flipped lately, even uphill. It remembers what each flip did and learns
    which bits interact, so a step takes a few evaluations, not one for each bit. It tries as many flips at once as
    the population has individuals.
    """

    tenure: float = Field(0.1, ge=0, le=1, description="The most steps that a bit stays tabu, as a share of the bits.")
    variety: float = Field(2, ge=0, le=100, description="The penalty on often flipped bits, in mean slopes.")
    optimism: float = Field(0.7, ge=0, le=10, description="Standard deviations by which a doubtful flip is favoured.")

    def refusal(self, problem: Problem) -> str | None:
        if not 0 < np.count_nonzero(problem.space.states == 2) <= MOST_BITS:
            return f"needs 1 to {MOST_BITS:,} variables with two states"
        return "needs one objective" if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        bits = (context.space.states == 2).nonzero()[0]
        if not len(bits):  # as when searching through a prior
            return population
        population = context.evaluate(population)
        walk = context.state_as(Walk, lambda: _first_walk(population, bits, context))

        chosen = self._walk_until_in_doubt(walk, len(population), context.rng)
        tried = context.evaluate(population.spawn(_neighbours(walk.genes, bits, walk.x, chosen)))
        rises = (walk.of(tried) - walk.height) / walk.unit
        for bit, rise in zip(chosen.tolist(), rises.tolist(), strict=True):
            walk.learn(bit, rise)
        best = rises.argmin()
        if rises.item(best) < -TINY and walk.tabu_until[chosen[best]] <= walk.steps:
            self._take(walk, chosen.item(best), rises.item(best), context.rng)
        return with_best(population, tried)

    def _walk_until_in_doubt(self, walk: Walk, count: int, rng: Generator) -> Ints:
        """Flip while the best flip is a measured one, and return the bits that are most worth measuring then."""
        for _ in range(len(walk.x) + 1):
            rises = walk.rises()
            scores = self._scores(walk, rises)
            hopes = scores - self.optimism * np.sqrt(np.abs(walk.doubts))
            bit = int(scores.argmin())
            if not walk.is_known(bit) and not walk.is_known(bit := int(hopes.argmin())):
                break
            self._take(walk, bit, rises.item(bit), rng)
        return np.array([bit]) if count == 1 else np.lexsort((hopes, walk.doubts < LEAST_VARIANCE / 2))[:count]

    def _take(self, walk: Walk, bit: int, rise: float, rng: Generator) -> None:
        walk.flip(bit)
        walk.height += rise * walk.unit
        walk.stalled += 1
        if walk.height < walk.record - TINY * walk.unit:
            walk.record = walk.height
            walk.stalled = 0
        walk.ties = 1e-6 * rng.random(len(walk.x))
        walk.steps += 1
        walk.flips[bit] += 1
        walk.tabu_until[bit] = walk.steps + 2 + int(rng.random() * self.tenure * len(walk.x))

    def _scores(self, walk: Walk, rises: Floats) -> Floats:
        """The rises, with penalties for tabu and for wear. A flip that leads to a new best has neither."""
        boredom = min(walk.stalled / len(rises), 1) ** 4  # wear counts only once the records have ceased
        wear = boredom * self.variety * np.abs(walk.measured).sum() / (walk.steps + len(rises)) * walk.flips
        penalties = np.where(rises < -TINY, DOWNHILL_WEAR * wear, wear) + TABU * (walk.tabu_until > walk.steps)
        is_record = rises < (walk.record - walk.height) / walk.unit - TINY
        return np.where(is_record, rises, rises + penalties) + walk.ties


def _first_walk(population: Population, bits: Ints, context: Context) -> Walk:
    """Measure every slope at the best individual."""
    best = population.fittest(1)
    x = best.genes[0, bits] > 0.5
    around = context.evaluate(best.spawn(_neighbours(best.genes, bits, x, np.arange(len(bits)))))
    return Walk.at(best.genes, x, Heights().of(best.join(around)))


def _neighbours(genes: Floats, bits: Ints, x: Bools, flipped: Ints) -> Floats:
    """The genes of x, with one of the bits flipped in each row."""
    rows = genes.repeat(len(flipped), axis=0)
    rows[:, bits] = 0.25 + 0.5 * (x ^ (np.arange(len(x)) == flipped[:, None]))
    return rows
