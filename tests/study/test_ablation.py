import json

import pytest

from metaopt import Folder, Recipe
from metaopt.cli.main import main
from metaopt.config.reference import brief
from metaopt.core.recipe import read_optimizer
from metaopt.study.ablation import variants
from metaopt.study.comparing import Study


def test_planted_operators_are_found(write_study, tmp_path, capfd, monkeypatch):
    monkeypatch.setattr("metaopt.study.report.study_page.problem_plots", lambda *_: [])
    recipe = {"label": "mine", "population": 10, "steps": ["useless", "wasteful"]}
    recipe["steps"].append({"name": "keep-better", "steps": ["differential"]})
    study = write_study(
        problems={"name": "sphere", "dimension": 3}, optimizers=recipe, budget={"evaluations": 1500}, seeds=15
    )
    out = tmp_path / "out"
    assert main(["ablate", str(study), "--out", str(out), "--json"]) == 0
    printed = json.loads(capfd.readouterr().out)
    pairs = {pair["second"].removeprefix("without "): pair for pair in printed["pairs"]}
    assert {part: pair["winner"] for part, pair in pairs.items()} == {
        "useless": None,
        "wasteful": "without wasteful",
        "keep-better": "mine",
        "differential": "mine",
        "differential.crossover": None,
    }
    assert pairs["useless"]["lead_low"] < 0 < pairs["useless"]["lead_high"]
    assert pairs["differential"]["lead_low"] > 0 > pairs["wasteful"]["lead_high"]
    assert (out / "figures" / "effects.pdf").exists()

    again = Study.stored(Folder(out))
    assert [each.ablates for each in again.grid.plan.optimizers] == [None] + ["mine"] * 5
    assert set(again.grid.plan.jobs().values()) == {
        json.loads(line)["key"] for line in (out / "runs.jsonl").read_text().splitlines()
    }


def test_each_operators_evaluations_are_recorded(write_study):
    recipe = {"population": 10, "steps": ["wasteful", {"name": "keep-better", "steps": ["differential"]}]}
    comparison = Study.read(write_study(optimizers=recipe, budget={"evaluations": 510}, seeds=1)).execute(None)
    accounts = comparison.operators.set_index("operator")
    assert accounts["evaluations"].to_dict() == {"wasteful": 400, "keep-better": 0, "differential": 100}


def test_switches_are_parts_too():
    recipe = Recipe(start="chaotic-init", steps={"name": "keep-better", "steps": ["antenna-search", "detection"]})
    parts = dict(variants(recipe, has_prior=True))
    assert {"chaotic-init", "antenna-search", "detection", "detection.adaptive", "keep-better"} <= set(parts)
    assert brief(parts["keep-better"])["steps"] == ["antenna-search", "detection"]
    assert parts["detection.adaptive"].steps[0].steps[1].adaptive is False
    assert parts["chaotic-init"].start == ()


@pytest.mark.parametrize("has_prior", [False, True])
def test_the_prior_is_a_part_only_where_there_is_one(has_prior):
    assert ("the prior" in dict(variants(read_optimizer("de"), has_prior))) == has_prior


def test_a_step_that_cannot_go_is_neutralised():
    recipe = Recipe(steps=[{"name": "phases", "shares": [1, 3], "hurry": False, "steps": ["mutation", "mutation"]}])
    parts = dict(variants(recipe, has_prior=False))
    assert [operator.name for operator in parts["mutation#2"].steps[0].steps] == ["mutation", "sequence"]


def test_each_weight_is_tried_at_zero_where_it_may_be():
    swarm = {"name": "swarm", "inertia": {"start": 0.9, "end": 0.4}, "cognitive": 0}
    parts = dict(variants(Recipe(steps=[swarm, "differential"]), has_prior=False))
    assert set(parts) == {"swarm", "swarm.inertia", "swarm.social", "differential", "differential.crossover"}
    unscheduled = parts["swarm.inertia"].steps[0]
    assert (unscheduled.inertia, unscheduled.schedules) == (0, {})
    assert parts["swarm.social"].steps[0].social == 0
