"""Particle swarms for variables with a few states."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from metaopt import Context, Floats, Operator, Population
from metaopt_plugins.moves.swarm import personal_bests, remember_bests

MOST_SPEED = 6.0  # where the sigmoid is flat


class DiscreteFlight(Operator):
    """The parameters and the move that discrete swarms share."""

    inertia: float = Field(1.0, ge=0, le=2, description="The share of the velocity that persists.")
    cognitive: float = Field(2.0, ge=0, le=4, description="The pull towards the particle's own best.")
    social: float = Field(2.0, ge=0, le=4, description="The pull towards the swarm's best.")
    sigma: float = Field(0.2, ge=0, le=1, description="The noise of a new state, as a share of the variable's range.")

    def fly(
        self, velocity: Floats, to_own: NDArray[Any], to_leader: NDArray[Any], rng: Generator
    ) -> tuple[Floats, Floats]:
        """The new velocity, and the new place as a share of each variable's range. Distances are in states."""
        first, second = rng.random((2, *velocity.shape))
        velocity = self.inertia * velocity + self.cognitive * first * to_own + self.social * second * to_leader
        velocity = velocity.clip(-MOST_SPEED, MOST_SPEED)
        place = 1 / (1 + np.exp(-velocity)) + self.sigma * rng.standard_normal(velocity.shape)
        return velocity, place.clip(0, 1)


class DiscreteSwarm(DiscreteFlight):
    """Draw each variable's state around the sigmoid of its velocity (Veeramachaneni, Osadciw and Kamath 2007).

    A variable that is not discrete takes the draw as it is.
    """

    def step(self, population: Population, context: Context) -> Population:
        space, particles = context.space, context.evaluate(population)
        own = personal_bests(particles)
        here, best = (np.where(space.discrete, space.bins(side.genes), side.genes) for side in (particles, own))
        share = (here / np.maximum(space.states - 1, 1)).clip(1e-3, 1 - 1e-3)
        velocity = particles.recall("discrete_velocity", np.log(share / (1 - share)))  # at first, aimed where it is
        velocity, place = self.fly(velocity, best - here, best[own.order()[0]] - here, context.rng)
        middles = (np.rint(place * (space.states - 1)) + 0.5) / np.maximum(space.states, 1)
        moved = particles.moved(np.where(space.discrete, middles, place))
        return remember_bests(moved, own, discrete_velocity=velocity)
