"""`released/run` is a search that version 0.1 left after its reduction and the first of eight generations."""

import json
import shutil
from pathlib import Path

import pytest

from metaopt.api.runs import Run
from metaopt.storage.folder import Folder


def test_an_unfinished_search_ends_as_it_would_have(tmp_path):
    shutil.copytree(Path(__file__).with_name("released"), tmp_path / "project")
    folder = Folder(tmp_path / "project" / "run")
    assert json.loads((folder.path / "manifest.json").read_text())["format"] == 1
    generations = []
    result = Run.stored(folder).execute_in(folder, True, callback=lambda status: generations.append(status.generation))
    assert generations == [2, 3, 4, 5, 6, 7, 8]
    assert [entry["value"] for entry in result.top] == pytest.approx([217.60013489, 216.36274634, 215.95593243])
    assert (result.evaluations, result.work) == (18, pytest.approx(10761.46875))
