"""Our jSO against minionpy's, on CEC 2017 in 10-D with the competition's 100,000 evaluations."""

import numpy as np
from scipy.stats import wilcoxon

from tests.benchmarks.league.classes.long import cec
from tests.benchmarks.league.matches import play
from tests.benchmarks.league.peers import minion, ours

TASKS = [cec(2017, number) for number in (1, *range(3, 31))]
SEEDS = 3


def test_jso_is_level_with_minionpys():
    own, peer = (play(entrant, TASKS, 100_000, SEEDS) for entrant in (ours("jso"), minion("jSO")))
    own_errors, peer_errors = (np.median(standing.errors, axis=1).clip(1e-8) for standing in (own, peer))
    for task, one, other in zip(TASKS, own_errors, peer_errors, strict=True):
        print(f"{task.name:14}{one:10.3g}{other:10.3g}")
    print(f"share of targets: {own.share:.3f} ± {own.standard_error:.3f}, minionpy {peer.share:.3f}")
    assert wilcoxon(np.log(own_errors / peer_errors), alternative="greater").pvalue > 0.05
    assert own.share > peer.share - 0.02 - 2 * np.hypot(own.standard_error, peer.standard_error)
