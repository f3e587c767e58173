"""`gwo` and `woa` beside mealpy's, and `jso` beside minionpy's."""

import inspect
import json
import subprocess

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import metaopt
from metaopt_problems.suites.cec import Cec2017
from tests.benchmarks.league import peers
from tests.benchmarks.league.rules import gap
from tests.benchmarks.timing import peers_python, rastrigin, rates

MODELS = {"gwo": "GWO.OriginalGWO", "woa": "WOA.OriginalWOA"}
MEALPY = """
import json, time, numpy as np, mealpy
{source}
bounds = mealpy.FloatVar([-{bound}] * {width}, [{bound}] * {width})
problem = dict(obj_func={name}, bounds=bounds, minmax="min", log_to=None)
runs = []
for seed in range({seeds}):
    started = time.perf_counter()
    best = mealpy.{model}(epoch={generations}, pop_size={size}).solve(problem, seed=seed)
    runs.append((best.target.fitness, time.perf_counter() - started))
print(json.dumps(runs))
"""


def sphere(x):
    return (x**2).sum(axis=-1)


def shifted_sphere(x):
    return ((x - np.linspace(-60, 70, x.shape[-1])) ** 2).sum(axis=-1)


def rosenbrock(x):
    return (100 * (x[..., 1:] - x[..., :-1] ** 2) ** 2 + (x[..., :-1] - 1) ** 2).sum(axis=-1)


def with_mealpy(name, function, **settings):
    """The best value and the seconds of each run."""
    script = MEALPY.format(source=inspect.getsource(function), name=function.__name__, model=MODELS[name], **settings)
    return np.array(json.loads(subprocess.check_output([peers_python(), "-c", script]))).T


def ours(name, function, bound, width, size, seed, generations=100):
    optimizer = {"name": name, "population": size}
    box = [(-bound, bound)] * width
    return metaopt.minimize(function, box, optimizer, generations=generations, seed=seed, vectorized=True)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("function", "bound"), [(sphere, 100), (shifted_sphere, 100), (rosenbrock, 30)])
def test_the_results_are_distributed_as_mealpys(name, function, bound):
    theirs, _ = with_mealpy(name, function, bound=bound, width=10, size=30, seeds=20, generations=100)
    own = [ours(name, function, bound, 10, 30, seed).value for seed in range(20)]
    p = mannwhitneyu(own, theirs).pvalue
    print(f"\n{name}, {function.__name__}: median {np.median(own):.3g}, mealpy {np.median(theirs):.3g}, p = {p:.2f}")
    assert p > 0.01


@pytest.mark.parametrize("name", MODELS)
def test_they_are_twenty_times_as_fast_as_mealpy(name):
    _, seconds = with_mealpy(
        name, rastrigin, bound=5.12, width=30, size=100, seeds=3, generations=500
    )  # as in the papers
    own = rates({name: lambda: ours(name, rastrigin, 5.12, 30, 100, 1, 500).evaluations}, rounds=3)[name]
    theirs = 50_100 / seconds.min()
    print(f"\n{name}: {own:,.0f} evaluations a second, mealpy {theirs:,.0f}: {own / theirs:.1f} times")
    assert own / theirs >= 20


@pytest.mark.parametrize("variant", [3, 5, 7, 10, 12, 16, 23, 27])
def test_jso_is_level_with_minionpys_on_cec_2017(variant):
    problem = Cec2017(variant=variant).build(np.random.default_rng(0))
    own, theirs = (
        [max(gap(problem, entrant.solve(problem, 100_000, seed)), problem.precision) for seed in range(6)]
        for entrant in (peers.ours("jso"), peers.minion("jSO"))
    )
    p = mannwhitneyu(own, theirs, alternative="greater").pvalue
    print(f"\ncec2017:{variant}: median error {np.median(own):.3g}, minionpy {np.median(theirs):.3g}, p = {p:.2f}")
    assert p > 0.01
