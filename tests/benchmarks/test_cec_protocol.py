"""CEC 2017 in 10-D through `metaopt compare`, with fewer runs than the protocol's 51, beside its objective calls."""

import time

import numpy as np
import pytest

from metaopt_problems.suites.cec import Cec2017
from tests.benchmarks.test_study_speed import compare

FUNCTIONS = [1, *range(3, 31)]
EVALUATIONS = 100_000
BATCH = 100
RUNS = 1


def seconds_of_the_objectives():
    rng = np.random.default_rng(0)
    points = rng.uniform(-100, 100, (BATCH, 10))
    problems = [Cec2017(variant=variant).build(rng) for variant in FUNCTIONS]
    started = time.perf_counter()
    for problem in problems:
        for _ in range(RUNS * EVALUATIONS // BATCH):
            problem.evaluate(points)
    return time.perf_counter() - started


@pytest.mark.parametrize("optimizer", ["l-shade", "de"])
def test_the_runs_take_little_longer_than_their_objective_calls(optimizer, tmp_path):
    study = {
        "problems": [{"name": "cec2017", "dimension": 10, "sweep": {"variant": FUNCTIONS}}],
        "optimizers": [optimizer],
        "budget": {"evaluations": EVALUATIONS},
        "seeds": RUNS,
    }
    wall, runs, _ = compare(study, tmp_path / "study", workers=1)
    calls = seconds_of_the_objectives()
    print(f"\n{optimizer}: runs {runs:.1f} s, objectives {calls:.1f} s: {runs / calls:.2f} times;", end=" ")
    print(f"start-up and report {wall - runs:.1f} s")
    assert runs / calls <= 1.5
