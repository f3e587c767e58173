"""The Pareto fronts of pymoo's test problems.

pymoo's own `pareto_front` is coarse, random for WFG, stops at three objectives, and for many problems downloads a file.
So it is asked only where it has a closed form.
"""

import math
from collections.abc import Callable
from typing import Any

import moocore
import numpy as np
from pymoo.util.reference_direction import das_dennis
from scipy.stats import qmc

from metaopt import Floats

CURVE_POINTS = 1000
SURFACE_POINTS = 4096
ALONG_DIRECTIONS = {
    "DTLZ1", "DTLZ2", "DTLZ3", "DTLZ4", "InvertedDTLZ1", "ScaledDTLZ1", "ConvexDTLZ2", "ConvexDTLZ4",
    "C1DTLZ1", "C1DTLZ3", "C2DTLZ2", "C3DTLZ4",
}  # fmt: skip


def true_front(original: Any) -> Floats | None:
    """Points spread over the front of the pymoo problem `original`, or None if it is not known."""
    kind = type(original)
    objectives = original.n_obj
    if not kind.__module__.startswith("pymoo.") or objectives < 2:  # a subclass may have moved the front
        return None
    match kind.__name__:
        case "ZDT1" | "ZDT2" | "ZDT3" | "ZDT4" | "ZDT6":
            front = original._calc_pareto_front(CURVE_POINTS)
        case "ZDT5":
            front = original._calc_pareto_front(31)  # all that it has
        case name if name in ALONG_DIRECTIONS:
            front = original._calc_pareto_front(_simplex(objectives))
        case "DTLZ5" if objectives <= 3:  # with more, the fronts of DTLZ5, DTLZ6 and WFG3 are not the intended curves
            front = _at_distance(original, 0.5, _positions(2).repeat(objectives - 1, axis=1))
        case "DTLZ6" if objectives <= 3:
            front = _at_distance(original, 0.0, _positions(2).repeat(objectives - 1, axis=1))
        case "DTLZ7":
            front = _at_distance(original, 0.0, _undominated(_positions(objectives), _dtlz7_drop))
        case "WFG1":
            front = original.S * _convex(_positions(objectives), _wfg1_drop)
        case "WFG2":
            positions = _positions(objectives)
            positions[:, 0] = _undominated(positions[:, 0], _wfg2_drop)
            front = original.S * _convex(positions, _wfg2_drop)
        case "WFG3" if objectives == 2:
            front = original.S * _simplex(objectives)
        case "WFG4" | "WFG5" | "WFG6" | "WFG7" | "WFG8" | "WFG9":
            directions = _simplex(objectives)
            front = original.S * directions / np.linalg.norm(directions, axis=1, keepdims=True)
        case _:
            return None
    return np.asarray(front[moocore.is_nondominated(front)])


def _simplex(objectives: int) -> Floats:
    """A lattice of points whose coordinates sum to 1, with an inner copy if it has none off the boundary."""
    most = CURVE_POINTS if objectives == 2 else SURFACE_POINTS
    divisions = 1
    while math.comb(divisions + objectives, objectives - 1) <= most:
        divisions += 1
    lattice: Floats = das_dennis(divisions, objectives)
    return lattice if divisions >= objectives else np.vstack([lattice, (lattice + 1 / objectives) / 2])


def _positions(objectives: int) -> Floats:
    """Even points in the cube of the variables that say where on the front a point lies."""
    if objectives == 2:
        return np.linspace(0, 1, CURVE_POINTS)[:, None]
    points: Floats = qmc.Sobol(objectives - 1, scramble=False).random(SURFACE_POINTS)
    return np.asarray(points / points.max())


def _at_distance(original: Any, distance: float, positions: Floats) -> Floats:
    """A DTLZ problem's objectives, with all the variables after `positions` at `distance`."""
    rest = np.full((len(positions), original.n_var - positions.shape[1]), distance)
    return np.asarray(original.evaluate(np.hstack([positions, rest])))


def _undominated(positions: Floats, drop: Callable[[Floats], Floats]) -> Floats:
    """`positions`, squeezed onto the pieces of a broken front: where the last objective `drop`s to a new low."""
    grid = np.linspace(0, 1, 100_001)
    pieces = grid[drop(grid) >= np.maximum.accumulate(drop(grid))]
    squeezed: Floats = pieces[np.rint(positions * (len(pieces) - 1)).astype(int)]
    return squeezed


def _convex(x: Floats, drop: Callable[[Floats], Floats]) -> Floats:
    """WFG's convex shape, whose last objective is 1 less the `drop` of the first position (Huband et al. 2006)."""
    products = np.cumprod(1 - np.cos(x * np.pi / 2), axis=1)
    middle = products[:, :-1] * (1 - np.sin(x[:, 1:] * np.pi / 2))
    return np.column_stack([products[:, -1], middle[:, ::-1], 1 - drop(x[:, 0])])


def _dtlz7_drop(x: Floats) -> Floats:
    return np.asarray(x * (1 + np.sin(3 * np.pi * x)))


def _wfg1_drop(x: Floats) -> Floats:
    return np.asarray(x + np.cos(10 * np.pi * x + np.pi / 2) / (10 * np.pi))


def _wfg2_drop(x: Floats) -> Floats:
    return np.asarray(x * np.cos(5 * np.pi * x) ** 2)
