import numpy as np
import pytest

from metaopt import Categorical, InputError, Integer, Space, minimize
from metaopt_plugins.starts.opposition import Opposition
from metaopt_plugins.starts.sampling import LatinHypercube, Sobol
from metaopt_plugins.starts.warm import WarmStart
from tests.plugins.bench import Bench
from tests.plugins.helpers import CUBE


@pytest.mark.parametrize("start", [LatinHypercube(), Sobol()])
def test_a_stratified_start_puts_one_individual_in_each_slice(start):
    slices = np.sort((Bench(CUBE).apply(start, 16).genes * 16).astype(int), axis=0)
    assert slices.T.tolist() == [list(range(16))] * 3


def test_opposition_keeps_the_better_half():
    assert Bench(CUBE).apply(Opposition(), [[0.875] * 3, [0.25] * 3]).genes[:, 0].tolist() == [0.125, 0.25]


def test_a_warm_start_comes_first_and_must_lie_in_the_space():
    space = Space({"n": Integer(1, 9), "c": Categorical("xyz")})
    bench = Bench(space)
    rows = bench.values(bench.apply(WarmStart(points=[{"n": 7, "c": "z"}, [2, "y"]]), 5))
    assert (len(rows), rows[:2].tolist()) == (5, [[7, 2], [2, 1]])
    with pytest.raises(InputError, match="n must be a whole number from 1 to 9"):
        minimize(len, space, {"name": "ga", "start": WarmStart(points=[[10, "x"]])})
