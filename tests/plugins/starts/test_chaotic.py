import numpy as np
import pytest

from metaopt import Categorical, Space
from metaopt_plugins.starts.chaotic import MAPS, ChaoticInit
from tests.plugins.bench import Bench
from tests.plugins.helpers import STATES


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
