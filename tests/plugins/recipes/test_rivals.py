import numpy as np
import pytest

from metaopt import Budget, Search
from metaopt_plugins.factored.ants import AntColony
from metaopt_plugins.factored.sweeps import GreedyGibbs, OverlappingSwarms
from metaopt_problems.mpe import Explanation, load_network
from tests.networks import ising_grid, network
from tests.plugins.helpers import populations


@pytest.mark.parametrize("name", ["ant-mpe", "dosi", "niching-ga", "dmvpso", "sls"])
def test_each_rival_improves_on_its_start(name):
    problem = Explanation(load_network("win95pts"), {0: 1, 9: 1, 30: 1})
    start, end = (Search(problem, name, Budget(generations=count), seed=1).run() for count in (0, 40))
    assert end.value > start.value + 0.1


def test_ants_choose_by_pheromone_and_probability():
    problem = Explanation(network([2], [[0]], [[0.6, 0.4]], directed=True))
    (ants,) = populations(problem, [AntColony(beta=2)], 20_000, 1)
    pheromone = 0.9 + np.array([0.6 * 1, 0.4 * 0.4 / 0.6])  # what is left, and each state's ants times their deposit
    chances = pheromone * [0.6**2, 0.4**2]
    assert ants.mean() == pytest.approx(chances[1] / chances.sum(), abs=0.01)


def test_with_full_noise_the_sweep_is_a_gibbs_sampler():
    problem = Explanation(network([2, 2], [[0, 1]], [[1, 2, 3, 4]]))
    states = populations(problem, [GreedyGibbs(noise=1)], 10_000, 5)[-1]
    assert np.bincount(states @ [2, 1]) / len(states) == pytest.approx([0.1, 0.2, 0.3, 0.4], abs=0.015)


def test_without_noise_the_sweep_ends_in_local_optima():
    grid = ising_grid(4, 3, seed=0)
    for states in populations(grid, [GreedyGibbs(noise=0)], 5, 10)[-1]:
        assert grid.evaluate(states ^ np.eye(16, dtype=int))[0].max() < grid.evaluate(states[None])[0][0]


def test_the_swarms_competition_never_loses_ground():
    grid = ising_grid(6, 3, seed=0)
    values = [grid.evaluate(states)[0][0] for states in populations(grid, [OverlappingSwarms()], 1, 8)]
    assert values == sorted(values) and values[-1] > values[0]
