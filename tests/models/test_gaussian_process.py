import numpy as np
import pytest

from metaopt.models import GaussianProcess
from metaopt.models.kernel import WHOLE, Kernel


def wave(x):
    return np.sin(x[:, 0] / 100) + (x[:, 1] * 1000) ** 2


def sample(count, seed=0):
    return np.random.default_rng(seed).random((count, 2)) * [400, 0.001] + [5000, 0]


def test_the_likelihoods_gradient_agrees_with_differences():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(15, 4)) / 2
    values = rng.normal(size=(15, 2))
    kernel = Kernel(np.array([0, 1, 2, 2]), curves=2, noisy=True, prior=WHOLE)
    at = rng.normal(size=len(kernel.parameters)) / 3

    def surprise(parameters):
        kernel.set(parameters)
        return kernel.surprise(points, values, kernel.curves(points, points))

    differences = [(surprise(at + step)[0] - surprise(at - step)[0]) / 2e-6 for step in 1e-6 * np.eye(len(at))]
    assert surprise(at)[1] == pytest.approx(differences, abs=1e-5)
    assert kernel.variance(points) == pytest.approx(kernel.between(points, points).diagonal())


def test_exact_values_are_interpolated_in_any_units():
    points = sample(40)
    process = GaussianProcess(points, wave(points))
    assert process.predict(points)[0] == pytest.approx(wave(points), abs=1e-4)
    assert process.predict(sample(50, 1))[0] == pytest.approx(wave(sample(50, 1)), abs=0.02)


def test_noise_is_estimated_and_intervals_hold_new_measurements():
    rng = np.random.default_rng(1)
    points = sample(80)
    process = GaussianProcess(points, wave(points) + rng.normal(0, 0.1, 80), noisy=True)
    new = sample(1000, 2)
    mean, sd = process.predict(new)
    is_inside = np.abs(wave(new) + rng.normal(0, 0.1, 1000) - mean) < 1.96 * np.hypot(sd, process.noise)
    assert process.noise == pytest.approx(0.1, rel=0.25)
    assert 0.88 < is_inside.mean() < 0.99
    errors, expected = process.leave_one_out()
    assert (errors / expected).std() == pytest.approx(1, rel=0.2)


def test_labels_have_no_order():
    rng = np.random.default_rng(2)
    points = np.column_stack([rng.random(30), np.arange(30) % 3])
    values = points[:, 0] ** 2 + np.array([0, 5, 1])[points[:, 1].astype(int)]
    renamed = np.column_stack([points[:, 0], np.array([7, -1, 3])[points[:, 1].astype(int)]])
    for rows, label in ((points, 1), (renamed, -1)):
        process = GaussianProcess(rows, values, categorical=[False, True])
        assert process.predict([[0.5, label]])[0] == pytest.approx(5.25, abs=1e-3)


def test_an_assumed_point_keeps_the_mean_and_removes_the_doubt():
    points = sample(8)
    process = GaussianProcess(points, wave(points))
    new = sample(2, 3)
    mean, sd = process.predict(new)
    assumed_mean, assumed_sd = process.assuming(new[:1]).predict(new)
    assert assumed_mean == pytest.approx(mean)
    assert assumed_sd[0] < sd[0] / 100


def test_a_linear_and_a_constant_output_stay_exact_beside_a_curved_one():
    def outputs(x):
        return np.column_stack([wave(x), x @ [2, 3000], np.full(len(x), 7)])

    mean, sd = GaussianProcess(sample(9), outputs(sample(9)), detrend=True).predict(sample(5, 1))
    assert mean[:, 1:] == pytest.approx(outputs(sample(5, 1))[:, 1:], rel=1e-10)
    assert not sd[:, 1:].any()


@pytest.mark.parametrize(("values", "message"), [([1, np.nan], "must be finite"), ([1], "a row for each value")])
def test_unusable_data_are_refused(values, message):
    with pytest.raises(ValueError, match=message):
        GaussianProcess([[0], [1]], values)
