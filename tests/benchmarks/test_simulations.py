"""Slow simulations: busy workers beside Optuna and pymoo, few calls, and a region that crashes."""

import math
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import optuna
import pytest
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.core.problem import ElementwiseProblem
from pymoo.optimize import minimize as pymoo_minimize
from scipy.stats import special_ortho_group

import metaopt

WORKERS = 4
WIDTH = 6
CALL_SECONDS = 0.5
WALL_SECONDS = 45
SEEDS = range(1, 4)
BOUNDS = [(-5, 5)] * WIDTH


class Simulation:
    """A rotated, rippled valley. One call in five takes ten times as long as the others."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.centre = rng.uniform(-3, 3, WIDTH)
        self.rotation = special_ortho_group.rvs(WIDTH, random_state=rng)

    def __call__(self, x):
        started = time.time()
        z = self.rotation @ (x - self.centre)
        time.sleep(CALL_SECONDS * (10 if np.random.default_rng().random() < 0.2 else 1))
        error = np.geomspace(1, 30, WIDTH) @ z**2 + (1 - np.cos(2 * z)).sum()
        return {"error": error, "started": started, "ended": time.time()}


def ours(simulation, seed, asynchronous=True):
    options = {"objectives": "error", "seconds": WALL_SECONDS, "workers": WORKERS, "seed": seed}
    return metaopt.minimize(simulation, BOUNDS, asynchronous=asynchronous, **options).evaluated.to_dict("records")


def tpe(simulation, seed):
    def objective(trial):
        calls.append(call := simulation(np.array([trial.suggest_float(f"x{i}", -5, 5) for i in range(WIDTH)])))
        return call["error"]

    calls = []
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, constant_liar=True))
    study.optimize(objective, timeout=WALL_SECONDS, n_jobs=WORKERS)
    return calls


def parallel_de(simulation, seed):
    class Problem(ElementwiseProblem):
        def _evaluate(self, x, out):
            calls.append(call := simulation(x))
            out["F"] = call["error"]

    calls = []
    with ThreadPoolExecutor(WORKERS) as pool:
        problem = Problem(n_var=WIDTH, xl=-5, xu=5, elementwise_runner=lambda f, rows: list(pool.map(f, rows)))
        pymoo_minimize(problem, DE(pop_size=12), ("time", f"00:00:{WALL_SECONDS}"), seed=seed)
    return calls


def busy_share(calls):
    """From the first call until the last moment before which all that began have ended."""
    started, ended = np.array([[call["started"], call["ended"]] for call in calls]).T
    first = started.min()
    last = first + WALL_SECONDS - 12 * CALL_SECONDS
    return (ended.clip(first, last) - started.clip(first, last)).sum() / WORKERS / (last - first)


def best_in_time(calls):
    deadline = min(call["started"] for call in calls) + WALL_SECONDS
    return min(call["error"] for call in calls if call["ended"] <= deadline)


def test_workers_stay_busy_and_find_more_in_the_same_time():
    errors = {}
    busy = {}
    for search in (ours, tpe, parallel_de):
        with ThreadPoolExecutor(1 if search is ours else len(SEEDS)) as pool:  # the peers mostly sleep
            runs = list(pool.map(search, map(Simulation, SEEDS), SEEDS))
        errors[search] = np.median(list(map(best_in_time, runs)))
        busy[search] = min(map(busy_share, runs))
        print(f"\n{search.__name__}: median error {errors[search]:.3g}, busy at least {busy[search]:.0%}")
    assert busy[ours] > 0.85
    assert errors[ours] < min(errors[tpe], errors[parallel_de])


def test_the_least_metal_for_a_can():
    def can(x):
        return {"metal": 2 * math.pi * x[0] * x.sum(), "volume": math.pi * x[0] ** 2 * x[1]}

    options = {"objectives": "metal", "limits": {"volume": {"min": 330}}, "evaluations": 60}
    values = [metaopt.minimize(can, [(1, 10), (1, 20)], seed=seed, **options).value for seed in range(20)]
    worst = max(values) / (3 * (2 * math.pi * 330**2) ** (1 / 3)) - 1
    print(f"\nthe worst of 20 seeds is {worst:.1e} above the least metal")
    assert worst < 1e-3


@pytest.mark.parametrize("width", [2, 5])
def test_a_third_of_the_box_crashes(width):
    def simulate(x):
        return math.nan if x[0] > 2 / 3 else ((x - 0.6) ** 2).sum() + 0.3 * np.sin(3 * (x[0] - x[1])) ** 2

    results = [metaopt.minimize(simulate, [(0, 1)] * width, evaluations=80, seed=seed) for seed in range(10)]
    later = np.mean([result.record.scores.failed[40:].mean() for result in results])
    worst = max(result.value for result in results)
    print(f"\n{width} variables: {later:.0%} of the later calls crash, and the worst error is {worst:.1e}")
    assert later < 0.15
    assert worst < 1e-3
