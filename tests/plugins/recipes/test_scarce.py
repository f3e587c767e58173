import time

import pytest

from metaopt import Budget, FunctionProblem, minimize
from metaopt_plugins.recipes import scarce
from metaopt_plugins.recipes.auto import AUTO


def picked(variables, constraints=None, **budget):
    recipe = AUTO.recipe(FunctionProblem(sum, [(0, 1)] * variables, constraints=constraints), Budget(**budget))
    return recipe.name, recipe.steps[0].name


def test_the_models_share_falls_as_the_budget_grows():
    assert picked(5, evaluations=80) == picked(5, evaluations=80, seconds=3600) == ("model-search", "model-search")
    assert picked(5, sum, evaluations=600) == ("sqp", "model-first")
    assert picked(5, sum, evaluations=1500) == ("sqp", "restart")
    assert picked(5, sum, evaluations=20_000) == ("sqp-shade", "phases")
    assert not picked(50, evaluations=80)[1].startswith("model")


def test_workers_get_batches_where_the_budget_allows():
    problem = FunctionProblem(sum, [(0, 1)] * 5)
    assert [AUTO.recipe(problem, Budget(evaluations=count)).steps[0].batch for count in (60, 200)] == [1, 2]


@pytest.mark.parametrize("is_slow", [False, True])
def test_seconds_go_to_the_models_only_if_the_objective_is_slow(is_slow, monkeypatch):
    monkeypatch.setattr(scarce, "SECONDS_PER_PROPOSAL", 0.01)
    fits = []
    monkeypatch.setattr(
        scarce.ModelFirst, "proposals", lambda _, context, __: fits.append(1) or context.rng.random((2, 2))
    )
    minimize(lambda x: time.sleep(0.011 * is_slow) or x @ x, [(-5, 5)] * 2, seconds=60, generations=2, seed=0)
    assert len(fits) == 2 * is_slow
