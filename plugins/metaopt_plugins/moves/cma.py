"""The covariance matrix adaptation evolution strategy, with the equation numbers of Hansen's tutorial (2016)."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.random import Generator
from pydantic import Field

from metaopt import Context, Floats, Operator, Population, Problem
from metaopt_plugins.models.quadratic import MODELLED_UP_TO, Quadratic


class Cma(Operator):
    """Sample a population from a normal distribution, and adapt its mean, size and shape to the best (active CMA-ES).

    It starts at the population's best. Samples beyond a wall are evaluated at their mirror image.
    """

    spread: float = Field(0.2, gt=0, le=1, description="The first standard deviation, as a share of each range.")
    full_up_to: int = Field(200, ge=0, description="With more variables, only the covariance's diagonal is learned.")
    rehearsals: int = Field(0, ge=0, le=100, description="The most extra generations, each time, on a quadratic model.")

    def refusal(self, problem: Problem) -> str | None:
        return "needs one objective; use nsga2" if problem.objectives > 1 else None

    def step(self, population: Population, context: Context) -> Population:
        state, count, width = context.state, max(len(population), 4), context.space.dimension
        if not state:
            shape = np.eye(width) if width <= self.full_up_to else np.ones(width)
            mean = context.evaluate(population).fittest(1).genes[0]
            state.update(mean=mean, sigma=self.spread, covariance=shape, axes=shape, lengths=np.ones(width))
            state.update(path=np.zeros(width), sigma_path=np.zeros(width), age=0, stale=0)
        rates = _rates(count, width, state["axes"].ndim == 1)
        z, y, x = _sample(state, count, context.rng)
        samples = context.evaluate(population.spawn(x))
        order = samples.order()
        _adapt(state, z[order], y[order], rates)
        if self.rehearsals and width <= MODELLED_UP_TO:
            model = Quadratic(state.setdefault("model", {}))
            trust = model.learn(x, samples, state["mean"], state["axes"] / (state["sigma"] * state["lengths"]))
            for _ in range(round(self.rehearsals * trust)):
                z, y, x = _sample(state, count, context.rng)
                order = model.predict(x).argsort()
                _adapt(state, z[order], y[order], rates)
        return samples


def _sample(state: dict[str, Any], count: int, rng: Generator) -> tuple[Floats, Floats, Floats]:
    z = rng.standard_normal((count, len(state["mean"])))  # Eq. 38
    y = _rotated(z * state["lengths"], state["axes"])  # Eq. 39
    return z, y, state["mean"] + state["sigma"] * y  # Eq. 40


class Rates:
    """The weights and learning rates of the tutorial's Table 1."""

    def __init__(self, count: int, width: int, is_diagonal: bool) -> None:
        weights, self.parents = math.log((count + 1) / 2) - np.log(np.arange(1, count + 1)), count // 2
        good, bad = weights[: self.parents], weights[self.parents :]
        self.mass = mass = good.sum() ** 2 / (good**2).sum()
        self.sigma = (mass + 2) / (width + mass + 3)
        self.damping = 1 + 2 * max(0, math.sqrt((mass - 1) / (width + 1)) - 1) + self.sigma
        self.path = (4 + mass / width) / (width + 4 + 2 * mass / width)
        speed = (width + 2) / 3 if is_diagonal else 1  # Ros and Hansen 2008
        self.one = speed * 2 / ((width + 1.3) ** 2 + mass)
        self.many = min(1 - self.one, speed * 2 * (mass - 1.75 + 1 / mass) / ((width + 2) ** 2 + mass))
        bad_mass = bad.sum() ** 2 / (bad**2).sum()
        definite = (1 - self.one - self.many) / (width * self.many)
        limit = min(1 + self.one / self.many, 1 + 2 * bad_mass / (mass + 2), definite)  # Eq. 50 to 52
        self.weights: Floats = np.concatenate([good / good.sum(), limit * bad / -bad.sum()])
        self.decay = 1 - self.one - self.many * self.weights.sum()
        self.normal_length = math.sqrt(width) * (1 - 1 / (4 * width) + 1 / (21 * width**2))


_rates = lru_cache(maxsize=64)(Rates)


def _rotated(vectors: Floats, axes: Floats) -> Floats:
    return vectors @ axes.T if axes.ndim == 2 else vectors


def _adapt(state: dict[str, Any], z: Floats, y: Floats, rates: Rates) -> None:
    """Learn from samples that are sorted best first: z as drawn, y after shaping."""
    width, parents, weights = z.shape[1], rates.parents, rates.weights.copy()
    step, white_step = weights[:parents] @ y[:parents], _rotated(weights[:parents] @ z[:parents], state["axes"])
    state["age"] += 1
    state["mean"] = state["mean"] + state["sigma"] * step  # Eq. 42
    gain = math.sqrt(rates.sigma * (2 - rates.sigma) * rates.mass)
    state["sigma_path"] = (1 - rates.sigma) * state["sigma_path"] + gain * white_step  # Eq. 43
    length = math.sqrt(state["sigma_path"] @ state["sigma_path"]) / rates.normal_length
    state["sigma"] *= math.exp(min(1, rates.sigma / rates.damping * (length - 1)))  # Eq. 44

    is_steady = length < (1.4 + 2 / (width + 1)) * math.sqrt(1 - (1 - rates.sigma) ** (2 * state["age"]))
    variance = rates.path * (2 - rates.path)
    path = (1 - rates.path) * state["path"] + is_steady * math.sqrt(variance * rates.mass) * step  # Eq. 45
    weights[parents:] *= width / np.einsum("ij,ij->i", z[parents:], z[parents:])  # Eq. 46
    covariance = state["covariance"] * (rates.decay + (not is_steady) * rates.one * variance)
    if covariance.ndim == 1:
        covariance += rates.one * path**2 + rates.many * weights @ y**2
        state["lengths"] = np.sqrt(np.maximum(covariance, 1e-20 * covariance.max()))
    else:
        covariance += rates.one * path[:, None] * path + (rates.many * weights * y.T) @ y  # Eq. 47
        state["stale"] += (rates.one + rates.many) * width
        if state["stale"] > 0.5:  # the decomposition is the one cubic step, and the shape changes slowly
            values, state["axes"] = np.linalg.eigh(covariance)
            state["lengths"], state["stale"] = np.sqrt(np.maximum(values, 1e-16 * values[-1])), 0
    # Keeping the longest axis at 1 and sigma within the cube stops both from drifting on a flat objective.
    longest = float(state["lengths"].max())
    state.update(covariance=covariance / longest**2, lengths=state["lengths"] / longest, path=path / longest)
    state["sigma"] = min(max(state["sigma"] * longest, 1e-17), 1.0)
