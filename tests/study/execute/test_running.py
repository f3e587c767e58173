"""However a study is run, interrupted or extended, its runs come out the same."""

import csv
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest
import yaml

import metaopt
from metaopt import Folder, InputError
from metaopt.cli.main import main
from metaopt.study.comparing import Study
from metaopt.study.execute.pools import open_pool

pytestmark = pytest.mark.usefixtures("no_figures")


def rows(folder):
    with (folder / "runs.csv").open() as file:
        return [row | {"seconds": ""} for row in csv.DictReader(file)]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def lines(path):
    return len(path.read_bytes().splitlines()) if path.exists() else 0


@pytest.fixture
def study(write_study, tmp_path):
    (tmp_path / "centre.txt").write_text("0.5")
    files = {name: str(tmp_path / name) for name in ("trap", "gate", "log")}
    return write_study(problems=[{"name": "bowl", "label": "bowl", "centre": "centre.txt"} | files, "sphere"])


@pytest.fixture
def expected(study, tmp_path):
    metaopt.compare(study, tmp_path / "plain")
    (tmp_path / "log").unlink()
    found = rows(tmp_path / "plain")
    assert len(found) == 32
    assert list(found[0])[:6] == ["problem", "optimizer", "seed", "value", "evaluations", "seconds"]
    return found


@pytest.mark.parametrize(("workers", "is_killed"), [(1, False), (2, False), (2, True)])
def test_local_workers(study, expected, tmp_path, workers, is_killed):
    if is_killed:
        (tmp_path / "trap").touch()
    assert main(["compare", str(study), "--out", str(tmp_path / "out"), "--workers", str(workers)]) == 0
    assert rows(tmp_path / "out") == expected
    assert not (tmp_path / "trap").exists()


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler and two workers, started as the docs say, on the loopback interface alone."""
    home = tmp_path_factory.mktemp("dask")
    file = home / "scheduler.json"
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    with ExitStack() as stack:

        def start(*words):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-m", "dask", *words, *options], cwd=home))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        address = json.loads(file.read_text())["address"]
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_cluster_without_the_files_and_with_a_dying_worker(study, expected, tmp_path, cluster):
    address, workers = cluster
    assert main(["compare", str(study), "--out", str(tmp_path / "out"), "--cluster", address]) == 0
    assert rows(tmp_path / "out") == expected

    checked = Study.read(study)
    for name in ("study_plugin.py", "centre.txt"):
        (tmp_path / name).unlink()
    (tmp_path / "trap").touch()
    runs = checked.execute(None, cluster=address).runs
    assert runs["value"].tolist() == [float(row["value"]) for row in expected]
    assert -signal.SIGKILL in [worker.poll() for worker in workers]


def test_a_scheduler_that_does_not_answer(study, monkeypatch):
    monkeypatch.setattr("metaopt.engine.evaluation.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            metaopt.compare(study, cluster=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_command_is_resumed(study, expected, tmp_path, ending):
    out, command = tmp_path / "out", "import sys; from metaopt.cli.main import main; sys.exit(main())"
    (tmp_path / "gate").touch()
    with subprocess.Popen([sys.executable, "-c", command, "compare", study, "--out", out]) as process:
        try:
            wait_for(lambda: lines(tmp_path / "log") == 3)  # seed 1 is done, and seed 2 waits at the gate
            with pytest.raises(InputError, match="another metaopt command"):
                metaopt.compare(study, out)
        finally:
            process.send_signal(ending)
    assert process.returncode == (130 if ending == signal.SIGINT else -ending)
    stored = lines(out / "runs.jsonl")
    assert 1 <= stored <= 4  # the quickest runs may have shared a batch with the one that waited
    with pytest.raises(InputError, match=f"{32 - stored} runs are missing"):
        metaopt.report(out)
    with (out / "runs.jsonl").open("a") as journal:
        journal.write('{"key": "a line cut sh')
    (tmp_path / "gate").unlink()
    assert main(["resume", str(out)]) == 0
    assert rows(out) == expected == rows(metaopt.report(out).parent)
    assert lines(out / "runs.jsonl") == 32 + 1  # no stored run was done again


@pytest.mark.parametrize("edited", ["study.yaml", "out/config.yaml"])
def test_resume_runs_only_what_was_added(study, tmp_path, edited):
    out = tmp_path / "out"
    metaopt.compare(study, out)
    before, config = rows(out), yaml.safe_load((tmp_path / edited).read_text())
    config |= {"seeds": 9, "optimizers": ["pso", *config["optimizers"]]}
    (tmp_path / edited).write_text(yaml.safe_dump(config))
    for _ in range(2):
        Study.stored(Folder(out)).execute(Folder(out))
    assert lines(tmp_path / "log") == 3 * 9
    assert [row for row in rows(out) if row in before] == before
    assert len(rows(out)) == 2 * 3 * 9


def test_another_study_never_replaces_a_folders_results(study, expected, tmp_path):
    folder = Folder(tmp_path / "plain")
    study.write_text(study.read_text().replace("300", "200"))
    with pytest.raises(InputError, match="32 runs of the study"):
        metaopt.compare(study, folder.path)
    with pytest.warns(UserWarning, match="without the changes"):
        Study.stored(folder).execute(folder)
    assert rows(folder.path) == expected
    (tmp_path / "centre.txt").write_text("0.6")
    with pytest.raises(InputError, match=r"centre\.txt has changed"):
        Study.stored(folder)


def test_a_run_that_raises_is_recorded_and_the_others_go_on(write_study, tmp_path, capfd):
    study, out = write_study(problems=[{"name": "bowl", "touchy_runs": "raise"}]), tmp_path / "out"
    assert main(["compare", str(study), "--out", str(out), "--json"]) == 1
    assert any("4 of 16 runs failed" in line for line in json.loads(capfd.readouterr().out)["verdict"])
    assert [row["seed"] for row in rows(out) if row["status"] == "failed" and not row["value"]] == ["2", "4"] * 2
    assert "RuntimeError: &lt;b&gt;the simulator" in (out / "report.html").read_text()
    for retry, stored in ((False, 16), (True, 20)):
        Study.stored(Folder(out)).execute(Folder(out), retry=retry)
        assert lines(out / "runs.jsonl") == stored


def test_a_run_that_always_kills_its_worker_fails_alone(write_study):
    study = write_study(problems=[{"name": "bowl", "touchy_runs": "crash"}], optimizers="de", seeds=3)
    runs = metaopt.compare(study, workers=2).runs
    assert runs["status"].tolist() == ["ok", "failed", "ok"]
    assert "worker process died" in runs["error"][1]


@pytest.mark.parametrize("workers", [None, 1])
def test_every_run_gets_one_thread(workers, monkeypatch):
    def threads(shared):
        import threadpoolctl

        return {library["num_threads"] for library in threadpoolctl.threadpool_info()}

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "4")
    with open_pool(None, workers) as pool:
        assert list(pool.map(threads, [()])) == [((), {1})]


def test_a_job_that_kills_its_batch_is_singled_out():
    def job(shared, number):
        if number == 700:
            os.kill(os.getpid(), signal.SIGKILL)
        return number * shared

    with open_pool(2, workers=1) as pool:
        outcomes = list(pool.map(job, [(number,) for number in range(1000)]))
    assert sorted(number for (number,), _ in outcomes) == list(range(1000))
    assert [number for (number,), outcome in outcomes if outcome != 2 * number] == [700]


def test_a_run_whose_every_evaluation_fails_is_failed_and_can_be_retried(write_study, tmp_path):
    answer = tmp_path / "elsewhere" / "answer"
    program = {"name": "program", "command": ["cat", str(answer)], "variables": {"x": [0, 1]}}
    study, out = write_study(problems=[program], optimizers="de", budget={"evaluations": 2}, seeds=2), tmp_path / "out"
    assert main(["compare", str(study), "--out", str(out)]) == 1
    assert [(row["status"], row["failed_evaluations"]) for row in rows(out)] == [("failed", "2")] * 2
    assert "2 of 2 evaluations failed" in rows(out)[0]["error"]
    answer.parent.mkdir()
    answer.write_text("7")
    assert main(["resume", str(out), "--retry"]) == 0
    assert [(row["status"], row["value"]) for row in rows(out)] == [("ok", "7.0")] * 2


def test_an_objectives_own_generator_gives_each_worker_other_noise():
    noise = np.random.default_rng(0)
    problem = metaopt.FunctionProblem(lambda x: noise.random(), [(0, 1)])
    study = {"problems": problem, "optimizers": "random-search", "budget": {"evaluations": 1}, "seeds": 4}
    assert metaopt.compare(study, workers=2).runs["value"].nunique() == 4
    assert noise.random() == np.random.default_rng(0).random()


def test_a_folder_keeps_its_reference_point(tmp_path):
    study = {"problems": "pymoo:zdt1", "optimizers": "random-search", "budget": {"evaluations": 20}, "seeds": 1}
    first = metaopt.compare(study, tmp_path).runs["value"][0]
    assert metaopt.compare(study, tmp_path).runs["value"][0] == first
    metaopt.compare(study | {"seeds": 3}, tmp_path)
    assert metaopt.Comparison.load(tmp_path).runs["value"][0] == first
