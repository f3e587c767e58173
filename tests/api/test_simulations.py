"""One call per design: named outputs, preconditions, scipy's habits, and the table of evaluations."""

import csv
import math

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint

from metaopt import Categorical, Folder, InputError, Integer, Permutation, Real, Space, maximize, minimize

CAN = Space({"radius": Real(1, 10), "height": Real(1, 20)})
LEAST_METAL = 3 * (2 * math.pi * 330**2) ** (1 / 3)
FULL = {"volume": {"min": 330}}
SMALL_DE = {"name": "de", "population": 10}


def can(design):
    radius, height = design["radius"], design["height"]
    return {"metal": 2 * math.pi * radius * (radius + height), "volume": math.pi * radius**2 * height, "mesh": "=fine"}


def test_objectives_and_limits_pick_among_the_outputs_of_one_call(tmp_path):
    calls = []

    def simulate(design):
        calls.append(design)
        return can(design)

    result = minimize(simulate, CAN, SMALL_DE, objectives="metal", limits=FULL, evaluations=600, seed=1, out=tmp_path)
    assert LEAST_METAL <= result.value < 1.002 * LEAST_METAL
    assert result.outputs == can(result.x)
    assert "Limits that bind: volume." in result.notes
    table = result.evaluated
    assert list(table) == ["radius", "height", "metal", "volume", "mesh", "value", "feasible", "seconds", "error"]
    assert table[["radius", "height"]].to_dict("records") == calls
    assert (table["feasible"] == (table["volume"] >= 330)).all()
    stored = Folder(tmp_path).result()
    assert stored.outputs == result.outputs
    assert set(stored.evaluated["mesh"]) == {"'=fine"}
    pd.testing.assert_frame_equal(stored.evaluated.drop(columns="mesh"), table.drop(columns="mesh"), check_exact=True)


def test_a_vectorised_function_gives_columns_and_takes_the_same_path():
    options = {"objectives": "metal", "limits": FULL, "evaluations": 100, "seed": 1}
    one, many = (minimize(can, CAN, SMALL_DE, vectorized=each, **options) for each in (False, True))
    assert many.outputs == pytest.approx(one.outputs)


def test_several_named_objectives_give_a_front_with_its_outputs():
    directions = ("minimize", "maximize")
    result = minimize(can, CAN, "nsga2", objectives=["metal", "volume"], direction=directions, evaluations=300, seed=1)
    assert len(result.front) > 10
    for entry in result.front:
        assert entry["outputs"] == can(entry["solution"])
        assert entry["value"] == [entry["outputs"]["metal"], entry["outputs"]["volume"]]


def test_a_limit_with_equal_sides_is_an_equality():
    limits = {"metal": {"min": 300, "max": 300}}
    result = maximize(can, CAN, SMALL_DE, objectives="volume", limits=limits, tolerance=0.01, evaluations=500, seed=1)
    assert result.outputs["metal"] == pytest.approx(303, abs=0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "returned the outputs metal, volume, mesh"),
        ({"objectives": "metl"}, 'no output "metl"; did you mean "metal"'),
        ({"objectives": "mesh"}, "mesh must be a number"),
        ({"objectives": "metal", "limits": {"volme": {"min": 1}}}, 'no output "volme"'),
        ({"objectives": "metal", "limits": {"volume": 330}}, "with min, max or both"),
        ({"objectives": "metal", "limits": {"volume": {"min": 2, "max": 1}}}, "above its max"),
        ({"limits": FULL}, "name the objective too"),
        ({"objectives": "metal", "preconditions": lambda d: 11 - d["radius"]}, "kept the preconditions.*by 1"),
        ({"objectives": "metal", "preconditions": lambda d: d["radius"] > 2}, "True or False"),
    ],
)
def test_bad_goals_cost_one_call_at_most(options, message):
    calls = []
    with pytest.raises(InputError, match=message):
        minimize(lambda design: calls.append(design) or can(design), CAN, SMALL_DE, evaluations=50, **options)
    assert len(calls) <= 1


@pytest.mark.parametrize("fault", [{"volume": 1.0}, RuntimeError("no licence"), KeyboardInterrupt()])
def test_an_error_loses_no_finished_call(tmp_path, fault):
    calls = []

    def simulate(design):
        calls.append(design)
        if len(calls) == 47 and isinstance(fault, BaseException):
            raise fault
        return fault if len(calls) == 47 else can(design)

    with pytest.raises((InputError, RuntimeError, KeyboardInterrupt)):
        minimize(simulate, CAN, SMALL_DE, objectives="metal", evaluations=60, seed=1, out=tmp_path, resume=True)
    rows = list(csv.DictReader((tmp_path / "evaluations.csv").read_text().splitlines()))
    assert [float(row["radius"]) for row in rows] == [call["radius"] for call in calls[: len(rows)]]
    assert len(rows) == (47 if isinstance(fault, dict) else 46)
    minimize(simulate, CAN, SMALL_DE, objectives="metal", evaluations=60, seed=1, out=tmp_path, resume=True)
    assert len(calls) == 60 + (not isinstance(fault, dict))


def test_the_table_is_written_as_the_run_goes_and_gains_late_columns(tmp_path, monkeypatch):
    monkeypatch.setattr("metaopt.storage.evaluations.SLOW_SECONDS", 0)
    lengths = []

    def simulate(design):
        file = tmp_path / "evaluations.csv"
        lengths.append(len(pd.read_csv(file)) if file.exists() else 0)
        return can(design) | ({"warning": "late"} if len(lengths) == 4 else {})

    minimize(simulate, CAN, SMALL_DE, objectives="metal", evaluations=6, out=tmp_path)
    assert lengths == [0, 1, 2, 3, 4, 5]
    assert Folder(tmp_path).result().evaluated["warning"].fillna("").tolist() == ["", "", "", "late", "", ""]


@pytest.mark.parametrize("optimizer", ["auto", "de", "cma-es", "alo", "pymoo:GA", "scipy:COBYQA"])
def test_who_breaks_a_precondition_is_neither_simulated_nor_charged(optimizer):
    calls = []
    result = minimize(
        lambda x: calls.append(x) or ((x - 3) ** 2).sum(),
        [(0, 5)] * 2,
        optimizer,
        preconditions=lambda x: x.sum() - 2,
        evaluations=300,
        seed=1,
    )
    assert result.evaluations == len(calls) == 300
    assert np.sum(calls, axis=1).max() <= 2
    assert result.value < 8.5


def test_a_start_is_found_where_hardly_any_design_keeps_the_preconditions():
    result = minimize(np.sum, [(0, 1)] * 12, SMALL_DE, preconditions=lambda x: -np.diff(x), evaluations=30, seed=1)
    assert (np.diff(result.record.values) >= 0).all()


@pytest.mark.parametrize("vectorized", [False, True])
def test_scipys_habits(vectorized):
    result = minimize(
        lambda x, centre: ((x - centre) ** 2).sum(axis=-1),
        Bounds([-5, -5, -5], [5, 5, 5]),
        "scipy:SLSQP",
        args=(3.0,),
        constraints=[
            LinearConstraint([[1, 0, 0], [0, 1, 0]], [-1, 2], [1, 2]),
            NonlinearConstraint(lambda x: x[..., 2] ** 2, -np.inf, 4),
        ],
        vectorized=vectorized,
        evaluations=200,
        seed=1,
    )
    assert result.x == pytest.approx([1, 2, 2], abs=1e-3)


def test_a_constraint_as_scipys_dict_holds_where_it_is_at_least_0():
    constraint = {"type": "ineq", "fun": lambda x, least: x[0] - least, "args": (1,)}
    result = minimize(np.sum, [(-5, 5)], SMALL_DE, constraints=constraint, evaluations=300, seed=1)
    assert 1 <= result.value < 1.01


MIXED = Space(
    {
        "width": Real(5, 50, step=0.5),
        "value": Integer(1, 64, log=True),
        "steel": Categorical(["=S355", "None", "1.4301"]),
        "order": Permutation(["a", "b,c", "d"]),
    }
)


def beam(design):
    return design["width"] + design["value"] + len(design["steel"]) + design["order"].index("d")


@pytest.mark.parametrize("form", ["folder", "file", "result", "frame"])
def test_an_earlier_run_in_any_form_is_not_paid_for_again(tmp_path, form):
    first = minimize(beam, MIXED, "ga", constraints=lambda d: 9 - d["width"], evaluations=30, seed=1, out=tmp_path)
    x0 = {"folder": tmp_path, "file": tmp_path / "evaluations.csv", "result": first, "frame": first.evaluated}[form]
    calls = []
    second = minimize(
        lambda d: calls.append(d) or beam(d),
        MIXED,
        "ga",
        constraints=lambda d: 9 - d["width"],
        evaluations=40,
        seed=1,
        x0=x0,
    )
    assert second.evaluations == len(calls) == 40
    assert second.value <= first.value
    pd.testing.assert_frame_equal(second.evaluated.head(30), first.evaluated, check_exact=True)
    assert not second.evaluated.iloc[:, :4].astype(str).duplicated().any()


@pytest.mark.parametrize(
    "x0", [{"radius": 3.3, "height": 7}, [3.3, 7], [{"height": 7, "radius": 3.3}], np.array([[3.3, 7]])]
)
def test_a_start_is_evaluated_first_and_exactly(x0):
    result = minimize(can, CAN, objectives="metal", evaluations=5, x0=x0)
    assert result.evaluated.iloc[0, :2].tolist() == [3.3, 7]


def test_a_typed_table_has_its_blank_rows_evaluated_and_its_results_judged_by_the_new_limits(tmp_path):
    (tmp_path / "tried.csv").write_text(
        "Radius (cm);height;metal;volume;who\ncm;cm;cm2;ml;-\n3,5;9;1,5;400;me\n4;7;1;329;me\n5;5,5;;;\n"
    )
    options = {"objectives": "metal", "limits": FULL, "evaluations": 1}
    result = minimize(can, CAN, x0=tmp_path / "tried.csv", **options)
    assert (result.value, result.outputs["who"]) == (1.5, "me")
    assert result.evaluated["radius"].tolist() == [3.5, 4, 5]
    assert result.evaluated["metal"].iloc[2] == can({"radius": 5, "height": 5.5})["metal"]


@pytest.mark.parametrize(
    ("x0", "message"),
    [
        ({"radius": 11, "height": 2}, "x0: radius must be a number from 1 to 10"),
        ([[2, 2], [2, 30]], "x0, point 2: height must be"),
        ([1, 2, 3], "has 3 values, but there are 2 variables"),
        ({"radius": 2, "hight": 2}, 'nothing for "height"'),
        (pd.DataFrame({"radius": [2], "height": [2], "metl": [3]}), '"metl"; did you mean "metal"'),
        (pd.DataFrame({"radius": [2], "height": [2], "metal": [3]}), 'nothing for "volume"'),
        ([{"radius": 2, "height": 2, "metal": "much", "volume": 1}], 'metal must be a number, not "much"'),
        ({"radius": 9, "height": 2}, "breaks the preconditions"),
        ("nowhere.csv", "there is no"),
        ([], "from 1 to"),
    ],
)
def test_a_bad_start_is_refused_before_any_call(x0, message):
    with pytest.raises(InputError, match=message):
        minimize(pytest.fail, CAN, objectives="metal", limits=FULL, preconditions=lambda d: d["radius"] - 8, x0=x0)
