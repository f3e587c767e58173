import re
import shutil
from pathlib import Path

import pytest
import yaml

from metaopt import Search
from metaopt.engine.seeds import DATA, stream
from metaopt.study.comparing import Study

EXAMPLES = Path(__file__).parents[2] / "examples"
STUDIES = sorted(EXAMPLES.glob("study-*.yaml"))


@pytest.mark.parametrize("path", STUDIES, ids=lambda path: path.stem)
def test_an_example_is_valid_and_states_true_optima(path):
    grid = Study.read(path).grid
    assert len(grid.plan.jobs()) >= 20
    for case in grid.config.problems:
        if case.optimum is not None:
            exact = Search(case.problem.build(stream(0, DATA)), seed=0).run()
            assert exact.details["proved_optimal"]
            assert exact.value == pytest.approx(case.optimum, abs=1e-10)


@pytest.mark.usefixtures("own_registry")
def test_the_tutorials_study_is_valid(tmp_path):
    page = (EXAMPLES.parent / "docs/tutorial.md").read_text()
    for name, text in re.findall(r"^```\w+\n# (\S+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        (tmp_path / name).write_text(text)
    grid = Study.read(tmp_path / "study.yaml").grid
    assert [budget.evaluations for budget in grid.budgets[-2:]] == [20_000, 8000]


def test_the_built_in_problems_travel_without_their_files(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    names = ("mpe-sprinkler", "elm-alo", "process-shaft", "tsp")
    problems = [yaml.safe_load((tmp_path / f"{name}.yaml").read_text())["problem"] for name in names]
    problems[1]["cross_validation"] = 0
    config = {"problems": problems, "optimizers": "ga", "budget": {"evaluations": 100}, "seeds": 2}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(config))
    study = Study.read(tmp_path / "study.yaml")
    shutil.rmtree(tmp_path)
    assert study.execute(None, workers=1).runs["status"].tolist() == ["ok"] * 8
