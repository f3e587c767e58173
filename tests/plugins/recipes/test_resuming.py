import os
import subprocess
import sys

import pytest

SCRIPT = """
import os, sys
import numpy as np
import metaopt
from metaopt.storage import checkpoint

checkpoint.SNAPSHOT_SECONDS = 0

def solve(optimizer, folder, last_batch=-1):
    os.environ["LAST_BATCH"] = str(last_batch)
    batches = []

    def objective(x):
        if len(batches) == int(os.environ["LAST_BATCH"]):
            os.kill(os.getpid(), 9)
        batches.append(x)
        waste = ((x[:, 2:] - 0.3) ** 2).sum(axis=1)
        return (x[:, 0] + waste, x[:, 1] + waste) if objectives == 2 else waste

    objectives = 1 if optimizer == "gwo" else 2
    limit = lambda x: 0.5 - x[:, 0] - x[:, 1]
    options = dict(objectives=objectives, constraints=limit, evaluations=600, seed=1, vectorized=True, resume=True)
    entry = {"name": optimizer, "population": 12}
    found = metaopt.minimize(objective, [(0, 1)] * 4, entry, out=f"{sys.argv[1]}/{optimizer}-{folder}", **options)
    return found.x, len(batches)

for optimizer in sys.argv[2:]:
    whole, batches = solve(optimizer, "whole")
    if not os.fork():
        solve(optimizer, "cut", batches - 5)
    assert os.wait()[1] == 9
    resumed, further = solve(optimizer, "cut")
    assert np.array_equal(resumed, whole) and further < batches, (optimizer, further, batches)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_run_resumes_to_the_same_answer(tmp_path):
    optimizers = ["auto", "nsga3", "gwo"]  # those whose operators remember something
    subprocess.run([sys.executable, "-c", SCRIPT, tmp_path, *optimizers], check=True)
