import os
import random
import signal
import subprocess
import sys

import numpy as np
import pytest

from metaopt.engine.evaluation.workers import process_pool, reseed_generators, with_shared

SEEDED = """
import random
import numpy as np

np.random.seed(1)
random.seed(1)
rng = np.random.default_rng(1)

def draw():
    return [rng.random(), np.random.random(), random.random()]
"""


def test_no_two_workers_draw_the_same_noise(tmp_path, monkeypatch):
    for name in ("seeded_early", "seeded_late", "seeded_for_a_further_problem"):
        (tmp_path / f"{name}.py").write_text(SEEDED)
    monkeypatch.syspath_prepend(tmp_path)
    early = __import__("seeded_early").draw
    modern = np.random.default_rng(1)
    legacy = np.random.RandomState(1)
    legacy.normal()  # which leaves the second of a pair in hand
    plain = random.Random(1).random

    def captured(_):
        return [modern.random(), modern.spawn(1)[0].random(), legacy.normal(), plain()]

    def late(_):
        return __import__("seeded_late").draw()

    def further(_):
        module = __import__("seeded_for_a_further_problem")
        reseed_generators()
        return module.draw()

    draws = []
    for _ in range(2):
        with process_pool(1, (captured, early)) as pool:
            draws += pool.submit(with_shared, lambda shared: shared[0](None) + shared[1]()).result()
            pool.submit(with_shared, late).result()
            draws += pool.submit(with_shared, late).result()
            draws += pool.submit(with_shared, further).result()
    assert len(set(draws)) == len(draws) == 26


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_does_not_reach_a_worker_that_is_still_starting():
    script = f"""
import os, signal, time
from metaopt.engine.evaluation.workers import process_pool

signal.signal(signal.SIGINT, lambda *_: None)
with process_pool(2) as pool:
    answer = pool.submit(abs, -7)
    while not answer.done():
        os.killpg(0, {signal.SIGINT:d})
        time.sleep(0.01)
    print(answer.result())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, start_new_session=True)
    assert (done.stdout, done.stderr) == ("7\n", "")
