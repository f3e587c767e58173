"""A change in what the objective computes is never mixed with old results, and nothing else blocks resuming."""

import importlib
import json
import logging
import subprocess
import sys
from collections import Counter
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import metaopt
from metaopt import InputError, minimize
from metaopt.cli.main import main

CONFIG = "problem: {name: function, function: 'f.py:f', variables: {x: [-5, 5]}}\nbudget: {evaluations: 60}\nseed: 1\n"


def resume(function, out):
    return minimize(function, [(-5, 5)], "de", evaluations=100, seed=1, out=out, resume=True).value


class Settings:
    def set_centre(self, centre):
        self.centre = centre
        return self


HOLDERS = {
    "dict": (lambda centre: {"centre": centre}, lambda held: held["centre"]),
    "list": (lambda centre: [0, centre], lambda held: held[1]),
    "long list": (lambda centre: [0] * 999 + [centre], lambda held: held[-1]),
    "large dict": (lambda centre: dict.fromkeys(range(999), 0) | {5: centre}, lambda held: held[5]),
    "set": (lambda centre: {centre}, min),
    "nested": (lambda centre: {"a": [SimpleNamespace(b=(centre,))]}, lambda held: held["a"][0].b[0]),
    "table": (lambda centre: pd.DataFrame({"c": [centre], "name": ["a"]}), lambda held: held["c"][0]),
    "setter": (lambda centre: Settings().set_centre(centre), lambda held: held.centre),
    "cached": (lambda centre: cache(lambda: centre), lambda held: held()),
}


@pytest.mark.parametrize("kind", HOLDERS)
def test_changed_data_is_refused_wherever_it_is_held(tmp_path, kind):
    make, read = HOLDERS[kind]

    def objective(centre):
        held = make(centre)
        return lambda x: (x[0] - read(held)) ** 2

    assert resume(objective(1.0), tmp_path) == resume(objective(1.0), tmp_path)
    with pytest.raises(InputError, match=r"problem has changed.* at function\.held"):
        resume(objective(3.0), tmp_path)


def test_logs_counters_and_caches_block_nothing_and_hide_nothing(tmp_path):
    log, counts, row, state = [], Counter(), np.zeros(1), {"centre": 1.0, "calls": 0}
    logger = logging.getLogger("mine")
    with (tmp_path / "calls.txt").open("w") as file:

        def note(entries, x):
            entries.append(x)

        def objective(x):
            note(log, x)
            counts[round(x[0], 2)] += 1
            row[0] = x[0]
            state.update(calls=state["calls"] + 1, last=x)
            logger.info("%s", x)
            print(x, file=file)
            if len(log) == 70:
                raise ZeroDivisionError
            return (x[0] - state["centre"]) ** 2

        with pytest.raises(ZeroDivisionError):
            resume(objective, tmp_path / "out")
        assert resume(objective, tmp_path / "out") == resume(lambda x: (x[0] - 1) ** 2, tmp_path / "whole")
        state["centre"] = 2.0
        with pytest.raises(InputError, match=r"state\['centre'\]"):
            resume(objective, tmp_path / "out")


def test_a_module_that_a_function_uses_is_compared(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "beam_model.py").write_text("LOAD = 1\ndef stress(x): return LOAD * x")
    (tmp_path / "late_model.py").write_text("def cost(x): return x")
    model = importlib.import_module("beam_model")

    def objective(x):
        import late_model

        return model.stress(late_model.cost(x[0]))

    resume(objective, tmp_path / "out")
    (tmp_path / "late_model.py").write_text("# a comment\ndef cost(x): return x")
    resume(objective, tmp_path / "out")
    model.LOAD = 2
    with pytest.raises(InputError, match=r"model\.stress\.LOAD"):
        resume(objective, tmp_path / "out")
    model.LOAD = 1
    (tmp_path / "late_model.py").write_text("def cost(x): return -x")
    with pytest.raises(InputError, match="import late_model"):
        resume(objective, tmp_path / "out")


@pytest.fixture
def project(tmp_path):
    """A run that has crashed midway, and that can finish now."""
    files = {
        "c.yaml": CONFIG,
        "f.py": "import json, os\nfrom pathlib import Path\nfrom parts import model\nHERE = Path(__file__).parent\n"
        "shift = json.loads((HERE / 'shift.json').read_text())\n"
        "def f(v):\n    with open(HERE / 'log.csv', 'a') as log: log.write('.')\n"
        "    assert (HERE / 'mended').exists() or (HERE / 'log.csv').stat().st_size < 30\n"
        "    return model.cost(v['x'] - shift)\n",
        "parts/model.py": "from .scale import SCALE\ndef cost(x):\n    return SCALE * x * x\n",
        "parts/scale.py": "SCALE = 2\n",
        "shift.json": "1",
        "log.csv": "",
    }
    (folder := tmp_path / "project" / "parts").mkdir(parents=True)
    for name, text in files.items():
        (folder.parent / name).write_text(text)
    assert command(folder.parent, "run", "c.yaml", "--out", "runs/first").returncode == 1
    (folder.parent / "mended").touch()
    return folder.parent


def command(folder, *words):
    return subprocess.run([sys.executable, "-m", "metaopt", *words], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(("name", "text"), [("parts/scale.py", "SCALE = 30\n"), ("shift.json", "2")])
def test_a_changed_file_behind_the_objective_is_refused(project, name, text):
    (project / name).write_text(text)
    done = command(project, "resume", "runs/first")
    assert done.returncode == 2 and f"{name} has changed" in done.stderr


def test_comments_and_a_move_block_nothing(project):
    for name in ("c.yaml", "f.py", "parts/scale.py"):
        docstring = '"""A docstring."""\n' * name.endswith(".py")
        (project / name).write_text(f"# a comment\n{docstring}\n{(project / name).read_text()}")
    (project.parent / "deeper").mkdir()
    project = project.rename(project.parent / "deeper" / "renamed")
    resumed = json.loads(command(project, "resume", "runs/first", "--json").stdout)
    assert resumed["top"] == json.loads(command(project, "run", "c.yaml", "--json").stdout)["top"]


@pytest.mark.parametrize(
    ("script", "status"),
    [("# why\necho 1  # so\n\n", 0), ("echo 2\n", 2), ("echo 1#2\n", 2), ("echo '1 # 2'\n", 2)],
)
def test_a_scripts_comments_are_passed_over(tmp_path, monkeypatch, script, status):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sim.sh").write_text("echo 1\n")
    (tmp_path / "c.yaml").write_text(
        "{problem: {name: program, command: sh sim.sh, variables: {x: [0, 1]}}, budget: {evaluations: 2}}"
    )
    assert main(["run", "c.yaml", "--out", "out"]) == 0
    (tmp_path / "sim.sh").write_text(script)
    assert main(["resume", "out"]) == status


def test_two_projects_keep_their_own_modules_of_one_name(tmp_path):
    for value in (1, 2):
        (folder := tmp_path / str(value)).mkdir()
        (folder / "c.yaml").write_text(CONFIG)
        (folder / "f.py").write_text("from namesake import VALUE\ndef f(v): return VALUE")
        (folder / "namesake.py").write_text(f"VALUE = {value}")
        assert metaopt.run(folder / "c.yaml").value == value


def compare(objective, out, seeds):
    problem = metaopt.FunctionProblem(objective, [(-5, 5)])
    study = {"problems": [problem], "optimizers": ["de"], "budget": {"evaluations": 60}, "seeds": seeds}
    return metaopt.compare(study, out)


def test_a_study_refuses_a_changed_object_but_not_its_log(tmp_path, no_figures):
    calls, settings = [], {"centre": 1.0}

    def objective(x):
        calls.append(x)
        return (x[0] - settings["centre"]) ** 2

    compare(objective, tmp_path, 1)
    compare(objective, tmp_path, 2)
    assert len(calls) == 120
    settings["centre"] = 3.0
    with pytest.raises(InputError, match="problem objective has changed"):
        compare(objective, tmp_path, 3)


def test_a_study_goes_on_after_a_comment_and_a_move(tmp_path, no_figures):
    before = tmp_path / "before"
    before.mkdir()
    (before / "f.py").write_text("def f(v):\n    return v['x'] ** 2\n")
    study = "problems: [{name: function, function: 'f.py:f', variables: {x: [-5, 5]}}]\noptimizers: [de]\n"
    (before / "study.yaml").write_text(study + "budget: {evaluations: 60}\nseeds: 1\n")
    metaopt.compare(before / "study.yaml", before / "out")
    after = before.rename(tmp_path / "after")
    (after / "f.py").write_text("# a square\ndef f(v):\n    return v['x'] ** 2\n")
    assert main(["resume", str(after / "out")]) == 0
    (after / "study.yaml").write_text(study + "budget: {evaluations: 60}\nseeds: 2\n")
    assert main(["resume", str(after / "out")]) == 0
    assert len((after / "out/runs.jsonl").read_text().splitlines()) == 2
