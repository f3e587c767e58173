"""The units of new rows, and the models of release 0.1.0, which `released/` holds with its predictions."""

import io
from pathlib import Path

import pandas as pd
import pytest

import metaopt
from metaopt.cli.main import main
from metaopt_problems.elm.model_file import load_model, model_bytes

RELEASED = Path(__file__).with_name("released")
TABLES = dict.fromkeys(["targets", "groups", "weights"], "cuts.csv")
TABLES |= {"percent-workbook": "water.xlsx", "percent-text": "water.csv"}


@pytest.mark.parametrize("name", TABLES)
def test_a_released_model_predicts_as_it_did_and_again_in_todays_format(name, tmp_path, capsys):
    expected = pd.read_csv(RELEASED / f"{name}-predicted.csv").filter(regex="_")
    (tmp_path / "model.npz").write_bytes(model_bytes(load_model(RELEASED / f"{name}.npz")))
    for model in (RELEASED / f"{name}.npz", tmp_path):
        assert main(["predict", str(model), str(RELEASED / TABLES[name])]) == 0
        predicted = pd.read_csv(io.StringIO(capsys.readouterr().out)).filter(regex="_")
        pd.testing.assert_frame_equal(predicted, expected, rtol=1e-4)


def test_a_released_model_can_be_searched():
    problem = {"name": "surrogate", "models": str(RELEASED / "targets.npz"), "maximize": "F"}
    result = metaopt.run({"problem": problem | {"limits": {"chip": "long"}}, "seed": 1})
    assert result.solution["material"] == "steel"
    assert result.solution["n"] == pytest.approx(4 * result.solution["Vc"], rel=0.02)
    assert any("does not record which combinations" in note for note in result.notes)


@pytest.mark.parametrize(
    ("header", "cell", "new", "expected"),
    [
        ("x\ty", "{} mm", "x\n3 mm", 30),
        ("x\ty", "{} mm", "x\n3", 30),
        ("x\ty", "{} mm", "x (MM)\n3", 30),
        ("x\ty", "${}.00", "x\n3 USD", 30),
        ("x\ty", "{}%", "x (%)\n3", 30),
        ("x\ty", "{} mm", "x\n0.3 cm", 'x has the unit "cm", but "mm" is needed'),
        ("x\ty", "{} mm", "x (in)\n3", 'has the unit "in"'),
        ("x\ty", "{} mm", "x\tother\nin\t\n3\t1\n4\t1", 'has the unit "in"'),
        ("x (mm)\ty", "{}", "x\n3 in", 'has the unit "in"'),
        ("x_mm\ty", "{}", "x_mm\n3 in", 'is not a number in "mm"'),
        ("x\ty\nmm\tN", "{}", "x\n3 in", 'has the unit "in"'),
        ("x\ty", "${}.00", "x\n£3.00", 'has the unit "£"'),
        ("x\ty", "0.0{}", "x\n3%", "learned it from plain numbers up to 0.09"),
        ("x\ty", "{}000", "x\n3.000", "could have a decimal mark or a thousands separator"),
        ("x\ty", "{}", "x\n3.000", 30),
    ],
)
def test_new_rows_must_be_in_the_models_units(header, cell, new, expected, tmp_path, capsys):
    rows = [f"{cell.format(value)}\t{10 * value}" for value in (1, 2, 4, 5, 7, 9)]
    (tmp_path / "old.tsv").write_text("\n".join([header, *rows]), "utf-8")
    (tmp_path / "new.tsv").write_text(new, "utf-8")
    inputs = header.split("\t")[0]
    problem = {"name": "elm", "data": tmp_path / "old.tsv", "target": "y", "inputs": inputs, "cross_validation": 0}
    metaopt.run({"problem": problem | {"neurons": 10}, "seed": 1, "budget": {"evaluations": 100}}, tmp_path / "run")
    code = main(["predict", str(tmp_path / "run"), str(tmp_path / "new.tsv")])
    printed = capsys.readouterr()
    if isinstance(expected, str):
        assert code == 2
        assert expected in printed.err
    else:
        assert pd.read_csv(io.StringIO(printed.out)).y_predicted[0] == pytest.approx(expected, rel=0.02)
