import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import jsonschema
import pytest
import yaml

from metaopt.cli.main import main
from metaopt.cli.templates import STARTERS, workflows
from metaopt.core import catalog

ROOT = Path(__file__).parents[2]
METAOPT = [sys.executable, "-m", "metaopt"]
ASIA = "problem: {name: mpe, network: asia, evidence: {xray: yes}}\nseed: 1\n"
OWN = """
problem: {name: function, function: 'own.py:f', variables: {x: [0, 1]}}
optimizer: de
budget: {evaluations: 200}
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(config, *words):
    Path("c.yaml").write_text(config)
    return main(["run", "c.yaml", *words])


def test_every_run_writes_a_new_folder_from_which_it_can_be_repeated(capfd):
    assert run("problem: rastrigin\noptimizer: de") == run("problem: rastrigin\noptimizer: de") == 0
    assert "No limit was given, so the budget is 10,000 evaluations." in capfd.readouterr().out
    first, _ = Path("runs").iterdir()
    assert {"numpy", "metaopt", "python"} <= json.loads((first / "manifest.json").read_text())["versions"].keys()
    stored = json.loads((first / "result.json").read_text())
    assert (first / "history.csv").read_text().splitlines()[-1].endswith(repr(stored["value"]))
    assert main(["run", str(first / "config.yaml"), "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["solution"] == stored["solution"]


def test_json_is_alone_on_standard_output_and_strict(capfd):
    Path("own.py").write_text(
        "import os\nprint('hello')\ndef f(v):\n    os.system('echo noise')\n    return float('nan')"
    )
    assert run(OWN, "--json", "--set", "budget.evaluations=3") == 1
    result = json.loads(capfd.readouterr().out, parse_constant=pytest.fail)
    assert (result["value"], result["feasible"], result["failed"]) == (None, False, 3)


def test_bad_input_is_one_line_and_status_2_and_leaves_no_folder(capfd):
    assert (
        run(ASIA.replace("yes", "yse")) == main(["run", "missing.yaml"]) == main(["rnu"]) == main(["resume", "."]) == 2
    )
    lines = capfd.readouterr().err.splitlines()
    assert lines[0].startswith('error: c.yaml:1: xray has no state "yse"; did you mean "yes"?')
    assert len(lines) == 4
    assert not Path("runs").exists()


def test_an_exception_shows_its_traceback_and_the_run_resumes_unless_a_file_changed(capfd):
    source = "import os\ndef f(v):\n    return v['x'] / os.path.exists('mended')"
    Path("own.py").write_text(source)
    assert run(OWN, "--out", "out") == 1
    assert 'own.py", line 3' in capfd.readouterr().err
    for file in map(Path, ("own.py", "c.yaml", "out/config.yaml")):
        original = file.read_text()
        file.write_text(original.replace("top: 1", "top: 2").replace("200}", "300}").replace("/ os", "* os"))
        assert main(["resume", "out"]) == 2
        assert "has changed" in capfd.readouterr().err
        file.write_text(original)
    Path("mended").touch()
    assert main(["resume", "out"]) == 0


def test_ctrl_c_shows_the_best_so_far_with_status_130():
    Path("own.py").write_text(
        "import time\ndef f(v):\n    open('calls', 'a').write('.')\n    time.sleep(0.05)\n    return v['x']"
    )
    Path("c.yaml").write_text(OWN)
    Path("calls").touch()
    with subprocess.Popen(
        [*METAOPT, "run", "c.yaml", "--json"],
        stdout=subprocess.PIPE,
    ) as process:
        while Path("calls").stat().st_size < 3 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        result = json.load(process.stdout)
    assert (process.returncode, result["stopped_by"], result["feasible"]) == (130, "interrupted", True)


def test_a_terminal_gets_a_progress_bar():
    Path("c.yaml").write_text(ASIA)
    ours, theirs = pty.openpty()
    pty.tty.tcsetwinsize(theirs, (24, 80))
    subprocess.run([*METAOPT, "run", "c.yaml"], stdout=theirs, stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    assert b"0% " in shown and b"Best value" in shown


@pytest.mark.parametrize("optimizer", ["bas-mpe", "auto"])
def test_a_run_on_asia_imports_no_heavy_library(optimizer):
    Path("c.yaml").write_text(f"{ASIA}optimizer: {optimizer}")
    code = "import sys; from metaopt.cli.main import main; assert not main(['run', 'c.yaml']); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1].split()
    assert not {"pgmpy", "pymoo", "numba", "matplotlib", "scipy", "pandas"} & set(imported)


def test_list_and_describe_cover_everything(capfd):
    assert main(["list"]) == 0
    listed = capfd.readouterr().out
    for name in (name for kind in ("recipe", "problem", "operator") for name in catalog.names(kind)):
        assert f"\n  {name} " in listed
        assert main(["describe", name]) == 0
    described = capfd.readouterr().out
    assert "differential.scale = 0.5" in described and "Storn and Price 1997" in described


@pytest.mark.parametrize("workflow", workflows())
def test_a_starter_runs_as_it_is_and_overwrites_nothing(workflow):
    assert main(["init", workflow, "new"]) == 0
    config = Path(f"new/{workflow}.yaml")
    if workflow == "study":
        config.write_text(config.read_text().replace("seeds: 15", "seeds: 2"))
    assert main(["compare" if workflow == "study" else "run", str(config)]) == 0
    config.write_text("mine")
    assert (main(["init", workflow, "new"]), config.read_text()) == (2, "mine")


def test_the_reference_in_the_docs_is_current_and_its_schema_fits_the_examples():
    subprocess.run([*METAOPT, "reference", "made"], check=True)  # in a process that has loaded no local plugin
    for page in Path("made").glob("*.md"):
        assert page.read_text() == (ROOT / "docs/reference" / page.name).read_text(), (
            "run: metaopt reference docs/reference"
        )
    validator = jsonschema.Draft202012Validator(json.loads(Path("made/schema.json").read_text()))
    for path in [*STARTERS.glob("*.yaml"), *(ROOT / "examples").glob("*.yaml")]:
        config = yaml.safe_load(path.read_text())
        if "plugins" not in config and {"problem", "problems"} & config.keys():
            assert validator.is_valid(config), path
    for wrong in (
        {"problem": "spehre"},
        {"problem": "sphere", "optimizer": {"steps": [{"name": "swarm", "inertia": 9}]}},
    ):
        assert not validator.is_valid(wrong)
