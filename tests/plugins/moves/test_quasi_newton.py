import numpy as np
import pytest

from metaopt import Population, Scores, minimize
from metaopt_plugins.gradients.differences import noise_and_slope
from metaopt_plugins.limits import tolerance_of


def rounded(number):
    return float(f"{number:.6g}")


def test_forty_shares_that_sum_to_one():
    risk = np.linspace(1, 5, 40)
    gain = np.linspace(0.5, 0.6, 40)
    multiplier = (2 - (gain / risk).sum()) / (1 / risk).sum()
    best = (gain + multiplier) / (2 * risk)
    assert best.min() > 0
    whole = {"equalities": lambda x: x.sum() - 1, "tolerance": 1e-8}
    result = minimize(lambda x: risk @ x**2 - gain @ x, [(0, 1)] * 40, **whole, evaluations=2000, seed=0)
    assert result.value == pytest.approx(risk @ best**2 - gain @ best, abs=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_sqp_ends_on_the_feasible_side_of_rounded_constraints(seed):
    limits = [lambda x: rounded(x @ x) - 5, lambda x: rounded(1000 * x[0]) - 2000]
    result = minimize(
        lambda x: rounded(100 - x.sum()), [(-3, 4)] * 5, "sqp", constraints=limits, evaluations=200, seed=seed
    )
    assert result.value == pytest.approx(95, abs=1e-3)


def test_measured_steps_see_through_rounding():
    def error(measured):
        recipe = {"population": 4, "steps": [{"name": "quasi-newton", "measured": measured}]}
        valley = lambda x: rounded(100 + ((x - 1).cumsum() ** 2).sum())  # noqa: E731
        return minimize(valley, [(-5, 5)] * 8, recipe, evaluations=400, seed=0).value - 100

    assert error(True) <= 2e-3 and error(False) > 1


def test_the_noise_of_each_output_is_measured():
    def outputs(x):
        return np.column_stack([x.sum(axis=1), np.exp(x).sum(axis=1).round(4), np.ones(len(x))])

    x = np.array([0.3, 0.8, 0.1])
    noise, _ = noise_and_slope(outputs, x, outputs(x[None])[0], np.random.default_rng(0))
    assert noise[0] < 1e-14 and 5e-6 < noise[1] < 1e-4 and noise[2] == 0


@pytest.mark.parametrize("tolerance", [0, 1e-4, 0.5])
def test_the_tolerance_is_read_from_the_violations(tolerance):
    constraints, equalities = np.random.default_rng(0).normal(size=(2, 6, 3))
    scored = Population.scored(constraints, Scores(np.zeros(6), constraints, equalities, tolerance), np.ones(1))
    assert tolerance_of(scored) == pytest.approx(tolerance, abs=1e-13)
