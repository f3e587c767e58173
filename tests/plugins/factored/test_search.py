import ctypes
import signal
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metaopt import Budget, InputError, Integer, Interrupted, Problem, Search, Space, minimize
from metaopt.factors import FactorGraph, Lookup
from metaopt.factors.compiler import compiled, outermost
from metaopt.storage.arrays import pack_arrays, unpack_arrays
from metaopt_plugins.factored.kernels import Guidance, between, complete, diffuse, reduce, walk
from metaopt_problems.mpe import Explanation, load_network
from tests.networks import brute_force, chain, deterministic_grid, ising_grid, network, noisy_or, small_problems

SEARCH_ONLY = {"name": "factor-search", "memory_mb": 0}


def run(problem, optimizer="auto", top=1, seed=0, **budget):
    return Search(problem, optimizer, Budget(**budget), seed, top).run()


def outcome(result):
    return result.top, result.evaluations, result.work, [mark.value for mark in result.history]


@settings(max_examples=150)
@given(small_problems(), st.integers(1, 6))
def test_auto_gives_the_exact_top(problem, top):
    result, expected = run(problem, top=top), brute_force(problem.network, problem.evidence)
    assert [entry["value"] for entry in result.top] == pytest.approx(expected[:top])
    assert result.details["proved_optimal"] if expected else result.details["impossible"]


@settings(max_examples=150)
@given(
    small_problems(),
    st.sampled_from([SEARCH_ONLY, {"population": 3, "steps": ["diffusion", "guided-local-search"]}]),
    st.sampled_from([1, 3]),
)
def test_bounds_and_proofs_of_a_search_are_never_wrong(problem, optimizer, top):
    result, expected = run(problem, optimizer, top, generations=3), brute_force(problem.network, problem.evidence)
    assert result.feasible == bool(expected)
    if expected:
        assert result.value == pytest.approx(expected[0])
        assert result.details["upper_bound"] >= expected[0] - 1e-12


def test_a_gap_is_not_called_a_proof():
    unlike = [1, 2, 2, 1]  # no assignment satisfies all three sides of a triangle, but diffusion cannot tell
    triangle = Explanation(network([2] * 3, [[0, 1], [1, 2], [0, 2]], [unlike] * 3))
    result = run(triangle, {"population": 1, "steps": ["diffusion", "guided-local-search"]}, generations=2)
    assert (10**result.value, 10 ** result.details["upper_bound"]) == pytest.approx((4, 8))
    assert not result.details["proved_optimal"]


def test_diffusion_moves_cost_without_changing_it():
    rng = np.random.default_rng(0)
    graph = FactorGraph.of([3] * 18, [rng.permutation(18)[:3].tolist() for _ in range(25)], rng.random((25, 27)))
    rows, shifted = rng.integers(3, size=(50, 18)), graph._replace(costs=graph.costs.copy())
    diffuse(shifted, graph.incidence(), np.zeros(18, np.intp))
    assert Lookup(shifted)(rows)[0] == pytest.approx(Lookup(graph)(rows)[0])
    assert shifted.minima().sum() > graph.minima().sum()


def test_a_penalty_goes_to_the_cell_of_highest_utility():
    graph, states, penalties = FactorGraph.of([2, 2], [[0], [1]], [[3, 9], [2, 2.5]]), np.zeros(2, np.intp), np.zeros(4)
    best, minima, _ = walk(graph, graph.incidence(), states, penalties, Guidance(1.0, 100.0, 1.0, 100), 0, 3, 1e9)
    # Utilities 3 and 2, then 1.5 and 2; the second penalty makes 2 + 1 dearer than 2.5.
    assert (penalties.tolist(), states.tolist(), best.tolist(), minima) == ([1, 0, 1, 0], [0, 1], [0, 0], 2)


@pytest.mark.parametrize("seed", range(8))
def test_recombination_finds_the_best_mix(seed):
    rng = np.random.default_rng(seed)
    scopes = [rng.permutation(11)[:3].tolist() for _ in range(25)]
    graph = FactorGraph.of([3] * 11, scopes, rng.random((25, 27)))
    parents = rng.integers(3, size=(2, 11))
    choice, variables = between(graph, *parents)

    def mixed(most_cells):
        sides, child = np.zeros(len(variables), np.intp), parents[0].copy()
        complete(reduce(choice, most_cells, True)[0], sides)
        child[variables] = parents[sides, variables]
        return Lookup(graph)(child[None])[0][0]

    assert mixed(4096) == pytest.approx(Lookup(graph)(np.array(list(product(*map(set, parents.T)))))[0].min())
    assert mixed(2) <= Lookup(graph)(parents)[0].min() + 1e-12


@pytest.mark.parametrize(
    "problem", [ising_grid(13, 10, seed=3), deterministic_grid(16, 0.5, seed=3), noisy_or(40, 9, seed=3, causes=12)]
)
def test_the_search_reaches_the_exact_optimum(problem):
    exact = run(problem, top=5)
    found = run(problem, SEARCH_ONLY, top=5, generations=30)
    assert exact.details["top_exact"] and found.value == pytest.approx(exact.value)
    assert not found.details["top_exact"] and "the best found" in " ".join(found.notes)
    assert found.top[1]["value"] == pytest.approx(exact.top[1]["value"], abs=0.5) and len(found.top) == 5


def test_the_scale_of_costs_is_immaterial():
    grid = ising_grid(25, 4, seed=1)
    fainter = Explanation(replace(grid.network, weights=grid.network.weights ** (1 / 1024)))
    first, second = (run(problem, SEARCH_ONLY, generations=25) for problem in (grid, fainter))
    assert second.value * 1024 == pytest.approx(first.value)


def test_a_resumed_search_equals_the_whole_one():
    problem, budget, snapshots = ising_grid(25, 10, seed=2), Budget(evaluations=20_000), []

    search = Search(problem, SEARCH_ONLY, budget, 5, 3)
    whole = search.run(callback=lambda _: snapshots.append(pack_arrays(search.engine.snapshot())))
    assert 19_000 < whole.evaluations + whole.work <= 20_000 and len(snapshots) > 45  # past a restart
    for snapshot in (snapshots[0], snapshots[len(snapshots) // 2]):
        again = Search(problem, SEARCH_ONLY, budget, 5, 3)
        again.engine.restore(unpack_arrays(snapshot))
        assert outcome(again.run()) == outcome(whole)


def test_an_exact_solution_is_held_to_the_budget():
    result = run(Explanation(load_network("barley")), evaluations=50_000)
    assert result.evaluations + result.work <= 50_000 and "needs a budget of" in " ".join(result.notes)


def test_a_long_chain_is_solved_by_reduction():
    problem = chain(6000, seed=0)
    best = np.log10(problem.network.weights[:2])
    for table in np.log10(problem.network.weights[2:]).reshape(-1, 2, 2):  # Viterbi
        best = (best[:, None] + table).max(axis=0)
    result = run(problem)
    assert result.details["proved_optimal"] and result.value == pytest.approx(best.max())


def test_bas_followed_by_guided_local_search():
    steps = [{"name": "keep-better", "steps": ["antenna-search", "detection"]}, "guided-local-search"]
    result = run(Explanation(load_network("hailfinder")), {"steps": steps}, generations=10)
    assert result.value == pytest.approx(-11.84137088)


def test_any_problem_can_offer_its_factors():
    class Colouring(Problem):
        space = Space({f"v{at}": Integer(0, 2) for at in range(4)}, {"v0": 2})
        graph = FactorGraph.of([3] * 4, [[a, b] for a in range(4) for b in range(a)], [np.eye(3)] * 6)

        def factor_graph(self):
            return self.graph

        def evaluate(self, values):
            return Lookup(self.graph)(values)[0]

    result = run(Colouring())
    assert (result.value, result.solution["v0"], result.details["proved_optimal"]) == (1, 2, True)
    assert result.details["lower_bound"] == pytest.approx(1)
    with pytest.raises(InputError, match="needs a problem with a factor structure"):
        minimize(sum, [(0, 1)], optimizer="factor-search")


def test_a_kernel_compiles_where_it_cannot_be_cached():
    scope = {}
    exec("def twice(number): return 2 * number", scope)  # without a file, numba finds no place for its cache
    assert compiled(scope["twice"])(4) == 8


@pytest.mark.parametrize("compiler", [compiled, outermost])
def test_ctrl_c_inside_compiled_code_gives_the_best_so_far(compiler):
    send = ctypes.CDLL(None)["raise"]
    send.argtypes, calls = [ctypes.c_int], []

    @compiler
    def kernel(x, send, number):
        send(number)
        return x.sum(axis=1), x

    def objective(x):
        calls.append(kernel(x, send, int(signal.SIGINT) * (len(calls) == 2)))
        return x.sum(axis=1)

    with pytest.raises(Interrupted) as raised:
        minimize(objective, [(0, 1)] * 2, "de", seed=0, vectorized=True)
    assert raised.value.result.evaluations == 100
