import numpy as np
import pytest
from hypothesis import given, settings
from scipy.spatial.distance import pdist

from metaopt import (
    Budget,
    Categorical,
    Evaluations,
    FunctionProblem,
    Integer,
    Real,
    Search,
    Space,
    minimize,
    propose,
    score,
)
from metaopt.testing import problems
from metaopt.testing.search_checks import SEARCH_CHECKS
from metaopt.testing.trial import Jitter, Trial
from metaopt_plugins.models.search import ModelFirst, Screen
from metaopt_plugins.recipes.scarce import MODEL_SEARCH

CAN = {"bounds": [(1, 10), (1, 30)], "constraints": lambda x: 330 - np.pi * x[0] ** 2 * x[1]}
LEAST_METAL = 6 * np.pi * (330 / (2 * np.pi)) ** (2 / 3)


def metal(x):
    return 2 * np.pi * x[0] * (x[0] + x[1])


def bowl(x):
    return np.log1p((x[0] - 1) ** 2 + 3 * (x[0] + x[1] + 1) ** 2)


def by_proposals(problem, evaluations, count):
    """A campaign in which nothing but the record is kept from one round to the next."""
    values = problem.space.no_points
    record = None
    while len(values) < evaluations:
        new = propose(problem, "model-search", Budget(evaluations=evaluations), 1, count, record)
        values = np.vstack([values, new])
        record = Evaluations(problem.space, values, score(problem, values))
    return record.scores


def test_auto_finds_the_can_of_least_metal_in_60_calls():
    result = minimize(metal, **CAN, evaluations=60, seed=1)
    assert result.optimizer == "model-search"
    assert result.value == pytest.approx(LEAST_METAL, rel=1e-6)


@pytest.mark.parametrize("count", [1, 3])
def test_the_record_alone_is_enough(count):
    scores = by_proposals(FunctionProblem(metal, CAN["bounds"], constraints=CAN["constraints"]), 30, count)
    assert scores.objectives[scores.violation == 0].min() == pytest.approx(LEAST_METAL, rel=1e-4)


def test_proposals_keep_away_from_points_under_way():
    problem = FunctionProblem(bowl, [(-5, 5)] * 2)
    record = Search(problem, "random-search", Budget(evaluations=8), 0).run().record
    first = propose(problem, "model-search", Budget(evaluations=60), 1, 1, record)
    second = propose(problem, "model-search", Budget(evaluations=60), 1, 1, record, under_way=first)
    assert np.linalg.norm(first - second) > 0.2


def test_an_equality_is_met():
    circle = {"equalities": lambda x: x @ x - 2, "tolerance": 1e-6}
    result = minimize(sum, [(-2, 3)] * 2, "model-search", **circle, evaluations=30, seed=0)
    assert result.value == pytest.approx(-2, abs=1e-5)


def test_a_third_of_the_box_that_fails_is_avoided():
    result = minimize(lambda x: np.nan if x[0] > 5 / 3 else bowl(x), [(-5, 5)] * 2, evaluations=60, seed=0)
    assert result.value < 1e-6
    assert result.record.scores.failed[20:].mean() <= 0.1


def test_variables_of_every_kind():
    def loss(p):
        return np.log10(p["rate"] / 0.01) ** 2 + (p["depth"] - 7) ** 2 / 9 + {"a": 1, "b": 0, "c": 2}[p["kind"]]

    space = Space({"rate": Real(1e-5, 1, log=True), "depth": Integer(1, 20), "kind": Categorical("abc")})
    result = minimize(loss, space, "model-search", evaluations=30, seed=0)
    assert result.solution == {"rate": pytest.approx(0.01, rel=0.01), "depth": 7, "kind": "b"}


def test_noise_is_averaged_out():
    rng = np.random.default_rng(0)
    noisy = {"repeats": 3, "evaluations": 60, "seed": 0}
    optimizer = {"name": "model-search", "batch": 4}
    result = minimize(lambda x: ((x - 1) ** 2).sum() + rng.normal(0, 1), [(-5, 5)] * 2, optimizer, **noisy)
    assert ((result.x - 1) ** 2).sum() < 0.2


def test_a_front_is_filled():
    optimizer = {"name": "model-search", "batch": 4}
    result = minimize(
        lambda x: (x @ x, (x - 2) @ (x - 2)), [(-5, 5)] * 2, optimizer, objectives=2, evaluations=32, seed=0
    )
    along = np.sort(result.x.mean(axis=1))
    assert np.abs(result.x[:, 0] - result.x[:, 1]).mean() < 0.1
    assert np.diff([0, *along.clip(0, 2), 2]).max() < 0.35


def test_an_optimum_on_a_precondition_is_reached():
    problem = FunctionProblem(lambda x: x @ x, [(-5, 5)] * 2)
    problem.check_preconditions = lambda values: 2 - values.sum(axis=1, keepdims=True)
    result = Search(problem, "model-search", Budget(evaluations=25), 0).run()
    assert (result.evaluations, result.value) == (25, pytest.approx(2, abs=1e-3))


def test_screening_saves_evaluations():
    def best(steps):
        recipe = {"population": 20, "steps": [{"name": "keep-better", "steps": steps}]}
        return minimize(lambda x: ((x - 1) ** 2).sum(), [(-5, 5)] * 5, recipe, evaluations=80, seed=0).value

    assert best([{"name": "screen", "steps": ["differential"]}]) < best(["differential"]) / 3


@pytest.mark.parametrize("rule", SEARCH_CHECKS)
def test_conformance_at_a_small_budget(rule):
    @settings(max_examples=3, deadline=None, derandomize=True)
    @given(problems())
    def holds(problem):
        for subject in (MODEL_SEARCH, ModelFirst(steps=[Jitter()], evaluations=6), Screen(steps=[Jitter()], share=0.5)):
            rule(Trial(subject, problem, 4, 8, 0))

    holds()


def test_steps_over_the_whole_box_do_not_return_to_a_point():
    opening = minimize(metal, **CAN, evaluations=100, generations=16, seed=1).record.values / [9, 29]
    assert pdist(opening).min() > 0.01
