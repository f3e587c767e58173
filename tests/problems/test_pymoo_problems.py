"""pymoo's problems here, and ours there."""

import numpy as np
import pytest
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.constraints.as_penalty import ConstraintsAsPenalty
from pymoo.core.problem import ElementwiseProblem
from pymoo.core.variable import Choice, Integer
from pymoo.optimize import minimize as pymoo_minimize
from pymoo.problems import get_problem

import metaopt
from metaopt import InputError
from metaopt.core.problem import read_problem
from metaopt_problems.pymoo_problems import to_pymoo

RNG = np.random.default_rng(0)


def built(entry):
    return read_problem(entry).build(RNG)


def run(problem, evaluations, optimizer="auto", **options):
    return metaopt.run(
        {"problem": problem, "optimizer": optimizer, "budget": {"evaluations": evaluations}, "seed": 0}, **options
    )


def test_pymoos_constrained_problems_reach_their_published_optima():
    config = {"problem": "pymoo:g1", "budget": {"evaluations": 20_000}}
    assert min(metaopt.run(config | {"seed": seed}).value for seed in range(10)) == pytest.approx(-15, abs=1e-3)
    assert run("pymoo:g1", 50_000).value == pytest.approx(-15, abs=1e-3)
    assert run("pymoo:g11", 5000).value == pytest.approx(0.75, abs=1e-3)  # an equality
    with pytest.raises(InputError, match="n_vars"):
        built({"name": "pymoo:zdt1", "options": {"n_vars": 3}})


def test_any_pymoo_problem_runs_here():
    class Mixed(ElementwiseProblem):
        def _evaluate(self, x, out):
            out["F"] = abs(x["n"] - 4) + (x["c"] != "b")

    mixed = Mixed(vars={"n": Integer(bounds=(0, 9)), "c": Choice(options=["a", "b"])})
    assert run({"name": "pymoo", "variant": mixed}, 300).solution == {"n": 4, "c": "b"}


def test_our_problems_run_in_pymoo():
    sphere, asia = built({"name": "sphere", "dimension": 2}), to_pymoo(built({"name": "mpe", "network": "asia"}))
    assert pytest.approx(sphere.centre, abs=0.01) == pymoo_minimize(to_pymoo(sphere), DE(30), ("n_gen", 60), seed=1).X
    found = pymoo_minimize(asia, DE(30), ("n_gen", 30), seed=1)
    assert (found.F[0], asia.solution(found.X)["dysp"]) == (pytest.approx(0.5371, abs=1e-4), "no")


def test_pymoos_schedules_are_permutations():
    from pymoo.problems.single.flowshop_scheduling import create_random_flowshop_problem

    result = run({"name": "pymoo", "variant": create_random_flowshop_problem(3, 6, seed=1)}, 500)
    assert sorted(result.solution["order"]) == list(range(6))


@pytest.mark.parametrize("vtype", [int, bool, np.int32, np.uint8, np.bool_, np.dtype("int16")])
def test_every_whole_number_type_is_searched_as_whole(vtype):
    class Near(ElementwiseProblem):
        def _evaluate(self, x, out):
            out["F"] = abs(x[0] - 0.2) + abs(x[1] - 0.6)

    problem = Near(n_var=2, xl=0, xu=1, vtype=vtype)
    assert run({"name": "pymoo", "variant": problem}, 100).solution == {"x0": 0, "x1": 1}


def test_whole_numbers_stay_inside_fractional_bounds():
    problem = built({"name": "pymoo", "variant": ElementwiseProblem(n_var=1, xl=0.5, xu=3.5, vtype=int)})
    assert problem.space.variables == {"x0": metaopt.Integer(1, 3)}


def test_constraints_as_a_penalty_are_part_of_the_value():
    original = get_problem("g6")
    x = np.array([[20.0, 3.0], [50.0, 50.0]])
    cost, limits = original.evaluate(x)
    scores = metaopt.score(built({"name": "pymoo", "variant": ConstraintsAsPenalty(original, penalty=7)}), x)
    assert scores.constraints is None
    assert scores.objectives == pytest.approx(cost[:, 0] + 7 * limits.clip(min=0).sum(axis=1))


def test_the_columns_of_constraints_and_equalities_pass_both_ways():
    original = get_problem("g5")
    x = RNG.uniform(*original.bounds(), (6, 4))
    returned = to_pymoo(built("pymoo:g5"))
    assert (returned.n_ieq_constr, returned.n_eq_constr) == (2, 3)
    for ours, theirs in zip(returned.evaluate(x), original.evaluate(x), strict=True):
        assert np.array_equal(ours, theirs)


def test_pymoo_keeps_our_tolerance_on_equalities():
    class Half(metaopt.Problem):
        space = metaopt.Space.box([(0, 1)])
        constrained = True

        def evaluate(self, values):
            return metaopt.Scores(values[:, 0], equalities=values - 0.5, tolerance=0.1)

    found = pymoo_minimize(to_pymoo(Half()), DE(20), ("n_gen", 40), seed=1)
    assert found.X[0] == pytest.approx(0.4, abs=1e-3)
