import numpy as np
import pytest

from metaopt import Budget, Recipe, Search
from metaopt_plugins.factored.ants import AntColony
from metaopt_plugins.factored.sweeps import GreedyGibbs, OverlappingSwarms
from metaopt_plugins.moves.discrete_swarm import DiscreteSwarm
from metaopt_plugins.moves.genetic import Mutation, SegmentCrossover
from metaopt_plugins.selection.crowding import Crowding
from metaopt_problems.mpe import Explanation, load_network
from tests.networks import ising_grid, network


def populations(problem, steps, size, generations):
    """The states of the population after each generation."""
    search, seen = Search(problem, Recipe(population=size, steps=steps), Budget(generations=generations), 0, 2), []
    search.run(callback=lambda status: seen.append(search.engine.coding.decode(status.population.genes)))
    return seen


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


def test_a_discrete_particle_lands_at_the_sigmoid_of_its_velocity():
    swarm, still = DiscreteSwarm(inertia=0.5, sigma=0), np.zeros(2)
    velocity, place = swarm.fly(np.array([0, 2 * np.log(3)]), still, still, np.random.default_rng(0))
    assert (velocity, place) == (pytest.approx([0, np.log(3)]), pytest.approx([0.5, 0.75]))


def test_segment_crossover_exchanges_one_run():
    before, after = populations(ising_grid(4, 1, seed=0), [SegmentCrossover(rate=1)], 20, 2)
    assert (before[:10] + before[10:] == after[:10] + after[10:]).all() and (before != after).any()
    for old, mate, new in zip(before[:10], before[10:], after[:10], strict=True):
        assert np.count_nonzero(np.diff((new != old)[old != mate], prepend=False, append=False)) <= 2


def test_crowding_keeps_a_lower_peak_alive():
    alike = [[at, at + 1] for at in range(7)]
    two_peaks = Explanation(network([2] * 8, [[0], *alike], [[2, 1], *[[9, 1, 1, 9]] * 7]))
    final = populations(two_peaks, [Crowding(steps=[SegmentCrossover(), Mutation()])], 40, 100)[-1]
    assert {0, 8} <= set(final.sum(axis=1).tolist())
