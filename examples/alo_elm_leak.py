"""How the ALO-ELM paper's test RMSE of 0.99 N can arise, and why it says nothing about new cuts.

Thirty neurons fit the training rows exactly, so the training error gives the search nothing to improve. With the
test rows as the fitness, the search tunes 150 weights to five numbers, and the error on those rows
collapses. Rows that the search never saw show what the model is worth. The `elm` problem cannot do this, so the
ELM is written out here.

Usage: python examples/alo_elm_leak.py [SPLITS]
"""

import sys
from pathlib import Path

import numpy as np

import metaopt

NEURONS = 30
table = np.loadtxt(Path(__file__).with_name("cutting_force.csv"), delimiter=",", skiprows=1)
settings = table[:, 1:5]
force = table[:, 5]
inputs = np.column_stack([2 * (settings - settings.min(axis=0)) / np.ptp(settings, axis=0) - 1, np.ones(len(table))])


def rmse(weights, train, rows):
    """For each candidate: fit the output weights to `train` (Eq. 7), and score on `rows`."""
    hidden = 1 / (1 + np.exp(-inputs @ weights.reshape(len(weights), -1, NEURONS)))
    predicted = hidden[:, rows] @ np.linalg.pinv(hidden[:, train]) @ force[train]
    return np.sqrt(np.mean((predicted - force[rows]) ** 2, axis=1))


def tuned(train, fitness_rows, seed):
    """The paper's search: 80 antlions, 90 iterations, every weight and bias in [-1, 1]."""
    bounds = [(-1, 1)] * (inputs.shape[1] * NEURONS)
    optimizer = {"name": "alo", "population": 80}
    result = metaopt.minimize(
        lambda weights: rmse(weights, train, fitness_rows),
        bounds,
        optimizer,
        generations=90,
        seed=seed,
        vectorized=True,
    )
    return result.x[None]


def one_split(seed):
    test, fresh, train = np.split(np.random.default_rng(seed).permutation(len(table)), [5, 10])
    honest = tuned(train, train, seed)
    leaky = tuned(train, test, seed)
    mean = [np.sqrt(np.mean((force[train].mean() - force[rows]) ** 2)) for rows in (train, test, fresh)]
    return [[rmse(weights, train, rows)[0] for rows in (train, test, fresh)] for weights in (honest, leaky)] + [mean]


splits = int(sys.argv[1]) if len(sys.argv) > 1 else 10
errors = np.array([one_split(seed) for seed in range(splits)])
medians = np.median(errors, axis=0)
print(f"RMSE in N, median over {splits} splits into 15 training, 5 test and 5 fresh rows")
print(f"{'':28}{'training':>10}{'test':>10}{'fresh':>10}")
for label, row in zip(
    ("fitness: training error", "fitness: test error (leak)", "mean predictor"), medians, strict=True
):
    print(f"{label:28}" + "".join(f"{value:10.2f}" for value in row))
_, leaked, unseen = errors[errors[:, 1, 1].argmin(), 1]
print(f"With the leak, the best split gives {leaked:.2f} N on its test rows and {unseen:.0f} N on fresh ones.")
