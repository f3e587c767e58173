import pickle

import numpy as np
import pandas as pd
import pytest

import metaopt
from metaopt import Folder, Recipe

BOX = [(-5, 5)] * 3


def sphere(x):
    return (x**2).sum(axis=1)


def solved(optimizer, bounds=BOX, **options):
    return metaopt.minimize(sphere, bounds, optimizer, vectorized=True, seed=1, **options)


@metaopt.operator
def narrowing(population, context):
    context.state["width"] = width = context.state.get("width", 1.0) / 2
    context.state.setdefault("weights", np.zeros(2))[1] += 1  # in place
    context.state["centre"] = population.genes[0]
    population = population.remember(own_rate=np.linspace(0, 2 * width, len(population)))
    return population.moved(context.rng.normal(population.genes, width))


def test_a_strangers_operator_is_traced_without_knowing_it():
    spreads = []
    result = solved(
        Recipe(steps=[narrowing()], population=10),
        generations=6,
        callback=lambda status: spreads.append(status.population.genes.std(axis=0).mean()),
    )
    trace = result.trace[:6]
    assert trace["evaluations"].tolist() == [20, 30, 40, 50, 60, 70]
    assert trace["diversity"].tolist() == spreads
    assert trace["narrowing.width"].tolist() == [0.5**count for count in range(1, 7)]
    assert trace["narrowing.weights[1]"].tolist() == [1, 2, 3, 4, 5, 6]
    assert trace["population.own_rate"].tolist() == pytest.approx(trace["narrowing.width"].tolist())
    assert not trace.columns.str.contains("centre").any()


def test_a_long_run_leaves_few_rows_which_end_with_its_totals():
    scale = {"start": 0.9, "end": 0.4}
    result = solved({"name": "de", "population": 10, "scale": scale}, [(-5, 5)] * 30, evaluations=20_000)
    trace = result.trace
    assert len(trace) < 120 < result.generations
    assert trace["differential.scale"].tolist() == pytest.approx((0.9 - 0.5 * trace["evaluations"] / 20_000).tolist())
    assert trace["evaluations"].iloc[-1] == 20_000
    assert trace["differential.improvements"].iloc[-1] == result.operators["differential"]["improvements"] > 0


def test_a_history_as_long_as_a_point_is_still_a_parameter():
    trace = solved(
        {"steps": [{"name": "keep-better", "steps": [{"name": "shade", "history": 3}]}]}, generations=9
    ).trace
    assert trace["shade.means[0]"].nunique() > 1


def test_the_trace_survives_an_interruption_a_folder_and_a_pickle(tmp_path, monkeypatch):
    monkeypatch.setattr("metaopt.storage.checkpoint.SNAPSHOT_SECONDS", 0)
    monkeypatch.setattr("metaopt.storage.checkpoint.SNAPSHOT_SHARE", np.inf)

    def interrupt(status):
        if status.generation == 25:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solved("l-shade", generations=30, out=tmp_path, callback=interrupt)
    resumed = solved("l-shade", generations=30, out=tmp_path, resume=True)
    whole = solved("l-shade", generations=30)
    for other in (resumed, Folder(tmp_path).result(), pickle.loads(pickle.dumps(whole))):
        pd.testing.assert_frame_equal(other.trace, whole.trace, check_dtype=False)
    (tmp_path / "trace.csv").unlink()
    assert Folder(tmp_path).result().trace.empty
