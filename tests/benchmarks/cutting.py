"""Simulated cutting processes, and campaigns of `metaopt.suggest` on them.

Each has three settings, one category, an objective and two limits. The constants are made up, in the textbook laws'
usual ranges. Nothing was tuned on those in `KEPT_BACK`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

import metaopt

NOISE = 0.03
BATCHES = (8, 4, 4, 4, 4)


@dataclass(frozen=True)
class Process:
    ranges: dict
    category: str
    labels: list
    laws: Callable  # from the three settings and the label's index to the outputs; the first is the objective
    way: str
    limits: dict

    def truth(self, points):
        points = pd.DataFrame(points)
        label = np.array([self.labels.index(label) for label in points[self.category]])
        return pd.DataFrame(self.laws(*(points[name].to_numpy(float) for name in self.ranges), label), points.index)

    def cut(self, points, rng):
        points = pd.DataFrame(points)[[*self.ranges, self.category]]
        truth = self.truth(points)
        return points.join(truth * (1 + NOISE * rng.standard_normal(truth.shape)))

    def excess(self, outputs):
        """A column for each limit, as a share of it."""
        sides = [(name, side, bound) for name, limit in self.limits.items() for side, bound in limit.items()]
        return np.column_stack(
            [(outputs[name] / bound - 1) * (1 if side == "max" else -1) for name, side, bound in sides]
        )

    def cost(self, outputs):
        """The logarithm of the objective, with lower being better; infinite where a limit is broken."""
        cost = np.log(np.asarray(outputs[self.objective])) * (1 if self.way == "minimize" else -1)
        return np.where((self.excess(outputs) <= 0).all(axis=1), cost, np.inf)

    @cached_property
    def objective(self):
        return next(iter(self.laws(*np.ones((3, 1)), np.zeros(1, int))))

    @cached_property
    def least_cost(self):
        """On a grid that is refined around its best point, for each label."""
        low, high = np.transpose(list(self.ranges.values()))
        unit = np.array(list(product(np.linspace(-1, 1, 41), repeat=3)))
        least = np.inf
        for label in range(len(self.labels)):
            centre = (low + high) / 2
            for reach in (0.5, 0.15, 0.05, 0.01):
                grid = (centre + reach * unit * (high - low)).clip(low, high)
                cost = self.cost(self.laws(*grid.T, np.full(len(grid), label)))
                centre = grid[cost.argmin()]
                least = min(least, cost.min())
        return least

    def regret(self, points):
        """By what share the true objective is worse than the best there is; infinite if a true limit is broken."""
        gap = self.cost(self.truth(points)) - self.least_cost
        return np.expm1(gap) if self.way == "minimize" else np.where(np.isinf(gap), np.inf, -np.expm1(-gap))

    def config(self, table, seed):
        variables = self.ranges | {self.category: {"categorical": self.labels}}
        problem = {"name": "trials", "data": table, "variables": variables, "limits": self.limits}
        return {"problem": problem | {self.way: self.objective}, "seed": seed}


def campaign(process, seed, batches=BATCHES):
    """The final table, and what `suggest` gave before each batch."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame()
    advice = []
    for count in batches:
        advice.append(metaopt.suggest(process.config(table, seed), count))
        table = pd.concat([table, process.cut(advice[-1], rng)], ignore_index=True)
    return table, advice


def _turning(speed, feed, depth, insert):
    life = (np.take([420, 500, 460], insert) / (speed * (feed / 0.2) ** 0.45 * depth**0.15)) ** 3.5
    time = 400 / (speed * feed * depth)
    edge = 1 + 0.6 * np.exp(-(((speed - 100) / 60) ** 2))
    return {
        "cost": 0.4 + time * (1 + np.take([14, 30, 18], insert) / life),
        "Ra": (0.3 + 32 * feed**2 / np.take([0.8, 0.8, 1.2], insert)) * edge,
        "force": 1900 * depth * feed**0.75 * (speed / 200) ** -0.12 * np.take([1, 0.92, 1.1], insert),
    }


def _finishing(speed, feed, depth, insert):
    return {
        "Ra": (0.25 + 28 * feed**2 / np.take([0.8, 1.1], insert)) * (1 + (np.log(speed / 230)) ** 2) * depth**0.12,
        "force": 2100 * depth * feed**0.78 * (speed / 200) ** -0.1 * np.take([1, 1.15], insert),
        "time": 5 + 900 / (speed * feed * depth),
    }


def _milling(speed, feed, width, coolant):
    rate = speed * feed * width
    return {
        "time": 20 + 9000 / rate,
        "wear": 0.04
        + 0.1 * (speed / 150) ** 2.2 * (feed / 0.1) ** 0.6 * (width / 6) ** 0.3 * np.take([1.3, 1, 0.8], coolant),
        "deflection": 35 * (feed / 0.1) ** 0.7 * (width / 6) ** 0.9 * np.take([0.95, 1, 1.06], coolant),
    }


def _drilling(speed, feed, peck, drill):
    clogging = 1 + 0.25 * np.logaddexp(0, peck - np.take([6, 9], drill))
    return {
        "holes": 3600 / (4 + 110 / (speed * feed) + 30 / peck),
        "torque": 38 * feed**0.8 * clogging * np.take([1, 1.08], drill),
        "temperature": 60 + 22 * speed**0.62 * (feed / 0.15) ** 0.25 * clogging**0.5 * np.take([1, 0.9], drill),
    }


TUNING = {
    "turning": Process(
        {"Vc": [100, 350], "f": [0.08, 0.4], "ap": [0.5, 3]}, "insert", ["P10", "P25", "wiper"],
        _turning, "minimize", {"Ra": {"max": 2.5}, "force": {"max": 1300}},
    ),
    "finishing": Process(
        {"Vc": [120, 320], "f": [0.05, 0.25], "ap": [0.3, 2]}, "insert", ["A", "B"],
        _finishing, "minimize", {"force": {"max": 550}, "time": {"max": 35}},
    ),
    "milling": Process(
        {"Vc": [80, 260], "fz": [0.04, 0.2], "ae": [2, 12]}, "coolant", ["dry", "mist", "flood"],
        _milling, "minimize", {"wear": {"max": 0.2}, "deflection": {"max": 55}},
    ),
    "drilling": Process(
        {"Vc": [30, 120], "f": [0.06, 0.3], "peck": [2, 16]}, "drill", ["plain", "coated"],
        _drilling, "maximize", {"torque": {"max": 12}, "temperature": {"max": 420}},
    ),
}  # fmt: skip


def _grinding(wheel_speed, table_speed, depth, wheel):
    chip = depth * table_speed / wheel_speed
    return {
        "time": 1.5 + 700 / (table_speed * depth),
        "Ra": 0.15 + np.take([0.2, 0.14], wheel) * chip**0.55,
        "heat": 90 + np.take([11, 13.5], wheel) * depth**0.7 * wheel_speed**0.45 * table_speed**0.1,
    }


def _boring(speed, feed, depth, bar):
    chatter = 1 + 1.5 / (1 + np.exp(-(depth - np.take([0.9, 1.3, 1.7], bar)) / 0.15))
    return {
        "cost": np.take([1, 1.08, 1.25], bar) * (2 + 90 / (speed * feed * depth) + (speed / 210) ** 3),
        "Ra": (0.4 + 38 * feed**2) * chatter,
        "power": 0.035 * speed**0.9 * feed**0.76 * depth,
    }


def _eroding(current, pulse, pause, electrode):
    duty = pulse / (pulse + pause)
    arcing = 1 / (1 + (current / pause / 0.6) ** 3)
    return {
        "rate": 2.2
        * current**1.1
        * duty
        * arcing
        * np.exp(-(np.log(pulse / 160) ** 2) / 4)
        * np.take([1, 1.15], electrode),
        "Ra": 0.62 * current**0.42 * pulse**0.28 * np.take([1, 1.12], electrode),
        "wear": 1 + np.take([55, 38], electrode) * current**0.5 / pulse**0.7,
    }


def _hard_turning(speed, feed, depth, edge):
    """Response surfaces in coded units, with interactions and no power law."""
    a = (speed - 150) / 60
    b = (feed - 0.13) / 0.07
    c = (depth - 0.3) / 0.2
    return {
        "Ra": 0.8
        - 0.09 * a
        + 0.33 * b
        + 0.05 * c
        + 0.12 * a * a
        + 0.14 * b * b
        - 0.05 * a * b
        + np.take([0, -0.08], edge),
        "life": 26 - 9 * a - 3.5 * b - 2.5 * c + 1.5 * a * a + 1.2 * a * b + np.take([2, -1], edge),
        "rate": speed * feed * depth,
    }


KEPT_BACK = {
    "grinding": Process(
        {"vs": [20, 45], "vw": [5, 30], "ae": [5, 40]}, "wheel", ["coarse", "fine"],
        _grinding, "minimize", {"Ra": {"max": 0.8}, "heat": {"max": 600}},
    ),
    "boring": Process(
        {"Vc": [90, 280], "f": [0.06, 0.3], "ap": [0.3, 2.2]}, "bar", ["steel", "carbide", "damped"],
        _boring, "minimize", {"Ra": {"max": 2.4}, "power": {"max": 1.3}},
    ),
    "eroding": Process(
        {"current": [4, 30], "pulse": [30, 400], "pause": [10, 100]}, "electrode", ["copper", "graphite"],
        _eroding, "maximize", {"Ra": {"max": 8}, "wear": {"max": 8}},
    ),
    "hard turning": Process(
        {"Vc": [90, 210], "f": [0.06, 0.2], "ap": [0.1, 0.5]}, "edge", ["honed", "chamfered"],
        _hard_turning, "minimize", {"life": {"min": 22}, "rate": {"min": 7}},
    ),
}  # fmt: skip
