import json

import pytest

import metaopt
from metaopt import Categorical, InputError, Real
from metaopt.cli.main import main
from metaopt.core.recipe import read_optimizer
from metaopt.study.comparing import Study
from metaopt.study.plan.config import TuneSettings
from metaopt.study.tune.parameters import Parameters

pytestmark = pytest.mark.usefixtures("no_figures")

BAD_DE = {"name": "de", "label": "bad", "population": 150, "scale": 1.9}
PROBLEMS = {"name": "sphere", "dimension": 4, "sweep": {"name": ["sphere", "ellipsoid", "griewank", "ackley"]}}


def parameters(optimizer, **settings):
    return Parameters(read_optimizer(optimizer), TuneSettings(**settings), may_resize=True, has_prior=False)


def test_a_bad_de_is_mended_on_problems_and_seeds_that_it_never_saw(write_study, tmp_path, capfd):
    study = write_study(problems=PROBLEMS, optimizers=BAD_DE, budget={"evaluations": 600}, tune={"candidates": 24})
    out = tmp_path / "out"
    assert main(["tune", str(study), "--out", str(out), "--json"]) == 0
    printed = json.loads(capfd.readouterr().out)
    assert printed["improved"]
    winners = {pair["problem"]: pair["winner"] for pair in printed["pairs"]}
    assert winners == {"ellipsoid(dimension=4)": "bad tuned", "ackley(dimension=4)": "bad tuned"}

    def seen(journal):
        keys = [json.loads(line)["key"].split("-") for line in journal.read_text().splitlines()]
        return {problem for problem, _, _ in keys} | {seed for _, _, seed in keys}

    assert seen(out / "runs.jsonl").isdisjoint(seen(out / "held-out" / "runs.jsonl"))
    assert metaopt.run(out / "tuned.yaml").evaluations == 600
    listed = Study.read({"problems": "sphere", "optimizers": out / "tuned.yaml"})
    assert listed.grid.recipes[0][0].dump() | {"about": ""} == printed["recipe"]

    stored = [(out / name).read_bytes() for name in ("runs.jsonl", "tuned.yaml")]
    assert main(["resume", str(out)]) == 0
    assert [(out / name).read_bytes() for name in ("runs.jsonl", "tuned.yaml")] == stored


def test_a_gain_that_is_only_luck_is_not_claimed(write_study):
    tune = {"candidates": 12, "ranges": {"population": [90, 110]}, "only": []}
    tuned = metaopt.tune(write_study(optimizers="random-search", tune=tune))
    assert not tuned.improved
    assert tuned.verdict[0].startswith("Keep random-search")
    assert "No problem was held out" in tuned.verdict[2]


def test_a_better_operator_is_picked_among_alternatives(write_study):
    recipe = {"population": 10, "steps": [{"name": "keep-better", "steps": ["random-init"]}]}
    tune = {"candidates": 12, "only": [], "alternatives": {"random-init": ["useless", "differential"]}}
    tuned = metaopt.tune(write_study(optimizers=recipe, tune=tune))
    assert tuned.recipe.steps[0].steps[0].name == "differential"
    assert tuned.improved


def test_ranges_come_from_the_fields():
    variables = parameters("de").variables
    assert variables["differential.crossover"] == Real(0, 1)
    assert variables["differential.scale"] == Real(0.02, 2)
    assert variables["differential.base"] == Categorical(["rand", "best"])


@pytest.mark.parametrize("name", ["de", "alo", "ga", "pso", "sa", "cma-es", "l-shade", "bas-mpe"])
def test_both_ends_of_every_range_make_a_recipe(name):
    found = parameters(name)
    for key, variable in found.variables.items():
        ends = variable.values if isinstance(variable, Categorical) else (variable.low, variable.high)
        recipes = [found.recipe_at({key: found.rounded(key, end)}).dump() for end in ends]
        assert recipes[0] != recipes[-1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"only": ["scael"]}, "did you mean"),
        ({"alternatives": {"diferential": ["shade"]}}, 'did you mean "differential"'),
        ({"ranges": {"scale": [0.1, 5]}}, "less than or equal to 2"),
        ({"ranges": {"base": ["rand", "worst"]}}, "worst"),
        ({"alternatives": {"differential": ["order-crossover"]}}, "on bowl: order-crossover .*permutation"),
        ({"alternatives": {"keep-better": [{"name": "anneal", "steps": ["order-crossover"]}]}}, "on bowl: order-cross"),
        ({"held_out": ["bowl"]}, "leave one to tune on"),
        ({"held_out": ["bowel"]}, 'did you mean "bowl"'),
    ],
)
def test_faulty_settings(write_study, settings, message):
    with pytest.raises(InputError, match=message):
        metaopt.tune(write_study(tune=settings))
