"""The engineering designs, against their published solutions and an independent optimizer."""

import numpy as np
import pytest
from scipy.optimize import minimize

from metaopt import Real, score
from metaopt.core.problem import read_problem

PUBLISHED = [
    ("welded-beam", [0.205730, 3.470489, 9.036624, 0.205730], 1.724852, 7),
    ("pressure-vessel", [0.8125, 0.4375, 42.098446, 176.636596], 6059.7143, 4),
    ({"name": "pressure-vessel", "continuous": True}, [0.778169, 0.384649, 40.319619, 200], 5885.3328, 4),
    ("spring", [0.051689, 0.356718, 11.288966], 0.01266523, 4),
    ("speed-reducer", [3.5, 0.7, 17, 7.3, 7.715320, 3.350215, 5.286654], 2994.4711, 11),
    ("three-bar-truss", [0.788675, 0.408248], 263.89584, 3),
]


def built(entry):
    return read_problem(entry).build(np.random.default_rng(0))


@pytest.mark.parametrize(("entry", "solution", "value", "constraints"), PUBLISHED, ids=str)
def test_slsqp_polishes_the_published_design_to_the_stated_optimum(entry, solution, value, constraints):
    problem = built(entry)
    start = problem.space.row(dict(zip(problem.space.variables, solution, strict=True)))
    published = score(problem, start[None])
    assert published.objectives[0] == pytest.approx(value, rel=1e-5)
    assert published.constraints.shape == (1, constraints)

    def at(factors):
        return score(problem, start[None] * factors)

    bounds = [
        (variable.low / x, variable.high / x) if isinstance(variable, Real) else (1, 1)
        for variable, x in zip(problem.space.variables.values(), start, strict=True)
    ]
    sizes = 1 + np.abs(at(1.01).constraints[0])
    limits = {"type": "ineq", "fun": lambda factors: -at(factors).constraints[0] / sizes}
    polished = minimize(
        lambda factors: at(factors).objectives[0] / value,
        np.ones(len(start)),
        method="SLSQP",
        bounds=bounds,
        constraints=limits,
        tol=1e-14,
    )
    assert polished.fun * value == pytest.approx(problem.optimum, rel=1e-9)


def test_no_gear_train_beats_the_stated_optimum():
    problem = built("gear-train")
    products = np.unique(np.outer(range(12, 61), range(12, 61)))
    assert problem.optimum == ((1 / 6.931 - products[:, None] / products) ** 2).min()
    assert (
        problem.evaluate(np.array([[16, 19, 43, 49]]))[0] == problem.optimum == pytest.approx(2.700857e-12, abs=1e-18)
    )


@pytest.mark.filterwarnings("error")
def test_a_truss_without_outer_bars_is_infeasible():
    assert not (score(built("three-bar-truss"), np.array([[0.0, 0.0], [0.0, 1.0]])).violation == 0).any()
