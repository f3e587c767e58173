"""The built-ins, under the kit that plugin authors get."""

from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metaopt import Recipe
from metaopt.cli.templates import STARTERS
from metaopt.core import catalog
from metaopt.testing import checks, networks, problems
from metaopt.testing.search_checks import SEARCH_CHECKS, evidence_kept
from metaopt.testing.strategies import seeds
from metaopt.testing.trial import Trial

EXAMPLES = Path(__file__).parents[2] / "examples"
NEED_FILES = {
    "elm": STARTERS / "elm.yaml",
    "process": STARTERS / "process.yaml",
    "trials": STARTERS / "trials.yaml",
    "function": STARTERS / "function.yaml",
    "surrogate": EXAMPLES / "surrogate-limit.yaml",
    "program": EXAMPLES / "program.yaml",
}
MODELS = {"model-search", "model-first", "screen"}  # too slow here; tests/plugins/models runs the same checks
TOURS = {"greedy-tour", "lin-kernighan", "tour-search"}  # need distances; tests/plugins/tours checks them
SLOW_LIBRARIES = {"optuna", "optuna-trials", "scipy", "scipy-run"}
OPERATORS = {name: kind for name, kind in catalog.load_all("operator").items() if name not in MODELS}
WRAPPERS = sorted(name for name, kind in OPERATORS.items() if "steps" in kind.model_fields)
MOVES = sorted(set(OPERATORS) - set(WRAPPERS))


@pytest.fixture(autouse=True, scope="module")
def auto_without_models():
    """At these small budgets `auto` would pick the models, and never the recipes that it has for larger ones."""
    with mock.patch("metaopt_plugins.recipes.scarce.MOST_MODELLED", 0):
        yield


@pytest.mark.parametrize("name", sorted({*catalog.names("recipe"), *OPERATORS} - MODELS))
def test_evidence_is_kept_on_random_networks(name):
    subject = checks(name)[0].subject
    if isinstance(subject, type):
        subject = subject(steps=["mutation"]) if name in WRAPPERS else subject()
    if name in ("reorder", "order-crossover", "screened-annealing", *TOURS):
        pytest.skip("a network has no permutation")

    @settings(max_examples=10)
    @given(networks(), seeds)
    def holds(network, seed):
        values = Trial(subject, network, 6, 60, seed).run().values
        assert all((values[:, variable] == state).all() for variable, state in network.evidence.items())

    holds()


@pytest.mark.parametrize(
    "check",
    [check for check in checks("metaopt-framework", 6) if check.title.split()[1] not in {*NEED_FILES, *MODELS, *TOURS}],
    ids=str,
)
def test_conformance(check):
    if check.title.split()[1] in SLOW_LIBRARIES:
        check = replace(check, examples=3)
    check()


@pytest.mark.parametrize("name", NEED_FILES)
def test_conformance_of_problems_that_need_files(name):
    found = [check for check in checks(NEED_FILES[name], 2) if check.title == f"problem {name}"]
    assert len(found) == 5
    for check in found:
        check()


def lists(steps):
    return st.lists(steps, min_size=1, max_size=3)


compositions = st.recursive(
    st.sampled_from(MOVES),
    lambda inner: st.fixed_dictionaries({"name": st.sampled_from(WRAPPERS), "steps": lists(inner)}),
    max_leaves=4,
)


@pytest.mark.parametrize("rule", SEARCH_CHECKS[SEARCH_CHECKS.index(evidence_kept) :])
@settings(max_examples=25)
@given(lists(compositions), st.booleans(), problems(), st.integers(1, 12), seeds)
def test_random_compositions_keep_the_guarantees(rule, steps, prior, problem, population, seed):
    rule(Trial(Recipe(steps=[*steps, "mutation"], prior=prior), problem, population, 103, seed))
