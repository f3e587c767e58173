import io
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import metaopt
from metaopt import InputError
from metaopt_problems.elm.model_file import load_model
from metaopt_problems.surrogate import Surrogate

RATE = {"of": ["Vc", "f", "ap"]}


def force(cut):
    return 2000 * cut["ap"] * cut["f"] ** 0.75 * (cut["Vc"] / 100) ** -0.1


def train(path, frame, target):
    problem = {"name": "elm", "data": frame, "target": target, "cross_validation": 0}
    metaopt.run({"problem": problem, "seed": 1}, path)
    return str(path)


@pytest.fixture(scope="module")
def cuts():
    values = np.random.default_rng(0).uniform([100, 0.1, 0.5], [300, 0.4, 3], (60, 3))
    return pd.DataFrame(values, columns=["Vc", "f", "ap"])


@pytest.fixture(scope="module")
def force_model(cuts, tmp_path_factory):
    noise = np.random.default_rng(1).lognormal(0, 0.01, 60)
    return train(tmp_path_factory.mktemp("force"), cuts.assign(F=force(cuts) * noise), "F")


def run(**parameters):
    return metaopt.run({"problem": {"name": "surrogate"} | parameters, "seed": 1})


def test_the_best_rate_under_a_force_limit_is_the_analytic_one(cuts, force_model):
    parameters = {
        "models": force_model,
        "maximize": "removal_rate",
        "removal_rate": RATE,
        "limits": {"F": {"max": 1000}},
    }
    result = run(**parameters)
    corner = {"Vc": cuts.Vc.max(), "f": cuts.f.max(), "ap": 1}
    assert result.solution == pytest.approx(corner | {"ap": 1000 / force(corner)}, rel=0.03)
    assert result.details["predicted"]["F"] <= 1000.001 < result.details["predicted"]["F_upper"]
    assert run(**parameters, cautious=True).details["predicted"]["F_upper"] <= 1000.001


def test_a_front_stays_within_the_data_and_the_limits(cuts, force_model):
    parameters = {"models": force_model, "minimize": "F", "maximize": "removal_rate", "removal_rate": RATE}
    result = run(**parameters, limits={"vc": {"is": [150, 200]}, "f": {"max": 0.3}})
    front = pd.read_csv(io.StringIO(result.files["settings.csv"]))
    assert len(front) == len(result.front) > 50
    assert set(front.Vc) <= {150, 200}
    assert front.f.between(cuts.f.min(), 0.3).all()
    assert front.ap.between(cuts.ap.min(), cuts.ap.max()).all()
    assert front.removal_rate.is_monotonic_increasing
    np.testing.assert_allclose(front.F, force(front), rtol=0.05)
    figure, *_ = Surrogate(**parameters).figures(result).values()
    np.testing.assert_allclose(figure.axes[0].collections[0].get_offsets(), front[["removal_rate", "F"]])


def test_models_share_their_inputs(cuts, force_model, tmp_path):
    finish = cuts[cuts.f > 0.15][["f"]].assign(Ra=lambda frame: 40 * frame.f**2)
    models = [force_model, train(tmp_path, finish, "Ra")]
    assert run(models=models, minimize="F").solution["f"] == pytest.approx(finish.f.min(), rel=0.01)
    assert run(models=models, maximize="F", limits={"Ra": {"max": 2.5}}).solution["f"] == pytest.approx(0.25, rel=0.01)


def test_an_input_is_shared_with_or_without_its_unit_but_not_in_another(cuts, force_model, tmp_path):
    finish = pd.DataFrame({"f (mm/rev)": cuts.f, "Ra": 40 * cuts.f**2})
    models = [force_model, train(tmp_path / "mm", finish, "Ra")]
    assert run(models=models, maximize="F", limits={"Ra": {"max": 2.5}}).solution["f"] == pytest.approx(0.25, rel=0.01)
    inches = train(tmp_path / "in", finish.set_axis(["f (in/rev)", "Rz"], axis=1), "Rz")
    with pytest.raises(InputError, match="name them alike, or clearly apart"):
        run(models=[models[1], inches], minimize="Ra")


def test_a_diameter_and_a_depth_stay_apart(cuts, tmp_path):
    frame = pd.DataFrame({"D": cuts.Vc / 100, "d": cuts.ap, "F": cuts.ap / cuts.Vc})
    solution = run(models=train(tmp_path, frame, "F"), minimize="F").solution
    assert solution == pytest.approx({"D": frame.D.max(), "d": frame.d.min()}, rel=0.05)


def test_inputs_that_were_tied_stay_tied(cuts, tmp_path):
    frame = cuts.assign(n=cuts.Vc * 4, material=np.where(cuts.f < 0.2, "titanium", "brass"), F=force(cuts))
    parameters = {"models": train(tmp_path, frame, "F"), "maximize": "removal_rate", "removal_rate": {"of": ["n", "f"]}}
    solution = run(**parameters, limits={"Vc": {"max": 150}, "material": "Titanium"}).solution
    assert solution["n"] == pytest.approx(600, rel=0.02)
    assert solution["f"] == pytest.approx(0.2, rel=0.05)


def test_a_score_does_not_depend_on_its_batch(force_model):
    problem = Surrogate(models=force_model, minimize="F").build(None)
    values = problem.space.decode(np.random.default_rng(0).random((200, 3)))
    alone = [problem.evaluate(row[None]).objectives[0].tolist() for row in values]
    assert problem.evaluate(values).objectives.tolist() == alone


def test_an_impossible_limit_gives_no_answer(force_model):
    assert not run(models=force_model, maximize="f", limits={"F": {"max": 10}}).feasible


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({}, "name each objective once"),
        ({"minimize": "Fc"}, 'no input, target or removal rate "Fc"'),
        ({"minimize": "F", "limits": {"Vc": 900}}, "in the data, so it cannot be 900"),
        ({"minimize": "F", "limits": {"Vc": {"min": 400}}}, "so it cannot be at least 400"),
        ({"minimize": "F", "limits": {"F": 900}}, "its limit is a min or a max"),
    ],
)
def test_bad_input(force_model, parameters, message):
    with pytest.raises(InputError, match=message):
        run(models=force_model, **parameters)


def test_each_limit_is_a_constraint_of_its_own(force_model):
    limits = {"F": {"min": 500, "max": 1000}}
    problem = Surrogate(models=force_model, maximize="f", limits=limits, removal_rate=RATE | {"min": 50}).build(None)
    scores = problem.evaluate(np.array([problem.space.row({"Vc": 200, "f": 0.2, "ap": ap}) for ap in (0.6, 1.5, 2.5)]))
    assert (scores.constraints > 0).tolist() == [[True, False, True], [False, False, False], [False, True, False]]


CUBE = np.array(list(product([-1, 1], repeat=3)))
EDGES = np.array([point for point in product([-1, 0, 1], repeat=3) if np.abs(point).sum() == 2])
DESIGNS = {
    "central composite": np.vstack([CUBE, 1.68 * np.eye(3), -1.68 * np.eye(3), [0, 0, 0]]),
    "Box-Behnken": np.vstack([EDGES, [0, 0, 0]]),
    "one factor at a time": np.vstack([np.eye(3), -np.eye(3), np.eye(3) / 2, -np.eye(3) / 2]),
    "factorial": np.array(list(product([-1, 0, 1], repeat=3))),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_advice_is_no_farther_out_than_the_cuts_and_predict_marks_what_is(design, tmp_path):
    coded = DESIGNS[design]
    frame = pd.DataFrame(10 + 2.5 * coded, columns=[*"abc"]).assign(F=100 + 10 * coded.sum(axis=1))
    result = run(models=train(tmp_path, frame, "F"), minimize="F")
    radius = np.linalg.norm(coded, axis=1).max()
    assert np.linalg.norm(result.x - 10) / 2.5 == pytest.approx(radius, rel=0.002)
    assert result.value == pytest.approx(100 - 10 * radius * 3**0.5, rel=0.01)
    model = load_model(tmp_path)
    assert not model.outside(frame[[*"abc"]].to_numpy()).any()
    assert model.outside(frame[[*"abc"]].min().to_numpy()[None]).all() == (design != "factorial")


def test_advice_keeps_out_of_a_corner_that_was_avoided(tmp_path):
    grid = np.array([point for point in product(np.linspace(0, 1, 6), repeat=2) if sum(point) < 1.01])
    frame = pd.DataFrame(1.5 + grid, columns=["Vc", "f"]).assign(Q=lambda frame: frame.Vc * frame.f)
    assert run(models=train(tmp_path, frame, "Q"), maximize="Q").x == pytest.approx([2, 2], abs=0.03)


def test_advice_in_a_corner_that_scattered_cuts_just_miss_says_so(force_model):
    result = run(models=force_model, minimize="F", limits={"Vc": 110})
    assert result.notes[-1].startswith("This setting lies outside the data")
    assert pd.read_csv(io.StringIO(result.files["settings.csv"])).outside_training_range[0] == "ap; f; Vc"


def test_the_runners_up_differ_by_enough_to_be_set(cuts, force_model):
    def top(**limits):
        problem = {"name": "surrogate", "models": force_model, "minimize": "F", "limits": limits}
        return metaopt.run({"problem": problem, "top": 3, "seed": 1, "budget": {"evaluations": 600}}).top

    entries = top()
    points = pd.DataFrame([entry["solution"] for entry in entries]) / (cuts.max() - cuts.min())
    assert len(entries) == 3
    assert pdist(points, "chebyshev").min() > 0.0499
    assert entries[0]["value"] <= entries[1]["value"] <= entries[2]["value"] < 1.1 * entries[0]["value"]
    assert len(top(Vc=200, f=0.2, ap={"is": [1, 2]})) == 2


def test_a_model_that_is_trained_in_place_says_what_it_left_out(cuts):
    frame = cuts.assign(F=force(cuts), Blocks=np.resize([1, 2], 60))
    result = run(models={"data": frame, "target": "F", "cross_validation": 0, "neurons": 20}, minimize="F")
    assert set(result.solution) == {"Vc", "f", "ap"}
    assert any(note.startswith("Blocks is the run sheet's bookkeeping") for note in result.notes)


def test_units_in_cells_count_like_those_in_names(cuts, tmp_path):
    def model(unit, target):
        return train(tmp_path / unit, pd.DataFrame({"ap": cuts.ap[:9].astype(str) + unit, target: cuts.f[:9]}), target)

    models = [model("mm", "F"), model("in", "Ra")]
    with pytest.raises(InputError, match="one model has ap in mm and another in in"):
        run(models=models, minimize="F")
    with pytest.raises(InputError, match="ap is in mm, not in in"):
        run(models=models[0], minimize="F", limits={"ap (in)": {"max": 1}})
