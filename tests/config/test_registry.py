import os
import subprocess
import sys

import pytest

import metaopt
from metaopt import InputError

HOOK = "from metaopt import hookimpl\n@hookimpl\ndef metaopt_{}():\n    return {}\n"


@pytest.fixture
def installed(tmp_path):
    """Runs the command with these modules installed as plugins, all under one entry point name."""

    def run(plugins, *words):
        for name, source in plugins.items():
            (tmp_path / f"{name}.py").write_text(source)
            (info := tmp_path / f"{name}-1.dist-info").mkdir(exist_ok=True)
            (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
            (info / "entry_points.txt").write_text(f"[metaopt]\nextras = {name}\n")
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run(
            [sys.executable, "-m", "metaopt", *words], env=environment, capture_output=True, text=True
        )

    return run


def test_each_broken_plugin_gives_one_warning_and_takes_nothing_down(installed):
    plugins = {
        "crashes": "raise RuntimeError",
        "raises": HOOK.format("recipes", "1 / 0"),
        "misspelt": HOOK.format("opreators", "{}"),
        "nonsense": HOOK.format("problems", "7"),
        "dangling": HOOK.format("operators", "{'lost': 'nowhere:Lost'}"),
        "sound": HOOK.format("recipes", "{'mine': 'metaopt_plugins.recipes.classic:DE'}"),
    }
    done = installed(plugins, "list")
    assert done.returncode == 0 and "\n  mine " in done.stdout and "\n  alo " in done.stdout
    assert [done.stderr.count(f"{name}:extras") for name in plugins] == [1, 1, 1, 1, 1, 0]
    assert len(done.stderr.splitlines()) == 5


def test_two_claims_on_one_name_are_an_error_that_names_both(installed):
    claim = HOOK.format("recipes", "{'mine': 'metaopt_plugins.recipes.classic:DE'}")
    done = installed({"first": claim, "second": claim}, "describe", "mine")
    assert done.returncode == 2 and "first:extras and second:extras" in done.stderr
    assert installed({}, "describe", "de").returncode == 0


def test_a_plugin_can_add_a_command(installed):
    source = '"""Greet."""\n' + HOOK.format("commands", "{'greet': 'greeter'}")
    source += "def arguments(parser): parser.add_argument('who')\ndef main(given): print('hello', given.who); return 0"
    assert installed({"greeter": source}, "greet", "you").stdout == "hello you\n"


LOCAL = """
from __future__ import annotations
import metaopt
from metaopt import FunctionProblem, ProblemSpec

@metaopt.operator
def jump_to(population, context, place: float = 0.5):
    return population.moved(population.genes * 0 + place)

class OwnLine(ProblemSpec):
    def build(self, rng):
        return FunctionProblem(lambda x: abs(x[0] - 2), [(0, 8)])
"""


@pytest.mark.usefixtures("own_registry")
def test_a_local_file_is_a_plugin_on_workers_too_but_cannot_take_an_installed_name(tmp_path):
    (file := tmp_path / "mine.py").write_text(LOCAL)
    config = {"plugins": [file], "problem": "own-line", "optimizer": {"steps": [{"name": "jump-to", "place": 0.25}]}}
    assert metaopt.run(config | {"budget": {"generations": 1}}, workers=2).value == 0
    file.write_text(LOCAL.replace("jump_to", "mutation"))
    with pytest.raises(InputError, match=r"claimed by both .*mine\.py and metaopt-framework:operators"):
        metaopt.run(config | {"optimizer": {"steps": ["mutation"]}})
