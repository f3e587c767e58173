import numpy as np
import pytest

from metaopt import Categorical, Real, Space
from metaopt_plugins.moves.genetic import Crossover, Mutation, SegmentCrossover, Tournament
from tests.networks import ising_grid
from tests.plugins.bench import Bench
from tests.plugins.helpers import CUBE, populations


def test_a_tournament_of_two_picks_by_linear_rank():
    winners = Bench(CUBE).apply(Tournament(), np.linspace(0, 1, 6000)[:, None].repeat(3, axis=1)).genes[:, 0]
    assert np.histogram(winners, 3)[0] / 6000 == pytest.approx([5 / 9, 3 / 9, 1 / 9], abs=0.02)


def test_simulated_binary_crossover_keeps_the_mean_and_spreads_as_deb_says():
    bench = Bench(Space({"x": Real(0, 1), "c": Categorical(range(100))}))
    first, second = np.split(
        bench.apply(Crossover(rate=1, eta=4), np.repeat([[0.495] * 2, [0.505] * 2], 8000, axis=0)).genes, 2
    )
    assert first + second == pytest.approx(1)
    spread = np.abs(first - second)[first[:, 0] != 0.495, 0] / 0.01
    assert len(spread) == pytest.approx(4000, rel=0.05)
    assert [(spread < 0.8).mean(), (spread > 1.5).mean()] == pytest.approx([0.8**5 / 2, 1.5**-5 / 2], abs=0.02)
    assert set(first[:, 1].round(9)) == {0.495, 0.505}


def test_mutation_changes_one_gene_or_its_rate():
    bench = Bench(CUBE)
    before = bench.start(2000)
    assert set((bench.apply(Mutation(), before).genes != before.genes).sum(axis=1)) == {1}
    assert (bench.apply(Mutation(rate=0.2), before).genes != before.genes).mean() == pytest.approx(0.2, abs=0.02)


def test_segment_crossover_exchanges_one_run():
    before, after = populations(ising_grid(4, 1, seed=0), [SegmentCrossover(rate=1)], 20, 2)
    assert (before[:10] + before[10:] == after[:10] + after[10:]).all() and (before != after).any()
    for old, mate, new in zip(before[:10], before[10:], after[:10], strict=True):
        assert np.count_nonzero(np.diff((new != old)[old != mate], prepend=False, append=False)) <= 2


def test_polynomial_mutation_steps_as_deb_says_and_changes_states_too():
    bench = Bench(Space({"x": Real(0, 1), "c": Categorical(range(5))}))
    before = bench.start(np.full((8000, 2), 0.5))
    after = bench.apply(Mutation(polynomial=20), before)
    assert (bench.values(after) != bench.values(before)).mean(axis=0) == pytest.approx([0.5, 0.5], abs=0.02)
    delta = after.genes[after.genes[:, 0] != 0.5, 0] - 0.5
    assert [(delta > 0.02).mean(), (delta < -0.1).mean()] == pytest.approx([0.98**21 / 2, 0.9**21 / 2], abs=0.02)


@pytest.mark.parametrize(
    ("wall", "on_it", "near_it"), [("reflect", 0, 0.05), ("clip", 0.45, 0.475), ("bounce", 0, 0.25)]
)
def test_what_happens_at_a_wall(wall, on_it, near_it):
    mutation = Mutation(rate=1, polynomial=0, wall=wall)  # uniform steps of up to 1
    genes = Bench(CUBE).apply(mutation, np.full((3000, 3), 0.1)).genes
    assert [(genes == 0).mean(), (genes < 0.05).mean()] == pytest.approx([on_it, near_it], abs=0.02)
