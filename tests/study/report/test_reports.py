import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import metaopt
from metaopt import FunctionProblem
from metaopt.cli.main import main

EXAMPLES = Path(__file__).parents[3] / "examples"
HOSTILE = ["<script>alert(1)</script><img src=x>", "=1+1", r"_$\frac{a$ 50% & \input{x} #~^", "../{{ 7 * 7 }}"]


@pytest.fixture(scope="module")
def study(tmp_path_factory, plugin):
    """Twelve optimizers, some with hostile names, on a problem where runs fail and on one where none do."""
    optimizers = [{"name": "de", "population": 5 + at, "label": label} for at, label in enumerate(HOSTILE)]
    optimizers.append({"name": "ga", "sweep": {"population": list(range(4, 12))}})
    problems = [{"name": "bowl", "touchy_runs": "raise", "label": HOSTILE[2]}, {"name": "sphere", "dimension": 2}]
    config = {"problems": problems, "optimizers": optimizers, "budget": {"evaluations": 60}, "seeds": 6}
    metaopt.compare(config | {"plugins": plugin}, folder := tmp_path_factory.mktemp("study"))
    return folder


@pytest.fixture(scope="module")
def opened():
    """Opens a copy of a report, alone, and fails on any request, dialog, error or broken image."""
    chromium = shutil.which("chromium")
    if not chromium and "CI" not in os.environ:
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium or "chromium")

        def open_report(path):
            page, events = browser.new_page(offline=True), []
            page.on("request", lambda request: events.append(request.url))
            for kind in ("console", "pageerror", "dialog"):
                page.on(kind, lambda event: events.append(event))
            page.goto(path.as_uri())
            assert events == [path.as_uri()]
            assert page.evaluate("document.images.length && [...document.images].every(image => image.naturalWidth)")
            return page

        yield open_report
        browser.close()


def test_the_report_of_a_study_in_a_browser(study, opened, tmp_path):
    page = opened(Path(shutil.copy(study / "report.html", tmp_path)))
    text = page.inner_text("body")
    assert text.index(metaopt.Comparison.load(study).verdict[0]) < text.index("Failed runs") < text.index("Mean rank")
    assert all(label in text for label in HOSTILE)
    assert page.locator("script").count() == 0
    assert page.locator("img").count() == len(list(study.glob("figures/*.pdf"))) == 3 + 2 * 2
    assert "metaopt compare" in text


def test_the_report_of_a_run_has_its_problems_figures(opened, tmp_path):
    metaopt.run(EXAMPLES / "mpe-sprinkler.yaml", tmp_path)
    assert main(["report", str(tmp_path)]) == 0
    page = opened(tmp_path / "report.html")
    assert page.locator("img").count() >= 2
    assert f"{json.loads((tmp_path / 'result.json').read_text())['value']:.8g}" in page.inner_text(".verdict")


def test_a_local_plugin_draws_only_when_it_is_allowed_to(tmp_path, plugin):
    metaopt.run({"plugins": plugin, "problem": "bowl", "optimizer": "de", "budget": {"evaluations": 60}}, tmp_path)
    assert "bowl&#39;s own figure" in metaopt.report(tmp_path, plugins=True).read_text()
    code = "import metaopt, sys; metaopt.report(sys.argv[1]);assert 'bowl' not in metaopt.core.catalog.names('problem')"
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)
    assert "--plugins" in (tmp_path / "report.html").read_text()


def test_a_study_without_any_answer_still_gets_its_report(tmp_path):
    problem = FunctionProblem(lambda x: np.nan, [(0, 1)])
    study = {"problems": problem, "optimizers": ["de", "ga"], "budget": {"evaluations": 5}, "seeds": 1}
    assert metaopt.compare(study, tmp_path).winner is None
    assert "2 of 2 runs failed" in (tmp_path / "report.html").read_text()


def test_names_are_no_formulas_in_any_table(study):
    for table in study.glob("*.csv"):
        cells = {cell for row in csv.reader(table.read_text().splitlines()) for cell in row}
        assert "'=1+1" in cells
        assert "=1+1" not in cells


def test_names_are_no_commands_in_latex(study):
    escaped = r"\_\$\textbackslash{}frac\{a\$ 50\% \& \textbackslash{}input\{x\} \#\textasciitilde{}\textasciicircum{}"
    tables = [table.read_text() for table in study.glob("tables/*.tex")]
    assert len(tables) == 5
    assert not any(r"\input" in table for table in tables)
    assert sum(escaped in table for table in tables) == 4  # the comparison wraps its names


def test_the_export_has_the_layout_that_iohexperimenter_writes(study, tmp_path):
    import ioh

    problem, logger = ioh.get_problem(1, 1, 2), ioh.logger.Analyzer(root=str(tmp_path), folder_name="theirs")
    problem.attach_logger(logger)
    problem([0, 0])
    problem.reset()
    logger.close()

    def read(path):
        description = json.loads(path.read_text())
        scenario = description["scenarios"][0]
        table = (path.parent / scenario["path"]).read_text()
        keys = [list(part) for part in (description, scenario, scenario["runs"][0], scenario["runs"][0]["best"])]
        return (keys, table.splitlines()[0]), table

    layout, table = read(study / "ioh/2-1-1/IOHprofiler_f2_sphere-dimension-2.json")
    assert layout == read(next(tmp_path.glob("theirs/*.json")))[0]
    runs = metaopt.Comparison.load(study).runs.query("optimizer == '=1+1' and problem == 'sphere(dimension=2)'")
    last_lines = [block.splitlines()[-1] for block in table.split("evaluations raw_y\n")[1:]]
    assert table.count("raw_y\n1 ") == 6  # by which IOHinspector tells the runs apart
    assert last_lines == [f"60 {value!r}" for value in runs["value"]]


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(("seeds", "instances"), [([7, 65535], [7, 65535]), ([7, 2**40], [1, 2])])
def test_the_exports_instances_fit_in_sixteen_bits(tmp_path, seeds, instances):
    metaopt.compare({"problems": "sphere", "optimizers": "de", "budget": {"evaluations": 9}, "seeds": seeds}, tmp_path)
    (scenario,) = json.loads(next(tmp_path.glob("ioh/*/*.json")).read_text())["scenarios"]
    assert [run["instance"] for run in scenario["runs"]] == instances
