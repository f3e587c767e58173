import numpy as np
import pytest

from metaopt import Integer, Real, Space, minimize
from metaopt_plugins.moves.cma import Rates


def test_the_cma_weights_are_those_of_pycma():
    import cma

    theirs = cma.CMAEvolutionStrategy([0] * 10, 1, {"verbose": -9, "seed": np.nan}).sp
    ours = Rates(10, 10, False)
    assert ours.weights[:5] == pytest.approx(theirs.weights[:5])
    assert (ours.mu_eff, ours.c_1, ours.c_mu, ours.c_c) == pytest.approx(
        (theirs.weights.mueff, theirs.c1, theirs.cmu, theirs.cc)
    )


@pytest.mark.parametrize(("margin", "expected"), [(0, 0), (0.5, 0.5)])
def test_a_margin_keeps_integers_moving_after_the_reals_have_converged(margin, expected):
    space = Space({name: Integer(0, 10) for name in "abc"} | {"x": Real(0, 10)})
    recipe = {"population": 10, "steps": {"name": "cma", "margin": margin}}
    result = minimize(lambda v: sum((value - 4) ** 2 for value in v.values()), space, recipe, evaluations=1500, seed=1)
    assert result.value < 1e-12
    assert (result.record.values[-500:, :3] != 4).sum(axis=1).mean() == pytest.approx(expected, abs=0.1)
