import json
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

from metaopt import InputError, minimize
from metaopt.cli.main import main

SLOW = """
import time

def f(v):
    time.sleep(0.3 if v["x"] > 3 else 0.03)
    with open("calls.txt", "a") as file:
        print(v["x"], v["y"], file=file)
    return (v["x"] - 1) ** 2 + v["y"] ** 2
"""
CONFIG = """
problem: {name: function, function: "f.py:f", variables: {x: [-5, 5], y: [-5, 5]}}
optimizer: {name: de, population: 8}
budget: {evaluations: 30}
seed: 1
"""


@pytest.mark.parametrize("optimizer", ["auto", "de", "cma-es", "pymoo:GA"])
@pytest.mark.parametrize("stop_at", [None, 9])
def test_an_extension_pays_only_for_the_new_calls(tmp_path, optimizer, stop_at):
    calls = []

    def objective(x):
        if len(calls) == stop_at:
            calls.append(None)
            raise KeyboardInterrupt
        calls.append(x)
        return x @ x

    def run(evaluations):
        return minimize(objective, [(-5, 5)] * 2, optimizer, evaluations=evaluations, out=tmp_path, resume=True)

    try:
        run(15)
    except KeyboardInterrupt:
        assert stop_at
    before = pd.read_csv(tmp_path / "evaluations.csv")
    assert len(before) == (stop_at or 15)
    for evaluations in (40, 40, 55):
        result = run(evaluations)
        paid = [call for call in calls if call is not None]
        assert result.evaluations == len(paid) == len(np.unique(paid, axis=0)) == evaluations
        np.testing.assert_array_equal(result.record.values, paid)
        assert result.value == min(x @ x for x in paid) == result.history[-1].value
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "evaluations.csv").head(len(before)), before)
    with pytest.raises(InputError, match="55 evaluations are spent already"):
        run(50)
    assert run(55).value == result.value


def test_a_quick_run_without_a_record_is_extended_from_its_answer(tmp_path, capsys):
    config = tmp_path / "quick.yaml"
    config.write_text("problem: {name: rastrigin, dimension: 30}\noptimizer: de\nbudget: {generations: 100}\nseed: 1\n")
    main(["run", str(config), "--out", str(tmp_path / "out"), "--json"])
    assert not (tmp_path / "out/evaluations.csv").exists()
    main(["resume", str(tmp_path / "out"), "--set", "budget.generations=110", "--json"])
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert second["generations"] == 110
    assert second["value"] <= first["value"]
    assert main(["resume", str(tmp_path / "out"), "--set", "seed=2"]) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="has no SIGKILL")
@pytest.mark.parametrize(("asynchronous", "evaluations"), [("false", 40), ("true", 30)])
def test_after_a_kill_no_finished_call_is_made_again(tmp_path, monkeypatch, asynchronous, evaluations):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.py").write_text(SLOW)
    (tmp_path / "run.yaml").write_text(f"{CONFIG}asynchronous: {asynchronous}")
    log = tmp_path / "calls.txt"
    command = subprocess.Popen([sys.executable, "-m", "metaopt", "run", "run.yaml", "--out", "out", "--workers", "2"])
    while not log.exists() or len(log.read_text().splitlines()) < 12:
        assert command.poll() is None
        time.sleep(0.005)
    command.send_signal(signal.SIGKILL)
    command.wait()
    assert main(["resume", "out", "--set", f"budget.evaluations={evaluations}"]) == 0
    table = pd.read_csv("out/evaluations.csv")
    assert len(table.drop_duplicates(["x", "y"])) == evaluations
    assert len(log.read_text().splitlines()) <= evaluations + 4  # each worker's calls under way at the kill
