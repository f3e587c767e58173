import errno
import itertools
import json
import random
import subprocess
import sys
import time

import numpy as np
import pytest

import metaopt
from metaopt import Folder, InputError, minimize
from metaopt.api.runs import Unsaved
from metaopt.storage import checkpoint, folder

BOX = [(-5, 5)] * 3


class Fragile:
    """An objective that crashes at the given calls."""

    def __init__(self, *crashes):
        self.calls = 0
        self.fates = (call in crashes for call in itertools.count(1))  # like a power cut, no part of its fingerprint

    def __call__(self, x):
        self.calls += 1
        if next(self.fates):
            raise ZeroDivisionError
        return np.abs(x - 1).sum()


@pytest.mark.parametrize("snapshot_seconds", [0, 1e9], ids=["snapshots", "journal"])
@pytest.mark.parametrize("crashes", [(90,), (3, 60, 140)])
@pytest.mark.parametrize("optimizer", ["auto", "pso", "l-shade", "pymoo:CMAES"])
def test_an_interrupted_run_equals_the_whole_one(tmp_path, monkeypatch, optimizer, crashes, snapshot_seconds):
    monkeypatch.setattr(checkpoint, "SNAPSHOT_SECONDS", snapshot_seconds)
    monkeypatch.setattr("metaopt.engine.evaluation.evaluator.PIECE_SECONDS", 0)  # as for a slow objective
    objective, options = Fragile(*crashes), {"generations": 20, "seed": 1, "top": 3}
    for _ in crashes:
        with pytest.raises(ZeroDivisionError):
            minimize(objective, BOX, optimizer, out=tmp_path, resume=True, **options)
    resumed = minimize(objective, BOX, optimizer, out=tmp_path, resume=True, **options)
    whole = minimize(Fragile(), BOX, optimizer, **options)
    assert (resumed.top, resumed.evaluations) == (whole.top, whole.evaluations)
    assert [(mark.evaluations, mark.value) for mark in resumed.history] == [
        (mark.evaluations, mark.value) for mark in whole.history
    ]
    assert objective.calls == whole.evaluations + len(crashes)  # nothing was evaluated twice


def test_a_run_killed_at_random_moments_resumes_to_the_same_result(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import os, time\ndef f(v):\n    open(__file__ + '.calls', 'a').write('.')\n"
        "    time.sleep(float(os.environ.get('PAUSE', 0)))\n    return (v['a'] - 1) ** 2 + abs(v['n'] - 3)\n"
    )
    (config := tmp_path / "c.yaml").write_text(
        "problem: {name: function, function: 'slow.py:f', variables: {a: [-5, 5], n: {integer: [0, 50]}}}\n"
        "budget: {evaluations: 700}\nseed: 3\ntop: 3"
    )
    calls, out, command = tmp_path / "slow.py.calls", tmp_path / "out", [sys.executable, "-m", "metaopt"]
    calls.touch()
    words = ["run", config, "--out", out]
    for moment in sorted(random.Random(1).sample(range(5, 600), 3)):
        with subprocess.Popen([*command, *words], env={"PAUSE": "0.005"}) as process:
            while calls.stat().st_size < moment:
                assert process.poll() is None
                time.sleep(0.003)
            process.kill()
        words = ["resume", out]
    resumed = json.loads(subprocess.check_output([*command, *words, "--json"]))
    assert 700 <= calls.stat().st_size <= 700 + 3 * 10
    assert resumed["top"] == metaopt.run(config).top


def crashed(out, **options):
    with pytest.raises(ZeroDivisionError):
        minimize(Fragile(150), BOX, "de", out=out, **{"evaluations": 300} | options)


def test_a_torn_journal_and_a_drawn_seed_are_no_obstacle(tmp_path):
    crashed(tmp_path)
    (tmp_path / "journal.bin").write_bytes((tmp_path / "journal.bin").read_bytes()[:-5])
    resumed = minimize(Fragile(), BOX, "de", evaluations=300, out=tmp_path, resume=True)
    assert resumed.value == minimize(Fragile(), BOX, "de", evaluations=300, seed=resumed.seed).value
    again = minimize(Fragile(1), BOX, "de", evaluations=300, out=tmp_path, resume=True)
    assert np.array_equal(again.x, resumed.x)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"evaluations": 30}, "budget"),
        ({"optimizer": "pso"}, "optimizer"),
        ({"bounds": BOX[1:]}, "problem"),
        ({"function": lambda x: 0}, "problem"),
        ({"constraints": lambda x: 0}, "problem"),
    ],
)
def test_resuming_another_call_is_refused(tmp_path, change, message):
    crashed(tmp_path)
    call = {"function": Fragile(), "bounds": BOX, "optimizer": "de", "evaluations": 300} | change
    with pytest.raises(InputError, match=f"{message} has changed"):
        minimize(**call, out=tmp_path, resume=True)


def test_no_result_is_overwritten_and_a_newer_format_is_not_misread(tmp_path):
    config = {"problem": "sphere", "optimizer": "de", "budget": {"evaluations": 200}}
    first = metaopt.run(config, out=tmp_path)
    with pytest.raises(InputError, match="not empty"):
        metaopt.run(config, out=tmp_path)
    stored = Folder(tmp_path).result()
    assert (stored.as_dict(), stored.history) == (first.as_dict(), first.history)
    (tmp_path / "manifest.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="newer metaopt"):
        Folder(tmp_path).result()


def test_a_checkpoint_that_holds_a_pickle_is_not_opened(tmp_path):
    crashed(tmp_path)
    np.savez(tmp_path / "checkpoint.npz", layout=np.array([{}], dtype=object))
    with pytest.raises(InputError, match=r"checkpoint\.npz is damaged"):
        minimize(Fragile(), BOX, "de", evaluations=300, out=tmp_path, resume=True)


def test_a_full_disk_loses_no_result(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill(_):
        monkeypatch.setattr(folder, "write_atomically", full)
        monkeypatch.setattr(checkpoint, "write_arrays", full)

    monkeypatch.setattr(checkpoint, "SNAPSHOT_SECONDS", 0)
    with pytest.warns(match="checkpoint cannot be saved"), pytest.raises(Unsaved) as raised:
        minimize(Fragile(), BOX, "de", evaluations=300, seed=1, out=tmp_path, callback=fill)
    assert raised.value.result.value == minimize(Fragile(), BOX, "de", evaluations=300, seed=1).value
