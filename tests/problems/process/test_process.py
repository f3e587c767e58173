import io
from itertools import product
from math import pi
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest

import metaopt
from metaopt import InputError
from metaopt_problems.process.choice import AmongRows
from metaopt_problems.process.credible import Belief
from metaopt_problems.process.problem import Process

EXAMPLES = Path(__file__).parents[3] / "examples"
GRID = list(product([200, 280], [0.08, 0.12], [0.5, 1.0]))
HABIT, BEST = (280, 0.12, 1.0), (200, 0.08, 0.5)


def log(counts):
    """A log with so many good parts in so many runs of each setting."""
    rows = [(*setting, 1 if run < good else 2) for setting, (good, runs) in counts.items() for run in range(runs)]
    return pd.DataFrame(rows, columns=["Vc", "f", "d", "Ra"])


SHOP = log(dict.fromkeys(GRID, (10, 20)) | {HABIT: (120, 200), BEST: (28, 30), (200, 0.12, 0.5): (2, 2)})
QUESTION = {"settings": ["Vc", "f", "d"], "quality": {"Ra": {"max": 1.38}}}


def run(frame=SHOP, optimizer="auto", **parameters):
    problem = {"name": "process", "data": frame} | QUESTION | parameters
    return metaopt.run({"problem": problem, "optimizer": optimizer, "seed": 1})


def chosen(result):
    return tuple(result.solution.values())


@pytest.mark.parametrize("optimizer", ["auto", "bas-mpe", "alo", "random-search"])
def test_the_advice_is_neither_the_habit_nor_a_lucky_pair_of_runs(optimizer):
    result = run(optimizer=optimizer)
    assert chosen(result) == BEST
    details = result.details
    assert (details["recommended"]["good"], details["recommended"]["runs"]) == (28, 30)
    assert tuple(details["usual"]["settings"].values()) == HABIT
    assert result.value == details["recommended"]["interval"][0] > details["runners_up"][0]["value"]
    assert details["verdict"] == "better than usual"


def test_the_joint_probability_picks_the_habit_and_says_so():
    result = run(objective="joint")
    assert chosen(result) == HABIT
    assert result.value == pytest.approx(120 / len(SHOP), rel=0.1)
    assert result.details["verdict"] == "most run"
    assert all([name, "quality"] in result.details["network"] for name in ("Vc", "f", "d"))


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, (220, 0.08, 0.7)),
        ({"context": {"VB": "New"}}, (280, 0.1, 0.53)),
        ({"objective": "joint"}, (280, 0.1, 0.95)),
    ],
)
def test_the_turning_experiments(data, parameters, expected):
    assert chosen(run(data / "tables" / "turning_aisi12l14.csv", **parameters)) == expected


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        ({HABIT: (2, 3), BEST: (2, 2), GRID[1]: (0, 1)}, "too thin"),
        ({HABIT: (120, 200), BEST: (105, 160)}, "within noise"),
        ({HABIT: (180, 200), BEST: (10, 20)}, "usual"),
        ({HABIT: (0, 200), BEST: (0, 2)}, "no answer: quality"),
    ],
)
def test_verdicts(counts, verdict):
    result = run(log(counts))
    assert result.details["verdict"] == verdict
    assert result.feasible == (not verdict.startswith("no answer"))


def test_intervals_cover_the_truth_even_for_the_winner():
    rng, covered = np.random.default_rng(0), []
    for low, high in [(0.6, 0.6), (0.4, 0.7), (0.05, 0.95)] * 100:
        truth, runs = rng.uniform(low, high, 20), rng.integers(1, 30, 20)
        belief = Belief.pooled(rng.binomial(runs, truth), runs)
        lower, upper = belief.quantile(0.05), belief.quantile(0.95)
        covered.append(((lower <= truth) & (truth <= upper))[lower.argmax()])
    assert 0.86 < np.mean(covered) < 0.96


def test_the_chance_of_a_gain_worked_by_hand():
    rising, uniform = Belief.beta(np.array([2.0]), np.array([1.0])), Belief.beta(np.array([1.0]), np.array([1.0]))
    assert rising.chance_above(uniform) == pytest.approx(2 / 3, abs=1e-4)


def test_a_confounder_is_pointed_out_and_allowed_for():
    # The habit is worse with either tool, but was mostly run with new ones.
    new, worn = log({HABIT: (320, 400), BEST: (57, 60)}), log({HABIT: (12, 60), BEST: (120, 300)})
    frame = pd.concat([new.assign(tool="new"), worn.assign(tool="worn")])
    naive = run(frame)
    assert (chosen(naive), naive.details["suspects"]) == (HABIT, ["tool"])
    result = run(frame, confounders="tool")
    assert chosen(result) == BEST
    assert result.details["recommended"]["p_good"] == pytest.approx((460 * 0.95 + 360 * 0.4) / 820, abs=0.02)
    assert run(frame, context={"Tool": "Worn"}).details["recommended"]["runs"] == 300


def test_limits_and_a_least_removal_rate():
    assert chosen(run(limits={"d": {"min": 0.6}})) == HABIT
    assert chosen(run(limits={"Vc": 200, "f": [0.12], "d": {"min": 1}})) == (200, 0.12, 1)
    assert chosen(run(removal_rate={"of": ["Vc", "f", "d"], "min": 8})) == BEST
    assert chosen(run(removal_rate={"of": ["Vc", "f", "d"], "min": 33.6})) == HABIT
    wide = SHOP.assign(width=np.where(SHOP.Vc == 200, 10, 1))
    assert chosen(run(wide, removal_rate={"of": ["d", "width"], "min": 5})) == BEST
    assert run(limits={"Vc": {"max": 100}}).details["verdict"] == "no answer: limits"


def test_untried_combinations_only_on_request():
    rates = {setting: 0.9 - 0.25 * np.sum(np.not_equal(setting, BEST)) for setting in GRID if setting != BEST}
    frame = log({setting: (round(100 * rate), 100) for setting, rate in rates.items()})
    only_best = {"Vc": 200, "f": 0.08, "d": 0.5}
    assert not run(frame, limits=only_best).feasible
    guess = run(frame, limits=only_best, untried=True).details["recommended"]
    assert guess["runs"] == 0
    assert guess["interval"][0] < 0.9 < guess["interval"][1]
    assert guess["p_good"] > 0.75


def test_several_quality_columns_must_all_be_met():
    frame = SHOP.assign(burr=np.where(SHOP.Vc == 200, "heavy", "None"))
    assert chosen(run(frame, quality={"Ra": {"max": 1.38}, "burr": {"is": ["none"]}})) == HABIT


def test_a_binned_setting_gives_a_logged_value_and_a_range_within_its_limits():
    feed = np.random.default_rng(0).uniform(0.05, 0.4, 400).round(3)
    result = run(pd.DataFrame({"f": feed, "Ra": 10 * feed}), settings="f", limits={"f": {"min": 0.07}})
    low, high = result.details["recommended"]["ranges"]["f"]
    assert 0.07 <= low < result.solution["f"] < high <= 0.138
    assert result.solution["f"] in feed


def test_the_best_of_few_tried_combinations_in_a_vast_space_is_found():
    rng = np.random.default_rng(0)
    settings = rng.integers(0, 10, (300, 8))
    frame = pd.DataFrame(np.repeat(settings, 12, axis=0)).assign(Ra=rng.uniform(1, 2, 3600))
    frame.loc[:11, "Ra"] = 1
    assert chosen(run(frame, settings=list(range(8)))) == tuple(settings[0])


def test_the_prior_reaches_every_row_and_inverts():
    rows = np.unique(np.random.default_rng(0).integers(0, 4, (30, 3)), axis=0)
    prior = AmongRows(rows, np.arange(3))
    np.testing.assert_array_equal(prior.decode(prior.encode(rows)), rows)
    np.testing.assert_array_equal(np.unique(prior.decode(np.random.default_rng(1).random((2000, 3))), axis=0), rows)


def test_conversion_runs_both_ways():
    answer = run(
        SHOP.rename(columns={"d": "ap"}), settings=["Vc", "f", "ap"], convert={"Vc": "Vc", "fz": "f", "d": 50, "z": 4}
    )
    speed = 1000 * 200 / (pi * 50)
    expected = {"Vc": 200, "fz": 0.08, "d": 50, "z": 4, "n": speed, "Vf": 0.08 * 4 * speed}
    assert answer.details["recommended"]["kinematics"] == pytest.approx(expected)
    machine = SHOP.assign(rpm=1000 * SHOP.Vc / (pi * 50), feed=lambda frame: frame.f * 4 * frame.rpm).drop(
        columns=["Vc", "f"]
    )
    answer = run(machine, settings=["Vc", "fz", "d"], convert={"n": "rpm", "Vf": "feed", "d": 50, "z": 4})
    assert chosen(answer) == pytest.approx(BEST)


def test_each_work_step_gets_its_own_advice_and_figure():
    frame = pd.concat(
        [SHOP.assign(op="drill", Ra=9), SHOP.assign(op="rough"), log({HABIT: (50, 50), BEST: (5, 20)}).assign(op="$x^")]
    )
    result = run(frame, step="op")
    table = pd.read_csv(io.StringIO(result.files["advice.csv"]))
    assert table.step.tolist() == ["drill", "rough", "$x^"]
    assert table["recommended Vc"].fillna(0).tolist() == [0, 200, 280]
    figures = Process(data=frame, step="op", **QUESTION).figures(result)
    assert list(figures) == ["Quality by setting: rough", "Quality by setting: $x^"]
    line = figures["Quality by setting: rough"].axes[0].lines[0]
    assert line.get_xdata().tolist() == result.details["steps"][1]["recommended"]["interval"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"settings": ["Vc", "Ra"]}, '"Ra" stands under settings already'),
        ({"quality": {"Ra": 1.6}}, "say what is good in Ra"),
        ({"quality": {"Ra": {"min": 2, "max": 1}}}, "lies above max"),
        ({"quality": {"tool": {"max": 1}}}, "holds labels"),
        ({"context": {"tool": "nwe"}}, 'tool is never "nwe"; did you mean "new"'),
        ({"settings": ["Vc", "f"], "context": {"d": 7}}, "has this context"),
        ({"limits": {"tool": "new"}}, "tool is no setting"),
        ({"convert": {"Vc": "Vc"}}, "nothing follows"),
    ],
)
def test_bad_input(parameters, message):
    with pytest.raises(InputError, match=message):
        run(SHOP.assign(tool="new"), **parameters)


def test_each_limit_is_a_constraint_of_its_own_in_a_problem_that_can_be_sent_to_a_worker():
    limits = {"Vc": {"max": 200}, "d": {"min": 1}}
    spec = Process(data=SHOP, limits=limits, removal_rate={"of": ["Vc", "f", "d"], "min": 20}, **QUESTION)
    choice = cloudpickle.loads(cloudpickle.dumps(spec.build(None).first))
    broken = choice.evaluate(np.array([[1, 1, 1], [0, 0, 0], [0, 1, 1]])).constraints > 0
    assert broken.astype(int).tolist() == [[1, 0, 0, 0], [0, 1, 1, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"quality": {"Ra (µin)": {"max": 63}}}, 'Ra has the unit "μm", but "μin" is needed'),
        ({"convert": {"Vc": "Vc", "d": "d"}}, 'd must be in mm, but "d" is in in'),
        ({"limits": {"d": "1 mm"}}, 'd holds numbers in in, so it is never "1 mm"'),
    ],
)
def test_a_unit_in_the_cells_is_not_dropped(parameters, message):
    frame = SHOP.assign(Ra=SHOP.Ra.astype(str) + " µm", d=SHOP.d.astype(str) + " in")
    assert chosen(run(frame, limits={"d": "1 in"})) == HABIT
    with pytest.raises(InputError, match=message):
        run(frame, **parameters)
