from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metaopt
from metaopt import Budget, InputError, Search
from tests.networks import uncertain_problems, weight


def solve(evidence, network="alarm"):
    return metaopt.run({"problem": {"name": "mpe", "network": network, "evidence": evidence}, "seed": 0})


@settings(max_examples=100)
@given(uncertain_problems(), st.sampled_from(["bas-mpe", "alo", "de", "ga", "random-search", "sls", "dmvpso"]))
def test_no_optimizer_reports_an_excluded_state(problem, optimizer):
    for entry in Search(problem, optimizer, Budget(evaluations=150), seed=0, top=4).run().top:
        found = weight(problem.network, problem.evidence, [int(state) for state in entry["solution"].values()])
        assert found > 0 and entry["value"] == pytest.approx(np.log10(found))


def test_the_forms_of_evidence_in_a_config(tmp_path):
    (config := tmp_path / "run.yaml").write_text("""
problem:
  name: mpe
  network: alarm
  evidence:
    BP: [low, NORMAL]
    HR: {not: [LOW, HIGH]}
    CVP: {not: NORMAL}
    HISTORY: {likelihood: {FALSE: 1e-2, TRUE: 0.8}}
""")
    result = metaopt.run(config, out=tmp_path / "run")
    assert result.details["evidence"] == {
        "BP": ["LOW", "NORMAL"],
        "HR": "NORMAL",
        "CVP": ["LOW", "HIGH"],
        "HISTORY": {"likelihood": {"TRUE": 0.8, "FALSE": 0.01}},
    }
    values = [
        solve({"BP": bp, "HR": "NORMAL", "CVP": cvp, "HISTORY": history}).value + np.log10(likelihood)
        for bp, cvp, (history, likelihood) in product(["LOW", "NORMAL"], ["LOW", "HIGH"], [(True, 0.8), (False, 0.01)])
    ]
    assert result.value == pytest.approx(max(values))
    assert metaopt.run(tmp_path / "run" / "config.yaml").value == result.value


def test_a_conflict_names_uncertain_evidence_too():
    result = solve({"smoke": ["yes", "no"], "tub": {"likelihood": {True: 0.5, False: 0}}, "either": "no"}, "asia")
    assert result.details["conflict"] == ["tub", "either"] and "tub = yes, either = no" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ([], "leaves it no state"),
        (["TRUE", "ture"], 'has no state "ture"'),
        ({"not": [True, False]}, "leaves it no state"),
        ({"isnt": True}, "a state, a list of states"),
        ({"likelihood": [0.8, 0.2]}, "maps each of its states"),
        ({"likelihood": {"TRUE": 0.8}}, 'lacks the state "FALSE"'),
        ({"likelihood": {"TRUE": 0.8, "true": 0.2}}, "twice"),
        ({"likelihood": {"TRUE": -1, "FALSE": 1}}, "a number of 0 or more"),
        ({"likelihood": {"TRUE": "80%", "FALSE": 1}}, "a number of 0 or more"),
        ({"likelihood": {"TRUE": 0, "FALSE": 0}}, "leaves it no state"),
    ],
)
def test_faulty_evidence(entry, message):
    with pytest.raises(InputError, match=f"HISTORY.*{message}"):
        solve({"HISTORY": entry})
