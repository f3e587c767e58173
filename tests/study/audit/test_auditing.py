import json
from pathlib import Path

import numpy as np
import pytest

import metaopt
from metaopt import InputError
from metaopt.cli.main import main
from metaopt.config.local_plugins import load_plugin
from metaopt.study.audit import auditing

EXAMPLE = Path(__file__).parents[3] / "examples" / "centre-biased.yaml"


def finding(optimizer, check):
    audit = metaopt.audit(optimizer, checks=[check], seconds=1000)
    assert (audit.seeds, audit.effort) == (auditing.ROUNDS, 1)
    return audit.findings[check]


@pytest.fixture
def few_seeds(monkeypatch):
    """For traits that must be found: with fewer seeds, that is only harder."""
    monkeypatch.setattr("metaopt.study.audit.auditing.ROUNDS", 7)


@pytest.mark.usefixtures("few_seeds")
def test_the_biased_example_runs_and_is_flagged(tmp_path, capfd):
    assert metaopt.run(EXAMPLE).value < 1e-6
    assert main(["audit", str(EXAMPLE), "--json", "--out", str(tmp_path), "--workers", "1", "--seconds", "1000"]) == 0
    audit = json.loads(capfd.readouterr().out)
    assert (audit["centre_biased"], audit["depends_on_label_order"], audit["beats_random_search"]) == (
        True,
        False,
        True,
    )
    assert audit["evidence"]["structurally_biased"]["towards"] == "the centre"
    assert "Biased towards the centre" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "figures" / "audit.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("name", ["alo", "de", "random-search"])
def test_fair_optimizers_are_cleared_of_centre_bias(name):
    assert finding(name, "centre_biased").holds is False


@pytest.mark.usefixtures("few_seeds")
def test_a_pull_towards_a_corner_is_flagged():
    load_plugin(EXAMPLE.with_name("centre_pull.py"))
    recipe = {"steps": [{"name": "keep-better", "steps": ["differential", {"name": "pull", "point": 1}]}]}
    result = finding(recipe, "structurally_biased")
    assert (result.holds, result.evidence["towards"]) == (True, "a corner")


@pytest.mark.parametrize(
    "check", ["structurally_biased", "depends_on_rotation", "depends_on_label_order", "beats_random_search"]
)
def test_random_search_is_impartial_and_does_not_beat_itself(check):
    assert finding("random-search", check).holds is False


@pytest.mark.usefixtures("few_seeds")
def test_moves_along_the_axes_depend_on_rotation():
    assert finding({"name": "de", "crossover": 0}, "depends_on_rotation").holds is True


@pytest.mark.usefixtures("few_seeds")
def test_a_taste_for_first_labels_is_flagged(plugin):
    load_plugin(Path(plugin))
    recipe = {"steps": [{"name": "keep-better", "steps": ["first-labels"]}]}
    assert finding(recipe, "depends_on_label_order").holds is True


def test_short_of_time_it_does_less_and_says_so():
    audit = metaopt.audit("de", seconds=0.01)
    assert audit.seeds == 6
    assert "1/32 of the usual evaluations to stay within the time" in repr(audit)


def test_runs_too_short_to_show_a_bias_do_not_clear_it():
    audit = metaopt.audit(EXAMPLE, seconds=0, checks=["centre_biased", "depends_on_rotation"])
    assert [finding.holds for finding in audit.findings.values()] == [None, None]
    assert "Centre bias is not settled" in repr(audit)


def test_an_optimizer_that_takes_no_probe_is_refused():
    with pytest.raises(InputError, match=r"cannot be audited.*permutation"):
        metaopt.audit({"steps": ["order-crossover"]})


def test_cma_es_does_not_depend_on_rotation():
    assert finding("cma-es", "depends_on_rotation").holds is False


@pytest.mark.parametrize(
    ("corner", "where"),
    [([0], "the lower corner"), ([1], "the upper corner"), ([0, 1], "the corner at the lower wall of x0, x2")],
)
@pytest.mark.usefixtures("few_seeds")
def test_a_gain_from_any_corner_is_flagged_and_named(corner, where):
    @metaopt.operator
    def scatter(population, context):
        """Random search, mostly within a tenth of each range from the corner."""
        distance = context.rng.beta(4, 70, population.genes.shape)
        return population.moved(np.abs(np.resize(corner, distance.shape[1]) - distance))

    result = finding({"steps": [scatter]}, "corner_biased")
    assert result.holds is True
    assert result.verdict.startswith(f"Biased towards {where}")


def test_a_fair_optimizer_gains_from_no_corner():
    assert finding("pso", "corner_biased").holds is False
