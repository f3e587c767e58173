import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given

import metaopt
from metaopt import Budget, InputError, Search
from metaopt_problems.mpe import Explanation, batches, load_network, to_pgmpy
from metaopt_problems.mpe.evidence import named_evidence
from metaopt_problems.mpe.files import STANDARD
from metaopt_problems.mpe.spec import Mpe
from tests.networks import brute_force, ising_grid, small_problems, weights_at

EXAMPLES = Path(__file__).parents[3] / "examples"


def solve(network="asia", top=1, optimizer="auto", **problem):
    config = {"problem": {"name": "mpe", "network": network, **problem}, "top": top, "optimizer": optimizer, "seed": 0}
    return metaopt.run(config)


def command(tmp_path, config):
    (tmp_path / "run.yaml").write_text(config)
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    program = f"{report}; from metaopt.cli.main import main; sys.exit(main())"
    arguments = [sys.executable, "-c", program, "run", "run.yaml", "--json"]
    return subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)


def test_the_papers_sprinkler():
    result = metaopt.run(EXAMPLES / "mpe-sprinkler.yaml")
    assert 10**result.value == pytest.approx(0.324)
    assert result.solution == {"Cloudy": "T", "Sprinkler": "F", "Rain": "T", "WetGrass": "T"}
    assert result.details["probability_given_evidence"] == pytest.approx(0.324 / 0.6471)
    assert result.files["result.MPE"] == "MPE\n4 0 1 0 0\n"


def test_values_agree_with_pgmpy():
    model = to_pgmpy(load_network("survey"))
    result = solve(model, top=3, evidence={"T": "train"})
    assert [10 ** entry["value"] for entry in result.top] == pytest.approx(
        [model.get_state_probability(entry["solution"]) for entry in result.top]
    )
    assert 10 ** result.details["log10_evidence"] == pytest.approx(model.get_state_probability({"T": "train"}))


@given(small_problems())
def test_the_violation_counts_zero_factors(problem):
    rows = problem.space.decode(np.random.default_rng(0).random((8, problem.space.dimension)))
    weights = np.array([weights_at(problem.network, row) for row in rows])
    values, violations = problem.evaluate(rows)
    assert violations.tolist() == (weights == 0).sum(axis=1).tolist()
    assert 10**values == pytest.approx(weights.prod(axis=1))


@given(small_problems())
def test_any_optimizer_gets_true_details(problem):
    result = Search(problem, "bas-mpe", Budget(evaluations=5), seed=0).run()
    expected, details = brute_force(problem.network, problem.evidence), result.details
    if result.feasible:
        assert details["upper_bound"] >= expected[0] - 1e-12
        assert not details["proved_optimal"] or result.value == pytest.approx(expected[0])
        assert details["probability_given_evidence"] == pytest.approx(10**result.value / sum(10 ** np.array(expected)))
        return
    assert details["impossible"] == (not expected)
    if not expected:
        conflict = {int(name): problem.evidence[int(name)] for name in details["conflict"]}
        assert not brute_force(problem.network, conflict)
        for spared in conflict:
            assert brute_force(problem.network, {at: state for at, state in conflict.items() if at != spared})


@pytest.mark.parametrize("optimizer", ["auto", "bas-mpe"])
def test_impossible_evidence_has_status_3_and_names_its_variables(tmp_path, optimizer):
    problem = "{name: mpe, network: asia, evidence: {smoke: yes, tub: yes, xray: no, either: no}}"
    done = command(tmp_path, f"problem: {problem}\noptimizer: {optimizer}")
    result = json.loads(done.stdout)
    assert (done.returncode, result["value"], result["details"]["conflict"]) == (3, None, ["tub", "either"])
    assert "tub = yes, either = no" in " ".join(result["notes"])


@pytest.mark.parametrize("optimizer", ["auto", "bas-mpe"])
def test_a_small_run_imports_nothing_heavy(tmp_path, optimizer):
    done = command(tmp_path, f"problem: {{name: mpe, network: asia}}\noptimizer: {optimizer}")
    assert json.loads(done.stdout)["value"] == pytest.approx(-0.537060257)
    modules = set(done.stderr.split())
    assert "numpy" in modules and not modules & {"pgmpy", "pymoo", "numba", "pandas", "matplotlib", "scipy"}


def test_a_search_that_finds_nothing_claims_no_more():
    result = Search(Explanation(load_network("hailfinder")), "bas-mpe-literal", Budget(evaluations=3), seed=0).run()
    assert not result.feasible and result.details["impossible"] is False
    assert not any("impossible" in note for note in result.notes)


def test_evidence_is_matched_by_name():
    assert solve("alarm", evidence={"history": True, "BP": "low"}).details["evidence"] == {
        "HISTORY": "TRUE",
        "BP": "LOW",
    }
    with pytest.raises(InputError, match='HISTORY has no state "ture"; did you mean "TRUE"'):
        solve("alarm", evidence={"HISTORY": "ture"})
    with pytest.raises(InputError, match='no variable "HISTROY"; did you mean "HISTORY"'):
        solve("alarm", evidence={"HISTROY": "TRUE"})
    with pytest.raises(InputError, match='did you mean "alarm"'):
        solve("alram")


def test_a_table_of_cases_gives_a_table_of_explanations(tmp_path):
    (cases := tmp_path / "cases.csv").write_text("id;tub;either;xray\n=a;yes;no;\nb;;;YES\nc;;;\nd;;;yes\n")
    result = solve(cases=cases, carry=["id"], evidence={"smoke": "no"})
    rows = list(csv.DictReader(io.StringIO(result.files["explanations.csv"])))
    assert [row["id"] for row in rows] == ["'=a", "b", "c", "d"]
    assert [row["status"] for row in rows] == ["impossible: tub, either", *["proved optimal"] * 3]
    for row, evidence in zip(rows[1:], [{"xray": "yes"}, {}, {"xray": "yes"}], strict=True):
        alone = solve(evidence={"smoke": "no", **evidence})
        assert float(row["log10_probability"]) == alone.value
        assert {name: row[name] for name in alone.solution} == alone.solution
    assert result.feasible
    with pytest.raises(InputError, match=r'no variable "id".*carry'):
        solve(cases=cases)


def test_a_misspelt_cell_costs_only_its_own_row(tmp_path):
    (cases := tmp_path / "cases.csv").write_text("tub,xray\nmaybe,nope\nyes,yes\nno,maybe\nno,\n")
    result = solve(cases=cases)
    rows = list(csv.DictReader(io.StringIO(result.files["explanations.csv"])))
    alone = [solve(evidence=evidence).value for evidence in ({"tub": "yes", "xray": "yes"}, {"tub": "no"})]
    assert [row["log10_probability"] for row in rows] == ["", repr(alone[0]), "", repr(alone[1])]
    assert '"maybe"' in rows[0]["status"] and '"nope"' in rows[0]["status"]
    assert rows[2]["status"].startswith('unreadable: xray has no state "maybe"')
    assert result.value == alone[0] and "2 unreadable, 2 proved optimal" in " ".join(result.notes)
    cases.write_text("tub,xray\nyes,maybe\n")
    with pytest.raises(InputError, match='no case that can be read; in row 2, xray has no state "maybe"'):
        solve(cases=cases)


def test_all_standard_networks_are_there():
    sizes = {name: len(load_network(name).names) for name in STANDARD}
    assert (len(sizes), sizes["alarm"], sizes["hailfinder"], sizes["munin"]) == (24, 37, 56, 1041)


def test_the_known_optima_are_proved(data):
    networks = {}
    for case in json.loads((data / "networks" / "optima.json").read_text()):
        name = case["network"]
        networks[name] = networks.get(name) or load_network(name)
        evidence = named_evidence(networks[name], case["evidence"])
        result = Search(Explanation(networks[name], evidence, with_posteriors=False), seed=0).run()
        assert result.details["proved_optimal"] and result.value == pytest.approx(case["log10p"], abs=1e-9), case


def test_the_known_top_eight_are_matched(data):
    for name, values in json.loads((data / "networks" / "top8.json").read_text()).items():
        result = solve(name, top=8)
        assert result.details["top_exact"] and [entry["value"] for entry in result.top] == pytest.approx(values)


def test_the_figure_shows_evidence_and_explanation():
    spec = Mpe(network="asia", evidence={"xray": "yes"})
    figure, bars = spec.figures(solve(evidence={"xray": "yes"})).values()
    assert [text.get_text() for text in bars.axes[0].texts[:2]] == ["yes 0.49", "no 0.51"]  # lung, the least certain
    labels = {text.get_text(): text for text in figure.axes[0].texts}
    assert len(figure.axes[0].patches) == 8 + 8  # nodes and arcs
    assert labels["xray\nyes"].get_color() != labels["lung\nyes"].get_color()
    grid = ising_grid(12, 1, seed=0)
    result = Search(grid, "random-search", Budget(evaluations=1)).run()
    assert "60 of 144" in next(iter(Mpe(network=grid.network).figures(result)))


def test_interrupted_batches_of_cases_go_on_where_they_stopped(tmp_path, monkeypatch):
    rows = [f"{xray},{smoke}" for xray in ("yes", "no", "") for smoke in ("yes", "no")]
    (cases := tmp_path / "cases.csv").write_text("\n".join(["xray,smoke", *rows]))
    config = {"problem": {"name": "mpe", "network": "asia", "cases": cases, "query": ["lung"]}, "seed": 0}
    monkeypatch.setattr(batches, "BLOCK_CELLS", 1)
    whole = metaopt.run(config)
    block, starts = batches.BatchSolver._block, []

    def interrupted_once(self, start, *rest):
        starts.append(start)
        if starts == [0, 2, 4]:
            raise KeyboardInterrupt
        return block(self, start, *rest)

    monkeypatch.setattr(batches.BatchSolver, "_block", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        metaopt.run(config, out=tmp_path / "run")
    resumed = metaopt.run(config, out=tmp_path / "run", resume=True)
    assert starts == [0, 2, 4, 4]
    assert resumed.files["explanations.csv"] == whole.files["explanations.csv"]


def test_an_interrupted_table_of_cases_goes_on_where_it_stopped(tmp_path, monkeypatch):
    (cases := tmp_path / "cases.csv").write_text("xray,smoke\nyes,\nno,yes\n,no\nyes,yes\n")
    problem = {"name": "mpe", "network": "asia", "cases": cases}
    config = {"problem": problem, "optimizer": "bas-mpe", "budget": {"generations": 2}, "seed": 0}
    whole = metaopt.run(config)
    evaluate, searched = Explanation.evaluate, []

    def interrupted_once(self, values):
        if self.evidence not in searched[-1:]:
            searched.append(self.evidence)
            if len(searched) == 3:
                searched.append("interrupted")
                raise KeyboardInterrupt
        return evaluate(self, values)

    monkeypatch.setattr(Explanation, "evaluate", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        metaopt.run(config, out=tmp_path / "run")
    resumed = metaopt.run(config, out=tmp_path / "run", resume=True)
    assert len(searched) == 6 and searched[4] == searched[2]
    assert resumed.files["explanations.csv"] == whole.files["explanations.csv"]
