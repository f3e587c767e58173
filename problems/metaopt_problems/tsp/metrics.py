"""The distance between two places, as TSPLIB 95 (Reinelt 1995) defines it for each EDGE_WEIGHT_TYPE.

The first axis of `p` and `q` holds the coordinates. So numpy applies a metric to whole tours, and numba compiles the
same function for a single pair.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from metaopt import Floats

type Metric = Callable[[Any, Any], Any]

TSPLIB_PI = 3.141592  # the published optima depend on these few digits
EARTH_RADIUS = 6378.388  # km


def euclidean(p: Any, q: Any) -> Any:
    return np.sqrt((p[0] - q[0]) ** 2 + (p[1] - q[1]) ** 2)


def _rounded_euclidean(p: Any, q: Any) -> Any:
    return np.floor(np.sqrt((p[0] - q[0]) ** 2 + (p[1] - q[1]) ** 2 + (p[2] - q[2]) ** 2) + 0.5)


def _ceiled_euclidean(p: Any, q: Any) -> Any:
    return np.ceil(np.sqrt((p[0] - q[0]) ** 2 + (p[1] - q[1]) ** 2))


def _pseudo_euclidean(p: Any, q: Any) -> Any:
    return np.ceil(np.sqrt(((p[0] - q[0]) ** 2 + (p[1] - q[1]) ** 2) / 10))


def _manhattan(p: Any, q: Any) -> Any:
    return np.floor(np.abs(p[0] - q[0]) + np.abs(p[1] - q[1]) + np.abs(p[2] - q[2]) + 0.5)


def _maximum(p: Any, q: Any) -> Any:
    return np.floor(np.maximum(np.maximum(np.abs(p[0] - q[0]), np.abs(p[1] - q[1])), np.abs(p[2] - q[2])) + 0.5)


def _geographical(p: Any, q: Any) -> Any:
    cosine = p[0] * q[0] + p[1] * q[1] + p[2] * q[2]
    return np.floor(EARTH_RADIUS * np.arccos(np.minimum(np.maximum(cosine, -1.0), 1.0)) + 1)


def on_unit_sphere(places: Floats) -> Floats:
    """The unit vectors that GEO measures between, for rows of latitude and longitude written as degrees.minutes."""
    degrees = np.trunc(places)
    minutes = places - degrees
    latitude, longitude = TSPLIB_PI * (degrees + 5 * minutes / 3).T / 180
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


# Each takes three coordinates; the third of a place in the plane is 0.
TSPLIB_METRICS: dict[str, Metric] = {
    "EUC_2D": _rounded_euclidean,
    "EUC_3D": _rounded_euclidean,
    "CEIL_2D": _ceiled_euclidean,
    "ATT": _pseudo_euclidean,
    "MAN_2D": _manhattan,
    "MAN_3D": _manhattan,
    "MAX_2D": _maximum,
    "MAX_3D": _maximum,
    "GEO": _geographical,
}
