import csv
import io
from collections import defaultdict
from itertools import product
from operator import call
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metaopt
from metaopt import Budget, InputError, Search
from metaopt.cli.main import main
from metaopt_problems.mpe import batches, load_network
from metaopt_problems.mpe.cases import Case, Cases
from metaopt_problems.mpe.diagnosis import SummedPerCandidate, ask
from metaopt_problems.mpe.inference import Inference
from tests.networks import ising_grid, network, uncertain_problems, weight


def solve(network="alarm", **problem):
    return metaopt.run({"problem": {"name": "mpe", "network": network, **problem}, "seed": 0})


def sums(net, evidence, query):
    """By brute force, the weight of each possible mix of the query's states."""
    totals = defaultdict(float)
    for states in product(*(range(len(labels)) for labels in net.states)):
        if found := weight(net, evidence, states):
            totals[tuple(str(states[variable]) for variable in query)] += found
    return totals


def check(top, count, log10_evidence, posterior, totals):
    assert [10 ** entry["value"] for entry in top] == pytest.approx(sorted(totals.values(), reverse=True)[:count])
    assert [10 ** entry["value"] for entry in top] == pytest.approx([totals[*e["solution"].values()] for e in top])
    assert 10**log10_evidence == pytest.approx(sum(totals.values()))
    for column, chances in enumerate(posterior.values()):
        expected = {state: sum(totals[key] for key in totals if key[column] == state) for state in chances}
        assert chances == pytest.approx({state: part / sum(totals.values()) for state, part in expected.items()})


def queries(net):
    return st.lists(st.integers(0, len(net.names) - 1), min_size=1, max_size=4, unique=True)


def per_candidate(net, evidence, query):
    unobserved = [variable for variable in query if not isinstance(evidence.get(variable), int)]
    return SummedPerCandidate(net, evidence, query, Inference(net).conditioned(evidence, query, unobserved)[0])


@settings(max_examples=100)
@given(uncertain_problems(), st.data())
def test_marginal_map_and_posteriors_agree_with_brute_force(problem, data):
    net, evidence = problem.network, problem.evidence
    query = data.draw(st.none() | queries(net))
    totals = sums(net, evidence, query or range(len(net.names)))
    result = Search(ask(net, evidence, query), "auto", Budget(), seed=0, top=3).run()
    details = result.details
    if totals:
        assert details["proved_optimal"] and list(details["posterior"]) == list(result.solution)
        check(result.top, 3, details["log10_evidence"], details["posterior"], totals)
    else:
        assert details["impossible"]


@settings(max_examples=60)
@given(uncertain_problems(), st.data(), st.sampled_from(["auto", "bas-mpe", "alo"]))
def test_a_sum_per_candidate_agrees_with_brute_force(problem, data, optimizer):
    net, evidence = problem.network, problem.evidence
    query = data.draw(queries(net))
    totals = sums(net, evidence, query)
    question = per_candidate(net, evidence, query)
    rows = question.space.decode(np.random.default_rng(0).random((6, question.space.dimension)))
    values, zeros = question.evaluate(rows)
    assert 10**values == pytest.approx([totals.get(tuple(map(str, row)), 0) for row in rows])
    assert ((zeros > 0) == (values == -np.inf)).all()
    assert values.tolist() == [question.evaluate(row[None])[0][0] for row in rows]
    result = Search(question, optimizer, Budget(generations=1), seed=0).run()
    if result.feasible:
        assert result.details["upper_bound"] >= np.log10(max(totals.values())) - 1e-9
        assert not result.details["proved_optimal"] or 10**result.value == pytest.approx(max(totals.values()))
    else:
        assert result.details["impossible"] == (not totals)


@settings(max_examples=60)
@given(uncertain_problems(), st.data(), st.sampled_from([1, 3]), st.sampled_from([1, 10**6]))
def test_batches_of_cases_agree_with_brute_force(problem, data, top, block_cells):
    net = problem.network
    query = data.draw(st.none() | queries(net))
    free = {at: st.integers(0, len(states) - 1) for at, states in enumerate(net.states) if at not in problem.evidence}
    rows = data.draw(st.lists(st.fixed_dictionaries({}, optional=free), min_size=1, max_size=3))
    cases = [problem.evidence | row for row in rows]
    with patch.object(batches, "BLOCK_CELLS", block_cells):
        answers = list(batches.BatchSolver(net, cases, query).answers(top, SimpleNamespace(keep=call)))
    for evidence, answer in zip(cases, answers, strict=True):
        if totals := sums(net, evidence, query or range(len(net.names))):
            assert len(answer.posterior or ()) == len(query or ())
            check(answer.top, top, answer.log10_evidence, answer.posterior or {}, totals)
        else:
            conflict = [int(name) for name in answer.status.removeprefix("impossible: ").split(", ") if name]
            assert not answer.top and not sums(net, {at: evidence[at] for at in conflict}, ())


@pytest.mark.parametrize(("optimizer", "searches"), [("auto", 1), ("bas-mpe", 3)])
def test_only_an_optimizer_that_eliminates_is_replaced_by_batches(optimizer, searches):
    observed = [dict.fromkeys(range(8), 1), {0: 0}, {1: 0}, {2: 0}]  # the first leaves nothing to eliminate
    question = Cases(load_network("asia"), [Case({"row": 1}, states) for states in observed], None).first_question()
    with patch("metaopt_problems.mpe.cases.ask", side_effect=ask) as asked:
        result = Search(question, optimizer, Budget(generations=1), seed=0).run()
    assert asked.call_count == searches and all(case["top"] for case in result.details["cases"])


def test_cases_with_a_query_get_its_posteriors(tmp_path):
    (cases := tmp_path / "cases.csv").write_text("xray,tub,either\nyes,,\nno,no,\n,yes,no\n")
    result = solve("asia", cases=cases, query=["lung", "tub"])
    rows = list(csv.DictReader(io.StringIO(result.files["explanations.csv"])))
    alone = solve("asia", evidence={"xray": "no", "tub": "no"}, query=["lung", "tub"])
    assert float(rows[1]["posterior of lung"]) == pytest.approx(alone.details["posterior"]["lung"]["no"])
    assert (rows[2]["status"], rows[2]["posterior of tub"]) == ("impossible: tub, either", "")
    assert result.files["result.MMAP"] == "MMAP\n2 3 0 1 1\n2 3 1 1 1\n0\n"


def test_a_query_too_wide_to_sum_beforehand_is_searched():
    # Given the hub, the 40 leaves are independent; summing it out first would join them all.
    rng = np.random.default_rng(0)
    prior, tables = np.array([0.3, 0.7]), rng.dirichlet([1, 1], (40, 2))
    star = network([2] * 41, [[0]] + [[0, leaf] for leaf in range(1, 41)], [prior, tables], directed=True)
    question = ask(star, {}, range(1, 41))
    result = Search(question, "ga", Budget(evaluations=500), seed=0).run()
    assert isinstance(question, SummedPerCandidate) and not result.details["proved_optimal"]
    assert 10**result.value == pytest.approx(prior @ tables[np.arange(40), :, result.x].prod(axis=0))


def test_a_query_that_no_sum_fits_is_refused():
    with pytest.raises(InputError, match="would pass the limit of 30,000,000 cells"):
        solve(ising_grid(30, 1, seed=0).network, query=[0])


def test_the_terminal_and_the_report_point_out_an_unlikely_state(tmp_path, capfd):
    (config := tmp_path / "run.yaml").write_text("problem: {name: mpe, network: asia, evidence: {xray: yes}}")
    assert main(["run", str(config), "--out", str(tmp_path / "run")]) == 0
    first = capfd.readouterr().out
    assert main(["resume", str(tmp_path / "run")]) == main(["report", str(tmp_path / "run")]) == 0
    assert ["lung", "yes", "posterior", "0.489"] in [line.split() for line in first.splitlines()]
    page = (tmp_path / "run" / "report.html").read_text()
    for text in (first, capfd.readouterr().out, page):
        assert "lung = yes is unlikely by itself: its posterior is 0.489, and that of no is 0.511" in text
    assert "The posterior of each variable" in page


def test_a_diagnosis_may_contradict_the_explanation():
    explanation = solve(evidence={"EXPCO2": "ZERO"})
    assert explanation.solution["DISCONNECT"] == "TRUE" and explanation.details["unlikely"][0] == "DISCONNECT"
    diagnosis = solve(evidence={"EXPCO2": "ZERO"}, query="disconnect")
    assert diagnosis.solution == {"DISCONNECT": "FALSE"} and not diagnosis.details["unlikely"]
    assert "The posterior of DISCONNECT: FALSE 0.835, TRUE 0.165." in diagnosis.notes


def test_a_query_file(tmp_path):
    (query := tmp_path / "asia.query").write_text("2\n3 1\n")
    assert list(solve("asia", query=query).solution) == ["lung", "tub"]
    for text in ["", "0", "2 3", "1 3 1", "1 8", "2 3 3", "1 lung"]:
        query.write_text(text)
        with pytest.raises(InputError, match=r"asia\.query"):
            solve("asia", query=str(query))


@pytest.mark.parametrize(
    ("query", "message"),
    [([], "names no variable"), (["lnug"], 'did you mean "lung"'), (["tub", "TUB"], "twice"), ({"tub": 1}, "lists")],
)
def test_faulty_queries(query, message):
    with pytest.raises(InputError, match=message):
        solve("asia", query=query)
