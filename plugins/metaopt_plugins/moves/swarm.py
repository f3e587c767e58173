"""Particle swarm optimization."""

from typing import Literal

import numpy as np
from pydantic import Field

from metaopt import Context, Floats, Operator, Population
from metaopt_plugins.draws import WORDS, random_words


class Swarm(Operator):
    """Fly towards one's own best place and the best of one's neighbours (Kennedy and Eberhart 1995).

    The defaults are Clerc's constriction. A velocity is the move that was really made, so walls turn it round.
    """

    inertia: float = Field(0.7298, ge=0, le=2, description="The share of the velocity that persists.")
    cognitive: float = Field(1.49618, ge=0, le=4, description="The pull towards the particle's own best.")
    social: float = Field(1.49618, ge=0, le=4, description="The pull towards the neighbours' best.")
    neighbours: Literal["all", "ring"] = Field("all", description="The whole swarm, or the two adjacent particles.")

    def step(self, population: Population, context: Context) -> Population:
        particles = context.evaluate(population)
        own = personal_bests(particles)
        x = particles.genes
        r = random_words(context.rng, (2, *x.shape)).astype(float)
        velocity = (
            _pull(self.cognitive, r[0], own.genes - x)
            + _pull(self.social, r[1], self._leaders(own) - x)
            + self.inertia * particles.recall("velocity", 0.0)
        )
        moved = particles.moved(np.add(x, velocity, out=velocity))
        return remember_bests(moved, own, velocity=moved.genes - x)

    def _leaders(self, own: Population) -> Floats:
        if self.neighbours == "all":
            leader: Floats = own.genes[own.leader()]
            return leader
        rows = np.arange(len(own))
        circles = (rows[:, None] + np.arange(-1, 2)) % len(own)
        best_in_circle = own.ranks()[circles].argmin(axis=1)
        return own[circles[rows, best_in_circle]].genes


def _pull(weight: float, words: Floats, distance: Floats) -> Floats:
    """weight x r x distance, where r is a random word as a fraction. It overwrites both arrays, for speed."""
    words *= weight / WORDS
    distance *= words
    return distance


def remember_bests(particles: Population, own: Population, **more: Floats) -> Population:
    """The particles, with their personal bests `own` and any `more` columns in their memory."""
    return particles.remember(best_genes=own.genes, best_cost=own.cost, best_violation=own.violation, **more)


def personal_bests(particles: Population) -> Population:
    """The best place that each particle has seen: the one that it remembers, or where it is now."""
    memory = particles.memory
    if "best_genes" not in memory:
        return particles
    seen = Population(memory["best_genes"], memory["best_cost"], memory["best_violation"], particles.pending, memory)
    return particles.replaced(seen.beats(particles), seen)  # a newcomer's NaN beats nothing
