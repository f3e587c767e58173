"""Global line searches along the axes."""

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Bools, Context, Floats, Ints, Operator, Population, Problem

LINES_AT_ONCE = 100
INNER_POINTS = 3  # on each line, after its two ends
RESOLUTION = 1e-10
AMBITION = 3e-3  # the gain that STEP looks for, as a share of a line's height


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
        population, state = context.evaluate(population), context.state
        is_best = population.ranks() == 0
        if state.get("has_given_up"):
            return population
        if "base" not in state:
            self._draw_lines(population[is_best], context)
        base, axes, x, y = state["base"], state["axes"], state["x"], state["y"]
        new = next_points(x, y, context.rng)
        genes = base.genes.repeat(len(axes), axis=0)
        genes[np.arange(len(axes)), axes] = new
        found = context.evaluate(base.spawn(genes))
        rise = _rise(found, base)
        has_gained = (rise < y.min(axis=1)).any()
        order = np.column_stack([x, new]).argsort(axis=1, kind="stable")
        x, y = (np.take_along_axis(np.column_stack(pair), order, axis=1) for pair in ((x, new), (y, rise)))
        state.update(x=x, y=y)

        if has_gained and (y.min(axis=1) < 0).sum() > 1:
            combined = base.genes.copy()
            combined[0, axes] = x[np.arange(len(x)), y.argmin(axis=1)]
            found = found.join(together := context.evaluate(base.spawn(combined)))
            expected = y.min(axis=1).sum()
            surprise = abs(_rise(together, base)[0] - expected)
            state["is_coupled"] |= bool(surprise > 1e-6 * -expected + 1e-12 * abs(base.cost[0]))
        if x.shape[1] > (self.coupled if state["is_coupled"] else self.points):
            state["has_given_up"] = not self.coupled and (state["is_coupled"] or not len(state["waiting"]))
            del state["base"]
        best = found.fittest(1)[np.zeros(len(population), np.intp)]
        return population.replaced(is_best & best.beats(population), best)

    @staticmethod
    def _draw_lines(base: Population, context: Context) -> None:
        waiting: Ints = context.state.get("waiting", ())
        if not len(waiting):
            waiting = context.rng.permutation(context.space.dimension)
        axes = waiting[:LINES_AT_ONCE]
        context.state.update(base=base, axes=axes, waiting=waiting[LINES_AT_ONCE:], is_coupled=False)
        context.state.update(x=base.genes[0, axes, None], y=np.zeros((len(axes), 1)))


def _rise(points: Population, base: Population) -> Floats:
    """How much worse than the base each point is, as a finite number."""
    with np.errstate(invalid="ignore", over="ignore"):
        rise = np.where(points.violation == base.violation, points.cost - base.cost, points.violation - base.violation)
    is_worse: Bools = points.violation > base.violation
    return np.asarray(np.nan_to_num(np.where(is_worse & (base.violation == 0), np.inf, rise)).clip(-1e100, 1e100))


def next_points(x: Floats, y: Floats, rng: Generator) -> Floats:
    """Where to look next on each line, given one row of sorted positions and one of their costs for each."""
    lines, known = np.arange(len(x)), x.shape[1]
    if known <= 2:
        return np.full(len(x), known - 1.0)
    if known <= 2 + INNER_POINTS:  # one in each third, at random: the exact centre would flatter centred benchmarks
        return rng.uniform(known - 3, known - 2, len(x)) / INNER_POINTS
    best, gap = y.min(axis=1, keepdims=True), np.diff(x)
    height = np.median(y, axis=1, keepdims=True) - best
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        root = np.sqrt(y - best + AMBITION * height)
        difficulty = np.where(gap > RESOLUTION, (root[:, :-1] + root[:, 1:]) / gap, np.inf)  # STEP
        slope = np.diff(y) / gap
        curvature = np.diff(slope) / (gap[:, :-1] + gap[:, 1:])
        shift = -(slope[:, :-1] + curvature * gap[:, :-1]) / (2 * curvature)  # from each middle point to its vertex
        is_dip = (slope[:, :-1] < 0) & (slope[:, 1:] > 0) & (np.abs(shift) > RESOLUTION) & np.isfinite(shift)
        promise = np.where(is_dip, y[:, 1:-1] - curvature * shift**2, np.inf)
    easiest, dip = difficulty.argmin(axis=1), promise.argmin(axis=1)
    is_promising = (promise[lines, dip] < best[:, 0]) & (known % 3 > 0)
    left, right, shift = gap[lines, dip], gap[lines, dip + 1], shift[lines, dip]
    if known % 2:  # parabolas creep up on a minimum from one side, unless the far end is brought in
        is_lopsided = np.maximum(left, right) > 2 * np.minimum(left, right)
        shift = np.where(is_lopsided, np.copysign(np.sqrt(left * right), right - left), shift)
    return np.asarray(np.where(is_promising, x[lines, dip + 1] + shift, x[lines, easiest] + gap[lines, easiest] / 2))
