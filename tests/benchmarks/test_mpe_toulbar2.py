"""`auto` beside toulbar2 alone, on one core: the value after one second against its ten, and proofs in ten each.

Both are scored from the tables. toulbar2's results are kept in pytest's cache; `--cache-clear` measures them again.
"""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from metaopt import Budget, Search
from metaopt_problems.mpe.spec import Mpe
from tests.networks import deterministic_grid, ising_grid, noisy_or, uai_text, weights_at

TOLERANCE = 2e-6  # the reference has six decimals
TOULBAR2 = """
import json, sys, time, pytoulbar2
started = time.perf_counter()
solver = pytoulbar2.CFN(resolution=7, vns=-3 if sys.argv[2] == "vns" else None)
solver.Read(sys.argv[1])
found = solver.Solve(timeLimit=10)
print(json.dumps([found and found[0], not solver.Option.limited, time.perf_counter() - started]))
"""
GENERATED = {
    "ising 80x80": lambda: ising_grid(80, 10, seed=11),
    "ising 80x80, torus": lambda: ising_grid(80, 15, seed=12, wrap=True),
    "grid 50x50, 50% deterministic": lambda: deterministic_grid(50, 0.5, seed=13),
    "grid 80x80, 90% deterministic": lambda: deterministic_grid(80, 0.9, seed=14, observed=80),
    "noisy-or 400x30": lambda: noisy_or(400, 30, seed=15, causes=50),
    "noisy-or 300x60": lambda: noisy_or(300, 60, seed=16),
}
UNTUNED = {  # from what toulbar2 proves in seconds to what it cannot
    "ising 30x30, faint": lambda: ising_grid(30, 0.5, seed=31),
    "grid 22x22, 50% deterministic": lambda: deterministic_grid(22, 0.5, seed=32),
    "grid 30x30, 75% deterministic": lambda: deterministic_grid(30, 0.75, seed=33),
    "grid 46x46, 90% deterministic": lambda: deterministic_grid(46, 0.9, seed=34),
    "noisy-or 100x16": lambda: noisy_or(100, 16, seed=35, causes=20),
    "noisy-or 60x24": lambda: noisy_or(60, 24, seed=36, causes=12),
    "ising 24x24, weak": lambda: ising_grid(24, 1, seed=21),
    "ising 16x16, torus": lambda: ising_grid(16, 2, seed=22, wrap=True),
    "grid 32x32, 50% deterministic": lambda: deterministic_grid(32, 0.5, seed=23),
    "grid 40x40, 75% deterministic": lambda: deterministic_grid(40, 0.75, seed=24),
    "grid 60x60, 90% deterministic": lambda: deterministic_grid(60, 0.9, seed=25),
    "noisy-or 200x20": lambda: noisy_or(200, 20, seed=26),
    "noisy-or 100x30": lambda: noisy_or(100, 30, seed=27, causes=15),
}


def score(problem, states):
    if states is None or any(states[variable] != state for variable, state in problem.evidence.items()):
        return -np.inf
    with np.errstate(divide="ignore"):
        return np.log10(weights_at(problem.network, states)).sum()


def ours(problem, seconds, target=None):
    result = Search(problem, "auto", Budget(seconds=seconds, target=target), seed=0).run()
    return score(problem, result.x), result.history[-1].seconds if result.history else np.inf


def run_toulbar2(problem, mode, folder):
    """It would rescale a BAYES file, so it gets a MARKOV one, with the evidence as factors."""
    net = problem.network
    observed = [np.eye(len(net.states[variable]))[state] for variable, state in problem.evidence.items()]
    scopes = [*net.scopes, *([variable] for variable in problem.evidence)]
    path = folder / "model.uai"
    path.write_text(uai_text(replace(net, scopes=scopes, weights=np.concatenate([net.weights, *observed]))))
    done = subprocess.run([sys.executable, "-c", TOULBAR2, path, mode], capture_output=True, text=True, check=True)
    states, is_proved, seconds = json.loads(done.stdout.splitlines()[-1])
    return score(problem, states), is_proved, seconds


@pytest.fixture
def toulbar2(cache, tmp_path):
    """The value, whether it is proved, and the seconds."""
    pytest.importorskip("pytoulbar2")

    def result(name, problem, mode="default"):
        key = f"toulbar2/{mode}/{name}"
        if cache.get(key, None) is None:
            cache.set(key, run_toulbar2(problem, mode, tmp_path))
        return cache.get(key, None)

    return result


@pytest.fixture
def instances(data):
    for name, known in (reference := json.loads((data / "uai" / "reference.json").read_text())).items():
        evidence = data / "uai" / f"{name}.uai.evid"
        spec = Mpe(network=data / "uai" / f"{name}.uai", evidence=evidence if evidence.exists() else {})
        known["problem"] = spec.problem
    return reference


def test_five_seconds_reach_the_best_known(instances):
    missed = []
    for name, known in instances.items():
        value, seconds = ours(known["problem"], 5, known["best_known"] - TOLERANCE)
        print(f"{name:16} {value:12.6f} after {seconds:.2f} s")
        missed += [name] * bool(value < known["best_known"] - TOLERANCE)
    assert not missed


def compare(problems, toulbar2):
    behind = []
    for name, problem in problems.items():
        value, seconds = ours(problem, 1)
        peer, is_proved, _ = toulbar2(name, problem)
        if not is_proved:
            peer = max(peer, toulbar2(name, problem, "vns")[0])
        print(f"{name:30} ours {value:13.6f} (found after {seconds:.2f} s)  toulbar2 {peer:13.6f}", flush=True)
        behind += [name] * bool(value < peer - TOLERANCE)
    assert not behind


def test_competition_instances_beside_toulbar2(instances, toulbar2):
    compare({name: known["problem"] for name, known in instances.items()}, toulbar2)


def test_generated_instances_beside_toulbar2(toulbar2):
    compare({name: make() for name, make in GENERATED.items()}, toulbar2)


def compare_proofs(problems, toulbar2):
    """Both total times on the instances that toulbar2 proves."""
    peers = {name: toulbar2(name, problem) for name, problem in problems.items()}
    totals = np.zeros(2)
    missed = []
    for name, problem in problems.items():
        peer, peer_proves, peer_seconds = peers[name]
        result = Search(problem, "auto", Budget(seconds=10), seed=0).run()
        proves = result.details["proved_optimal"]
        print(f"{name:30} ours {proves!s:5} {result.seconds:5.2f} s  toulbar2 {peer_proves!s:5} {peer_seconds:5.2f} s")
        assert result.details["upper_bound"] >= peer - 1e-9
        if peer_proves:
            totals += result.seconds, peer_seconds
            missed += [name] * (not proves)
    print(f"where toulbar2 has a proof: ours {totals[0]:.2f} s, toulbar2 {totals[1]:.2f} s")
    assert not missed
    return totals


def test_proofs_of_competition_instances(instances, toulbar2):
    family = ("pedigree", "BN", "or_chain")
    problems = {name: known["problem"] for name, known in instances.items() if name.startswith(family)}
    seconds, peer_seconds = compare_proofs(problems, toulbar2)
    assert seconds < peer_seconds / 2


def test_proofs_of_grids_and_generated_instances(instances, toulbar2):
    problems = {name: known["problem"] for name, known in instances.items() if name.startswith("grid90")}
    compare_proofs(problems | {name: make() for name, make in UNTUNED.items()}, toulbar2)
