import sys
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib import pyplot

import metaopt
from metaopt import InputError
from metaopt.study.report.run_plots import shares
from tests.study.given_values import compared

RAMP = np.arange(10.0)


@pytest.fixture(autouse=True)
def closing_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def result():
    space = metaopt.Space({"<b>x": metaopt.Real(-1, 1), "y": metaopt.Real(-1, 1)})
    return metaopt.maximize(
        lambda point: -(point["y"] ** 2) - point["<b>x"] ** 2, space, "l-shade", generations=9, seed=1
    )


def test_a_result_is_brief_and_its_names_stay_text(result):
    assert repr(result).startswith(f"Result(value={result.value:.6g} at <b>x=")
    assert "&lt;b&gt;x" in result._repr_html_()
    assert "<b>x" not in result._repr_html_()
    assert len(repr(metaopt.minimize(sum, [(0, 1)] * 500, "de", evaluations=9))) < 200


def test_a_result_draws_its_progress_its_trace_and_its_path(result):
    assert result.plot().axes[0].lines[0].get_ydata()[-1] == result.value
    panels = {axes.get_title(): axes for axes in result.plot("trace").axes}
    assert panels["Diversity"].lines[0].get_ydata().tolist() == result.trace["diversity"].tolist()
    path = result.plot("path").axes[0].lines[0].get_xydata()
    assert path[-1].tolist() == list(result.solution.values())
    assert (np.diff((path**2).sum(axis=1)) < 0).all()
    with pytest.raises(InputError, match="progress, designs, trace, path"):
        result.plot("pie")


def test_a_stored_result_draws_its_path_too(tmp_path):
    space = metaopt.Space({"value": metaopt.Real(0, 1), "feasible": metaopt.Integer(0, 9)})
    found = metaopt.minimize(lambda point: -sum(point.values()), space, "de", evaluations=40, out=tmp_path)
    path = metaopt.Folder(tmp_path).result().plot("path").axes[0].lines[0].get_xydata()
    assert path[-1].tolist() == list(found.solution.values())


def test_shares_by_hand():
    edges, table = shares(np.array([10.0, 20, 30]), np.array([[1, 1, 1], [np.nan, 3, 3], [3, 4, 4]]))
    assert edges.tolist() == [0, 10, 20, 30]
    assert table.T.tolist() == [[0.25, 0, 0.75], [0, 0.75, 0.25], [0, 0, 0]]


def test_many_objectives_get_a_line_for_each_solution():
    found = metaopt.minimize(lambda x: x, [(0, 1)] * 5, "random-search", objectives=5, evaluations=12, seed=1)
    lines = found.plot().axes[0].collections[0].get_segments()
    values = np.array([entry["value"] for entry in found.front])
    assert np.array(lines)[..., 1] == pytest.approx((values - values.min(axis=0)) / np.ptp(values, axis=0))


def test_a_study_shows_its_verdict_its_table_and_any_figure():
    study = compared([[RAMP, RAMP + 20]] * 12)
    assert len(repr(study).splitlines()) == 11
    assert study.verdict[0] in study._repr_html_()
    assert "12/0/0" in study._repr_html_()
    assert study.plot("boxes-2").axes[0].get_title() == "p1"


def test_the_control_is_drawn_though_it_is_last_of_many():
    study = compared([RAMP + np.arange(14)[:, None]], control="13")
    assert [text.get_text() for text in study.plot("ecdf").legends[0].texts][-2:] == ["10", "13"]


def test_an_ablation_and_an_audit_show_themselves():
    parts = metaopt.ablate({"problems": "sphere", "optimizers": "pso", "budget": {"evaluations": 50}, "seeds": 2})
    assert "<td>without swarm.social</td>" in parts._repr_html_()
    assert parts.plot().axes[0].get_yticklabels()[0].get_text() == "without swarm"
    audit = metaopt.audit("random-search", checks=["depends_on_rotation"], seconds=0)
    assert "<b>Rotation is not settled" in audit._repr_html_()
    assert sum(bool(axes.collections) for axes in audit.plot().axes) == 1


def test_in_a_notebook_the_bar_is_one_output_that_ends_empty(monkeypatch, capsys):
    shown = []

    def update(content, **_):
        shown.append(content["text/plain"])
        return SimpleNamespace(update=update)

    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=update))
    for module in ("engine.observers.progress", "api.runs"):
        monkeypatch.setattr(f"metaopt.{module}.is_in_notebook", lambda: True)
    monkeypatch.setattr("metaopt.engine.observers.progress.NOTEBOOK_DELAY", 0)
    metaopt.minimize(sum, [(0, 1)], "de", evaluations=50)
    assert "%" in shown[0]
    assert shown[-1] == capsys.readouterr().err == ""
