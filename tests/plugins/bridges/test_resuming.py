import json
import os
import subprocess
import sys

import pytest

SCRIPT = """
import json, os, sys, time
import metaopt

optimizer, out = sys.argv[1:3]
calls = []

def objective(x):
    if len(calls) == int(sys.argv[3]):
        os.kill(os.getpid(), 9)
    calls.append(x.tolist())
    time.sleep(0.02)  # slow enough to be saved call by call
    return (x[0] - 1) ** 2 + 10 * (x[1] - x[0] ** 2) ** 2

limits = [lambda x: x[0] - 0.8, lambda x: x[1] - 0.5]
box = [(-2, 2)] * 2
found = metaopt.minimize(objective, box, optimizer, constraints=limits, evaluations=40, seed=1, out=out, resume=True)
print(json.dumps([calls, found.value]))
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
@pytest.mark.parametrize("optimizer", ["scipy:SLSQP", "optuna:TPE", "model-search", "sqp"])
def test_a_killed_run_goes_on_along_its_path_and_repeats_no_call_but_the_last_few(optimizer, tmp_path):
    if optimizer.startswith("optuna"):
        pytest.importorskip("optuna")

    def run(folder, last_call=-1):
        command = [sys.executable, "-c", SCRIPT, optimizer, tmp_path / folder, str(last_call)]
        return subprocess.run(command, capture_output=True, text=True)

    calls, value = json.loads(run("whole").stdout)
    assert run("cut", 25).returncode == -9
    further_calls, resumed_value = json.loads(run("cut").stdout)
    assert 15 <= len(further_calls) <= 17
    assert (further_calls, resumed_value) == (calls[-len(further_calls) :], value)
