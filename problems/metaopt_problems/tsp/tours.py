"""Round trips as problems. Each offers the capability `distances`, on which the searches for tours work."""

from collections.abc import Sequence

import numpy as np

from metaopt import Floats, InputError, Permutation, Problem, Space, Values
from metaopt_problems.tsp.metrics import Metric, euclidean

MOST_CITIES = 100_000
LARGEST_NUMBER = 1e150  # whose square is still finite


class MatrixTour(Problem):
    """The length of a round trip, where `matrix[a, b]` is the distance from city a to city b."""

    def __init__(self, names: Sequence[str], matrix: Floats) -> None:
        self.space = Space({"tour": Permutation(names)})
        self.matrix = matrix

    def evaluate(self, values: Values) -> Floats:
        lengths: Floats = self.matrix[values, np.roll(values, -1, axis=1)].sum(axis=1)
        return lengths

    def distances(self) -> Floats:
        return self.matrix


class MetricTour(Problem):
    """The length of a round trip, where `metric` gives the distance between two rows of `places`."""

    def __init__(self, names: Sequence[str], places: Floats, metric: Metric) -> None:
        if len(places) > MOST_CITIES:
            raise InputError(f"there are {len(places):,} cities, and a tour takes at most {MOST_CITIES:,}")
        if np.abs(places).max() > LARGEST_NUMBER:
            raise InputError(f"coordinates must lie within ±{LARGEST_NUMBER:g}; give them in a larger unit")
        self.space = Space({"tour": Permutation(names)})
        self.places = places
        self.metric = metric

    def evaluate(self, values: Values) -> Floats:
        stops = self.places.T.take(values, axis=1)
        lengths: Floats = self.metric(stops, np.roll(stops, 1, axis=2)).sum(axis=1)
        return lengths

    def distances(self) -> tuple[Floats, Metric]:
        return self.places, self.metric


class PlaneTour(MetricTour):
    """The length of a round trip along straight lines between rows of x and y, without rounding."""

    def __init__(self, names: Sequence[str], places: Floats) -> None:
        super().__init__(names, places, euclidean)
        self.points = places[:, 0] + 1j * places[:, 1]  # numpy measures these faster than pairs

    def evaluate(self, values: Values) -> Floats:
        stops = self.points.take(values)
        lengths: Floats = np.abs(stops - np.roll(stops, 1, axis=1)).sum(axis=1)
        return lengths
