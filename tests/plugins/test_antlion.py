from itertools import accumulate

import numpy as np
import pytest

from metaopt import Real, Space, minimize
from metaopt_plugins.antlion import AntlionWalk, shrinkage, walk_positions
from tests.plugins.bench import Bench


@pytest.mark.parametrize("time", [0, 1, 15, 16, 17, 40, 48])
def test_packed_walks_are_the_plain_walks_of_eq_8_to_10(time):
    words = np.random.default_rng(time).integers(2**16, size=(3, 50), dtype=np.uint16)
    words[:, :2] = [0, 65535]
    for column, position in zip(words.T.tolist(), walk_positions(words, time), strict=True):
        walk = [0, *accumulate(2 * (word >> bit & 1) - 1 for word in column for bit in range(16))]
        assert position == (walk[time] - min(walk)) / (max(walk) - min(walk))


def test_the_traps_shrink_by_eq_12_and_13():
    assert [shrinkage(t) for t in (0.1, 0.2, 0.6, 0.8, 0.92, 1)] == pytest.approx([1, 21, 601, 8001, 92001, 1000001])


def test_an_ant_lands_midway_between_the_elite_and_an_antlion_drawn_by_rank():
    bench = Bench(Space({"x": Real(0, 1)}), progress=1)
    antlions = bench.start(np.linspace(0.2, 0.8, 4000)[:, None])
    chosen = 2 * bench.apply(AntlionWalk(pressure=2), antlions).genes - 0.2  # Eq. 15, in traps a millionth wide
    assert np.histogram(chosen, 3, (0.2 - 1e-6, 0.8 + 1e-6))[0] / 4000 == pytest.approx(
        [5 / 9, 3 / 9, 1 / 9], abs=0.025
    )


def test_ants_fill_their_trap_and_stay_in_it():
    bench = Bench(Space.box([(0, 1)] * 5), progress=0.2)
    offsets = bench.apply(AntlionWalk(), bench.start(np.full((2000, 5), 0.7))).genes - 0.7
    assert 0.45 / 21 < np.abs(offsets).max() <= 0.5 / 21 + 1e-12


@pytest.mark.parametrize("centre", [0, 1000])
def test_alo_solves_the_sphere_wherever_the_box_lies(centre):
    bounds = [(centre - 100, centre + 100)] * 10
    result = minimize(
        lambda x: ((x - centre - 30) ** 2).sum(axis=1),
        bounds,
        {"name": "alo", "population": 40},
        generations=500,
        seed=0,
        vectorized=True,
    )
    assert result.value < 1e-7
