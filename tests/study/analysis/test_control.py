import moocore
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import metaopt
from metaopt import InputError, Problem, Space
from metaopt.study.report.latex import latex_files
from metaopt.study.report.study_plots import attained
from tests.study.given_values import compared

RAMP = np.arange(10.0)
pytestmark = pytest.mark.usefixtures("no_figures")


def test_the_files_agree_with_scipy_on_the_runs(tmp_path):
    optimizers = ["random-search", {"name": "de", "population": 10, "label": "mine"}, "pso", "ga"]
    problems = [{"name": "cec2017", "sweep": {"variant": [1, 5], "dimension": [2, 10]}}, "welded-beam"]
    budget = {"evaluations": {"per_variable": 100}}
    study = {"problems": problems, "optimizers": optimizers, "budget": budget, "seeds": 7}
    metaopt.compare(study | {"control": "mine", "alpha": 0.1}, tmp_path)
    runs, table, totals = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("runs", "comparison", "post-hoc"))
    assert runs["evaluations"].unique().tolist() == [200, 1000, 400]
    values = runs.fillna({"value": np.inf}).groupby(["problem", "optimizer"])["value"].agg(list)
    for row in table.itertuples():
        mine, theirs = values[row.problem, "mine"], values[row.problem, row.optimizer]
        if not row.no_answer:
            assert (row.mean, row.sd) == pytest.approx((np.mean(theirs), np.std(theirs, ddof=1)))
        if row.optimizer != "mine":
            test = stats.mannwhitneyu(mine, theirs, method="exact")
            assert row.p == pytest.approx(test.pvalue)
            assert row.sign == ("=" if test.pvalue >= 0.1 else "+" if test.statistic < 49 / 2 else "-")
    assert set(table["sign"].dropna()) >= {"+", "="}
    signs = table.groupby("optimizer")["sign"].agg(list)
    for row in totals.dropna().itertuples():
        assert [row.wins, row.ties, row.losses] == [signs[row.optimizer].count(sign) for sign in "+=-"]
    assert metaopt.Comparison.load(tmp_path).comparison["sign"].equals(table["sign"])


def test_the_post_hoc_test_by_hand():
    study = compared([[RAMP + 20, RAMP, RAMP + 40]] * 8, control="a")
    b, c = study.post_hoc.to_dict("records")[1:]
    assert (b["z"], c["z"]) == pytest.approx((-2, 2))  # one rank, over the root of 3 * 4 / (6 * 8)
    assert (b["p"], b["p_holm"]) == pytest.approx((0.0455, 0.0910), abs=1e-4)
    assert (b["sign"], b["losses"], c["wins"]) == ("=", 8, 8)
    assert compared([[RAMP + 20, RAMP, RAMP + 40]] * 8, alpha=0.1).post_hoc["sign"][1:].tolist() == ["-", "+"]


def test_alpha_decides_the_signs_and_the_winner():
    values = [[RAMP, RAMP + 3.5]]
    assert (compared(values).winner, compared(values).comparison["sign"][1]) == ("a", "+")
    assert (compared(values, alpha=0.01).winner, compared(values, alpha=0.01).comparison["sign"][1]) == (None, "=")


def test_errors_within_the_precision_count_as_zero():
    study = compared([[300 + RAMP * 1e-9, 300 + RAMP * 1e-10, 300 + RAMP]], own_optimum=300, precision=1e-8)
    table = study.comparison
    assert table[["mean", "sd", "mean_error", "rank"]][:2].to_numpy().tolist() == [[300, 0, 0, 1.5]] * 2
    assert table["sign"][1:].tolist() == ["=", "+"]
    assert not study.runs["gap"][:20].any()
    latex = dict(latex_files(study))["tables/comparison.tex"]
    assert r"\textbf{0.00E+00} $=$ & 4.50E+00 $+$" in latex


def test_ranks_follow_the_direction_and_runs_without_an_answer_come_last():
    table = compared([[RAMP, RAMP + 20, [*RAMP[1:] + 90, np.nan]]], signs=[-1.0]).comparison
    assert table["rank"].tolist() == [2, 1, 3]
    assert table["sign"][1] == "-"
    assert (table["no_answer"][2], np.isnan(table["mean"][2])) == (1, True)


def test_a_large_comparison_is_cut_into_tabulars_that_lose_nothing():
    values = np.arange(31 * 7.0).reshape(31, 7, 1) + np.zeros(2)
    latex = dict(latex_files(compared(values)))["tables/comparison.tex"]
    assert latex.count(r"\begin{tabular}") == 4
    assert all(latex.count(f"{mean:.4E}") == 1 for mean in values[..., 0].flat)


def test_an_unknown_control_is_refused():
    with pytest.raises(InputError, match='no optimizer has the label "dee"'):
        metaopt.compare({"problems": "sphere", "optimizers": ["de", "ga"], "control": "dee"})


class Line(Problem):
    space = Space.box([(0, 1)] * 2)
    direction = ("minimize", "maximize")

    def evaluate(self, values):
        return np.column_stack([values[:, 0], values[:, 0] - values[:, 1]])

    def true_front(self):
        return np.linspace([0, 0], [3, 3], 31)


@pytest.fixture(scope="module")
def fronts():
    study = {"problems": Line(), "optimizers": ["random-search", "nsga2"], "budget": {"evaluations": 30}, "seeds": 4}
    return metaopt.compare(study)


def test_igd_plus_is_the_mean_shortfall_from_the_true_front(fronts):
    found = fronts.outcomes[0].records[0][0].front
    shortfalls = np.maximum((found - Line().true_front()[:, None]) * [1, -1], 0)
    assert fronts.runs["igd_plus"][0] == pytest.approx(np.linalg.norm(shortfalls, axis=2).min(axis=1).mean())
    means = fronts.runs.groupby("optimizer", sort=False)["igd_plus"].mean()
    table = fronts.against_control["-igd-plus"].by_problem
    assert table["mean"].tolist() == pytest.approx(means.tolist())
    assert table["rank"].tolist() == means.rank().tolist()


def test_the_reference_point_never_cuts_the_true_front(fronts):
    assert (Line().true_front() * [1, -1] < fronts.outcomes[0].reference).all()


def test_an_attainment_surface_is_reached_by_just_its_share_of_the_runs(fronts):
    runs = [record.front * [1, -1] for record in fronts.outcomes[0].records[0]]
    for needed, corners in enumerate(attained(fronts.outcomes[0], 0), start=1):
        assert moocore.is_nondominated(corners).all()
        for corner in corners:
            assert sum((run <= corner).all(axis=1).any() for run in runs) >= needed
            assert sum((run < corner).all(axis=1).any() for run in runs) < needed
