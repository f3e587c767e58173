"""A descent for hundreds of real variables."""

from dataclasses import dataclass, field

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Operator, Population, Problem

PROBES_AT_ONCE = 256
CURVATURE_EVERY = 8  # iterations
NARROWEST = 1e-9  # of the differences, as a share of each range
HUGE = 1e100


@dataclass
class Path:
    """The descent so far."""

    point: Population
    width: float  # h, of the differences
    curvature: Floats | None = None  # along each axis; None when it must be measured
    last: Floats | None = None  # the point and the gradient of the last iteration, as two rows
    pairs: list[Floats] = field(default_factory=list)  # s and y, as two rows, oldest first
    age: int = 0
    failures: int = 0  # in a row


class ScaledDescent(Operator):
    """One step of L-BFGS from the best individual, with each variable scaled by its measured curvature.

    Its differences start wide, so that ripples and terraces do not mislead them, and narrow as the steps shorten or
    fail (implicit filtering, Kelley 2011). When they can narrow no more, it proposes nothing.
    """

    width: float = Field(0.13, gt=0, le=0.25, description="Of the first differences, as a share of each range.")
    memory: int = Field(50, ge=1, le=1000, description="The steps that are remembered.")

    def refusal(self, problem: Problem) -> str | None:
        return "needs one objective" if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        population = context.evaluate(population)
        path = context.state_as(Path, lambda: Path(population.fittest(1), self.width))
        if path.width < NARROWEST or not context.space.real.any() or not _heights(path.point)[0] < HUGE:
            return population
        x = path.point.genes[0]
        gradient, curvature = _differences(path, context)
        if path.last is not None:
            s, y = pair = np.array([x, gradient]) - path.last
            if s @ y > 1e-8 * np.sqrt((s @ s) * (y @ y)) > 0:
                path.pairs = [*path.pairs, pair][-self.memory :]

        is_free = context.space.real & ~((x <= 0) & (gradient > 0)) & ~((x >= 1) & (gradient < 0))
        direction = -_inverse_hessian_times(gradient * is_free, path.pairs, curvature) * is_free
        found = _line_search(path.point, direction, float(gradient @ direction), context)
        path.age += 1
        if not found.beats(path.point)[0]:
            path.failures += 1
            path.width /= 4**path.failures
            path.curvature = path.last = None
            path.pairs = []
            return population
        path.failures = 0
        path.last = np.array([x, gradient])
        stride = float(np.sqrt(((found.genes - x) ** 2).mean()))
        path.width = max(min(path.width, max(stride / 10, path.width / 10)), 2 * NARROWEST)
        path.point = found
        return population.join(found).fittest(len(population))


def _heights(scored: Population) -> Floats:
    return np.where((scored.violation == 0) & (np.abs(scored.cost) < HUGE), scored.cost, np.inf)


def _differences(path: Path, context: Context) -> tuple[Floats, Floats]:
    """The gradient, and a positive curvature along each axis. Between its measurements, one probe each is enough."""
    x = path.point.genes[0]
    h = path.width
    forward = np.where(x + h <= 1, h, -h)
    slopes = _slopes(path.point, forward, context)
    curvature = path.curvature
    if curvature is None or path.age % CURVATURE_EVERY == 0 or h > 1e-3:
        other = np.where((x - forward < 0) | (x - forward > 1), 2 * forward, -forward)
        curvature = path.curvature = 2 * (slopes - _slopes(path.point, other, context)) / (forward - other)
    gradient = slopes - curvature * forward / 2
    size = np.abs(curvature)
    return gradient, np.maximum(size, np.maximum(np.abs(gradient), 1e-9 * size.max()) + 1e-100)


def _slopes(point: Population, offsets: Floats, context: Context) -> Floats:
    """The difference quotient along each real axis; 0 where the probe is of no use."""
    slopes = np.zeros(len(offsets))
    real = np.flatnonzero(context.space.real)
    for axes in np.split(real, range(PROBES_AT_ONCE, len(real), PROBES_AT_ONCE)):
        genes = point.genes.repeat(len(axes), axis=0)
        genes[np.arange(len(axes)), axes] += offsets[axes]
        slopes[axes] = (_heights(context.evaluate(point.spawn(genes))) - point.cost[0]) / offsets[axes]
    return np.where(np.isfinite(slopes), slopes, 0)


def _inverse_hessian_times(gradient: Floats, pairs: list[Floats], curvature: Floats) -> Floats:
    """The two-loop recursion (Nocedal and Wright 2006, Algorithm 7.4), from a diagonal first guess."""
    q = gradient.copy()
    alphas = []
    for s, y in reversed(pairs):
        alphas.append(s @ q / (s @ y))
        q -= alphas[-1] * y
    r: Floats = q / curvature
    if pairs:
        s, y = pairs[-1]
        r *= (s @ y) / (y @ (y / curvature))
    for (s, y), alpha in zip(pairs, reversed(alphas), strict=True):
        r += (alpha - y @ r / (s @ y)) * s
    return r


def _line_search(point: Population, direction: Floats, slope: float, context: Context) -> Population:
    """The best point along the direction. It is thorough, since a gradient costs far more than it does."""
    if not slope < 0 or not np.isfinite(direction).all():
        return point
    lengths = 4.0 ** np.arange(-4, 3)
    best = point
    for ratio in (2, 2**0.5, 2**0.25, 1):
        tried = context.evaluate(point.spawn((point.genes + lengths[:, None] * direction).clip(0, 1)))
        row = tried.leader()
        if tried[row : row + 1].beats(best)[0]:
            best = tried[row : row + 1]
            length = lengths[row]
        elif best is point:
            return point
        lengths = length * np.array([1 / ratio, ratio])
    return best
