"""What `trials` suggests, predicts and concludes."""

import numpy as np
import pandas as pd
import pytest

import metaopt
from metaopt import InputError

SETTINGS = ["Vc", "f", "insert"]


def rows(frame):
    return set(map(tuple, frame[SETTINGS].to_numpy()))


def test_the_first_design_is_a_latin_hypercube_of_values_that_can_be_set(config, tmp_path):
    design = metaopt.suggest(config(tmp_path / "new.csv"), 8)
    assert list(design) == SETTINGS
    assert sorted((design.Vc - 150) // (151 / 8)) == list(range(8))
    assert (design.Vc % 1 == 0).all() and set(design.f) <= {hundredths / 100 for hundredths in range(5, 21)}
    assert design["insert"].value_counts().tolist() == [4, 4]
    assert not list(tmp_path.iterdir())


def test_a_design_that_is_under_way_is_continued_in_its_gaps(config):
    begun = pd.DataFrame({"Vc": [150, 160, 170], "f": [0.05, 0.06, 0.05], "insert": "A", "Ra": None, "time": None})
    more = metaopt.suggest(config(begun), 3)
    assert not ((more.Vc < 200) & (more.f < 0.1) & (more["insert"] == "A")).any()
    assert more.attrs["trials"] == {"measured": 0, "failed": 0, "under_way": 3}


def test_suggestions_are_promising_repeatable_and_never_under_way(config, cuts, truth):
    first = metaopt.suggest(config(cuts), 4)
    pd.testing.assert_frame_equal(metaopt.suggest(config(cuts), 4), first)
    real = truth(first)
    assert len(rows(first)) == 4
    assert real.Ra[real.time <= 40].min() < truth(cuts).query("time <= 40").Ra.min()
    assert real.time.to_numpy() == pytest.approx(first.time_predicted, rel=0.04)
    assert ((first.Ra_lower < first.Ra_predicted) & (first.Ra_predicted < first.Ra_upper)).all()
    assert (first.chance_of_limits > 0.5).tolist() == (first.time_predicted < 40).tolist()
    assert not rows(metaopt.suggest(config(pd.concat([cuts, first[SETTINGS]])), 4)) & rows(first)


@pytest.mark.parametrize("optimizer", ["de", "random-search"])
def test_any_recipe_can_choose(config, cuts, optimizer):
    chosen = metaopt.suggest(config(cuts) | {"optimizer": optimizer}, 5)
    assert len(rows(chosen)) == 5 and chosen.Ra_predicted.notna().all()


def test_a_lucky_reading_is_not_the_best(config):
    rng = np.random.default_rng(0)
    speed = np.repeat([150, 180, 210, 240, 270, 300], 4)
    table = pd.DataFrame({"Vc": speed, "Ra": 1 + ((speed - 210) / 100) ** 2 + rng.normal(0, 0.05, 24)})
    table.loc[12, "Ra"] = table.Ra.min() - 0.03
    best = metaopt.suggest(config(table, variables={"Vc": [150, 300]}, limits={}), 1).attrs["best"]
    assert (best["settings"], best["rows"]) == ({"Vc": 210}, [9, 10, 11, 12])
    assert best["predicted"]["Ra_lower"] < 1 < best["predicted"]["Ra_upper"]


@pytest.mark.parametrize(("speeds", "goes_on"), [(np.arange(150, 301, 10), False), (np.arange(150, 181, 2), True)])
def test_it_says_whether_more_trials_pay(config, speeds, goes_on):
    table = pd.DataFrame({"Vc": speeds, "Ra": 1 + ((speeds - 240) / 100) ** 2 + np.resize([0.01, -0.01], 16)})
    found = metaopt.suggest(config(table, variables={"Vc": [150, 300]}, limits={}), 1).attrs
    assert found["worth_continuing"] == goes_on
    assert any("unlikely to pay" in note for note in found["notes"]) != goes_on


def test_trials_outside_the_ranges_inform_the_model_and_are_not_advised(config):
    speed = np.array([100, 120, 140, 160, 290, 320, 350, 400])
    table = pd.DataFrame({"Vc": speed, "Ra": np.exp(np.log(speed / 220) ** 2)})
    keys = config(table, variables={"Vc": [150, 300]}, limits={})
    assert metaopt.run(keys | {"optimizer": "de", "budget": {"evaluations": 1000}}).solution["Vc"] == pytest.approx(
        220, abs=3
    )
    found = metaopt.suggest(keys, 1)
    assert 160 < found.Vc[0] < 290
    assert found.attrs["best"]["settings"] == {"Vc": 290}
    assert "Vc is outside its range in rows 1, 2, 3, 6, 7, ..., which still informs the model." in found.attrs["notes"]


def test_the_search_keeps_away_from_where_trials_failed(config):
    speed = np.arange(150, 301, 15)
    table = pd.DataFrame({"Vc": speed, "Ra": np.where(speed > 250, "Broke", (400 / speed).round(3))})
    keys = config(table, variables={"Vc": [150, 300]}, limits={})
    assert (metaopt.suggest(keys, 2).Vc < 255).all()
    assert 235 <= metaopt.run(keys | {"optimizer": "de", "budget": {"evaluations": 1000}}).solution["Vc"] < 250


def test_a_run_gives_the_best_setting_that_surely_keeps_the_limits(config, cuts, truth):
    grid = pd.MultiIndex.from_product([range(150, 301), np.arange(5, 21) / 100, ["A", "B"]], names=SETTINGS).to_frame()
    least = truth(grid).query("time <= 40").Ra.min()
    times = []
    for cautious in (False, True):
        result = metaopt.run(config(cuts, cautious=cautious) | {"optimizer": "de", "budget": {"evaluations": 1000}})
        real = truth(pd.DataFrame([result.solution])).iloc[0]
        assert least <= real.Ra < 1.08 * least
        assert result.details["predicted"]["chance_of_limits"] >= 0.9
        times.append(real.time)
    assert times[1] < times[0] <= 40


def test_several_objectives_with_a_removal_rate(config, cuts):
    keys = config(cuts, maximize="removal_rate", removal_rate={"of": ["Vc", "f"], "max": 45}, limits={})
    found = metaopt.suggest(keys, 3)
    assert found.removal_rate_predicted.to_numpy() == pytest.approx(found.Vc * found.f)
    assert len(found) == 3 and (found.Vc * found.f <= 45 + 1e-6).all()
    front = pd.DataFrame(entry["predicted"] for entry in found.attrs["front"])
    assert len(front) > 2 and front.Ra_predicted.is_monotonic_increasing
    assert front.removal_rate_predicted.is_monotonic_increasing
    design = metaopt.suggest(keys | {"problem": keys["problem"] | {"data": pd.DataFrame()}}, 12)
    assert len(design) == 12 and (design.Vc * design.f <= 45 + 1e-6).all()


def test_limits_that_nothing_keeps(config, cuts):
    keys = config(cuts, limits={"time": {"max": 10}})
    found = metaopt.suggest(keys, 2)
    assert found.attrs["best"] is None and found.time_predicted[0] < 20
    assert not metaopt.run(keys | {"optimizer": "de", "budget": {"evaluations": 1000}}).feasible


def test_every_kind_of_variable(config, tmp_path):
    variables = {
        "n": {"ordered": [900, 355, 560]},
        "teeth": {"integer": [2, 4]},
        "flow": {"log": [0.1, 100]},
        "coolant": {"ordered": ["dry", "mist", "flood"]},
        "grade": {"categorical": [1045, 4140]},
        "bar": {"fixed": "D30"},
    }
    design = metaopt.suggest(config(tmp_path / "new.csv", variables=variables, limits={}), 12)
    assert set(design.n) == {355, 560, 900} and set(design.bar) == {"D30"} and (design.flow < 1).sum() == 4
    table = design.drop(columns="bar").assign(Ra=design.n**0.5 / design.teeth, grade=design.grade.map("{:.1f}".format))
    found = metaopt.suggest(config(table, variables=variables, limits={}), 1)
    assert (found.n[0], found.teeth[0]) == (355, 4)
    assert found.Ra_predicted[0] == pytest.approx(355**0.5 / 4, rel=0.03)


def test_a_small_space_runs_out(config):
    table = pd.DataFrame({"insert": ["A", "C"], "Ra": None})
    found = metaopt.suggest(config(table, variables={"insert": {"categorical": list("ABC")}}, limits={}), 3)
    assert found["insert"].tolist() == ["B"]
    assert found.attrs["notes"][0].startswith("Only 1 of 3")


def test_a_run_needs_results(config, cuts):
    with pytest.raises(InputError, match=r"A model needs 5 results, and Ra has 3\. `metaopt suggest`"):
        metaopt.run(config(cuts[:3]))
