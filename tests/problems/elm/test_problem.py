import csv
import io
import subprocess
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest

import metaopt
from metaopt import InputError
from metaopt.cli.main import main
from metaopt_problems.elm.model_file import load_model
from metaopt_problems.elm.problem import Elm
from metaopt_problems.elm.tuning import Tuning

EXAMPLES = Path(__file__).parents[3] / "examples"


def cuts(rows=40, seed=0):
    """Kienzle's law of cutting force for two materials, with 3% of noise."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"Vc": rng.uniform(80, 300, rows), "f": rng.uniform(0.05, 0.4, rows)})
    frame["ap"], frame["material"] = rng.uniform(0.5, 3, rows), np.resize(["steel", "brass"], rows)
    constant = np.where(frame.material == "steel", 2100, 780)
    frame["F"] = constant * frame.ap * frame.f**0.75 * (frame.Vc / 100) ** -0.1 * rng.lognormal(0, 0.03, rows)
    return frame


def run(frame, seed=1, out=None, optimizer="auto", **parameters):
    problem = {"name": "elm", "data": frame, "target": "F", "cross_validation": 0} | parameters
    return metaopt.run({"problem": problem, "seed": seed, "optimizer": optimizer}, out)


def held_out(result):
    return pd.read_csv(io.StringIO(result.files["test.csv"]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("elm") / "run"
    run(cuts(), out=path)
    return path


def predict(folder, frame, tmp_path, capsys, **saving):
    frame.to_csv(tmp_path / "new.csv", index=False, **saving)
    assert main(["predict", str(folder), str(tmp_path / "new.csv")]) == 0
    printed = capsys.readouterr()
    return pd.read_csv(io.StringIO(printed.out)), printed.err


def test_the_reported_errors_are_those_of_the_test_rows():
    frame = cuts()
    result = run(frame)
    test, errors = held_out(result), result.details["targets"]["F"]["test"]
    np.testing.assert_allclose(test.measured, frame.F[test.row - 1])
    miss = (test.predicted - test.measured).abs()
    expected = [np.sqrt((miss**2).mean()), miss.mean(), 100 * (miss / test.measured).mean()]
    assert [result.details[f"test_{name}"] for name in ("rmse", "mae", "mape")] == pytest.approx(expected)
    assert errors["mean"]["mae"] == pytest.approx((frame.F.drop(test.row - 1).mean() - test.measured).abs().mean())
    assert errors["tuned"]["mape"] < 6 < errors["untuned"]["mape"]
    assert "did not beat" not in "\n".join(result.notes)


@pytest.mark.parametrize("tune", ["relevance", "weights"])
def test_nothing_in_the_test_rows_reaches_the_search_or_the_tested_model(tune):
    frame = cuts(25)
    before = run(frame, tune=tune, optimizer="alo")
    rows = held_out(before).row - 1
    frame.loc[rows, "F"] *= -50
    frame.loc[rows[0], "ap"] = 1e4
    after = run(frame, tune=tune, optimizer="alo")
    assert (after.value, after.solution) == (before.value, before.solution)
    assert held_out(after).predicted[1:].tolist() == held_out(before).predicted[1:].tolist()


def test_with_shuffled_targets_the_reported_error_is_no_better_than_the_mean():
    ratios = []
    for seed in range(5):
        frame = cuts(25, seed).assign(F=lambda frame: frame.F.sample(frac=1, random_state=0).to_numpy())
        result = run(frame, seed, cross_validation=1)
        errors = result.details["targets"]["F"]["cross_validation"]
        ratios.append(errors["tuned"]["rmse"] / errors["mean"]["rmse"])
        assert errors["tuned"]["spread"] > 0
        if ratios[-1] >= 1:
            assert any("did not beat" in note and "mean predictor" in note for note in result.notes)
    assert np.mean(ratios) >= 1


def test_a_target_value_does_not_cut_the_further_searches_short():
    problem = {"name": "elm", "data": cuts(), "target": "F", "cross_validation": 0}
    result = metaopt.run({"problem": problem, "budget": {"target": 1e6}, "seed": 1})
    assert result.stopped_by == "target"
    assert result.details["test_mape"] < 6


def test_replicates_and_groups_stay_on_one_side():
    frame = pd.concat([cuts(30).assign(batch=np.arange(30) // 3)] * 2, ignore_index=True)
    rows = held_out(run(frame, ignore="batch")).row - 1
    assert sorted(rows[rows < 30] + 30) == sorted(rows[rows >= 30])
    result = run(frame, group="batch")
    assert frame.batch[held_out(result).row - 1].value_counts().tolist() == [6, 6]
    assert "batch" not in result.details["inputs"]


def test_a_groups_offset_is_not_blamed_on_the_inputs_that_go_with_it(tmp_path, capsys):
    def batches(count, rng):
        batch = np.repeat(np.arange(count), 5)
        a, b, offset = np.array([*rng.uniform(1, 3, (2, count)), rng.normal(0, 1.5, count)])[:, batch]
        c = rng.uniform(1, 3, len(batch))
        force = 10 * a**0.5 * b**0.8 / c**0.3 + offset + rng.normal(0, 0.3, len(batch))
        return pd.DataFrame({"a": a, "b": b, "c": c, "batch": batch, "F": force})

    scores = []
    for rng in map(np.random.default_rng, range(4)):
        problem = {"name": "elm", "data": batches(30, rng), "target": "F", "group": "batch"}
        problem["baselines"] = not scores
        metaopt.run({"problem": problem, "seed": 1}, out=(folder := tmp_path / str(len(scores))))
        table, _ = predict(folder, batches(200, rng).drop(columns="batch"), tmp_path, capsys)
        scores.append([(table.F_predicted - table.F).std(), table.F.between(table.F_lower, table.F_upper).mean()])
    error, coverage = np.mean(scores, axis=0)
    assert error < 1.25 * 1.53  # no model can foresee a new batch's offset and the noise
    assert coverage > 0.92


def test_identifiers_are_left_out_unless_named():
    frame = cuts(30).assign(
        count=np.random.default_rng(0).permutation(30) + 101,
        part=[f"P-{number}" for number in range(30)],
        Replicate=np.resize([1, 2, 3], 30),
        teeth=np.resize([2, 3, 4, 4, 3], 30),
        remarks=["chatter", "3"] + [None] * 28,
        machine="A",
    )
    result = run(frame)
    assert result.details["inputs"] == ["Vc", "f", "ap", "material", "teeth"]
    assert set(result.details["left_out"]) == {"count", "part", "Replicate", "remarks", "machine"}
    assert any(note.startswith("count is a row number") for note in result.notes)
    assert run(frame, inputs=["f", "count"]).details["inputs"] == ["f", "count"]


def test_the_order_of_columns_and_unusable_rows_change_nothing():
    frame = cuts(25)
    messy = pd.concat([frame, frame[:2].assign(f=np.nan)])[frame.columns[::-1]]
    result = run(messy)
    assert result.value == run(frame).value
    assert result.details["rows"] == {"training": 20, "test": 5, "unusable": 2}


def test_several_targets_classes_baselines_and_figures():
    frame = cuts(80).assign(chip=lambda frame: np.where(frame.f > 0.2, "short $_", "long"))
    parameters = {"data": frame, "target": ["F", "chip"], "baselines": True}
    result = run(frame, **parameters)
    force, chip = (result.details["targets"][name]["test"] for name in ("F", "chip"))
    assert all(force["tuned"]["rmse"] < force[name]["rmse"] < force["mean"]["rmse"] for name in ("bp", "svm"))
    assert force["plain_elm"]["rmse"] > force["tuned"]["rmse"]
    assert chip["tuned"]["error_rate"] < chip["majority"]["error_rate"]
    scatter, confusion, *_ = Elm(**parameters).figures(result).values()
    points = held_out(result).query("target == 'F'")[["measured", "predicted"]].astype(float)
    np.testing.assert_allclose(scatter.axes[0].collections[0].get_offsets(), points, rtol=1e-5)
    confusion.savefig(io.BytesIO())
    assert confusion.axes[0].images[0].get_array().sum() == 16


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"target": "Fc"}, 'no column "Fc"'),
        ({"ignore": ["F"]}, "under both target and ignore"),
        ({"fitness": "training-error"}, "needs `tune: weights`"),
        ({"data": cuts(4)}, "only 4 complete rows"),
        ({"data": cuts().assign(F=1.5)}, "never changes"),
        ({"data": cuts().assign(F=np.nan)}, "has no values"),
        ({"group": "material"}, "has 2 groups"),
        ({"ignore": ["Vc", "f", "ap", "material"]}, "no column left"),
    ],
)
def test_bad_input(parameters, message):
    with pytest.raises(InputError, match=message):
        run(cuts(), **parameters)


def test_predict_adds_predictions_with_intervals(folder, tmp_path, capsys):
    new = cuts(300, seed=5)
    table, _ = predict(folder, new.rename(columns={"Vc": "VC (m/min)"}), tmp_path, capsys, sep=";", decimal=",")
    np.testing.assert_allclose(table.F, new.F)
    assert (table.F_predicted / new.F - 1).abs().mean() < 0.04
    assert 0.88 < new.F.between(table.F_lower, table.F_upper).mean() < 1


def test_predict_marks_what_it_cannot_vouch_for(folder, tmp_path, capsys):
    new = pd.DataFrame({"Vc": [200, 900, 200, 200], "f": [0.2, 0.2, 0.2, None], "ap": 2})
    table, notes = predict(folder, new.assign(material=["Steel", "steel", "=1+1", "steel"]), tmp_path, capsys)
    assert table.outside_training_range.fillna("").tolist() == ["", "Vc", "material", ""]
    assert table.F_predicted.isna().tolist() == [False, False, False, True]
    assert table.material[2] == "'=1+1"
    assert "1 of 4 rows lack an input" in notes
    assert "2 of 4 rows lie outside" in notes


def test_predict_overwrites_nothing(folder, tmp_path, capsys):
    cuts().to_csv(table := tmp_path / "new.csv", index=False)
    command = ["predict", str(folder), str(table), "--out"]
    assert main([*command, str(table)]) == 2
    assert main([*command, str(tmp_path / "out.csv")]) == 0
    assert next(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))[5] == "F_predicted"


def test_a_model_file_is_versioned_and_never_unpickled(folder, tmp_path):
    stored = metaopt.unpack_arrays((folder / "model.npz").read_bytes())
    (tmp_path / "newer.npz").write_bytes(metaopt.pack_arrays(stored | {"format": 99}))
    np.savez(tmp_path / "pickled.npz", **dict(np.load(folder / "model.npz")) | {"0": np.array([{}], dtype=object)})
    for name, message in {"newer.npz": "newer metaopt", "pickled.npz": "allow_pickle", "": "holds no model"}.items():
        with pytest.raises(InputError, match=message):
            load_model(tmp_path / name)


def test_every_further_search_goes_through_solve_in_a_fixed_order_and_can_be_sent_to_a_worker():
    def searches():
        problem = Elm(data=cuts(15), target="F", cross_validation=1, neurons=20).build(np.random.default_rng(0))
        values = []

        def solve(each, budget=None):
            sent = cloudpickle.loads(cloudpickle.dumps(each))
            result = metaopt.Search(sent, "random-search", metaopt.Budget(evaluations=20), seed=0).run()
            values.append(result.value)
            return result

        problem.conclude(solve(problem.first), solve)
        return values

    values = searches()
    assert len(set(values)) == 2 * (1 + 5)  # two networks, for the test and for each fold
    assert searches() == values


def test_an_interrupted_cross_validation_goes_on_where_it_stopped(tmp_path, monkeypatch):
    cuts(15).to_csv(tmp_path / "cuts.csv", index=False)
    problem = {"name": "elm", "data": tmp_path / "cuts.csv", "target": "F", "cross_validation": 1, "neurons": 20}
    config = {"problem": problem, "optimizer": {"name": "de", "population": 10}, "budget": {"evaluations": 30}}
    config["seed"] = 1
    batches = []
    evaluate = Tuning.evaluate

    def counted(tuning, values):
        batches.append(len(values))
        if len(batches) == interrupted_batch:
            raise KeyboardInterrupt
        return evaluate(tuning, values)

    monkeypatch.setattr(Tuning, "evaluate", counted)
    interrupted_batch = None
    whole = metaopt.run(config)
    assert batches == [10] * 3 * 12
    batches.clear()
    interrupted_batch = 3 * 7 + 1  # as the third fold turns to its second network
    with pytest.raises(metaopt.Interrupted):
        metaopt.run(config, tmp_path / "run")
    resumed = metaopt.run(config, tmp_path / "run", resume=True)
    assert len(batches) == 3 * 12 + 1
    assert resumed.details == whole.details
    assert resumed.files["test.csv"] == whole.files["test.csv"]


@pytest.mark.parametrize("sign", [1, -1])
def test_predictions_keep_the_sign_that_all_measurements_have(sign, tmp_path, capsys):
    depth = np.linspace(0.1, 3, 12)
    force = 5 + 100 * depth + np.resize([-14, 40, -35, 50], 12)
    plan = pd.DataFrame({"ap": [0.1, -2]})
    for name, shift in {"one sign": 0, "both": -30}.items():
        run(pd.DataFrame({"ap": depth, "F": sign * (force + shift)}), out=tmp_path / name, blend=False)
        table, _ = predict(tmp_path / name, plan, tmp_path, capsys)
        least = (sign * table[["F_lower", "F_predicted", "F_upper"]]).min(axis=1)
        assert (least < 0).all() if shift else (least == 0).all()
        assert (table.F_lower < table.F_upper).all()


def test_a_run_imports_neither_scikit_learn_nor_pandas():
    script = f"import metaopt, sys; metaopt.run({str(EXAMPLES / 'elm-alo.yaml')!r}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "metaopt_problems.elm.problem" in modules
    assert not {"sklearn", "pandas", "matplotlib"} & set(modules)


def test_the_leak_vanishes_on_fresh_rows():
    command = [sys.executable, EXAMPLES / "alo_elm_leak.py", "3"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    _, leaked, fresh = map(float, lines[3].split()[-3:])
    assert fresh > 3 * leaked
