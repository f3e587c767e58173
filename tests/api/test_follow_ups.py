"""The searches that a problem starts after its own get the run's workers, progress bar and checkpoints."""

import os
from collections import Counter

import numpy as np
import pytest

import metaopt
from metaopt import Budget, Folder, Problem, Scores, Space
from metaopt.api.runner import Means
from metaopt.api.runs import Run
from metaopt.storage import checkpoint

calls = Counter()


class Part(Problem):
    space = Space.box([(-5, 5)] * 2)
    rowwise = True

    def __init__(self, centre):
        self.centre = centre

    def evaluate(self, values):
        calls[self.centre] += len(values)
        if calls.total() == int(os.environ.get("INTERRUPT_AT", 0)):
            raise KeyboardInterrupt
        return Scores(((values - self.centre) ** 2).sum(axis=1), outputs={"process": np.full(len(values), os.getpid())})


class Whole(Part):
    def conclude(self, result, solve):
        parts = [solve(Part(centre), Budget(evaluations=120)) for centre in (1, 2, 3)]
        result.details["parts"] = [[part.value, part.evaluations, part.stopped_by] for part in parts]
        self.parts = parts


def config():
    return {"problem": Whole(0), "optimizer": "de", "budget": {"evaluations": 100}, "seed": 1}


@pytest.mark.parametrize("snapshot_seconds", [0, 1e9], ids=["snapshots", "journal"])
@pytest.mark.parametrize("call", [101, 221, 330, 460])
def test_interrupted_follow_ups_go_on_where_they_stopped(tmp_path, monkeypatch, call, snapshot_seconds):
    monkeypatch.setattr(checkpoint, "SNAPSHOT_SECONDS", snapshot_seconds)
    monkeypatch.setattr(checkpoint, "SNAPSHOT_SHARE", 1e9)
    monkeypatch.setattr("metaopt.engine.evaluation.evaluator.PIECE_SECONDS", 0)  # as for a slow objective
    whole = metaopt.run(config())
    calls.clear()
    monkeypatch.setenv("INTERRUPT_AT", str(call))
    with pytest.raises(metaopt.Interrupted):
        metaopt.run(config(), out=tmp_path)
    resumed = metaopt.run(config(), out=tmp_path, resume=True)
    assert (resumed.top, resumed.details) == (whole.top, whole.details)
    assert calls.total() == 100 + 3 * 120 + 1
    np.testing.assert_array_equal(resumed.record.values, whole.record.values)
    assert not [*tmp_path.glob("checkpoint*"), *tmp_path.glob("*.bin")]


def test_follow_ups_share_the_runs_workers():
    on_workers = config()
    assert metaopt.run(on_workers, workers=2).details == metaopt.run(config()).details
    processes = {process for part in on_workers["problem"].parts for process in part.evaluated["process"]}
    assert len(processes) <= 2 and os.getpid() not in processes


def test_follow_ups_take_over_the_progress_bar(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("tqdm.tqdm.update", lambda bar, _: bar.refresh())
    Run(config()).execute_in(Folder(tmp_path), means=Means(show_progress=True))
    assert "in follow-up search 3, best" in capsys.readouterr().err
