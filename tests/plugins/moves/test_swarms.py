import numpy as np
import pytest

from metaopt_plugins.moves.discrete_swarm import DiscreteSwarm
from metaopt_plugins.moves.swarm import Swarm
from tests.plugins.bench import Bench
from tests.plugins.helpers import CUBE


def test_a_particle_keeps_its_momentum_and_is_pulled_by_half_of_each_weight_on_average():
    bench = Bench(CUBE)
    genes = np.vstack([[0.1] * 3, np.full((3000, 3), 0.5)])
    own = {
        "best_genes": np.minimum(genes, 0.4),
        "best_cost": np.minimum(genes, 0.4).sum(axis=1),
        "best_violation": np.zeros(3001),
    }
    swarm = bench.start(genes).remember(velocity=np.full(genes.shape, 0.1), **own)
    moved = bench.apply(Swarm(inertia=0.5, cognitive=2, social=0.5), swarm)
    assert moved.memory["velocity"][1:].mean() == pytest.approx(0.5 * 0.1 - 1 * 0.1 - 0.25 * 0.4, abs=0.003)


def test_in_a_ring_a_particle_follows_only_its_neighbours():
    genes = np.array([0.1, 0.5, 0.4, 0.6, 0.7, 0.8])[:, None].repeat(3, axis=1)
    moved = Bench(CUBE).apply(Swarm(neighbours="ring", social=1), genes).genes
    assert (moved != genes).any(axis=1).tolist() == [False, True, False, True, True, True]


def test_a_discrete_particle_lands_at_the_sigmoid_of_its_velocity():
    swarm, still = DiscreteSwarm(inertia=0.5, sigma=0), np.zeros(2)
    velocity, place = swarm.fly(np.array([0, 2 * np.log(3)]), still, still, np.random.default_rng(0))
    assert (velocity, place) == (pytest.approx([0, np.log(3)]), pytest.approx([0.5, 0.75]))
