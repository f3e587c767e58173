import numpy as np
import pytest

from metaopt import Budget, Categorical, Evaluations, FunctionProblem, Space, operator, propose, score

BUDGET = Budget(evaluations=400)


def sphere(x):
    return ((x - 1) ** 2).sum()


def evaluated(problem, values):
    return Evaluations(problem.space, values, score(problem, values))


def test_proposals_made_from_the_record_alone_converge():
    problem = FunctionProblem(sphere, [(-5, 5)] * 2)
    optimizer = {"name": "de", "population": 10}
    values = propose(problem, optimizer, BUDGET, 1, 10)
    for _ in range(30):
        new = propose(problem, optimizer, BUDGET, 1, 10, evaluated(problem, values))
        values = np.vstack([values, new])
    assert len(np.unique(values, axis=0)) == 310
    assert min(map(sphere, values)) < 1e-4


def test_a_start_goes_on_with_its_own_design():
    problem = FunctionProblem(sphere, [(0, 1)] * 3)
    recipe = {"population": 8, "start": "latin-hypercube", "steps": "mutation"}
    whole = propose(problem, recipe, BUDGET, 5, 8)
    rest = propose(problem, recipe, BUDGET, 5, 3, evaluated(problem, whole[:2]), under_way=whole[2:5])
    np.testing.assert_array_equal(rest, whole[5:])


@pytest.mark.parametrize("optimizer", ["ga", "random-search"])
def test_nothing_is_proposed_twice_and_a_small_space_runs_out(optimizer):
    problem = FunctionProblem(lambda d: d["a"] + d["b"], Space({"a": Categorical(range(3)), "b": Categorical([0, 1])}))
    everything = np.array([[a, b] for a in range(3) for b in range(2)])
    proposed = propose(problem, optimizer, BUDGET, 1, 5, evaluated(problem, everything[:2]), everything[2:4])
    assert sorted(proposed.tolist()) == everything[4:].tolist()


def test_operators_see_the_points_under_way_and_the_budget_that_is_spent():
    seen = []

    @operator
    def look(population, context):
        seen.append((context.decode(context.under_way).round(6).tolist(), context.spent))
        return population.moved(context.rng.random(population.genes.shape))

    problem = FunctionProblem(sphere, [(0, 10)])
    record = evaluated(problem, np.array([[1.0], [2.0]]))
    first, _ = propose(problem, {"population": 1, "steps": look}, BUDGET, 1, 2, record, np.array([[7.0]]))
    assert seen == [([[7.0]], 3), ([[7.0], first.round(6).tolist()], 4)]
