import random
import time

import pytest

import metaopt
from metaopt import InputError
from metaopt.api.runs import Run
from metaopt.config.loading import RunConfig, load_config
from metaopt.storage.yaml_text import yaml_text

GOOD = """\
problem:
  name: mpe
  network: alarm
  evidence: {HISTORY: TRUE}
optimizer:
  population: 20
  steps:
    - name: keep-better
      steps:
        - {name: differential, scale: {start: 0.9, end: 0.4}}
budget: {evaluations: 1000}
seed: 1
"""


@pytest.fixture
def load(tmp_path):
    def load(content, *settings):
        (path := tmp_path / "réglage d'été.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return Run(path, settings).config

    return load


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("TRUE", "ture", r':4: HISTORY has no state "ture"; did you mean "TRUE"'),
        ("HISTORY", "HISTROY", r':4: .*"HISTROY"; did you mean "HISTORY"'),
        ("name: mpe", "name: mep", r':\d: there is no problem "mep"; did you mean "mpe"'),
        ("network", "netwrok", r':3: .*"netwrok"; did you mean "network"'),
        ("budget", "budgte", r':11: .*did you mean "budget"'),
        ("differential", "diferential", r':10: there is no operator "diferential"; did you mean "differential"'),
        ("differential, scale: {start: 0.9, end: 0.4}", "de", r':10: "de" is a name for recipes'),
        ("scale", "scael", r':10: .*did you mean "scale"'),
        ("end: 0.4", "end: 7", r":10: scale is '7.0': should be less than or equal to 2"),
        ("population: 20", "population: 0", r":6: population is '0'"),
        ("1000", "1,000", r':11: a comma cuts a number in two before "000"'),
        (
            "- {name: differential, scale: {start: 0.9, end: 0.4}}",
            "- keep-best",
            r":10: keep-best runs other operators",
        ),
        ("problem:", "problems:", "metaopt compare"),
        ("1000", "10.5", r":11: evaluations is '10.5'"),
        ("1000", "true", r":11: evaluations must be a number"),
        ("seed: 1", "seed: 1\nseed: 2", r':13: "seed" is already set on line 12'),
        ("  network", "\tnetwork", r":3: .*indent with spaces"),
        ("name: mpe", "name:\xa0mpe", "no-break space"),
        ("problem:", "```yaml\nproblem:", "remove the lines with ```"),
        ("  network: alarm\n", "", r':1: the key "network" is missing'),
        ("seed: 1", "---\nseed: 1", "more than one document"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, old, new, message):
    with pytest.raises(InputError, match=message):
        load(GOOD.replace(old, new))


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + GOOD.encode(),
        GOOD.replace("\n", "\r\n"),
        GOOD.encode("utf-16"),
        ("# Température réglée à 20 °C\n" + GOOD).encode("cp1252"),
        GOOD.replace("1000", "1e3"),
        GOOD.replace("1000", "1_000"),
        GOOD.replace("TRUE", '"TRUE"').replace("seed: 1", "seed:\t1  \ntop:"),
        "---\n" + GOOD + "...\n",
    ],
)
def test_a_config_as_people_save_it_is_the_clean_one(load, content):
    assert load(content).dump() == load(GOOD).dump()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("label", ["é", "Größe", "µm", "Ø 12°"])
def test_a_label_with_accents_arrives_as_typed(load, label, encoding):
    config = load(f"problem: {{name: program, command: echo, variables: {{a: {{fixed: {label}}}}}}}".encode(encoding))
    assert config.problem.variables["a"].fixed == label


def test_a_resolved_config_reads_back_as_itself(load):
    variables = "{a: {categorical: [yes, '1', 1, 0_5, 1e-3, '1e-3', None, 'null', 007]}}"
    config = load(f"problem: {{name: program, command: [echo, 1], variables: {variables}}}\noptimizer: sa")
    assert config.problem.space().variables["a"].values == ("yes", "1", 1, "0_5", 0.001, "1e-3", "None", "null", "007")
    for original in (config, load(GOOD)):
        assert load(yaml_text(original.dump())).dump() == original.dump()


def test_settings_override_at_any_depth(load):
    config = load(GOOD, "budget.evaluations=5e3", "optimizer.steps.0.relax=0.5", "problem.evidence.BP=LOW")
    assert (config.budget.evaluations, config.optimizer.steps[0].relax, config.problem.evidence["BP"]) == (
        5000,
        0.5,
        "LOW",
    )
    assert load("problem: sphere\noptimizer: de", "optimizer.scale=0.7").optimizer.steps[0].steps[0].scale == 0.7


def test_a_named_recipe_takes_its_operators_parameters_unless_two_have_them():
    with pytest.raises(InputError, match=r"antenna-search\.reach or detection\.reach"):
        metaopt.run({"problem": "sphere", "optimizer": {"name": "bas-mpe", "reach": 2}})
    recipe = load_config(
        RunConfig, {"problem": "sphere", "optimizer": {"name": "bas-mpe", "detection.reach": 2}}
    ).config.optimizer
    assert [operator.reach for operator in recipe.operators() if hasattr(operator, "reach")] == [3, 2]


@pytest.mark.usefixtures("own_registry")
def test_a_recipes_file_is_an_optimizer_and_brings_its_plugins(load, tmp_path):
    (tmp_path / "own.py").write_text(
        "import metaopt\n@metaopt.operator\ndef idle(population, context): return population"
    )
    (tmp_path / "mine.yaml").write_text("plugins: own.py\npopulation: 7\nsteps: [idle]")
    config = load("problem: sphere\noptimizer: mine.yaml")
    assert (config.optimizer.population, config.optimizer.steps[0].name, config.plugins) == (
        7,
        "idle",
        [tmp_path / "own.py"],
    )
    assert load("problem: sphere").plugins == []


def test_paths_are_relative_to_the_config_or_to_home(load, tmp_path, monkeypatch):
    (tmp_path / "mes villes.csv").write_text("x,y\n0,0\n1,1\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    for path in ("mes villes.csv", "~/mes villes.csv"):
        assert load(f"problem: {{name: tsp, data: {path}}}").problem.data == tmp_path / "mes villes.csv"
    with pytest.raises(InputError, match=r'did you mean "mes villes\.csv"'):
        load("problem: {name: tsp, data: mes ville.csv}")


@pytest.mark.parametrize(
    "content",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40)),
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(900)) + "problem: *a900",
        "problem: " + "[" * 100_000,
        "problem: &a [*a]",
        "#" * 10_000_001,
    ],
    ids=["aliases", "nested aliases", "nesting", "cycle", "size"],
)
def test_input_past_a_limit_is_refused_quickly(load, content):
    started = time.process_time()
    with pytest.raises(InputError, match=r"may hold|nesting depth|no finished|larger than the limit"):
        load(content)
    assert time.process_time() - started < 5


def test_every_garbled_config_is_a_run_or_a_clear_error(load):
    rng, outcomes = random.Random(0), set()
    scraps = [
        *"{}[]:,-&*!|>'\"#\n \t\0é",
        "null",
        "1e999",
        "-1",
        ".nan",
        "name",
        "steps",
        "*a",
        "&a ",
        "<<: ",
        "? ",
        "[]",
        "{}",
    ]
    for _ in range(400):
        text = GOOD
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(["", *scraps]) + text[at + rng.choice([0, 1, 5, 20]) :]
        try:
            outcomes.add(type(load(text)))
        except InputError as error:
            assert "\n" not in str(error) and "réglage" in str(error), text
            outcomes.add(InputError)
    assert outcomes == {RunConfig, InputError}
