"""Slips that people make in tables and conditions get a message, never a silent answer."""

import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import metaopt
from metaopt import InputError
from metaopt.cli.main import main
from metaopt.core.problem import read_problem

ROWS = [[f"{day % 3 + 1:02}.05.2026", 100 + 10 * day, 0.1 + day % 4 / 10, 500 + 7 * day] for day in range(12)]


def dataset(tmp_path, rows):
    (file := tmp_path / "cuts.csv").write_text(
        "\n".join(",".join(map(str, row)) for row in [["Day", "Vc", "f", "Fc"], *rows])
    )
    return read_problem({"name": "elm", "data": file, "target": "Fc"}).dataset


def test_a_date_is_no_input_and_a_slipped_decimal_mark_is_named(tmp_path):
    clean = dataset(tmp_path, ROWS)
    assert (clean.left_out, len(clean.notes)) == ({"Day": "is a date or a time"}, 1)
    slipped = dataset(tmp_path, [*ROWS, ["01.05.2026", 150, 0.2, 5350]])
    assert "Fc is 5350 in row 14, and from 500 to 577 elsewhere" in slipped.notes[-1]


def test_a_footer_whose_formulas_have_no_value_is_left_out(tmp_path):
    assert np.array_equal(dataset(tmp_path, [*ROWS, ["", "Average", "", ""]]).row_numbers, range(2, 14))


def test_two_numbers_are_neither_a_range_nor_two_values_until_one_says_so(tmp_path):
    dataset(tmp_path, ROWS)
    problem = {"name": "process", "data": tmp_path / "cuts.csv", "settings": "Vc", "quality": {"Fc": [500, 550]}}
    with pytest.raises(InputError, match=r"write \{min: 500, max: 550\} or \{is: \[500, 550\]\}"):
        metaopt.run({"problem": problem})


def test_csv_is_not_written_under_a_workbooks_name(tmp_path, capsys):
    assert main(["predict", str(tmp_path), "plan.csv", "--out", str(tmp_path / "p.xlsx")]) == 2
    assert "p.csv" in capsys.readouterr().err


def test_a_mark_for_unobserved_is_a_blank(tmp_path):
    (file := tmp_path / "cases.csv").write_text("id,xray,dysp\nA,yes,?\nB,yes,\n")
    problem = {"name": "mpe", "network": "asia", "cases": file, "carry": "id", "missing": "?"}
    first, second = metaopt.run({"problem": problem}).details["cases"]
    assert first.pop("case") != second.pop("case") and first == second


def written(tmp_path, text, name="log.csv"):
    (tmp_path / name).write_text(text, "utf-8")
    return tmp_path / name


def advice(tmp_path, header="Vc,f,material,Ra", **keys):
    rows = [f"{100 * speed},0.{feed},Steel,{feed}" for speed in (1, 2) for feed in (1, 2)] * 5
    problem = {"name": "process", "data": written(tmp_path, "\n".join([header, *rows])), "settings": "f"}
    return metaopt.run({"problem": problem | {"quality": {"Ra": {"max": 1}}} | keys})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"settings": "Vc, f"}, r"in brackets, as \[Vc, f\]"),
        ({"context": {"material": "Steel (hardened)"}}, "material is never"),
        ({"header": "n (1/s),f,material,Ra", "convert": {"n": "n", "d": 50}}, "n must be in r/min"),
        ({"header": "Vc (m/min),f,material,Ra", "convert": {"n": 900, "d": 50}}, "is 100 in row 2, but convert gives"),
    ],
)
def test_a_config_that_does_not_fit_its_log(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        advice(tmp_path, **keys)


def test_the_header_is_the_row_with_the_configs_names(tmp_path):
    result = advice(tmp_path, "Date,Operator,Machine,Shift\ntoday,any,M1,late\nVc,f,material,Ra")
    assert result.solution == {"f": 0.1}


def test_numbered_materials_are_labels(tmp_path):
    rows = "".join(f"{(1018, 1045, 4140)[row % 3]},{row / 7},{row**2}\n" for row in range(12))
    problem = {"name": "elm", "data": written(tmp_path, "Material,f,Fc\n" + rows), "target": "Fc"}
    assert read_problem(problem).dataset.inputs[1].categories == ("1018", "1045", "4140")
    assert read_problem(problem | {"inputs": ["f", "Material"]}).dataset.inputs[1].categories is None


def test_no_case_is_taken_for_units_or_a_total(tmp_path):
    text = "Patients,spring\nid,age,weight,xray\nP1,unknown,unknown,yes\nP2,30,70,no\nP3,40,80,no\nTotal,50,90,yes\n"
    problem = {"name": "mpe", "network": "asia", "cases": written(tmp_path, text), "carry": ["id", "age", "weight"]}
    cases = metaopt.run({"problem": problem}).details["cases"]
    assert [case["case"]["id"] for case in cases] == ["P1", "P2", "P3", "Total"]


def test_predictions_know_a_category_in_any_spelling_and_copy_other_columns_as_typed(tmp_path):
    rows = "".join(f"{(1, 2.5)[row % 2]},{row / 7},{100 * (row % 2) + row}\n" for row in range(20))
    problem = {"name": "elm", "data": written(tmp_path, "kind,f,Fc\n" + rows), "target": "Fc", "categories": "kind"}
    metaopt.run({"problem": problem | {"cross_validation": 0}}, out=tmp_path / "model")
    table = written(tmp_path, "part;kind;f\n12.100;1,0;0,5\n\N{GREEK SMALL LETTER PHI};2,5;0,5\n", "new.csv")
    command = [sys.executable, "-m", "metaopt", "predict", tmp_path / "model", table]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    predicted = pd.read_csv(io.BytesIO(output), dtype={"part": str})
    assert predicted.part.tolist() == ["12.100", "\N{GREEK SMALL LETTER PHI}"]
    assert predicted.Fc_predicted.tolist() == pytest.approx([3.5, 103.5], abs=1)
    assert predicted.outside_training_range.isna().all()
