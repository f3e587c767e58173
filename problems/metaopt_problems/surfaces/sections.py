"""Sections through a model, as data that is stored with a result: a curve along each setting, and a map over two."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from metaopt import Bools, Floats

POINTS = 21  # along an axis
MOST_EFFECTS = 8
MOST_SCREENED = 50  # settings, among which those with the largest effects are sought
MOST_LABELS = 12
MOST_CUTS = 300


@dataclass(frozen=True)
class Axis:
    """A setting: numbers from `low` to `high`, or the indices of `labels`."""

    name: str
    low: float
    high: float
    labels: Sequence[str] = ()

    def grid(self) -> Floats:
        """Where the model is asked."""
        if self.labels:
            return np.arange(min(len(self.labels), MOST_LABELS), dtype=float)
        return np.linspace(*self.ends, POINTS)

    def at(self, value: float) -> str:
        """The setting with a value, in words."""
        return f"{self.name} {self.labels[int(value)]}" if self.labels else f"{self.name} {value:.4g}"

    @property
    def ends(self) -> tuple[float, float]:
        """The range."""
        return self.low, self.high


@dataclass(frozen=True)
class Surface:
    """A model to be drawn. Points are rows with a column for each of the `axes`.

    Attributes:
        axes: The settings.
        predict: For each output three columns: the prediction and the ends of its interval.
        interval: What kind of interval that is.
        cuts: The points that were measured.
        mapped: The outputs that get a map.
        limits: The least and the greatest value of some outputs, or None.
        failed: The points at which a trial failed.
        is_outside: Which points lie outside the data.
    """

    axes: list[Axis]
    predict: Callable[[Floats], dict[str, Floats]]
    interval: str
    cuts: Floats
    mapped: list[str]
    limits: dict[str, tuple[float | None, float | None]] = field(default_factory=dict)
    failed: Floats | None = None
    is_outside: Callable[[Floats], Bools] = lambda points: np.zeros(len(points), bool)

    def sections(self, anchor: Floats, is_answer: bool) -> dict[str, Any]:
        """The sections through the point `anchor`, which is an answer or just a central cut."""
        varied = [place for place, axis in enumerate(self.axes) if axis.low < axis.high][:MOST_SCREENED]
        lines = {place: _replaced(anchor, {place: self.axes[place].grid()}) for place in varied}
        curves = {place: self.predict(points) for place, points in lines.items()}
        ranked = _by_effect(curves)
        effects = [
            {
                "setting": self.axes[place].name,
                "labels": list(self.axes[place].labels[:MOST_LABELS]),
                "grid": _rounded(lines[place][:, place]),
                "anchor": float(anchor[place]),
                "outside": self.is_outside(lines[place]).tolist(),
                "outputs": {name: _rounded(ends.T) for name, ends in curves[place].items()},
            }
            for place in sorted(ranked[:MOST_EFFECTS])
        ]
        numeric = sorted([place for place in ranked if not self.axes[place].labels][:2])
        return {
            "interval": self.interval,
            "is_answer": is_answer,
            "limits": {name: list(ends) for name, ends in self.limits.items()},
            "effects": effects,
            "map": self._map(anchor, *numeric) if len(numeric) == 2 else None,
        }

    def _map(self, anchor: Floats, across: int, up: int) -> dict[str, Any]:
        pair = [across, up]
        x, y = np.meshgrid(*(self.axes[place].grid() for place in pair))
        points = _replaced(anchor, {across: x.ravel(), up: y.ravel()})
        predicted = self.predict(points)
        low, high = np.transpose([self.axes[place].ends for place in pair])
        cuts = np.unique(self.cuts[:, pair], axis=0)
        cuts = cuts[((low <= cuts) & (cuts <= high)).all(axis=1)]
        shown = dict.fromkeys([*self.mapped, *self.limits])
        return {
            "settings": [self.axes[place].name for place in pair],
            "ranges": [list(map(float, self.axes[place].ends)) for place in pair],
            "held": [axis.at(anchor[place]) for place, axis in enumerate(self.axes) if place not in pair],
            "anchor": anchor[pair].tolist(),
            "mapped": self.mapped,
            "outputs": {name: _rounded(predicted[name][:, 0].reshape(x.shape)) for name in shown},
            "outside": np.flatnonzero(self.is_outside(points)).tolist(),
            "cuts": _rounded(cuts[:: math.ceil(len(cuts) / MOST_CUTS) or 1]),
            "failed": [] if self.failed is None else _rounded(self.failed[:, pair]),
        }


def _replaced(anchor: Floats, columns: dict[int, Floats]) -> Floats:
    points = np.tile(anchor.astype(float), (len(next(iter(columns.values()))), 1))
    for place, column in columns.items():
        points[:, place] = column
    return points


def _by_effect(curves: dict[int, dict[str, Floats]]) -> list[int]:
    """The settings, by their shares in how far each output moves, largest first."""
    if not curves:
        return []
    swings = np.array([[np.ptp(ends[:, 0]) for ends in outputs.values()] for outputs in curves.values()])
    shares = (swings / (swings.sum(axis=0) + 1e-300)).sum(axis=1)
    return np.array(list(curves))[np.argsort(-shares, kind="stable")].tolist()  # type: ignore[no-any-return]


def _rounded(values: Floats) -> Any:
    return np.reshape([float(f"{value:.6g}") for value in values.ravel()], values.shape).tolist()
