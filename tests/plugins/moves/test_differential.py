from itertools import permutations

import numpy as np
import pytest

from metaopt import AskTell, Space, minimize
from metaopt_plugins.moves.differential import Differential, Shade, binomial_crossover
from tests.plugins.bench import Bench
from tests.plugins.helpers import CUBE


@pytest.mark.parametrize("base", ["rand", "best"])
def test_a_differential_mutant_is_a_base_plus_the_scaled_difference_of_two_others(base):
    genes = np.random.default_rng(0).uniform(0.4, 0.6, (6, 3))
    for row, mutant in enumerate(Bench(CUBE).apply(Differential(base=base, scale=0.7, crossover=1), genes).genes):
        trios = permutations(np.delete(genes, row, axis=0), 3)
        best = genes[genes.sum(axis=1).argmin()]
        assert any(np.allclose(mutant, (best if base == "best" else a) + 0.7 * (b - c)) for a, b, c in trios)


@pytest.mark.parametrize("rate", [0, 0.3])
def test_binomial_crossover_takes_its_share_and_at_least_one(rate):
    taken = binomial_crossover(np.zeros((3000, 10)), np.ones((3000, 10)), rate, np.random.default_rng(0)).sum(axis=1)
    assert (taken.min(), taken.mean()) == (1, pytest.approx(1 + 9 * rate, abs=0.1))


def test_shade_remembers_beaten_parents_and_learns_a_low_rate_where_variables_are_separable():
    bench = Bench(Space.box([(-5, 4)] * 15), lambda x: (x**2 - 10 * np.cos(2 * np.pi * x)).sum(axis=1))
    population = bench.start(40)
    for _ in range(250):
        trials = bench.apply(Shade(), population)
        population = population.replaced(trials.beats(population), trials)
    (state,) = (state for state in bench.engine.states.values() if "means" in state)
    assert len(state["archive"]) == round(2.6 * 40)
    assert state["means"][1].mean() < 0.25


def test_jso_starts_with_its_published_population_and_l_srtde_with_its_own():
    sizes = [len(AskTell([(-100, 100)] * 10, name, evaluations=10**5, seed=1).ask()) for name in ("jso", "l-srtde")]
    assert sizes == [182, 200]


@pytest.mark.parametrize("name", ["jso", "l-srtde"])
def test_the_modern_evolutions_solve_a_rotated_valley(name):
    def valley(x):
        return ((x - 1.5).cumsum(axis=1) ** 2).sum(axis=1)

    assert minimize(valley, [(-5, 5)] * 5, name, vectorized=True, evaluations=10_000, seed=1).value < 1e-8
