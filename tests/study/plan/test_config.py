import subprocess
import sys

import numpy as np
import pytest

import metaopt
from metaopt import FunctionProblem, InputError
from metaopt.study.comparing import Study


def labels(**study):
    plan = Study.read({"problems": ["sphere"], "optimizers": ["de"]} | study).grid.plan
    return [each.label for each in plan.problems], [each.label for each in plan.optimizers]


def test_a_sweep_is_the_product_of_its_lists():
    study = Study.read(
        {
            "problems": [{"name": "sphere", "sweep": {"dimension": [2, 5]}}],
            "optimizers": [
                {"name": "de", "sweep": {"population": [10, 20], "scale": [0.3, 0.9]}},
                {"label": "mine", "steps": ["mutation"], "sweep": {"rate": [0.25]}},
            ],
        }
    )
    assert [problem.dimension for problem in study.grid.plan.problems] == [2, 5]
    *classic, mine = study.grid.recipes[0]
    settings = [(recipe.population, recipe.steps[0].steps[0].scale) for recipe in classic]
    assert settings == [(10, 0.3), (10, 0.9), (20, 0.3), (20, 0.9)]
    assert mine.steps[0].rate == 0.25
    assert [each.label for each in study.grid.plan.optimizers][3:] == [
        "de(population=20, scale=0.9)",
        "mine(rate=0.25)",
    ]


def test_different_entries_never_share_a_label():
    recipes = [{"steps": ["mutation"]}, {"steps": ["differential"]}, {"name": "pso", "label": "de"}, "de"]
    assert labels(optimizers=recipes)[1] == ["custom", "custom #2", "de", "de #2"]


def test_a_long_label_keeps_what_tells_it_apart():
    entry = {"name": "rastrigin", "dimension": 10, "shift": True, "rotate": False, "sweep": {"instance": [1, 2]}}
    assert labels(problems=[entry])[0] == ["rastrigin(instance=1)", "rastrigin(instance=2)"]


def test_python_problems_that_look_alike_are_kept_apart():
    problems = [FunctionProblem(lambda x, lift=lift: x[0] ** 2 + lift, [(-1, 1)]) for lift in (0, 100)]
    runs = metaopt.compare({"problems": problems, "optimizers": "de", "budget": {"evaluations": 60}, "seeds": 2}).runs
    assert np.floor(runs["value"]).tolist() == [0, 0, 100, 100]


def test_an_optimizer_may_be_a_file_with_its_own_plugin(tmp_path, plugin):
    (tmp_path / "mine.yaml").write_text(f"plugins: ['{plugin}']\npopulation: 7\nsteps: [useless, mutation]\n")
    (tmp_path / "study.yaml").write_text("problems: sphere\noptimizers: [mine.yaml]\n")
    config = Study.read(tmp_path / "study.yaml").grid.config
    assert (config.optimizers[0].label, config.optimizers[0].optimizer.population) == ("mine", 7)
    assert config.dump()["plugins"] == [plugin]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("optimizers:\n- de\n- psoo", r'study.yaml:4: .*did you mean "pso"'),
        ("optimizers:\n- de\n- {name: de, sweep: {scal: [1]}}", r'study.yaml:4: .*did you mean "scale"'),
        ("optimizers:\n- {name: de, sweep: {scale: [1, 7]}}", r"study.yaml:3: scale is .*less than or equal to 2"),
        ("optimizers:\n- {name: de, scale: [0.3, 0.5]}", r"write sweep: \{scale"),
        ("optimizers:\n- {name: de, sweep: {scale: 1}}", "lists of values"),
        ("optimizers: [de, de]", "listed twice"),
        ("optimizers: [{name: de, label: a}, {name: ga, label: a}]", 'label "a" is used twice'),
        ("optimizers: []", "at least one"),
        ("optimizers:\n- de\n- {steps: [order-crossover]}", r"study.yaml:4: on sphere: .*permutation"),
        ("optimizers: de\nseeds: [1, 2, 1]", r"study.yaml:3: the seed 1 is listed twice"),
        ("optimizers: de\nseeds: 1e9", "1,000,000 runs"),
        ("optimizers: de\nseeds: 0", "from 1 to"),
        ("optimizers: de\nseed: 3", 'did you mean "seeds"'),
        (f"optimizers: {{name: de, sweep: {{a: &many {list(range(999))}, b: *many, c: *many}}}}", "at most 10,000"),
    ],
    ids=lambda text: text[-30:],
)
def test_faults_are_found_before_the_first_run(tmp_path, text, message):
    (tmp_path / "study.yaml").write_text(f"problems: [sphere]\n{text}\n")
    with pytest.raises(InputError, match=message):
        metaopt.compare(tmp_path / "study.yaml", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_neither_the_package_nor_a_worker_imports_the_libraries_of_reports():
    code = (
        "import sys, metaopt; assert 'metaopt.study' not in sys.modules;"
        "import metaopt.study.execute.pools, metaopt.study.tune.candidates, metaopt.study.audit.probes;"
        "assert not {'pandas', 'scipy', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_sweep_may_try_null():
    optimizer = {"name": "bas-mpe", "sweep": {"detection.reach": [2, None]}}
    recipes = Study.read({"problems": "sphere", "optimizers": optimizer}).grid.recipes[0]
    reaches = [each.reach for recipe in recipes for each in recipe.operators() if each.name == "detection"]
    assert reaches == [2, None]


def test_a_problems_own_parameter_named_optimum_tells_its_runs_apart():
    class Peak(metaopt.ProblemSpec):
        optimum: float

        def build(self, rng):
            return FunctionProblem(lambda x: self.optimum, [(0, 1)])

    study = {"problems": [Peak(optimum=1), Peak(optimum=2)], "optimizers": "de", "budget": {"evaluations": 1}}
    first, second = (case.replace(label="same") for case in Study.read(study).grid.config.problems)
    assert first.key != second.key
