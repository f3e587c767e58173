"""The folders in released/ were written by the first release. They must open, report and resume in every later one."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import metaopt
from metaopt import Folder
from metaopt.study.comparing import Study
from metaopt.study.tune.tuning import Tuning

RELEASED = Path(__file__).with_name("released")

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.fixture
def copied(tmp_path):
    return lambda name: Folder(shutil.copytree(RELEASED / name, tmp_path / name))


def assert_same_runs(folder, name, but=()):
    expected = pd.read_csv(RELEASED / name / "runs.csv").drop(columns=list(but))
    pd.testing.assert_frame_equal(pd.read_csv(folder / "runs.csv")[expected.columns], expected)


@pytest.mark.parametrize("name", ["finished", "front", "ablation", "tuning/held-out"])
def test_a_finished_study_reports_as_before_and_resumes_without_a_run(copied, name):
    folder = copied(name)
    assert metaopt.Comparison.load(folder.path).verdict[0] in metaopt.report(folder.path).read_text()
    assert_same_runs(folder.path, name)
    Study.stored(folder).execute(folder)
    assert (folder.path / "runs.jsonl").read_bytes() == (RELEASED / name / "runs.jsonl").read_bytes()
    assert_same_runs(folder.path, name)


def test_an_unfinished_study_ends_as_it_would_have(copied):
    folder = copied("unfinished")
    Study.stored(folder).execute(folder)
    assert len((folder.path / "runs.jsonl").read_text().splitlines()) == 12
    assert_same_runs(folder.path, "finished", but=["seconds"])


def test_a_tuning_finds_its_runs_and_its_winner_again(copied):
    folder = copied("tuning")
    assert metaopt.report(folder.path).parent.name == "held-out"
    Tuning(Study.stored(folder)).execute(folder)
    for name in ("runs.jsonl", "held-out/runs.jsonl", "tuned.yaml"):
        assert (folder.path / name).read_text() == (RELEASED / "tuning" / name).read_text()


def test_retry_repeats_a_run_that_may_only_have_failed(copied):
    folder = copied("ablation")
    journal = folder.path / "runs.jsonl"
    first, *others = journal.read_text().splitlines()
    unanswered = json.loads(first) | {"status": "infeasible", "value": None, "top": [], "history": []}
    journal.write_text("\n".join([json.dumps(unanswered), *others, ""]))
    Study.stored(folder).execute(folder, retry=True)
    assert_same_runs(folder.path, "ablation", but=["seconds"])
