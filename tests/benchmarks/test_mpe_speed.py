"""What users of `mpe` wait for: loading, exact solutions, large networks, time limits and Ctrl-C."""

import gzip
import json
import os
import signal
import subprocess
import sys
import time
import tracemalloc
from importlib import import_module
from importlib.resources import files

import pytest

from metaopt import Budget, Search
from metaopt_problems.mpe import Explanation, load_network
from tests.networks import bif_text, chain, deterministic_grid, ising_grid, noisy_or, uai_text

COMMAND = [sys.executable, "-c", "import sys; from metaopt.cli.main import main; sys.exit(main())"]


def prepare():
    import_module("metaopt_plugins.factored.kernels")


def cpu_seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def start(config, folder):
    (folder / "run.yaml").write_text(json.dumps(config))
    arguments = [*COMMAND, "run", "run.yaml", "--json"]
    return subprocess.Popen(arguments, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


@pytest.mark.parametrize("name", ["munin", "diabetes"])
def test_loading_beside_pgmpy(name, tmp_path):
    from pgmpy.readwrite import BIFReader

    packed = files("pgmpy") / "utils" / "example_models" / f"{name}.bif.gz"
    (path := tmp_path / "network.bif").write_bytes(gzip.decompress(packed.read_bytes()))
    ours = min(cpu_seconds(lambda: load_network(path).graph) for _ in range(3))
    peer = cpu_seconds(lambda: BIFReader(path).get_model())
    print(f"{name}: {ours:.3f} s, pgmpy {peer:.2f} s, {peer / ours:.0f} times as fast")
    assert peer > 10 * ours


def test_every_known_optimum_by_the_whole_command(data, tmp_path):
    costs = []
    for case in json.loads((data / "networks" / "optima.json").read_text()):
        child = start({"problem": {"name": "mpe", "network": case["network"], "evidence": case["evidence"]}}, tmp_path)
        result, usage = json.load(child.stdout), os.wait4(child.pid, 0)[2]
        assert result["details"]["proved_optimal"] and result["value"] == pytest.approx(case["log10p"])
        costs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000, case["network"], case["case"]))
    slowest, largest = max(costs), max(costs, key=lambda cost: cost[1])
    print(f"{len(costs)} cases; slowest {slowest[0]:.2f} s {slowest[2:]}, largest {largest[1]:.0f} MB {largest[2:]}")
    assert slowest[0] < 2 and largest[1] < 1000


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("chain", lambda size: bif_text(chain(size, seed=0).network)),
        ("grid", lambda size: uai_text(ising_grid(round(size**0.5), 10, seed=0).network)),
    ],
)
def test_ten_times_the_network_costs_ten_times_as_much(name, text, tmp_path):
    def load_and_reduce():
        recipe = {"population": 1, "start": {"name": "random-init", "plausible": False}, "steps": "reduction"}
        Search(Explanation(load_network(tmp_path / "network")), recipe, Budget(generations=1), seed=0).run()

    prepare()
    seconds, megabytes = [], []
    for size in (10_000, 100_000):
        (tmp_path / "network").write_text(text(size))
        seconds.append(min(cpu_seconds(load_and_reduce) for _ in range(2)))
        tracemalloc.start()
        load_and_reduce()
        megabytes.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    print(f"{name}: {seconds[0]:.2f} s and {megabytes[0]:.0f} MB, then {seconds[1]:.2f} s and {megabytes[1]:.0f} MB")
    assert seconds[1] < 14 * seconds[0] and megabytes[1] < 12 * megabytes[0]


@pytest.mark.parametrize(
    ("name", "make", "seconds"),
    [
        ("noisy-or", lambda: noisy_or(300, 60, seed=0), 0.25),
        ("munin1", lambda: Explanation(load_network("munin1")), 0.5),
        ("deterministic grid", lambda: deterministic_grid(50, 0.5, seed=0), 0.5),
        ("80x80 grid", lambda: ising_grid(80, 10, seed=0), 1),
        ("316x316 grid", lambda: ising_grid(316, 10, seed=0), 3),
    ],
)
def test_a_time_budget_is_kept(name, make, seconds):
    result = Search(make(), "auto", Budget(seconds=seconds), seed=0).run()
    print(f"{name}: {result.seconds:.3f} s of {seconds} s")
    assert result.feasible and result.seconds < 1.1 * seconds


@pytest.mark.parametrize("delay", [2.5, 4])
def test_ctrl_c_answers_with_the_best_so_far(delay, tmp_path):
    prepare()
    (tmp_path / "grid.uai").write_text(uai_text(ising_grid(80, 10, seed=0).network))
    child = start({"problem": {"name": "mpe", "network": "grid.uai"}, "budget": {"seconds": 60}}, tmp_path)
    time.sleep(delay)
    child.send_signal(signal.SIGINT)
    sent = time.perf_counter()
    result = json.loads(child.communicate()[0])
    print(f"answered after {(waited := time.perf_counter() - sent):.2f} s")
    assert (child.returncode, result["feasible"]) == (130, True) and waited < 1
