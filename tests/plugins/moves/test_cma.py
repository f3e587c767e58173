import numpy as np
import pytest

from metaopt_plugins.moves.cma import Rates


def test_the_cma_weights_are_those_of_pycma():
    import cma

    theirs = cma.CMAEvolutionStrategy([0] * 10, 1, {"verbose": -9, "seed": np.nan}).sp
    ours = Rates(10, 10, False)
    assert ours.weights[:5] == pytest.approx(theirs.weights[:5])
    assert (ours.mu_eff, ours.c_1, ours.c_mu, ours.c_c) == pytest.approx(
        (theirs.weights.mueff, theirs.c1, theirs.cmu, theirs.cc)
    )
