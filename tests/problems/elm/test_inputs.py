"""Which columns become inputs when the config names none."""

import numpy as np
import pandas as pd
import pytest

from metaopt_problems.elm.problem import Elm

RNG = np.random.default_rng(0)
FEED = np.repeat([0.1, 0.15, 0.2, 0.25, 0.3, 0.35], 2)
CUTS = pd.DataFrame({"feed": FEED, "speed": np.resize([100, 250], 12)})
READINGS = (30 * FEED[:, None] ** 2 + RNG.uniform(0, 0.5, (12, 3))).round(2)
MEAN = READINGS.mean(axis=1).round(2)


def left_out(columns, target="Ra", **parameters):
    return Elm(data=CUTS.assign(**{target: MEAN} | columns), target=target, **parameters).dataset.left_out


@pytest.mark.parametrize("cells", [[1, 2, 2], ["Mon", "Tue", "Tue"]])
def test_bookkeeping_is_no_input_even_if_it_repeats_or_is_text(cells):
    names = "StdOrder|RunOrder|PtType|CenterPt|Blocks|Day|Run_ID|Std|Run|Space Type|run.no.std.rp|Whole Plots|Batch no."
    columns = dict.fromkeys(names.split("|"), np.resize(cells, 12)) | {"Pattern": np.resize(["+-", "a0"], 12)}
    assert list(left_out(columns)) == list(columns)
    assert not left_out(columns, inputs=["feed", "Day"])


def test_settings_with_similar_names_stay():
    columns = dict.fromkeys(["Age (day)", "Curing days", "Block size", "batch_size", "Run time"], np.resize([3, 7], 12))
    columns |= {"Pattern": np.resize(["grid", "gyroid"], 12), "Temperature (°C)": np.arange(20, 32)}
    assert not left_out(columns)


@pytest.mark.parametrize(
    ("names", "target", "result"),
    [
        ("Ra1|Ra2|Ra3", "Ra", MEAN),
        ("Ra 1 (µm)|Ra 2 (µm)|Ra 3 (µm)", "Mean Ra (µm)", MEAN.round(1)),
        ("left|middle|right", "roughness", MEAN),
        ("R_1|R_2|R_3", "finish", np.median(READINGS, axis=1)),
        ("R_1|R_2|R_3", "worst", READINGS.max(axis=1)),
        ("Ra2|Ra3|Ra4", "Ra1", MEAN + RNG.normal(0, 0.1, 12)),
    ],
)
def test_a_targets_readings_are_no_inputs(names, target, result):
    columns = dict(zip(names.split("|"), READINGS.T, strict=True))
    assert left_out(columns | {target: result}, target) == dict.fromkeys(columns, f"is a reading of {target}")


def test_what_is_computed_from_the_target_is_no_input():
    columns = {"Ra_sd": READINGS.std(axis=1), "Ra (µin)": 39.4 * MEAN, "SNRA1": -20 * np.log10(MEAN)}
    assert list(left_out(columns, "Ra (µm)")) == list(columns)


def test_namesakes_that_are_no_readings_stay():
    first, second = RNG.uniform(1, 3, (2, 12))
    assert not left_out({"Ra0": MEAN + 0.5 + first / 10, "x1": first, "x2": second})
    assert not left_out({"x1": first, "x2": second, "x3": first + second}, "x3")


def test_a_reading_that_is_named_as_an_input_gets_a_note():
    frame = CUTS.assign(Ra=MEAN, Ra1=READINGS[:, 0])
    (note,) = Elm(data=frame, target="Ra", inputs=["feed", "Ra1"]).dataset.notes
    assert note.startswith("Ra1 seems to be a reading of Ra")
