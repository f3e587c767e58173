import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings

from metaopt import Budget, Search
from metaopt.factors import Elimination, FactorGraph, plan
from metaopt.storage.arrays import pack_arrays, unpack_arrays
from metaopt_plugins.factored import toulbar2
from metaopt_problems.mpe import Explanation
from tests.networks import brute_force, ising_grid, network, small_problems

pytest.importorskip("pytoulbar2")

ALONE = {"population": 1, "steps": {"name": "toulbar2", "patience": 0}}
NO_ELIMINATION = {"name": "factor-proof", "memory_mb": 0, "toulbar2.patience": 0, "reduction.cells": 2}


def from_zero(graph):
    return graph._replace(costs=graph.costs - np.repeat(graph.minima(), graph.table_sizes()))


@settings(max_examples=25, deadline=None)
@given(small_problems())
def test_a_proof_agrees_with_brute_force(problem):
    result = Search(problem, ALONE, Budget(generations=1), seed=0).run()
    if expected := brute_force(problem.network, problem.evidence):
        assert result.details["proved_optimal"] and result.value == pytest.approx(expected[0])
    else:
        assert result.details["impossible"]


@pytest.mark.parametrize("scale", [1e-9, 1, 1e6])
def test_the_bound_is_true_wherever_the_search_is_cut(scale):
    rng = np.random.default_rng(0)
    scopes = [rng.permutation(18)[:arity].tolist() for arity in [2, 3, 4] * 20]
    graph = from_zero(FactorGraph.of([2] * 18, scopes, [scale * rng.random(2 ** len(scope)) for scope in scopes]))
    least = Elimination(graph, plan(graph, 1e8)).cost
    cut = toulbar2.branch_and_bound(graph, 2 * least, backtracks=1)
    assert cut.tolerance is None and 0 < cut.bound < least
    whole = toulbar2.branch_and_bound(graph, least * (1 + 1e-8), backtracks=10**6)
    assert graph.costs[graph.cells(whole.states[None])].sum() == pytest.approx(least, rel=1e-12)
    assert least - whole.tolerance <= whole.bound <= least and whole.tolerance < 1e-9 * least


def test_a_search_ends_with_a_proof_and_resumes_between_turns():
    problem, snapshots = ising_grid(8, 10, seed=1, wrap=True), []
    optimizer = NO_ELIMINATION | {"backtracks": 30}
    search = Search(problem, optimizer, Budget(evaluations=10**6), seed=0)
    whole = search.run(callback=lambda _: snapshots.append(pack_arrays(search.engine.snapshot())))
    assert whole.value == pytest.approx(Search(problem).run().value)
    assert (whole.stopped_by, whole.details["gap"]) == ("proved", 0) and whole.details["proof_tolerance"] < 1e-6
    again = Search(problem, optimizer, Budget(evaluations=10**6), seed=0)
    again.engine.restore(unpack_arrays(snapshots[-1]))
    assert again.engine.states["/.5"]["last_backtracks"] and again.run().work == whole.work


def test_impossibility_that_only_a_search_can_show():
    pigeons = Explanation(network([3] * 4, list(map(list, combinations(range(4), 2))), [1 - np.eye(3)] * 6))
    assert Search(pigeons, ALONE, Budget(generations=1), seed=0).run().stopped_by == "impossible"


def test_a_deadline_cuts_a_turn_short_and_proves_nothing():
    graph = from_zero(ising_grid(30, 10, seed=0).factor_graph())
    outcome = toulbar2.branch_and_bound(graph, graph.maxima().sum(), backtracks=10**12, seconds=0.3)
    assert outcome.tolerance is None


@pytest.mark.parametrize(
    ("source", "cause"), [(None, "is not installed"), ("raise ImportError('no glibc')", "no glibc")]
)
def test_without_toulbar2_the_search_says_that_no_proof_was_tried(tmp_path, monkeypatch, source, cause):
    if source:
        (tmp_path / "pytoulbar2.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, "pytoulbar2")
    else:
        monkeypatch.setitem(sys.modules, "pytoulbar2", None)
    result = Search(ising_grid(8, 10, seed=1, wrap=True), NO_ELIMINATION, Budget(generations=10), seed=0).run()
    assert any(note.startswith("No proof was tried") and cause in note for note in result.notes)
    assert result.details["gap"] == result.details["upper_bound"] - result.value > 0


def test_the_solver_ends_when_the_run_dies(tmp_path):
    (tmp_path / "pytoulbar2.py").write_text(
        "import signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nprint('busy', flush=True)\ntime.sleep(60)"
    )
    command = [sys.executable, "-I", "-S", toulbar2.PROGRAM, tmp_path, "problem.cfn", "1"]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert child.stdout.readline() == b"busy\n"
    assert child.communicate(timeout=20)[0] == b""  # closing its input is all that a dying run does
