"""`suggest` beside a composite design, Optuna's TPE and a Latin hypercube, on simulated and on real cuts."""

import subprocess
import sys
import time
from itertools import product

import numpy as np
import optuna
import pandas as pd
import pytest
import yaml
from scipy.stats import qmc
from sklearn.preprocessing import PolynomialFeatures

import metaopt
from metaopt_problems.table import read_table
from tests.benchmarks.cutting import KEPT_BACK, TUNING, campaign

SEEDS = range(100, 106)  # those below 100 served the tuning


def best_reading(process, table):
    """The regret of the cut that measured best within the limits."""
    cost = process.cost(table)
    return process.regret(table)[cost.argmin()] if np.isfinite(cost).any() else np.inf


def points(process, unit, labels):
    low, high = np.transpose(list(process.ranges.values()))
    frame = pd.DataFrame(low + unit * (high - low), columns=list(process.ranges))
    return frame.assign(**{process.category: np.take(process.labels, labels)})


def latin_hypercube(process, seed, count=48):
    rng = np.random.default_rng(seed)
    unit = qmc.LatinHypercube(4, rng=rng).random(count)
    return best_reading(
        process, process.cut(points(process, unit[:, :3], (unit[:, 3] * len(process.labels)).astype(int)), rng)
    )


def tpe(process, seed, count=48):
    """One trial at a time, which is more than `suggest` gets."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    rng = np.random.default_rng(seed)
    cuts = []

    def objective(trial):
        point = {name: trial.suggest_float(name, *ends) for name, ends in process.ranges.items()}
        point[process.category] = trial.suggest_categorical(process.category, process.labels)
        cuts.append(process.cut([point], rng))
        for index, excess in enumerate(process.excess(cuts[-1])[0]):
            trial.set_constraint(str(index), excess)
        return cuts[-1][process.objective][0]

    optuna.create_study(direction=process.way, sampler=optuna.samplers.TPESampler(seed=seed)).optimize(objective, count)
    return best_reading(process, pd.concat(cuts, ignore_index=True))


def composite(process, seed, log):
    """A face-centred design of 15 cuts for each label, and a full quadratic of each output, or of its logarithm.

    Like `trials`, it keeps 1.3 standard errors from each limit.
    """
    cube = [point for point in product((0, 0.5, 1), repeat=3) if point.count(0.5) != 1]
    labels = np.arange(len(process.labels))
    low, high = np.transpose(list(process.ranges.values()))
    warp, unwarp = (np.log, np.exp) if log else (np.asarray, np.asarray)

    def terms(unit):
        frame = points(process, np.tile(unit, (len(labels), 1)), labels.repeat(len(unit)))
        coded = (warp(frame[list(process.ranges)].to_numpy()) - warp(low)) / (warp(high) - warp(low))
        indicators = labels.repeat(len(unit))[:, None] == labels[1:]
        return frame, PolynomialFeatures(2).fit_transform(np.hstack([coded, indicators]))

    design, x = terms(cube)
    grid, new = terms(list(product(np.linspace(0, 1, 31), repeat=3)))
    table = process.cut(design, np.random.default_rng(seed))
    inverse = np.linalg.pinv(x)
    leverage = ((new @ (inverse @ inverse.T)) * new).sum(axis=1)
    predicted = {}
    for name in [process.objective, *process.limits]:
        y = warp(table[name].to_numpy())
        variance = np.square(y - x @ inverse @ y).sum() / (len(y) - np.linalg.matrix_rank(x))
        side = sum(1 if side == "max" else -1 for side in process.limits.get(name, ()))
        predicted[name] = unwarp(new @ (inverse @ y) + 1.3 * side * np.sqrt(variance * leverage))
    cost = predicted[process.objective] * (1 if process.way == "minimize" else -1)
    return process.regret(grid.iloc[[np.lexsort((cost, process.excess(predicted).clip(min=0).sum(axis=1)))[0]]])[0]


def ours(process, seed):
    table, advice = campaign(process, seed)
    result = metaopt.run(process.config(table, seed) | {"budget": {"evaluations": 2000}})
    best = result.details["best"]
    held = [
        (batch[f"{name}_lower"] <= truth) & (truth <= batch[f"{name}_upper"])
        for batch in advice[1:]
        for name, truth in process.truth(batch).items()
    ]
    return {
        "run": process.regret([result.solution])[0] if result.feasible else np.inf,
        "best so far": process.regret([best["settings"]])[0] if best else np.inf,
        "best cut": process.regret(table).min(),
        "held": np.mean(held),
        "stops": not result.details["worth_continuing"],
    }


@pytest.mark.parametrize("processes", [TUNING, KEPT_BACK], ids=["tuning", "kept back"])
def test_24_trials_come_near_the_best(processes):
    runs = pd.DataFrame([{"name": name} | ours(process, seed) for name, process in processes.items() for seed in SEEDS])
    regrets = ["run", "best so far", "best cut"]
    table = runs.groupby("name", sort=False).agg(dict.fromkeys(regrets, "median") | {"held": "mean"})
    table.loc["all"] = [*runs[regrets].median(), runs.held.mean()]
    stopped = runs.run[runs.stops]
    print(f"\nMedian regret after 24 trials, and the share of the truths that the 90% intervals held\n{table.round(3)}")
    print(f"The run's answer breaks a true limit in {np.isinf(runs.run).mean():.0%} of the campaigns.")
    print(f"Told to stop: {runs.stops.mean():.0%}, with a median regret of {stopped.median():.3f}.")
    print(f"Told to go on: a median regret of {runs.run[~runs.stops].median():.3f}.")
    assert table.run["all"] <= 0.05
    assert 0.85 <= table.held["all"] <= 0.96
    assert stopped.median() <= 0.03


def test_the_alternatives_are_farther_off_with_more_cuts():
    methods = {
        "composite": lambda *case: composite(*case, log=False),
        "composite, log-log": lambda *case: composite(*case, log=True),
        "TPE": tpe,
        "Latin hypercube": latin_hypercube,
    }
    processes = TUNING | KEPT_BACK
    regrets = {
        name: [[method(each, seed) for seed in SEEDS] for each in processes.values()]
        for name, method in methods.items()
    }
    table = pd.DataFrame({name: np.median(rows, axis=1) for name, rows in regrets.items()}, list(processes))
    table.loc["all"] = [np.median(rows) for rows in regrets.values()]
    print(f"\nMedian regret after 30 or 45 cuts of a composite design, and after 48 of the others\n{table.round(3)}")
    assert (table.loc["all"] > 0.05).all()


REPLAYS = {
    "turning": ("turning_aisi12l14.csv", ["Vc", "f", "d", "Ï•", "VB", "P"], "Ra"),
    "cutting force": (
        "cutting_force.csv",
        ["workpiece_speed_rpm", "depth_of_cut_mm", "axial_feed_mm_per_rev"],
        "cutting_force_N",
    ),
}


def cuts_until_one_of_the_best(frame, settings, target, best, seed, batch=2):
    """Each suggestion is replaced by the nearest setting of the table not cut yet, and gives one of its readings."""
    rng = np.random.default_rng(seed)
    numbers = list(frame[settings].select_dtypes("number"))
    labels = [name for name in settings if name not in numbers]
    variables = {name: {"ordered": sorted(set(frame[name].tolist()))} for name in numbers}
    variables |= {name: {"categorical": sorted(set(frame[name]))} for name in labels}
    problem = {"name": "trials", "variables": variables, "minimize": target}
    left = frame.iloc[rng.permutation(len(frame))].drop_duplicates(settings)
    span = np.ptp(frame[numbers].to_numpy(), axis=0)
    cut = []
    while True:
        config = {"problem": problem | {"data": frame.loc[cut]}, "seed": seed}
        for _, point in metaopt.suggest(config, batch if cut else len(settings) + 2).iterrows():
            distance = (((left[numbers] - point[numbers]) / span) ** 2).sum(axis=1) + (
                left[labels] != point[labels]
            ).sum(axis=1)
            cut.append(distance.astype(float).idxmin())
            left = left.drop(cut[-1])
            if tuple(frame.loc[cut[-1], settings]) in best:
                return len(cut)


@pytest.mark.parametrize("name", REPLAYS)
def test_replayed_on_real_cuts(data, name):
    """The best are the 3% of the settings with the least mean, and at least one."""
    file, settings, target = REPLAYS[name]
    table = read_table(data / "tables" / file)
    columns = map(table.column, [*settings, target])
    frame = pd.DataFrame({each.name: table.text(each.name) if each.categories else each.values for each in columns})
    means = frame.groupby(settings)[target].mean()
    best = set(means.nsmallest(max(1, round(0.03 * len(means)))).index)
    counts = [cuts_until_one_of_the_best(frame, settings, target, best, seed) for seed in range(100, 120)]
    at_random = (len(means) + 1) / (len(best) + 1)
    print(f"\n{name}: one of the best {len(best)} of {len(means)} settings after a mean of {np.mean(counts):.1f} cuts")
    print(f"(median {np.median(counts)}); in random order the mean is {at_random:.1f}")
    assert np.mean(counts) <= 0.75 * at_random


def test_one_call_with_100_trials(tmp_path):
    process = TUNING["turning"]
    rng = np.random.default_rng(0)
    process.cut(points(process, rng.random((100, 3)), rng.integers(3, size=100)), rng).to_csv(
        tmp_path / "t.csv", index=False
    )
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(process.config("t.csv", 1)))
    times = []
    printed = set()
    for _ in range(3):
        started = time.perf_counter()
        printed.add(subprocess.check_output([sys.executable, "-m", "metaopt", "suggest", tmp_path / "c.yaml"]))
        times.append(time.perf_counter() - started)
    print(f"\nThe whole command, with 100 trials and three outputs: {np.median(times):.2f} s")
    assert np.median(times) < 3
    assert len(printed) == 1
