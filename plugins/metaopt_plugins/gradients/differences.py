"""Finite differences, with steps that suit the noise of the outputs, since simulations round theirs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from metaopt import Floats

type Outputs = Callable[[Floats], Floats]  # from rows of points to a row of outputs for each

PROBES_AT_ONCE = 256
SPACINGS = (1e-7, 1e-5, 1e-3, 2e-2)  # at which noise is looked for, until the outputs move
LINE = 5  # points of one look
LONGEST_STEP = 0.05


class Steps(NamedTuple):
    """The steps of forward and of central differences. The defaults suit outputs that are exact to the last digit."""

    forward: float = 3e-9
    central: float = 1e-7


def noise_and_slope(outputs: Outputs, x: Floats, here: Floats, rng: Generator) -> tuple[Floats, Floats]:
    """Each output's scatter around a parabola along a short line from x (after Moré and Wild 2011), and its slope."""
    direction = rng.uniform(0.5, 1, len(x)) * np.where(x < 0.5, 1, -1) / np.sqrt(len(x))
    along = np.append(0, np.arange(1, LINE + 1) + rng.uniform(-0.3, 0.3, LINE))  # uneven, or rounding could keep step
    noise, slope = np.zeros((2, len(here)))
    is_open = np.ones(len(here), bool)
    for spacing in SPACINGS:
        table = np.vstack([here, outputs(x + spacing * along[1:, None] * direction)]) - here
        if not np.isfinite(table).all():
            break
        residuals = table - np.vander(along, 3) @ np.polyfit(along, table, 2)
        noise[is_open] = np.sqrt((residuals**2).sum(axis=0) / (len(along) - 3))[is_open]
        slope[is_open] = np.abs(table[-1, is_open]) / (spacing * along[-1])
        is_open &= np.count_nonzero(np.diff(table, axis=0), axis=0) < 3
        if not is_open.any():
            break
    return noise, slope


def steps_for(noise: Floats, variation: Floats) -> Steps:
    """Steps at which noise and curvature spoil a slope equally, for outputs that vary so much over the unit cube."""
    share = float((noise / variation).max())
    exact = Steps()
    if share < 1e-14:
        return exact
    return Steps(min(share ** (1 / 2), LONGEST_STEP), min(share ** (1 / 3) / 2, LONGEST_STEP))


def slopes(outputs: Outputs, x: Floats, here: Floats, steps: Steps, is_central: bool) -> Floats:
    """Difference quotients inside the cube, a row per variable and a column per output; 0 where one is not finite."""
    if is_central:
        high = np.minimum(x + steps.central, 1)
        low = np.maximum(x - steps.central, 0)
    else:
        high = np.where(x + steps.forward <= 1, x + steps.forward, x - steps.forward)
        low = x
    at_high = _along_axes(outputs, x, high)
    at_low = _along_axes(outputs, x, low) if is_central else here
    with np.errstate(invalid="ignore"):
        quotients = (at_high - at_low) / (high - low)[:, None]
    return np.where(np.isfinite(quotients), quotients, 0)


def _along_axes(outputs: Outputs, x: Floats, changed: Floats) -> Floats:
    """The outputs of x with one coordinate at a time taken from `changed`."""
    axes = np.arange(len(x))
    blocks = np.split(axes, range(PROBES_AT_ONCE, len(x), PROBES_AT_ONCE))
    return np.concatenate([outputs(np.where(block[:, None] == axes, changed, x)) for block in blocks])
