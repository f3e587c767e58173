"""The first release wrote the folders in released/, in a project folder that has moved since."""

import importlib
import json
import shutil
from pathlib import Path

import pytest

import metaopt
from metaopt import Folder, InputError, Real, Space
from metaopt.cli.main import main

RELEASED = Path(__file__).with_name("released")
CONFIGS = sorted(file.stem for file in RELEASED.glob("*.yaml"))
SPACE = Space({"x": Real(-5, 5), "y": Real(-5, 5)})


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "moved"))


def assert_ends_as_then(name):
    expected = json.loads((RELEASED / "finished" / name / "result.json").read_bytes())
    result = Folder(f"unfinished/{name}").result()
    assert (result.evaluations, result.generations) == (expected["evaluations"], expected["generations"])
    assert result.value == pytest.approx(expected["value"], rel=1e-6)


@pytest.mark.parametrize("name", CONFIGS)
def test_the_command_resumes_along_the_same_path(project, name):
    assert main(["resume", f"unfinished/{name}"]) == 0
    assert_ends_as_then(name)


@pytest.mark.parametrize("name", CONFIGS)
def test_the_original_config_resumes_too_and_pays_only_for_the_rest(project, name, monkeypatch):
    rows = []
    evaluate = metaopt.FunctionProblem.evaluate
    monkeypatch.setattr(metaopt.FunctionProblem, "evaluate", lambda self, x: rows.extend(x) or evaluate(self, x))
    metaopt.run(f"{name}.yaml", f"unfinished/{name}", resume=True)
    assert_ends_as_then(name)
    assert 0 < len(rows) < 110


def test_python_objects_are_still_told_apart(project, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    designs = importlib.import_module("designs")
    with pytest.raises(InputError, match="problem has changed"):
        metaopt.minimize(lambda v: v["x"], SPACE, evaluations=200, out="unfinished/objects", resume=True)
    metaopt.minimize(designs.bowl, SPACE, evaluations=200, out="unfinished/objects", resume=True)
    assert_ends_as_then("objects")


def test_a_finished_run_opens_and_reports(project):
    stored = json.loads(Path("finished/auto/result.json").read_bytes())
    assert Folder("finished/auto").result().solution == stored["solution"]
    assert metaopt.run("auto.yaml", "finished/auto", resume=True).value == stored["value"]
    assert f"{stored['value']:.6g}" in metaopt.report("finished/auto").read_text()
