"""The time of a proposal by `model-search`, and its targets beside those of Optuna's Gaussian-process sampler."""

import time

import numpy as np
import pytest

from metaopt import Budget, FunctionProblem, Search, propose
from tests.benchmarks.league import landscapes
from tests.benchmarks.league.classes import few_evaluations, few_mixed
from tests.benchmarks.league.matches import play
from tests.benchmarks.league.peers import bridged, ours


def seconds_per_proposal(problem, optimizer, record):
    """From the record alone, which is the slowest case. The first call pays for the imports."""
    seconds = []
    for seed in range(4):
        started = time.perf_counter()
        propose(problem, optimizer, Budget(evaluations=2 * len(record)), seed, 1, record)
        seconds.append(time.perf_counter() - started)
    return np.median(seconds[1:])


def valley(points, constraints=None):
    function = landscapes.placed(landscapes.rosenbrock, 10, np.random.default_rng(0))
    problem = FunctionProblem(function, [(-5, 5)] * 10, vectorized=True, constraints=constraints)
    return problem, Search(problem, "de", Budget(evaluations=points), 0).run().record


@pytest.mark.parametrize(("points", "constraints"), [(200, None), (200, lambda x: x[:, :5] ** 2 - 9), (5000, None)])
def test_a_proposal_in_10_variables(points, constraints):
    problem, record = valley(points, constraints)
    seconds = seconds_per_proposal(problem, "model-search", record)
    print(f"\n{points} points, {5 * bool(constraints)} constraints: {seconds:.3f} s")
    assert seconds < (0.1 if points == 200 else 0.2)


def test_a_proposal_is_quicker_than_optunas():
    pytest.importorskip("torch")
    problem, record = valley(200)
    own = seconds_per_proposal(problem, "model-search", record)
    # The sampler learns from the population that it is given.
    peer = seconds_per_proposal(
        problem, {"population": 200, "steps": [{"name": "optuna-trials", "variant": "GP"}]}, record
    )
    print(f"\nmodel-search {own:.3f} s, optuna:GP {peer:.3f} s")
    assert own < peer


@pytest.mark.parametrize("kind", [few_evaluations.CLASS, few_mixed.CLASS], ids=["reals", "mixed"])
def test_more_targets_than_optunas(kind):
    pytest.importorskip("torch")
    tasks = kind.kept_back[::2]
    own, peer = (play(entrant, tasks, kind.budget, 1) for entrant in (ours("model-search"), bridged("optuna:GP")))
    print(f"\nmodel-search {own.share:.2f} at {own.seconds:.3f} s, optuna:GP {peer.share:.2f} at {peer.seconds:.3f} s")
    assert own.share >= peer.share
