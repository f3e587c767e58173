import numpy as np
import pytest

from metaopt import Categorical, Integer, Space, minimize
from metaopt_plugins.walks.bits import Walk

TABU = {"population": 1, "steps": "tabu-flips"}


def spin_glass(count):
    couplings = np.triu(np.random.default_rng(0).normal(size=(count, count)), 1)
    return lambda x: np.einsum("ki,ij,kj->k", 2.0 * x - 1, couplings, 2.0 * x - 1)


def test_one_measurement_after_one_flip_gives_the_coupling_of_two_bits():
    cost = spin_glass(4)
    x = np.zeros(4, bool)

    def rise(bit):
        return (cost(np.array([x ^ (np.arange(4) == bit)])) - cost(x[None]))[0]

    walk = Walk.at(np.zeros((1, 4)), x.copy(), cost(np.vstack([x, np.eye(4)])))
    walk.flip(0)
    x[0] = True
    assert [walk.is_known(bit) for bit in range(4)] == [True, False, False, False]
    before = walk.measured[2]
    walk.learn(2, rise(2) / walk.unit)
    assert walk.couplings[0, 2] == walk.couplings[2, 0] == pytest.approx(rise(2) / walk.unit - before)
    walk.flip(0)
    assert walk.measured[2] + walk.shifts[2] == pytest.approx(before)


@pytest.mark.parametrize("bit", [Integer(0, 1), Categorical((0, 1))])
def test_it_finds_the_ground_state_among_65536_in_400_evaluations(bit):
    cost = spin_glass(16)
    lowest = cost(np.arange(2**16)[:, None] >> np.arange(16) & 1).min()
    space = Space({f"x{at}": bit for at in range(16)})
    result = minimize(lambda x: cost(np.array([list(x.values())]))[0], space, TABU, evaluations=400, seed=1)
    assert result.value == pytest.approx(lowest)


def test_flips_that_fail_are_walked_around():
    space = Space({f"x{at}": Integer(0, 1) for at in range(20)})
    result = minimize(
        lambda x: np.nan if x["x0"] and x["x1"] else -sum(x.values()), space, TABU, evaluations=200, seed=1
    )
    assert result.value == -19
