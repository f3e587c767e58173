import numpy as np
import pytest

from metaopt import run
from metaopt_problems.mpe.spec import Mpe


@pytest.mark.parametrize("optimizer", ["bas-mpe", "alo"])
@pytest.mark.parametrize("network", ["asia", "insurance", "javabayes_alarm.bif", "hailfinder"])
def test_both_methods_beat_the_published_means(request, optimizer, network):
    least = {"asia": -0.5371, "insurance": -2.8, "hailfinder": -15 if optimizer == "bas-mpe" else -13}.get(
        network, -1.4
    )
    spec = Mpe(network=request.getfixturevalue("data") / "formats" / network if "." in network else network)
    config = {"problem": spec, "optimizer": {"name": optimizer, "population": 100}, "budget": {"generations": 100}}
    assert np.mean([run(config | {"seed": seed}).value for seed in range(20)]) >= least
