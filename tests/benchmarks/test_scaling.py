"""Every recipe and interface, small and large, beside a bare numpy loop or pygmo."""

import json
import subprocess
import sys

import numpy as np
import pytest

import metaopt
from tests.benchmarks import bare_loops
from tests.benchmarks.timing import rastrigin, rates

SHAPES = [(10, 2), (100, 30), (10_000, 30), (100, 10_000), (10, 1000)]
RECIPES = ["de", "pso", "ga", "sa", "l-shade", "alo", "bas-mpe", "random-search", "cma-es", "auto"]


def search(optimizer, size, width, evaluations, **options):
    sized = {"name": optimizer, "population": size}
    return metaopt.minimize(rastrigin, [(-5.12, 5.12)] * width, sized, evaluations=evaluations, seed=1, **options)


@pytest.mark.parametrize(("size", "width"), SHAPES)
def test_recipes_beside_bare_loops(size, width):
    generations = min(max(10, 2_000_000 // (size * width)), 2000)
    bare = {
        f"bare {name}": lambda name=name: getattr(bare_loops, name)(rastrigin, size, width, generations)
        for name in RECIPES[:3]
    }
    ours = {
        name: lambda name=name: search(name, size, width, size * generations, vectorized=True).evaluations
        for name in RECIPES
    }
    found = rates(bare | ours, rounds=2)
    print(
        f"\n{size} x {width}, microseconds per evaluation:",
        *(f"{name} {1e6 / rate:.3g}" for name, rate in found.items()),
        sep="  ",
    )
    if size * width >= 3000:  # below, the engine's fixed work per generation is most of the time
        assert all(found[name] * 2 >= found[f"bare {name}"] for name in RECIPES[:3])


def test_interfaces_beside_a_bare_loop(tmp_path):
    count, folders = 100_000, (tmp_path / str(number) for number in range(99))

    def ask_and_tell():
        asked = metaopt.AskTell([(-5.12, 5.12)] * 30, {"name": "de", "population": 100}, evaluations=count, seed=1)
        while not asked.done:
            asked.tell(rastrigin(asked.ask()))
        return count

    found = rates(
        {
            "bare": lambda: bare_loops.de(rastrigin, 100, 30, 999),
            "vectorised": lambda: search("de", 100, 30, count, vectorized=True).evaluations,
            "checkpointed": lambda: search("de", 100, 30, count, vectorized=True, out=next(folders)).evaluations,
            "ask and tell": ask_and_tell,
            "bare, row by row": lambda: bare_loops.de(lambda x: np.array([*map(rastrigin, x)]), 100, 30, 999),
            "row by row": lambda: search("de", 100, 30, count).evaluations,
        }
    )
    print("\nmicroseconds per evaluation:", *(f"{name} {1e6 / rate:.3g}" for name, rate in found.items()), sep="  ")
    assert all(2 * found[name] >= found["bare"] for name in ("vectorised", "checkpointed"))
    assert 2 * found["row by row"] >= found["bare, row by row"]


def test_ten_million_evaluations_take_bounded_memory_and_disk(tmp_path):
    code = "import re, sys; from metaopt.cli.main import main; main(sys.argv[1:])\n"
    code += r"print(re.search(r'VmHWM:\s*(\d+)', open('/proc/self/status').read())[1])"  # ru_maxrss counts the parent's
    (tmp_path / "c.yaml").write_text("problem: {name: rosenbrock, dimension: 30}\noptimizer: {name: ga}\nseed: 1")
    found = []
    for count in (10**6, 10**7):
        words = ["run", "c.yaml", "--json", "--out", str(count), "--set", f"budget.evaluations={count}"]
        result, memory = subprocess.check_output([sys.executable, "-c", code, *words], cwd=tmp_path).splitlines()
        disk = sum(file.stat().st_size for file in (tmp_path / str(count)).iterdir())
        found.append((json.loads(result)["seconds"], int(memory) / 1000, disk / 1000))
        print(f"\n{count:,} evaluations: seconds, MB of memory, kB on disk = {np.round(found[-1], 1)}")
    assert found[1][0] < 12 * found[0][0] and found[1][2] < 200
    assert found[1][1] < 200  # MB: the record is full after 160,000 evaluations, and a snapshot copies it once
