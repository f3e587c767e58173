"""Global line searches along the axes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Bools, Context, Floats, Ints, Operator, Population, Problem

LINES_AT_ONCE = 100
INNER_POINTS = 3  # on each line, after its two ends
RESOLUTION = 1e-10
AMBITION = 3e-3  # the gain that STEP looks for, as a share of a line's height


@dataclass
class Lines:
    """The lines along the axes through one point, with a row of `x` and `y` for each."""

    axes: Ints
    waiting: Ints  # the axes whose turn comes next
    x: Floats  # the positions that are known, in order
    y: Floats  # how much worse than the base they are
    base: Population | None = None  # None when the lines are to be drawn anew
    is_coupled: bool = False  # whether gains on different lines have failed to add up
    has_given_up: bool = False

    @classmethod
    def undrawn(cls) -> Self:
        """The state before the first lines."""
        return cls(axes=np.empty(0, np.intp), waiting=np.empty(0, np.intp), x=np.empty(0), y=np.empty(0))

    def draw(self, base: Population, rng: Generator) -> Population:
        """Begin the next lines through `base`, and return it."""
        if not len(self.waiting):
            self.waiting = rng.permutation(base.genes.shape[1])
        self.axes, self.waiting = np.split(self.waiting, [LINES_AT_ONCE])
        self.x = base.genes[0, self.axes, None]
        self.y = np.zeros((len(self.axes), 1))
        self.base = base
        self.is_coupled = False
        return base

    def add(self, positions: Floats, rises: Floats) -> None:
        """Take in one more point on each line."""
        x = np.column_stack([self.x, positions])
        y = np.column_stack([self.y, rises])
        order = x.argsort(axis=1, kind="stable")
        self.x = np.take_along_axis(x, order, axis=1)
        self.y = np.take_along_axis(y, order, axis=1)


class CoordinateSearch(Operator):
    """Search the whole of every axis through the best individual, and combine the best of each (Brent-STEP).

    Each generation adds one point to each line: at the vertex of a promising parabola, or in the gap that could
    most easily hide a better value (Baudiš and Pošík 2015). Where the gains add up, the problem is separable, and
    this finds its global optimum. Where they do not, the lines are drawn anew through the best point.
    """

    points: int = Field(200, ge=8, le=2000, description="The most points on a line of a separable problem.")
    coupled: int = Field(12, ge=0, le=2000, description="The same where variables interact; 0 gives up there.")

    def refusal(self, problem: Problem) -> str | None:
        return "needs one objective" if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        lines = context.state_as(Lines, Lines.undrawn)
        if lines.has_given_up:
            return population
        is_best = population.ranks() == 0
        base = lines.base or lines.draw(population[is_best], context.rng)

        positions = next_points(lines.x, lines.y, context.rng)
        genes = base.genes.repeat(len(positions), axis=0)
        genes[np.arange(len(positions)), lines.axes] = positions
        found = context.evaluate(base.spawn(genes))
        rises = _rise(found, base)
        has_gained = (rises < lines.y.min(axis=1)).any()
        lines.add(positions, rises)

        if has_gained and (lines.y.min(axis=1) < 0).sum() > 1:
            found = found.join(_combine_lines(lines, base, context))
        if lines.x.shape[1] > (self.coupled if lines.is_coupled else self.points):
            lines.has_given_up = not self.coupled and (lines.is_coupled or not len(lines.waiting))
            lines.base = None
        best = found.fittest(1)[np.zeros(len(population), np.intp)]
        return population.replaced(is_best & best.beats(population), best)


def _combine_lines(lines: Lines, base: Population, context: Context) -> Population:
    """Evaluate the point that takes the best of every line, and note if the gains do not add up."""
    genes = base.genes.copy()
    genes[0, lines.axes] = lines.x[np.arange(len(lines.x)), lines.y.argmin(axis=1)]
    combined = context.evaluate(base.spawn(genes))
    expected = lines.y.min(axis=1).sum()
    surprise = abs(_rise(combined, base)[0] - expected)
    lines.is_coupled |= bool(surprise > 1e-6 * -expected + 1e-12 * abs(base.cost[0]))
    return combined


def _rise(points: Population, base: Population) -> Floats:
    """How much worse than the base each point is, as a finite number."""
    with np.errstate(invalid="ignore", over="ignore"):
        rise = np.where(points.violation == base.violation, points.cost - base.cost, points.violation - base.violation)
    turns_infeasible: Bools = (points.violation > 0) & (base.violation == 0)
    return np.asarray(np.nan_to_num(np.where(turns_infeasible, np.inf, rise)).clip(-1e100, 1e100))


def next_points(x: Floats, y: Floats, rng: Generator) -> Floats:
    """Where to look next on each line, given one row of sorted positions and one of their costs for each."""
    known = x.shape[1]
    if known <= 2:  # the two ends
        return np.full(len(x), known - 1.0)
    if known <= 2 + INNER_POINTS:  # one in each third, at random: the exact centre would flatter centred benchmarks
        return rng.uniform(known - 3, known - 2, len(x)) / INNER_POINTS
    gap = np.diff(x)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        middle = _middle_of_easiest_gap(x, y, gap)
        if known % 3 == 0:  # a turn for the global search, whatever the parabolas promise
            return middle
        vertex, promise = _deepest_parabola(x, y, gap)
    return np.where(promise < y.min(axis=1), vertex, middle)


def _middle_of_easiest_gap(x: Floats, y: Floats, gap: Floats) -> Floats:
    """STEP: a gap's difficulty is the curvature that a parabola through its ends needs to get below the best."""
    lines = np.arange(len(x))
    best = y.min(axis=1, keepdims=True)
    height = np.median(y, axis=1, keepdims=True) - best
    root = np.sqrt(y - best + AMBITION * height)
    difficulty = np.where(gap > RESOLUTION, (root[:, :-1] + root[:, 1:]) / gap, np.inf)
    easiest = difficulty.argmin(axis=1)
    return np.asarray(x[lines, easiest] + gap[lines, easiest] / 2)


def _deepest_parabola(x: Floats, y: Floats, gap: Floats) -> tuple[Floats, Floats]:
    """Brent: of the parabolas through three points in a row, where to try the deepest, and what it promises."""
    lines = np.arange(len(x))
    slope = np.diff(y) / gap
    curvature = np.diff(slope) / (gap[:, :-1] + gap[:, 1:])
    shift = -(slope[:, :-1] + curvature * gap[:, :-1]) / (2 * curvature)  # from each middle point to its vertex
    is_dip = (slope[:, :-1] < 0) & (slope[:, 1:] > 0) & (np.abs(shift) > RESOLUTION) & np.isfinite(shift)
    promise = np.where(is_dip, y[:, 1:-1] - curvature * shift**2, np.inf)
    dip = promise.argmin(axis=1)
    shift = shift[lines, dip]
    if x.shape[1] % 2:  # parabolas creep up on a minimum from one side, unless the far end is brought in
        left, right = gap[lines, dip], gap[lines, dip + 1]
        is_lopsided = np.maximum(left, right) > 2 * np.minimum(left, right)
        shift = np.where(is_lopsided, np.copysign(np.sqrt(left * right), right - left), shift)
    return x[lines, dip + 1] + shift, promise[lines, dip]
