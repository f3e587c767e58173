"""The examples and the manual's code run as they stand."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import metaopt
from metaopt.cli.main import main
from metaopt.cli.templates import STARTERS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNS = sorted(path for path in (ROOT / "examples").glob("*.yaml") if "\nproblem:" in "\n" + path.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.usefixtures("own_registry")
@pytest.mark.parametrize("example", RUNS, ids=lambda path: path.name)
def test_an_example_finds_an_answer(example):
    assert metaopt.run(example).feasible


@pytest.mark.usefixtures("own_registry")
@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_pages_code_runs_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    """A block that starts with a file's name is saved, and `python` and `sh` blocks are run.

    Those that need a cluster, the reader's own files or minutes are marked `py` and `shell`.
    """
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(), {"__name__": "page"}
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if named := re.match(r"# (\S+\.(yaml|py|csv))\n", code):
            Path(named[1]).write_text(code[named.end() :])
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for command in re.findall(r"^metaopt (.*)", code, re.MULTILINE):
                assert main(shlex.split(command, comments=True)) == 0, command
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", text):
        assert (page.parent / target).exists(), target
        assert not anchor or anchor in anchors(page.parent / target), anchor


def test_the_starters_data_is_the_examples():
    tables = [file for file in STARTERS.glob("*.csv") if file.name != "trials.csv"]
    assert len(tables) == 2
    assert all(file.read_bytes() == (ROOT / "examples" / file.name).read_bytes() for file in tables)
