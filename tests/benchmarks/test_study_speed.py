"""The cost of studies, through the command, with start-up and report. They need two idle cores."""

import csv
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest
import yaml

import metaopt
from metaopt_problems.suites.cec import CecProblem

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMAND = [sys.executable, "-c", "import sys; from metaopt.cli.main import main; sys.exit(main())"]


def compare(study, out, workers):
    """Wall seconds, the runs' own seconds, and the most memory that all processes held at once."""
    if isinstance(study, dict):
        out.with_suffix(".yaml").write_text(yaml.safe_dump(study))
        study = out.with_suffix(".yaml")
    started, memory = time.perf_counter(), 0
    command = psutil.Popen(
        [*COMMAND, "compare", study, "--out", out, f"--workers={workers}"], stdout=subprocess.DEVNULL
    )
    while True:
        try:
            assert command.wait(0.25) == 0
            break
        except psutil.TimeoutExpired:
            memory = max(memory, family_memory(command))
    wall = time.perf_counter() - started
    with (out / "runs.csv").open() as runs:
        return wall, sum(float(row["seconds"]) for row in csv.DictReader(runs)), memory


def family_memory(process):
    try:
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0


def test_two_workers_on_a_study_of_a_minute(tmp_path):
    study = {
        "problems": [{"name": "rastrigin", "dimension": 30}, {"name": "ackley", "dimension": 30}],
        "optimizers": ["de", "pso", "alo"],
        "budget": {"evaluations": 100_000},
    }
    wall, own, _ = compare(study | {"seeds": 3}, tmp_path / "pilot", 1)
    study["seeds"] = max(3, round(3 * (60 - (wall - own)) / own))
    one, two = (compare(study, tmp_path / f"on-{workers}", workers)[0] for workers in (1, 2))
    print(f"\n{6 * study['seeds']} runs: {one:.1f} s on one worker, {two:.1f} s on two: {one / two:.2f} times as fast")
    assert one / two >= 1.8


def test_ten_thousand_short_runs(tmp_path):
    study = {
        "problems": [{"name": "sphere", "sweep": {"name": ["sphere", "rastrigin", "ackley", "griewank"]}}],
        "optimizers": ["de", "pso", "alo", "ga", "random-search"],
        "budget": {"evaluations": 500},
        "seeds": 500,
    }
    wall, own, memory = compare(study, tmp_path / "out", 1)
    overhead = (wall - own) / 10_000 * 1000
    print(f"\n10,000 runs: {wall:.1f} s, {own:.1f} s in runs; {overhead:.2f} ms more each; {memory / 1e6:.0f} MB")
    assert overhead < 5
    assert memory < 1e9


def test_the_bas_mpe_papers_study(tmp_path):
    wall, own, _ = compare(EXAMPLES / "study-bas-mpe-generations.yaml", tmp_path / "out", 2)
    print(f"\n4 networks x (6 methods and the exact one) x 100 seeds: {wall:.0f} s on two workers, {own:.0f} s in runs")
    assert wall < 600


@pytest.mark.xfail(
    raises=AssertionError, reason="at 2 microseconds a candidate, a generation costs more than its calls"
)
def test_the_cec_protocol_beside_its_objective_calls():
    """All 29 functions at full length, with one seed of the 51. The calls are timed inside the same runs."""
    calls = []

    def timed(evaluate):
        def timing(self, values):
            started = time.perf_counter()
            scores = evaluate(self, values)
            calls.append(time.perf_counter() - started)
            return scores

        return timing

    problems = {"name": "cec2017", "sweep": {"variant": [1, *range(3, 31)], "dimension": [10]}}
    ratios = {}
    for optimizer in ("jso", "gwo", "de"):
        study = {"problems": problems, "optimizers": optimizer, "seeds": 1}
        metaopt.compare(study | {"budget": {"evaluations": 1000}})  # start-up
        with patch.object(CecProblem, "evaluate", timed(CecProblem.evaluate)):
            calls.clear()
            started = time.perf_counter()
            runs = metaopt.compare(study | {"budget": {"evaluations": {"per_variable": 10_000}}}).runs
            wall = time.perf_counter() - started
        assert (runs["evaluations"] == 100_000).all()
        ratios[optimizer] = wall / sum(calls)
        print(
            f"{optimizer}: {wall:.1f} s, of which {sum(calls):.1f} s in {len(calls):,} calls: {wall / sum(calls):.2f}"
        )
    assert max(ratios.values()) <= 1.5
