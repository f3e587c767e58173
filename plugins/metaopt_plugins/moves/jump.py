"""Jumps to the bottom of a quadratic model, with the integers kept whole."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Operator, Population, Problem, Space
from metaopt_plugins.models.quadratic import MODELLED_UP_TO

POINTS_PER_TERM = 3
LONGEST_WAIT = 8  # between fits, in evaluations per variable
BEAM = 64  # partial choices of the integers that are pursued


@dataclass
class Pace:
    """When the model is fitted. The wait doubles while its points fail."""

    due: float  # in evaluations spent
    wait: float = 1  # in evaluations per variable


class QuadraticJump(Operator):
    """Fit a quadratic to the latest evaluations, and try its lowest points at which the integers are whole.

    The real variables move with the integers, so it finds steps along narrow valleys that sampling misses.
    It leaves problems of more than 30 variables alone.
    """

    tries: int = Field(3, ge=1, le=50, description="The most points that are evaluated after each fit.")

    def refusal(self, problem: Problem) -> str | None:
        return "needs one objective" if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        space = context.space
        n = space.dimension
        terms = term_count(n)
        pace = context.state_as(Pace, lambda: Pace(context.spent + 1.2 * terms))
        if n > MODELLED_UP_TO or context.spent < pace.due:
            return population
        population = context.evaluate(population)
        known = usable(context.record(POINTS_PER_TERM * terms))
        if len(known) <= terms or not np.ptp(known.cost):
            return population

        best = known.fittest(1)
        rise = (known.cost - best.cost[0]) / np.ptp(known.cost)
        floor = max(float(np.quantile(rise, 0.1)), 1e-30)
        weights = floor / (rise + floor)  # so that errors count in proportion to the rise
        bowl = Bowl.fitted(_snapped(known.genes, space), rise, weights, centre=_snapped(best.genes, space)[0])
        tried = context.evaluate(population.spawn(lowest_on_grid(*bowl.bottom(), space)[: self.tries]))

        pace.wait = 1 if tried.fittest(1).beats(best)[0] else min(2 * pace.wait, LONGEST_WAIT)
        pace.due = context.spent + pace.wait * n
        return population.join(tried).fittest(len(population))


def term_count(variables: int) -> int:
    """The coefficients of a quadratic."""
    return (variables + 1) * (variables + 2) // 2


def usable(known: Population) -> Population:
    """The feasible individuals whose costs can be squared."""
    return known[(known.violation == 0) & (np.abs(known.cost) < 1e100)]


@dataclass
class Bowl:
    """A quadratic in u = (x - centre) / unit."""

    centre: Floats
    unit: Floats  # how far the points lie from the centre, along each axis
    gradient: Floats
    hessian: Floats
    residuals: Floats

    @classmethod
    def fitted(cls, x: Floats, y: Floats, weights: Floats, centre: Floats) -> Self:
        """By weighted least squares. A tiny ridge settles the terms that the points leave open."""
        unit = np.maximum(np.sqrt(((x - centre) ** 2).mean(axis=0)), 1e-16)
        factors = np.column_stack([np.ones(len(x)), (x - centre) / unit])
        first, second = np.triu_indices(factors.shape[1])
        terms = factors.take(first, axis=1) * factors.take(second, axis=1)
        design = terms * weights[:, None]
        gram = design.T @ design
        gram.flat[:: len(gram) + 1] += 1e-11 * gram.diagonal() + 1e-14 * gram.diagonal().mean()
        coefficients = np.linalg.solve(gram, design.T @ (weights * y))
        form = np.zeros((factors.shape[1],) * 2)
        form[first, second] = coefficients
        form += form.T
        return cls(centre, unit, form[0, 1:], form[1:, 1:], y - terms @ coefficients)

    def bottom(self) -> tuple[Floats, Floats]:
        """The lowest point and the inverse Hessian, with flat and concave directions bent up to keep the point near."""
        curvatures, axes = np.linalg.eigh(self.hessian)
        slopes = self.gradient @ axes
        curvatures = np.maximum(np.abs(curvatures), np.abs(slopes) / (2 * np.sqrt(len(slopes))))
        curvatures += 1e-12 * curvatures.max() + 1e-100
        axes = self.unit[:, None] * axes
        return self.centre - axes @ (slopes / curvatures), (axes / curvatures) @ axes.T


def _snapped(genes: Floats, space: Space) -> Floats:
    """The genes with each discrete one in the middle of its bin."""
    return np.where(space.discrete, (space.bins(genes) + 0.5) / np.maximum(space.states, 1), genes)


def lowest_on_grid(bottom: Floats, inverse_hessian: Floats, space: Space) -> Floats:
    """Points with whole integers that are low in a convex quadratic, lowest first.

    A beam search: it fixes the stiffest integer at its three nearest values, lets the others follow, and goes on.
    """
    points = bottom[None]
    rises = np.zeros(1)
    waiting = np.flatnonzero(space.discrete).tolist()
    while waiting:
        gene = waiting.pop(int((inverse_hessian.diagonal() * space.states * space.states)[waiting].argmin()))
        states = int(space.states[gene])
        width = min(3, states)
        lowest = np.rint(points[:, gene] * states - width / 2).clip(0, states - width)
        shifts = (lowest[:, None] + np.arange(width) + 0.5) / states - points[:, gene, None]
        give = inverse_hessian[gene, gene]
        totals = (rises[:, None] + shifts**2 / give).ravel()
        kept = totals.argsort()[:BEAM]
        following = inverse_hessian[gene] / give
        points = points[kept // width] + shifts.ravel()[kept, None] * following
        rises = totals[kept]
        inverse_hessian = inverse_hessian - np.outer(following, inverse_hessian[gene])
    return points.clip(0, 1)
