"""The equations of BAS-MPE and ALO, against plain loops and cases worked by hand."""

from itertools import accumulate

import numpy as np
import pytest

from metaopt import Categorical, Real, Space, minimize, run
from metaopt_plugins.antlion import AntlionWalk, shrinkage, walk_positions
from metaopt_plugins.draws import random_segments
from metaopt_plugins.moves.beetle import AntennaSearch, Detection
from metaopt_plugins.starts.chaotic import MAPS, ChaoticInit
from metaopt_problems.mpe.spec import Mpe
from tests.plugins.bench import Bench

STATES = Space({f"v{index}": Categorical(range(4)) for index in range(12)})


def test_the_chaotic_start_follows_eq_6():
    orbit = Bench(STATES).apply(ChaoticInit(uniform=False, retries=0), 30).genes
    assert orbit[1:] == pytest.approx(4 * orbit[:-1] * (1 - orbit[:-1]))


@pytest.mark.parametrize("name", MAPS)
def test_every_map_gives_five_states_a_fifth_each(name):
    genes = Bench(STATES).apply(ChaoticInit(map=name, retries=0), 2000).genes
    assert np.histogram(genes, 5, (0, 1))[0] / genes.size == pytest.approx([0.2] * 5, abs=0.015)


def test_the_raw_logistic_map_piles_up_at_the_ends():
    genes = Bench(STATES).apply(ChaoticInit(uniform=False, retries=0), 2000).genes
    arcsine = np.diff(2 / np.pi * np.arcsin(np.sqrt(np.linspace(0, 1, 6))))
    assert np.histogram(genes, 5, (0, 1))[0] / genes.size == pytest.approx(arcsine, abs=0.015)


def test_the_chaotic_start_draws_repeats_again():
    bench = Bench(Space({f"v{index}": Categorical("ab") for index in range(7)}))
    distinct = [len(np.unique(bench.values(bench.apply(ChaoticInit(retries=n), 60)), axis=0)) for n in (0, 20)]
    assert distinct[0] < distinct[1] == 60


def is_one_run(mask):
    return (mask & ~np.roll(mask, 1)).sum() <= 1


@pytest.mark.parametrize("reach", [3, None])
def test_the_antennae_and_the_crossover_follow_eq_9_to_13(reach):
    bench = Bench(STATES)
    before = bench.start(200)
    after = bench.apply(AntennaSearch(reach=reach), before)
    rows = zip(bench.values(before), *np.split(bench.batches[-1], 2), bench.values(after), strict=True)
    for beetle, left, right, child in rows:
        for antenna in (left, right):
            assert is_one_run(antenna != beetle) and 1 <= (antenna != beetle).sum() <= (reach or 12)
        assert (left != right)[(left != beetle) & (right != beetle)].all()
        better = left if left.sum() < right.sum() else right
        crossings = [[*beetle[:i], *better[i : j + 1], *beetle[j + 1 :]] for i in range(12) for j in range(i, 12)]
        assert child.tolist() in crossings
        assert not reach or (child != beetle).any()
    assert after.cost[~after.pending].tolist() == bench.values(after)[~after.pending].sum(axis=1).tolist()


def test_segments_are_uniform_between_two_cuts():
    masks = random_segments(np.random.default_rng(0), (20000, 3))
    assert masks.mean(axis=0) == pytest.approx([5 / 9, 7 / 9, 5 / 9], abs=0.015)


def detected(costs, ideal, **parameters):
    """How many of 12 variables detection changes in individuals with these costs."""
    known = iter([np.array(costs, float)])
    bench = Bench(STATES, lambda values: next(known, np.full(len(values), np.nan)), ideal=ideal)
    before = bench.start(len(costs))
    after = bench.apply(Detection(**parameters), before)
    assert np.array_equal(after.genes, before.genes)  # every move was worse
    return set((bench.batches[-1] != bench.values(before)).sum(axis=1))


def test_the_adaptive_step_follows_eq_14_to_18():
    # f_max / f_av = 3 / 4 over the finite values, so the step is 12 (1 - 3/4)^0.5.
    assert detected([3, 4, 5, np.inf], ideal=0, reach=None, exponent=0.5) == {6}
    assert detected([3, 4, 5] * 20, ideal=0, exponent=0.5) == {1, 2, 3}
    assert detected([4, 4, 4], ideal=0, reach=None) == detected([3, 4, 50], ideal=0, adaptive=False) == {1}


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, -1000), (1e-6, 5)])
def test_without_a_natural_zero_the_step_ignores_offset_and_scale(scale, offset):
    assert detected(np.array([0, 0, 0, 8]) * scale + offset, ideal=None, reach=None, exponent=0.5) == {6}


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


@pytest.mark.parametrize("optimizer", ["bas-mpe", "alo"])
@pytest.mark.parametrize("network", ["asia", "insurance", "javabayes_alarm.bif", "hailfinder"])
def test_both_methods_beat_the_published_means(request, optimizer, network):
    least = {"asia": -0.5371, "insurance": -2.8, "hailfinder": -15 if optimizer == "bas-mpe" else -13}.get(
        network, -1.4
    )
    spec = Mpe(network=request.getfixturevalue("data") / "formats" / network if "." in network else network)
    config = {"problem": spec, "optimizer": {"name": optimizer, "population": 100}, "budget": {"generations": 100}}
    assert np.mean([run(config | {"seed": seed}).value for seed in range(20)]) >= least
