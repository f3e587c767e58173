"""Posteriors and marginal MAP beside pgmpy and pyAgrum, tables of cases, and sampling from a deep network."""

import json
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import metaopt
from metaopt import Budget, Search, csv_text
from metaopt_problems.mpe import Explanation, load_network, to_pgmpy
from metaopt_problems.mpe.files import STANDARD
from metaopt_problems.mpe.inference import Inference
from tests.networks import chain


def least_seconds(work, rounds):
    seconds = []
    for _ in range(rounds):
        started = time.perf_counter()
        outcome = work()
        seconds.append(time.perf_counter() - started)
    return min(seconds), outcome


def samples(network, count, rng):
    problem = Explanation(network)
    return problem.prior(problem.space).decode(rng.random((count, problem.space.dimension)))


def sampled_evidence(network, count, rng):
    states = samples(network, 1, rng)[0]
    return {variable: int(states[variable]) for variable in rng.choice(len(states), count, replace=False).tolist()}


@pytest.mark.parametrize("name", STANDARD)
def test_a_query_agrees_with_pgmpy(name):
    from pgmpy.inference import VariableElimination

    network = load_network(name)
    rng = np.random.default_rng(0)
    drawn = sampled_evidence(network, 5, rng)
    named = [(network.names[variable], network.states[variable][state]) for variable, state in drawn.items()]
    evidence = dict(named[:2])
    query = [variable for variable, _ in named[2:]]
    joint = VariableElimination(to_pgmpy(network)).query(query, evidence, show_progress=False)
    result = metaopt.run({"problem": {"name": "mpe", "network": network, "evidence": evidence, "query": query}})
    assert result.details["proved_optimal"]
    assert joint.get_value(**result.solution) == pytest.approx(joint.values.max())
    assert result.details["probability_given_evidence"] == pytest.approx(joint.values.max(), abs=1e-6)
    for variable, chances in result.details["posterior"].items():
        expected = joint.marginalize(set(query) - {variable}, inplace=False).values
        assert list(chances.values()) == pytest.approx(expected, abs=1e-6)


def pyagrum_posteriors(model, evidence):
    import pyagrum

    engine = pyagrum.LazyPropagation(model)
    engine.setNumberOfThreads(1)
    engine.setEvidence(evidence)
    engine.makeInference()
    return [engine.posterior(variable).toarray() for variable in range(model.size())]


@pytest.mark.parametrize("name", STANDARD)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # recording them would count as its time
def test_all_posteriors_beside_pyagrum(name):
    pyagrum = pytest.importorskip("pyagrum")
    network = load_network(name)
    model = pyagrum.BayesNet()
    for variable, states in enumerate(network.states):
        model.add(pyagrum.RangeVariable(f"v{variable}", "", 0, len(states) - 1))
    for (*parents, child), table in zip(network.scopes, network.tables(), strict=True):
        for parent in reversed(parents):
            model.addArc(parent, child)
        model.cpt(child).fillWith(table.tolist())

    count = len(network.names)
    evidence = sampled_evidence(network, max(1, count // 10), np.random.default_rng(0))
    rounds = 2 if count > 100 else 5
    ours, posteriors = least_seconds(lambda: Inference(network).posteriors(evidence, range(count))[0], rounds)
    peer, expected = least_seconds(lambda: pyagrum_posteriors(model, evidence), rounds)
    print(f"{name:12} {1000 * ours:8.1f} ms, pyAgrum {1000 * peer:8.1f} ms, ratio {ours / peer:.2f}")
    assert np.concatenate(posteriors) == pytest.approx(np.concatenate(expected), abs=1e-5)


def test_5000_cases_by_the_whole_command(tmp_path):
    network = load_network("hepar2")
    rng = np.random.default_rng(0)
    states = samples(network, 5000, rng)
    is_observed = rng.random(states.shape) < 0.3
    rows = [
        [labels[state] if is_seen else "" for labels, state, is_seen in zip(network.states, *case, strict=True)]
        for case in zip(states, is_observed, strict=True)
    ]
    (tmp_path / "run.yaml").write_text("problem: {name: mpe, network: hepar2, cases: cases.csv}")
    command = [Path(sys.executable).with_name("metaopt"), "run", "run.yaml", "--json"]
    seconds = {}
    for count in (1, 5000):
        (tmp_path / "cases.csv").write_text(csv_text(network.names, rows[:count]))
        seconds[count], output = least_seconds(lambda: subprocess.check_output(command, cwd=tmp_path), 3)
    assert [case["status"] for case in json.loads(output)["details"]["cases"]] == ["proved optimal"] * 5000
    print(f"one case {seconds[1]:.2f} s, 5,000 cases {seconds[5000]:.2f} s: {seconds[5000] / seconds[1]:.1f} times")
    assert seconds[5000] < 10 * seconds[1]


@pytest.mark.parametrize("optimizer", ["bas-mpe", "de"])
def test_two_generations_on_a_chain_of_100000(optimizer):
    problem = chain(100_000, seed=0)
    seconds, _ = least_seconds(lambda: Search(problem, optimizer, Budget(generations=2), seed=0).run(), 2)
    tracemalloc.start()
    Search(problem, optimizer, Budget(generations=2), seed=0).run()
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(f"{optimizer}: {seconds:.2f} s and {megabytes:.0f} MB")
    assert megabytes < 1000
