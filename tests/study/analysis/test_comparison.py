import moocore
import numpy as np
import pytest

import metaopt
from metaopt import Comparison, FunctionProblem
from metaopt.study.analysis.targets import targets_reached
from tests.study.given_values import compared

RAMP = np.arange(10.0)


def test_the_summary_of_a_maximised_problem_by_hand():
    row = compared([[[1, 2, 3, 4, 5, 9, 10, 10]]], signs=[-1.0], optimum=10.0).summary.iloc[0]
    expected = {"median": 4.5, "mean": 5.5, "best": 10, "worst": 1, "median_low": 1, "median_high": 10, "gap": 5.5}
    assert row[list(expected)].tolist() == list(expected.values())
    assert (row["success"], row["evaluations_per_success"]) == (0.25, (6 * 100 + 2 * 40) / 2)


def test_the_direction_decides_the_winner():
    assert compared([[RAMP, RAMP + 20]]).winner == "a"
    assert compared([[RAMP, RAMP + 20]], signs=[-1.0]).winner == "b"


def test_failed_runs_rank_last_and_are_never_dropped():
    comparison = compared([[[0] + [np.nan] * 19, np.arange(20) + 50]])
    assert comparison.winner == "b"
    row = comparison.summary.iloc[0]
    assert (row["failed"], row["best"]) == (19, 0)
    assert row[["median", "mean", "worst"]].isna().all()
    assert "19 of 40 runs failed (a); they rank last." in comparison.verdict


def test_neither_rounding_nor_digits_beyond_the_goal_make_a_winner():
    assert compared([[[0.1 + 0.2] * 10, [0.3] * 10]]).winner is None
    assert compared([[RAMP * 1e-30, 1e-12 + RAMP * 1e-30]], optimum=0.0).winner is None
    assert compared([[RAMP * 1e-30, 1e-12 + RAMP * 1e-30]]).winner == "a"
    assert compared([[RAMP, RAMP + 20]], target=50.0).winner is None


def test_there_is_no_single_winner_when_each_has_its_problem():
    comparison = compared([[RAMP, RAMP + 20], [RAMP + 20, RAMP]])
    assert comparison.winner is None
    assert comparison.verdict[1:] == ["p0: a beats b.", "p1: b beats a."]


def test_one_lost_problem_among_many_leaves_a_winner():
    assert compared([[RAMP, RAMP + 20]] * 11 + [[RAMP + 20, RAMP]]).winner == "a"


def test_a_tie_at_the_top_is_named():
    verdict = compared([[RAMP, RAMP + 0.5, RAMP + 20]]).verdict
    assert verdict == ["No single winner: a ranks first, but the tests do not separate it from b."]


def test_too_few_seeds_are_called_that():
    comparison = compared([[[1, 2, 3], [7, 8, 9]]])
    assert comparison.winner is None
    assert "add seeds" in comparison.verdict[-1]


@pytest.fixture(scope="module")
def values_of_de():
    problems = [{"name": "rastrigin", "dimension": 2}]
    study = {"problems": problems, "optimizers": {"name": "de", "population": 10}, "budget": {"evaluations": 40}}
    return metaopt.compare(study | {"seeds": 600}).runs["value"].to_numpy()


@pytest.mark.parametrize(("shape", "paired"), [((1, 2, 20), False), ((1, 2, 20), True), ((3, 3, 12), False)])
def test_an_optimizer_seldom_beats_itself(values_of_de, shape, paired):
    rng = np.random.default_rng(0)
    studies = [compared(rng.choice(values_of_de, shape, replace=False), paired=paired) for _ in range(250)]
    assert np.mean([study.pairs["winner"].notna().any() for study in studies]) <= 0.075  # 5%, and two standard errors


def test_a_run_of_a_study_is_the_run_of_that_seed(write_study, plugin):
    comparison = metaopt.compare(write_study(seeds=[3, 0]))
    config = {"plugins": plugin, "problem": "bowl", "optimizer": "random-search", "budget": {"evaluations": 300}}
    assert comparison.runs["value"].iloc[-1] == metaopt.run(config | {"seed": 0}).value
    assert (comparison.runs["evaluations"] == 300).all()
    assert comparison.history.groupby(["optimizer", "seed"], sort=False)["value"].last().tolist() == list(
        comparison.runs["value"]
    )


def test_optimizers_share_a_seeds_instance_and_are_tested_in_pairs(write_study):
    comparison = metaopt.compare(write_study(problems=["bowl", "sphere"]))
    centres = comparison.runs.dropna(subset="centre").pivot(index="seed", columns="optimizer", values="centre")
    assert (centres.nunique(axis=1) == 1).all()
    assert centres["random-search"].nunique() == 8
    assert comparison.pairs["test"].tolist() == ["Wilcoxon", "Mann-Whitney"]


def test_infeasible_runs_have_no_value(write_study):
    runs = metaopt.compare(write_study(problems=[{"name": "bowl", "touchy_runs": "infeasible"}])).runs
    assert runs["seed"][runs["value"].isna()].tolist() == [2, 4, 2, 4]
    assert (runs["status"] == "infeasible").sum() == 4


def test_a_budget_in_generations_warns_and_shows_the_evaluations(write_study):
    with pytest.warns(UserWarning, match="different numbers of evaluations"):
        comparison = metaopt.compare(write_study(budget={"generations": 4}))
    assert "from 50 to 500 evaluations" in " ".join(comparison.verdict)


def test_a_race_to_a_target_goes_to_the_quicker():
    study = {"problems": {"name": "sphere", "dimension": 2}, "optimizers": ["random-search", "cma-es"], "seeds": 10}
    comparison = metaopt.compare(study | {"budget": {"target": 1, "evaluations": 10**6}})
    assert comparison.summary["success"].tolist() == [1, 1]
    assert comparison.winner == "cma-es"


def test_hypervolumes_share_one_reference_point(tmp_path):
    problem = FunctionProblem(
        lambda x: (x[:, 0] + x[:, 1:].sum(axis=1), 1 - x[:, 0] + x[:, 1:].sum(axis=1)),
        [(0, 1)] * 6,
        ("minimize", "minimize"),
        vectorized=True,
    )
    optimizers, budget = [{"name": "nsga2", "population": 20}, "random-search"], {"evaluations": 600}
    comparison = metaopt.compare(
        {"problems": problem, "optimizers": optimizers, "budget": budget, "seeds": 6}, tmp_path
    )
    assert comparison.winner == "nsga2(population=20)"
    assert "The front of each median run" in (tmp_path / "report.html").read_text()
    alone = metaopt.run({"problem": problem, "optimizer": "random-search", "budget": budget, "seed": 6})
    volume = moocore.hypervolume([entry["value"] for entry in alone.front], ref=comparison.outcomes[0].reference)
    assert comparison.runs["value"].iloc[-1] == pytest.approx(volume) != alone.value


def test_the_share_of_targets_runs_from_none_to_all():
    outcomes = compared([[[0] * 4, [1, 1000, 1000, 1000], [1000] * 4]], optimum=0.0).outcomes[0]
    assert targets_reached(outcomes, np.array([39, 40]), [0]).tolist() == [[0, 1]]
    assert targets_reached(outcomes, np.array([100]), [1]).item() == pytest.approx((40 + 3 * 1) / (4 * 41))


def equal_optimizers(problems, optimizers, seeds):
    return np.random.default_rng(0).random((problems, optimizers, seeds))


@pytest.mark.parametrize("shape", [(40, 6, 4), (1, 120, 8), (3, 30, 6), (2, 250, 6)])
def test_a_study_too_large_for_holm_still_names_a_clear_winner_and_no_other(shape):
    values = equal_optimizers(*shape)
    assert compared(values).verdict[0] == "No winner: the tests show no difference between the optimizers."
    values[:, 3] -= 1
    comparison = compared(values)
    assert comparison.pairs["winner"].isna().all()
    assert comparison.winner == "d"


def test_two_equal_leaders_of_a_large_study_are_named_as_such():
    values = equal_optimizers(40, 6, 4)
    values[:, :2] -= 1
    assert compared(values).verdict[0].endswith(("do not separate it from a.", "do not separate it from b."))


def test_very_many_optimizers_meet_only_the_leaders_but_pay_for_all_pairs():
    values = equal_optimizers(1, 300, 15)
    values[:, 0] -= 1
    pairs = compared(values).pairs
    assert pairs["first"].tolist() == ["a"] * 299
    assert pairs["p_holm"].min() == pytest.approx(pairs["p"].min() * 300 * 299 / 2)


def test_a_part_that_helps_on_many_problems_is_found_with_few_seeds():
    comparison = compared(equal_optimizers(20, 3, 3) + np.array([0, 0, 1])[:, None])
    comparison.plan.optimizers[1].ablates = comparison.plan.optimizers[2].ablates = "a"
    comparison.is_ablation = True
    assert comparison.verdict[1:3] == ["b: no difference is shown.", "c: worse across the problems."]


def test_a_problems_optimum_that_a_run_beats_is_not_used():
    comparison = compared([[RAMP, RAMP + 20]], own_optimum=5.0)
    assert comparison.summary[["gap", "success"]].isna().all(axis=None)
    assert "On p0, a run beats the stated optimum by 5; it is not used." in comparison.verdict


@pytest.mark.parametrize(("direction", "best"), [("minimize", -np.inf), ("maximize", np.inf)])
def test_an_infinite_best_value_is_an_answer(tmp_path, direction, best):
    problem = FunctionProblem(lambda x: best if x[0] < 0.1 else x[0], [(0, 1)], direction)
    study = {"problems": problem, "optimizers": ["de", "random-search"], "budget": {"evaluations": 6}, "seeds": 6}
    fresh = metaopt.compare(study, tmp_path)
    stored = Comparison.load(tmp_path)
    assert stored.runs["value"].tolist() == fresh.runs["value"].tolist()
    assert 0 < (stored.runs["value"] == best).sum() < 12
    assert set(stored.runs["status"]) == {"ok"}
    assert best in stored.summary["best"].tolist()
    assert best in stored.history["value"].tolist()
    assert "without an answer" not in "".join(stored.verdict)
    assert f",{best}," in (tmp_path / "runs.csv").read_text()


def test_failed_evaluations_are_counted_and_mentioned():
    calls = []

    def half_defined(x):
        calls.append(x[0] > 0.5)
        return np.nan if x[0] > 0.5 else x[0]

    study = {"problems": FunctionProblem(half_defined, [(0, 1)]), "optimizers": "random-search", "seeds": 2}
    comparison = metaopt.compare(study | {"budget": {"evaluations": 50}})
    assert comparison.runs["failed_evaluations"].tolist() == [sum(calls[:50]), sum(calls[50:])]
    assert comparison.verdict[-1].startswith(f"{sum(calls)} of 100 evaluations failed")


def fronts(optimizers, seeds=1, **keys):
    def objectives(x):
        return np.column_stack([1e-6 * x[:, 0], -1e6 * (1 - x[:, 0] + x[:, 1:].sum(axis=1))])

    problem = FunctionProblem(objectives, [(0, 1)] * 5, ("minimize", "maximize"), vectorized=True)
    study = {"problems": {"name": problem} | keys, "optimizers": optimizers, "seeds": seeds}
    return metaopt.compare(study | {"budget": {"evaluations": 400}})


def test_a_hypervolume_depends_on_no_rival_or_other_seed_and_ends_its_history():
    good = {"name": "nsga2", "population": 10}
    alone = fronts([good], [2])
    among = fronts([good, "random-search"], [1, 2])
    assert alone.runs["value"][0] == among.runs["value"][1] > among.runs["value"][3] > 0
    assert among.history["value"].tolist() == among.runs["value"].tolist()


def test_a_study_may_state_the_reference_point():
    comparison = fronts("random-search", reference=[2e-6, -9e6])
    front = comparison.outcomes[0].records[0][0].front * [1, -1]
    assert comparison.runs["value"][0] == pytest.approx(moocore.hypervolume(front, ref=[2e-6, 9e6]))
    with pytest.raises(metaopt.InputError, match="each of the 2 objectives"):
        fronts("random-search", reference=[1])
