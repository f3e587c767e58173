"""How promising a point is, and the search for the most promising one."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import erfcx, ndtr

from metaopt import Floats
from metaopt_plugins.models.surrogate import Forecast, Surrogate

type Loss = Callable[[Forecast], Floats]  # lower is more promising

STRICT = 1e3  # the price of breaking a limit, where losses and limits are about 1 in size
SLACK_PRICE = 300
DIFFERENCE = 3e-3  # the step of central differences
POLISH_STEPS = 10  # and three per variable
MARGIN = 2e-6  # the distance from a limit that covers the polish's own tolerance


def lower_bound(optimism: float) -> Loss:
    """The predicted cost less so many standard deviations."""
    return lambda forecast: forecast.cost[:, 0] - optimism * forecast.doubt[:, 0]


def expected_improvement(best: float) -> Loss:
    """Minus the logarithm of the expected gain over `best`, which keeps a slope where the gain underflows."""

    def loss(forecast: Forecast) -> Floats:
        doubt = forecast.doubt[:, 0] + 1e-12
        z = (best - forecast.cost[:, 0]) / doubt
        above = np.maximum(z, -1)
        below = np.clip(z, -1e4, -1)
        near = np.log(above * ndtr(above) + np.exp(-(above**2) / 2) / np.sqrt(2 * np.pi))
        far = np.log(1 / np.sqrt(2 * np.pi) + below * erfcx(-below / np.sqrt(2)) / 2) - np.minimum(z, -1) ** 2 / 2
        return np.asarray(np.arcsinh((-np.log(doubt) - np.where(z > -1, near, far)) / 10) * 10)

    return loss


def front_improvement(front: Floats, optimism: float) -> Loss:
    """Minus the distance by which a hopeful prediction lies ahead of the front (the maximin improvement)."""
    extent = np.ptp(front, axis=0)
    extent = np.maximum(extent, 0.1)

    def loss(forecast: Forecast) -> Floats:
        hope = forecast.cost - optimism * forecast.doubt
        return np.asarray(-((front - hope[:, None]) / extent).max(axis=2).min(axis=1))

    return loss


def breach(forecast: Forecast) -> Floats:
    """For each point, by how much it is predicted to break its worst limit."""
    return np.asarray(forecast.limits.max(axis=1, initial=0))


class Polished(NamedTuple):
    genes: Floats
    multipliers: Floats  # of the limits


def polish(
    surrogate: Surrogate, loss: Loss, start: Floats, axes: Floats, ball: tuple[Floats, Floats] | None = None
) -> Polished:
    """Descend on the loss by SLSQP within the limits, or as near to them as can be.

    The points are `start + y @ axes`. They stay in the unit cube and, with `ball` = (a, B), where |a + y @ B| <= 1.
    """
    count = len(axes)
    stencil = DIFFERENCE * np.vstack([np.zeros(count), np.eye(count), -np.eye(count)])
    known: dict[bytes, tuple[Floats, Floats]] = {}

    def expand(v: Floats) -> tuple[Floats, Floats]:
        """The loss and the limits at y = v[:-1], and their gradients."""
        if (key := v.tobytes()) not in known:
            if not np.isfinite(v).all():
                raise StopIteration
            forecast = surrogate.forecast(start + (v[:-1] + stencil) @ axes)
            table = np.column_stack([loss(forecast), forecast.limits])
            known[key] = table[0], (table[1 : count + 1] - table[count + 1 :]).T / (2 * DIFFERENCE)
        return known[key]

    # The last variable is a slack that all limits share, so that the problem always has a solution.
    values, slopes = expand(np.zeros(count + 1))
    units = np.maximum(np.linalg.norm(slopes, axis=1), 1e-3 * np.abs(values) + 1e-12)
    units[0] = max(np.linalg.norm(slopes[0]), 1e-14) / 3 if ball else max(units[0], 0.1)
    limits = len(values) - 1
    reach = 2 * np.linalg.norm(axes, axis=0) if ball else np.where(axes.any(axis=0), np.inf, 0)
    low = np.flatnonzero(start < reach)
    high = np.flatnonzero(1 - start < reach)
    size = np.abs(axes).max()
    wall_slopes = np.vstack([axes.T[low], -axes.T[high]]) / size
    wall_gaps = np.concatenate([start[low], 1 - start[high]]) / size
    jacobian = np.zeros((limits + len(wall_gaps) + bool(ball), count + 1))
    jacobian[:limits, -1] = 1
    jacobian[limits : limits + len(wall_gaps), :-1] = wall_slopes

    def margins(v: Floats) -> Floats:
        inside = [1 - ((ball[0] + v[:-1] @ ball[1]) ** 2).sum()] if ball else []
        return np.concatenate([v[-1] - MARGIN - expand(v)[0][1:] / units[1:], wall_gaps + wall_slopes @ v[:-1], inside])

    def margin_slopes(v: Floats) -> Floats:
        jacobian[:limits, :-1] = -expand(v)[1][1:] / units[1:, None]
        if ball:
            jacobian[-1, :-1] = -2 * ball[1] @ (ball[0] + v[:-1] @ ball[1])
        return jacobian

    first = np.append(np.zeros(count), (values[1:] / units[1:] + MARGIN).max(initial=0))
    known[first.tobytes()] = values, slopes
    path = [first]

    def follow(v: Floats) -> None:
        path.append(v)
        if len(known) > POLISH_STEPS + 3 * count:
            raise StopIteration

    multipliers = np.zeros(limits)
    with suppress(StopIteration):
        result = minimize(
            lambda v: (expand(v)[0][0] - values[0]) / units[0] + SLACK_PRICE * v[-1],
            first,
            jac=lambda v: np.append(expand(v)[1][0] / units[0], SLACK_PRICE),
            method="SLSQP",
            bounds=[(None, None)] * count + [(0, None)],
            constraints={"type": "ineq", "fun": margins, "jac": margin_slopes},
            options={"ftol": 1e-6 if ball else 1e-3, "maxiter": 100},
            callback=follow,
        )
        path.append(result.x)
        multipliers = np.nan_to_num(result.multipliers[:limits]) * units[0] / units[1:]
    return Polished((start + path[-1][:-1] @ axes).clip(0, 1), multipliers)
