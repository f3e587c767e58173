import pytest

import metaopt
from metaopt import InputError


def test_a_budget_per_variable_grows_with_the_problem(tmp_path):
    config = tmp_path / "run.yaml"
    config.write_text(
        "problem: {name: sphere, dimension: 7}\noptimizer: de\nbudget: {evaluations: {per_variable: 1e2}}"
    )
    assert metaopt.run(config, tmp_path / "out").evaluations == 700
    assert metaopt.run(tmp_path / "out/config.yaml").evaluations == 700


@pytest.mark.parametrize(
    ("evaluations", "message"),
    [
        ({"per_variable": 0}, "per_variable is '0'"),
        ({"per_varaible": 5}, "per_variable"),
        (0, "evaluations is '0': should be greater"),
        ("many", "evaluations is 'many': should be a valid integer"),
    ],
)
def test_a_faulty_count_of_evaluations_is_named(evaluations, message):
    with pytest.raises(InputError, match=message):
        metaopt.run({"problem": "sphere", "budget": {"evaluations": evaluations}})
