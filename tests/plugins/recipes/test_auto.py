import pytest

from metaopt import Budget, Categorical, FunctionProblem, Integer, Permutation, Real, Space
from metaopt_plugins.recipes.auto import AUTO
from tests.plugins.helpers import solved


def test_auto_says_what_it_picked_and_goes_by_the_problems_shape():
    problems = ["sphere", "pbo:1", "pymoo:g1", "pymoo:zdt1", {"name": "tsp", "cities": {"a": (0, 0), "b": (1, 1)}}]
    results = [solved(problem, "auto", 1000) for problem in problems]
    assert len({result.optimizer for result in results}) == 5
    assert all(result.notes[0].startswith(f"auto picked {result.optimizer}: ") for result in results)


@pytest.mark.parametrize(
    ("variables", "evaluations", "options", "expected"),
    [
        ([Real(0, 1)] * 10, 10_000, {}, "lines-newton-cma"),
        ([Real(0, 1)] * 10, 100_000, {}, "lines-cma-jso"),
        ([Real(0, 1)] * 200, 40_000, {}, "descent-lines-cma"),
        ([Real(0, 1)] * 10, 3000, {"repeats": 5}, "noisy-cma"),
        ([Real(0, 1), Integer(0, 9), Categorical("ab")], 2000, {}, "margin-cma"),
        ([Real(0, 1), Categorical("abc")], 2000, {}, "shade-mutation"),
        ([Integer(0, 1), Categorical("ab")] * 30, 5000, {}, "tabu-flips"),
        ([Integer(0, 1)] * 60, 5000, {"constraints": len}, "restarted-ga"),
        ([Permutation(range(30))], 5000, {}, "screened-annealing"),
        ([Permutation(range(30))] * 2, 5000, {}, "restarted-neighbours"),
    ],
)
def test_auto_goes_by_what_the_problem_declares(variables, evaluations, options, expected):
    problem = FunctionProblem(len, Space({f"x{at}": each for at, each in enumerate(variables)}), **options)
    assert AUTO.recipe(problem, Budget(evaluations=evaluations)).name == expected
