import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import multivariate_normal

from metaopt_problems.elm import ridge
from metaopt_problems.elm.network import Layers
from metaopt_problems.elm.samples import Samples, joined_groups
from metaopt_problems.elm.tuning import Method

SHAPES = [(8, 20), (30, 6)]  # fewer rows than neurons, and more


def regression(rows, width):
    rng = np.random.default_rng(0)
    hidden = rng.standard_normal((rows, width))
    return hidden, hidden[:, :2] + 0.3 * rng.standard_normal((rows, 2))


def samples_of(rows, replicates=1):
    rng = np.random.default_rng(1)
    x = np.tile(rng.uniform(1, 2, (rows, 3)), (replicates, 1))
    return Samples(("a", "b", "c"), np.zeros(3, int), x, x.prod(axis=1) + 0.1 * rng.random(len(x)))


@pytest.mark.parametrize(("rows", "width"), SHAPES)
def test_the_fitness_is_the_normal_density_at_the_best_amplitude(rows, width):
    hidden, targets = regression(rows, width)
    shape = hidden @ hidden.T + 0.2 * np.eye(rows)
    amplitudes = [target @ np.linalg.solve(shape, target) / rows for target in targets.T]
    density = sum(
        multivariate_normal(cov=size * shape).logpdf(y) for size, y in zip(amplitudes, targets.T, strict=True)
    )
    constant = 2 * rows / 2 * (1 + np.log(2 * np.pi))
    assert ridge.marginal_loss(hidden[None], targets, np.array([0.2]))[0] + constant == pytest.approx(-density)


@pytest.mark.parametrize(("rows", "width"), SHAPES)
def test_the_training_error_is_that_of_the_pseudo_inverse(rows, width):
    hidden, targets = regression(rows, width)
    expected = np.mean((hidden @ np.linalg.pinv(hidden) @ targets - targets) ** 2)
    assert ridge.training_error(hidden[None], targets)[0] == pytest.approx(expected, abs=1e-15)


@pytest.mark.parametrize(("rows", "width"), SHAPES)
def test_leaving_a_row_out_in_closed_form_equals_fitting_without_it(rows, width):
    hidden, targets = regression(rows, width)
    outputs, variances = ridge.fit_readout(hidden.__getitem__, targets, 0.2).left_out(hidden, targets)
    inverse = np.linalg.inv(hidden[1:].T @ hidden[1:] + 0.2 * np.eye(width))
    np.testing.assert_allclose(outputs[0], hidden[0] @ inverse @ hidden[1:].T @ targets[1:])
    assert variances[0] == pytest.approx(1 + hidden[0] @ inverse @ hidden[0])
    without = ridge.fit_readout(hidden[1:].__getitem__, targets[1:], 0.2)
    assert without.variance(hidden[:1])[0] == pytest.approx(variances[0])


def test_the_most_probable_ridge_is_near_the_true_ratio_of_noise_to_weights():
    rng = np.random.default_rng(0)
    hidden = rng.standard_normal((5000, 100))  # more than one block of rows
    targets = hidden @ rng.normal(0, 2, (100, 1)) + rng.normal(0, 1, (5000, 1))
    assert ridge.fit_readout(hidden.__getitem__, targets).ridge == pytest.approx(0.25, rel=0.4)


def test_activations_follow_equation_4():
    rng = np.random.default_rng(0)
    weights, inputs = rng.normal(0, 30, (2, 4, 9)), rng.standard_normal((6, 3))
    sums = inputs @ weights[:, :3] + weights[:, 3:]
    np.testing.assert_allclose(Layers(weights, np.empty((2, 0)), True).activations(inputs), expit(sums), atol=1e-5)
    hidden = Layers(weights, np.full((2, 3), 2.0), False).activations(inputs)
    np.testing.assert_allclose(hidden[1], np.c_[np.tanh(sums[1]) / 3, 2 * inputs, np.ones(6)], atol=1e-5)


@pytest.mark.parametrize("rows", [20, 350])
@pytest.mark.parametrize("method", [{}, {"tune": "weights"}, {"tune": "weights", "fitness": "training-error"}])
def test_a_fitness_does_not_depend_on_its_batch(method, rows):
    for tuning in Method(**method).tunings(samples_of(rows), seed=0):
        genes = np.random.default_rng(0).random((7, tuning.space.dimension))
        values = tuning.space.decode(np.vstack([genes, genes.round()]))  # the corners strain the factorisation
        together = tuning.evaluate(values)
        assert np.isfinite(together).all()
        assert together.tolist() == [tuning.evaluate(row[None])[0] for row in values]


def test_splits_keep_replicates_together():
    samples, rng = samples_of(20, replicates=3), np.random.default_rng(0)
    folds = list(samples.folds(5, rng))
    assert (np.sum(folds, axis=0) == 1).all()
    for part in [samples.held_out(0.2, rng), *folds]:
        assert part.sum() == 12
        assert not set(map(tuple, samples.x[part])) & set(map(tuple, samples.x[~part]))


def test_groups_that_share_a_setting_are_joined():
    joined = joined_groups(np.array([0, 0, 1, 1, 2]), np.array([0, 1, 1, 2, 3]))
    assert len(set(joined[:4])) == 1
    assert joined[4] != joined[0]
