"""Test error of the ELM beside a Gaussian process's and intelelm's, on equal splits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import metaopt
from metaopt_problems.elm import ELMRegressor
from tests.benchmarks.elm_tables import TABLES, intelelm, load, power_law, split

MOST_ROWS = 1250  # for training; the Gaussian process is cubic in them
LEVELS = (0.8, 0.95)


def gaussian_process(x, y):
    """A length scale per input and the noise, by marginal likelihood; small tables get a restart."""
    kernel = ConstantKernel() * RBF(np.ones(x.shape[1]), (1e-2, 1e3)) + WhiteKernel(0.1, (1e-8, 10))
    process = GaussianProcessRegressor(kernel, normalize_y=True, n_restarts_optimizer=int(len(y) < 100), random_state=0)
    return make_pipeline(StandardScaler(), process).fit(x, y)


def cases(data, size):
    if size == "power laws":
        return [("bent" if seed % 2 else "pure", split(*power_law(seed), seed, 25)) for seed in range(100, 118)]
    seeds, rows = (range(10, 14), 25) if size == "25 rows" else (range(10, 12), MOST_ROWS)
    return [(name, split(*load(data, name), seed, rows)) for name in TABLES for seed in seeds]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("size", ["25 rows", "power laws", "whole"])
def test_the_default_beside_its_peers(data, tmp_path, size):
    names, splits = zip(*cases(data, size), strict=True)
    records = []
    for (x, y, new_x, new_y), peer in zip(splits, intelelm(splits, "defaults", tmp_path), strict=True):
        model = ELMRegressor(random_state=len(records)).fit(x, y)
        predictions = model.predict(new_x), gaussian_process(x, y).predict(new_x), peer["predicted"]
        ours, *peers = np.log(np.mean((np.array(predictions) - new_y) ** 2, axis=1)) / 2
        intervals = [model.predict_interval(new_x, level) for level in LEVELS]
        records.append([*(ours - peers), *(np.mean((low <= new_y) & (new_y <= high)) for low, high in intervals)])
    table = pd.DataFrame(records, names, ["RMSE / GP", "RMSE / intelelm", *LEVELS]).groupby(level=0, sort=False).mean()
    table.loc["all"] = table.mean()
    table.iloc[:, :2] = np.exp(table.iloc[:, :2])
    print(f"\n{size}: geometric means, and the coverage of intervals\n{table.round(3)}")
    to_process, to_intelelm, *coverage = table.loc["all"]
    assert to_process < 0.92
    assert size != "whole" or table["RMSE / GP"].max() <= 1.1
    assert to_intelelm <= 0.55
    assert coverage == pytest.approx(LEVELS, abs=0.07)


@pytest.mark.parametrize("name", ["concrete", "airfoil"])
def test_tuning_the_weights_beats_chance_and_no_tuning(data, name):
    x, y = load(data, name)
    problem = {"name": "elm", "data": pd.DataFrame(x).assign(y=y), "target": "y", "tune": "weights"}
    means = {}
    for optimizer in ("random-search", "alo", "bas-mpe"):
        config = {"problem": problem, "optimizer": optimizer, "budget": {"evaluations": 7200}}
        results = [metaopt.run(config | {"seed": seed}) for seed in range(3)]
        errors = [result.details["targets"]["y"]["test"] for result in results]
        means[optimizer] = [np.mean([result.value for result in results])]
        means[optimizer] += [np.mean([each[model]["rmse"] for each in errors]) for model in ("tuned", "untuned")]
    table = pd.DataFrame(means, ["fitness", "test RMSE", "untuned RMSE"]).T
    print(f"\n{name}, means over 3 seeds\n{table.round(3)}")
    searches = table.drop("random-search")
    assert (searches["fitness"] < table["fitness"]["random-search"]).all()
    assert (searches["test RMSE"] < searches["untuned RMSE"]).all()
