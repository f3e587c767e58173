import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from metaopt_problems.elm import ELMClassifier, ELMRegressor


def power_law(rows, rng):
    x = rng.uniform([80, 0.05, 0.5], [300, 0.4, 3], (rows, 3))
    return x, 2000 * (x ** [-0.15, 0.75, 0.95]).prod(axis=1) * rng.lognormal(0, 0.05, rows)


def rmse(model, x, y):
    return np.sqrt(np.mean((model.predict(x) - y) ** 2))


@parametrize_with_checks([ELMRegressor(budget={"evaluations": 60}), ELMClassifier(budget={"evaluations": 60})])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_on_25_rows_of_a_power_law_the_blend_pays_and_the_intervals_hold():
    rng, gains, covered = np.random.default_rng(0), [], []
    for seed in range(15):
        train, (x, y) = power_law(25, rng), power_law(300, rng)
        model = ELMRegressor(random_state=seed).fit(*train)
        gains.append(rmse(model, x, y) / rmse(ELMRegressor(random_state=seed, blend=False).fit(*train), x, y))
        intervals = [model.predict_interval(x, level) for level in (0.8, 0.95)]
        covered.append([np.mean((lower <= y) & (y <= upper)) for lower, upper in intervals])
    assert np.mean(gains) < 0.8
    assert np.mean(covered, axis=0) == pytest.approx([0.8, 0.95], abs=0.05)


def test_intervals_with_groups_allow_for_a_new_group():
    rng = np.random.default_rng(0)

    def batches(count):
        batch = np.repeat(np.arange(count), 6)
        x = np.c_[rng.random(len(batch)), rng.random((count, 2))[batch]]  # the last two give a batch away
        return x, x[:, 0] + rng.normal(0, 0.5, count)[batch] + rng.normal(0, 0.03, len(batch)), batch

    def coverage(x, y, batch):
        lower, upper = ELMRegressor(random_state=0).fit(x, y, groups=batch).predict_interval(new_x, 0.9)
        return np.mean((lower <= new_y) & (new_y <= upper))

    new_x, new_y, _ = batches(200)
    logs = [batches(15) for _ in range(4)]
    assert np.mean([coverage(*log) - coverage(*log[:2], None) for log in logs]) > 0.1


def test_a_setting_that_was_run_often_is_predicted_near_its_mean():
    rng = np.random.default_rng(0)
    settings, truth = rng.random((60, 1)), rng.standard_normal(60)  # nothing smooth to learn
    model = ELMRegressor(random_state=0).fit(np.tile(settings, (8, 1)), np.tile(truth, 8) + rng.normal(0, 0.2, 480))
    assert rmse(model, settings, truth) < 0.15


def test_any_recipe_and_several_targets():
    x, y = power_law(40, np.random.default_rng(0))
    optimizer = {"name": "bas-mpe", "population": 20}
    model = ELMRegressor(optimizer=optimizer, budget={"evaluations": 203}, random_state=0).fit(x, np.c_[y, -x[:, 0]])
    assert {(result.optimizer, result.evaluations) for result in model.results_} == {("bas-mpe", 203)}
    assert model.score(x, np.c_[y, -x[:, 0]]) > 0.98


def test_class_probabilities_are_calibrated():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((3400, 2))
    labels = np.where(rng.random(3400) < 1 / (1 + np.exp(-2 * x[:, 0])), "good", "scrap")
    model = ELMClassifier(random_state=0).fit(x[:400], labels[:400])
    accuracy = model.score(x[400:], labels[400:])
    assert accuracy > 0.74
    assert model.predict_proba(x[400:]).max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)


def test_the_global_random_state_is_left_alone():
    before = np.random.get_state()[1:3]  # noqa: NPY002
    ELMRegressor().fit(*power_law(10, np.random.default_rng(0)))
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


@pytest.mark.parametrize("container", ["frame", "rows", "objects"])
def test_several_targets_of_mixed_types_keep_their_types_and_are_scored_by_whole_rows(container):
    x = np.random.default_rng(0).uniform(0.2, 1, (40, 2)) * np.resize([[1, 1], [1, -1], [-1, 1], [-1, -1]], (40, 2))
    frame = pd.DataFrame({"chip": np.where(x[:, 0] > 0, "long", "short"), "grade": np.where(x[:, 1] > 0, 2, 10)})
    given = {"frame": lambda y: y, "rows": lambda y: y.to_numpy().tolist(), "objects": pd.DataFrame.to_numpy}[container]
    model = ELMClassifier(budget={"evaluations": 60}, random_state=0).fit(x, given(frame))
    assert model.predict(x[:2]).tolist() == [["long", 2], ["long", 10]]
    assert model.score(x, given(frame)) == 1
    frame.loc[:3, "grade"] = 7
    assert model.score(x, given(frame)) == 0.9
    assert model.score(x, given(frame), sample_weight=np.arange(40) < 8) == 0.5
