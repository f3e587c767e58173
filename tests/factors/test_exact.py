import tracemalloc
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings

from metaopt.factors import Domains, Elimination, FactorGraph, Lookup, Summation, plan
from tests.networks import brute_force, chain, ising_grid, small_problems, weights_at


@settings(max_examples=200)
@given(small_problems())
def test_elimination_agrees_with_brute_force(problem):
    whole, expected = problem.factor_graph(), brute_force(problem.network, problem.evidence)
    domains = Domains.given(whole, problem.evidence).consistent(whole)
    if domains is None:
        assert not expected
        return
    graph = domains.restrict(whole)
    order = plan(graph, 1e6)
    rows = [domains.widen(states) for states in Elimination(graph, order).best(12)]
    assert len({tuple(row) for row in rows}) == len(rows)
    assert all(row[variable] == state for row in rows for variable, state in problem.evidence.items())
    assert [np.log10(weights_at(problem.network, row)).sum() for row in rows] == pytest.approx(expected[:12])
    assert 10 ** -Summation(graph, order).cost == pytest.approx(sum(10**value for value in expected))


def test_the_joint_maximum_is_not_the_marginals():
    graph = FactorGraph.of([2, 2], [[0, 1]], [-np.array([[0, 3], [2, 2.0]])])
    assert next(Elimination(graph, plan(graph, 1e3)).best()).tolist() == [0, 1]


def test_arc_consistency_follows_a_chain_of_equalities():
    equal = [0, np.inf, np.inf, 0]
    graph = FactorGraph.of([2] * 5, [[at, at + 1] for at in range(4)], [equal] * 4)
    assert Domains.given(graph, {4: 1}).consistent(graph).allowed.tolist() == [False, True] * 5
    assert Domains.given(graph, {0: 0, 4: 1}).consistent(graph) is None


def test_a_plan_knows_its_memory_before_allocating():
    graph = ising_grid(13, 1, seed=0).factor_graph()
    found = plan(graph, 1e9)
    assert plan(graph, found.memory / 4) is None
    tracemalloc.start()
    Elimination(graph, found)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.memory / 2 < peak < found.memory + 500_000  # the rest is Python's own objects


@pytest.mark.parametrize("problem", [ising_grid(5, 3, seed=1), ising_grid(30, 3, seed=1), chain(300, seed=1)])
def test_a_rows_cost_is_the_same_in_any_batch(problem):
    lookup, rows = (
        Lookup(problem.factor_graph()),
        np.random.default_rng(0).integers(2, size=(150, len(problem.space.free))),
    )
    costs = lookup(rows)[0]
    assert costs.tolist() == [lookup(row[None])[0][0] for row in rows]
    assert costs[:3] == pytest.approx([-np.log10(weights_at(problem.network, row)).sum() for row in rows[:3]])


@given(small_problems(directed=True))
def test_the_prior_gives_each_explanation_an_interval_of_its_probability(problem):
    space = problem.space.shuffled(np.random.default_rng(1))
    if not space.dimension:
        return
    prior = problem.prior(space)
    rows = prior.decode(np.random.default_rng(2).random((4000, space.dimension)))
    assert (prior.decode(prior.encode(rows)) == rows).all()
    for corner in product([0.0, 1.0], repeat=space.dimension):
        assert weights_at(problem.network, prior.decode(np.array([corner]))[0])[space.free].all()
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    chances = [weights_at(problem.network, row)[space.free].prod() for row in distinct]
    assert counts / len(rows) == pytest.approx(chances, abs=0.04)
