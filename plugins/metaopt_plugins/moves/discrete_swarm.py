"""Particle swarms for variables with a few states."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from metaopt import Context, Floats, Operator, Population, Space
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
        r1, r2 = rng.random((2, *velocity.shape))
        velocity = self.inertia * velocity + self.cognitive * r1 * to_own + self.social * r2 * to_leader
        velocity = velocity.clip(-MOST_SPEED, MOST_SPEED)
        place = 1 / (1 + np.exp(-velocity)) + self.sigma * rng.standard_normal(velocity.shape)
        return velocity, place.clip(0, 1)


class DiscreteSwarm(DiscreteFlight):
    """Draw each variable's state around the sigmoid of its velocity (Veeramachaneni, Osadciw and Kamath 2007).

    A variable that is not discrete takes the draw as it is.
    """

    def step(self, population: Population, context: Context) -> Population:
        space = context.space
        particles = context.evaluate(population)
        own = personal_bests(particles)
        here = in_states(particles.genes, space)
        own_best = in_states(own.genes, space)
        leader = own_best[own.order()[0]]

        share = (here / np.maximum(space.states - 1, 1)).clip(1e-3, 1 - 1e-3)
        velocity = particles.recall("discrete_velocity", np.log(share / (1 - share)))  # at first, aimed where it is
        velocity, place = self.fly(velocity, own_best - here, leader - here, context.rng)
        state = np.rint(place * (space.states - 1))
        middles = (state + 0.5) / np.maximum(space.states, 1)
        moved = particles.moved(np.where(space.discrete, middles, place))
        return remember_bests(moved, own, discrete_velocity=velocity)


def in_states(genes: Floats, space: Space) -> Floats:
    """The genes, with the number of its bin in place of each discrete one."""
    return np.where(space.discrete, space.bins(genes), genes)
