import numpy as np
import pytest

import metaopt
from metaopt import InputError, minimize
from metaopt_plugins.bridges.scipy import GLOBAL, LOCAL, TAKE_CONSTRAINTS

BOX = [(-5, 5), (0, 30)]


def bowl(x):
    return (x[0] - 1.3) ** 2 + (x[1] - 7) ** 2 / 9


@pytest.mark.parametrize("name", LOCAL | GLOBAL)
def test_a_method_converges_keeps_our_budget_repeats_and_prints_nothing(name, capsys, recwarn):
    paths = [[], []]
    for path in paths:
        found = minimize(lambda x, path=path: path.append(x) or bowl(x), BOX, f"scipy:{name}", evaluations=333, seed=0)
    assert len(paths[0]) == found.evaluations == 333 and np.array_equal(*paths)
    assert found.value < (0.05 if name == "differential_evolution" else 1e-5)
    assert not any(capsys.readouterr()) and not recwarn


@pytest.mark.parametrize("name", TAKE_CONSTRAINTS)
def test_a_method_ends_on_the_feasible_side_of_its_constraints(name):
    limits = [lambda x: 2 - x[0], lambda x: 1e4 * (10 - x[1])]
    budget = 3000 if name == "differential_evolution" else 300
    found = minimize(bowl, BOX, f"scipy:{name}", constraints=limits, evaluations=budget, target=1.4901, seed=0)
    assert found.stopped_by == "target"  # the optimum is 1.49, at (2, 10)


@pytest.mark.parametrize(("problem", "optimum"), [("g5", 5126.4967), ("g7", 24.3062), ("g10", 7049.248)])
def test_slsqp_solves_problems_in_unlike_units_from_their_columns(problem, optimum):
    config = {"problem": f"pymoo:{problem}", "optimizer": "scipy:SLSQP", "budget": {"evaluations": 800}, "seed": 1}
    assert metaopt.run(config).value == pytest.approx(optimum, rel=1e-4)


@pytest.mark.parametrize("name", ["COBYQA", "SLSQP", "Nelder-Mead", "dual_annealing", "direct"])
def test_a_method_gets_past_a_region_of_failures(name):
    def objective(x):
        return np.nan if x[0] > 2 or x[1] > 15 else bowl(x)

    assert minimize(objective, BOX, f"scipy:{name}", evaluations=400, target=1e-4, seed=0).stopped_by == "target"


def test_restarts_find_the_deeper_basin_and_the_first_run_starts_at_the_best():
    def wells(x):
        return min((x[0] + 3) ** 2 + 1, (x[0] - 3) ** 2)

    recipe = {"population": 1, "start": {"name": "warm-start", "points": [[-2.5]]}, "steps": ["scipy-run"]}
    assert minimize(wells, [(-5, 5)], recipe, generations=1, seed=0).value == pytest.approx(1)
    assert minimize(wells, [(-5, 5)], recipe, generations=8, seed=0).value == pytest.approx(0, abs=1e-9)


def test_a_gradient_is_one_batch():
    sizes = []

    def objective(x):
        sizes.append(len(x))
        return ((x - 0.3) ** 2).sum(axis=1)

    minimize(objective, [(0, 1)] * 6, "scipy:L-BFGS-B", vectorized=True, evaluations=14, seed=0)
    assert sizes == [1, 6, 1, 6]


def test_options_reach_the_method():
    def evaluations(**options):
        return minimize(bowl, BOX, {"name": "scipy:COBYQA", "options": options}, generations=1, seed=0).evaluations

    assert evaluations(maxfev=7) <= 8 < evaluations()


@pytest.mark.parametrize(
    ("optimizer", "more", "message"),
    [
        ("scipy:cobyqa", {}, 'did you mean "COBYQA"'),
        ({"name": "scipy:SLSQP", "options": {"ftoll": 1}}, {}, 'no option "ftoll"; did you mean "ftol"'),
        ({"name": "scipy:dual_annealing", "options": {"seed": 1}}, {}, 'no option "seed"'),
        ("scipy:Powell", {"constraints": bowl}, "takes no constraints; these do: COBYQA"),
        ("scipy:SLSQP", {"objectives": 2}, "is for one objective"),
    ],
)
def test_mistakes_are_refused(optimizer, more, message):
    with pytest.raises(InputError, match=message):
        minimize(bowl, BOX, optimizer, evaluations=10, **more)
