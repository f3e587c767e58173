"""The radial network, which resolves the fine detail of larger tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import metaopt
from metaopt_problems.elm import radial
from metaopt_problems.elm.model_file import read_model
from metaopt_problems.elm.radial import RadialLayer, RadialNetwork
from metaopt_problems.elm.samples import Samples


def ripples(x):
    return 3 * x[:, 1] + np.sin(25 * x[:, 0]) * x[:, 1]


@pytest.mark.parametrize("centres", [30, 20])
def test_leaving_a_row_out_in_closed_form_equals_fitting_without_it(centres, monkeypatch):
    monkeypatch.setattr(radial, "MOST_CENTRES", centres)
    x = np.random.default_rng(0).random((30, 2))[np.r_[:30, :5]]
    samples = Samples(("a", "b"), np.zeros(2, int), x, ripples(x))
    network = RadialNetwork.fit(samples, False, RadialLayer(np.array([2.0, 0.5]), 3.0), 0.01)
    for setting, (output, deviation) in enumerate(zip(*network.left_out(samples, np.arange(30)), strict=True)):
        kept = network.settings != setting
        rest = replace(network, **{name: getattr(network, name)[kept] for name in ("centres", "targets", "ridges")})
        row = samples.means.x[[setting]]
        assert output == pytest.approx(rest.outputs(row)[0])
        assert deviation == pytest.approx(rest.deviations(row, rest.outputs(row))[0])


def test_the_gradient_is_that_of_the_loss(monkeypatch):
    from scipy import optimize

    def compare(loss, start, **_):
        point = start + np.array([0.3, -0.2, 0.5, 1])
        assert loss(point)[1] == pytest.approx(optimize.approx_fprime(point, lambda at: loss(at)[0]), rel=1e-3)
        return optimize.OptimizeResult(x=point)

    monkeypatch.setattr(optimize, "minimize", compare)
    rng = np.random.default_rng(0)
    x = rng.random((25, 3))
    layer, _ = radial.most_probable(x, ripples(x), rng.uniform(0.5, 2, 25), np.array([0, 1, 1]))
    assert layer.stretch == pytest.approx(np.exp([0.3, -0.2, -0.2]))


def test_a_saved_model_follows_fine_ripples():
    x, new = np.random.default_rng(0).random((2, 220, 3))
    problem = {"name": "elm", "data": pd.DataFrame(x, columns=list("abc")).assign(y=ripples(x)), "target": "y"}
    result = metaopt.run(
        {"problem": problem | {"neurons": 120}, "optimizer": "de", "budget": {"evaluations": 30}, "seed": 1}
    )
    predictor = read_model(result.files["model.npz"]).targets[0].predictor
    centre, lower, upper = predictor.interval(new, 0.95)
    assert np.std(centre - ripples(new)) < 0.08  # the ripples' own is 0.4
    assert np.mean((lower <= ripples(new)) & (ripples(new) <= upper)) > 0.88
    assert predictor.predict(new[:1])[0] == centre[0]
