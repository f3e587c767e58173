"""A quadratic model of the objective near a moving centre, after Hansen's lq-CMA-ES (2019)."""

from functools import cache
from typing import Any

import numpy as np

from metaopt import Floats, Ints, Population

MODELLED_UP_TO = 30  # variables; a fit's cost grows with their sixth power
POINTS_PER_TERM = 2
DOUBTED_BELOW = 0.5  # the rank correlation at which the model earns no trust


class Quadratic:
    """Fitted to the latest evaluated points, all of which it keeps in `state`."""

    def __init__(self, state: dict[str, Any]) -> None:
        self.state = state

    def learn(self, x: Floats, scored: Population, centre: Floats, whitening: Floats) -> float:
        """Refit with new points, and return the trust, from 0 to 1, that its forecasts of such points have earned."""
        state, is_usable = self.state, (scored.violation == 0) & (np.abs(scored.cost) < 1e100)
        if not is_usable.all():
            state.clear()
            return 0.0
        if "coefficients" in state:
            gap = self.predict(x).argsort().argsort() - scored.ranks()
            agreement = 1 - 6 * float(gap @ gap) / (len(x) ** 3 - len(x))  # Spearman's
            state["agreement"] = (state.get("agreement", 0) + agreement) / 2
        terms = (len(centre) + 1) * (len(centre) + 2) // 2
        kept = max(int(POINTS_PER_TERM * terms), 2 * len(x))
        state["x"] = points = np.vstack([state.get("x", x[:0]), x])[-kept:]
        state["cost"] = cost = np.append(state.get("cost", []), scored.cost)[-kept:]
        if len(cost) < 1.1 * terms:
            return 0.0
        state.update(centre=centre, whitening=whitening)
        weight = np.linspace(1, 0.05, len(cost))[cost.argsort().argsort()] ** 2  # the best points matter most
        design = self._terms(points) * weight[:, None]
        gram = design.T @ design
        gram.flat[:: terms + 1] *= 1 + 1e-13
        try:
            state["coefficients"] = np.linalg.solve(gram, design.T @ (weight * (cost - cost.min())))
        except np.linalg.LinAlgError:  # the points have collapsed
            state.clear()
        return max(0.0, float(state.get("agreement", 0)) - DOUBTED_BELOW) / (1 - DOUBTED_BELOW)

    def predict(self, x: Floats) -> Floats:
        """The cost, up to a constant."""
        costs: Floats = self._terms(x) @ self.state["coefficients"]
        return costs

    def _terms(self, x: Floats) -> Floats:
        white = np.ones((len(x), x.shape[1] + 1))
        white[:, 1:] = (x - self.state["centre"]) @ self.state["whitening"]
        first, second = _pairs(white.shape[1])
        return white.take(first, axis=1) * white.take(second, axis=1)


@cache
def _pairs(count: int) -> tuple[Ints, ...]:
    return np.triu_indices(count)
