"""The optimizers for several objectives, on whole problems."""

import moocore
import numpy as np
import pytest
from pymoo.problems import get_problem

import metaopt
from metaopt import Categorical, Integer, Real, Space
from metaopt_problems.pymoo_problems import FromPymoo
from tests.plugins.helpers import solved


def values(result):
    return np.array([point["value"] for point in result.front])


def front_of(function, space, evaluations, **options):
    return metaopt.minimize(function, space, objectives=2, evaluations=evaluations, seed=0, vectorized=True, **options)


@pytest.mark.parametrize("name", ["zdt6", "dtlz1"])
@pytest.mark.parametrize(("optimizer", "evaluations"), [("nsga2", 30_000), ("nsga3", 30_000), ("auto", 3000)])
def test_the_front_is_reached(name, optimizer, evaluations):
    problem = FromPymoo(get_problem(name))
    assert moocore.igd_plus(values(solved(problem, optimizer, evaluations)), problem.true_front()) < 0.05


def test_sms_emoa_reaches_a_front_that_is_off_the_walls():
    problem = FromPymoo(get_problem("wfg4", n_var=6, n_obj=2))
    assert moocore.igd_plus(values(solved(problem, "sms-emoa", 4000)), problem.true_front()) < 0.03


@pytest.mark.parametrize(
    "equality",
    [lambda x: x @ [1, 2, 0.5, 1, 1] - 1, lambda x: (x**2).sum(axis=1) - 1],
    ids=["plane", "sphere"],
)
def test_a_front_on_an_equality_spans_its_length(equality):
    result = front_of(lambda x: (x[:, 0], x[:, 1:].sum(axis=1)), [(0, 1)] * 5, 2000, equalities=equality)
    assert np.abs(equality(result.x)).max() <= 1e-4
    assert np.diff(np.sort(result.x[:, 0]), prepend=0, append=1).max() < 0.1


def test_a_front_along_an_inequality_lies_on_it():
    result = front_of(lambda x: x, [(0, 2)] * 2, 1000, constraints=lambda x: 1 - (x**2).sum(axis=1))
    assert np.median(np.linalg.norm(result.x, axis=1)) == pytest.approx(1, abs=1e-3)


def test_variables_that_trade_nothing_off_are_solved_exactly_whatever_their_kind():
    space = Space({"share": Real(0, 1), "offset": Real(-5, 5), "count": Integer(0, 40), "kind": Categorical("abcd")})

    def function(x):
        miss = x["offset"] - 2.2
        waste = miss**2 + np.sin(4 * miss) ** 2 + np.abs(x["count"] - 29) + (x["kind"] != "c")
        return 1e-3 * (x["share"] + waste), 1e4 * (1 - x["share"] + waste)

    found = values(front_of(function, space, 1200)) / [1e-3, 1e4]
    assert np.median(found.sum(axis=1)) == pytest.approx(1, abs=1e-4)
    assert np.ptp(found[:, 0]) > 0.95
