"""Benchmark functions, the ioh suites and tours."""

import numpy as np
import pytest
from pymoo.problems import get_problem

import metaopt
from metaopt import InputError
from metaopt.core.problem import read_problem

RNG = np.random.default_rng(0)


def built(entry):
    return read_problem(entry).build(RNG)


def run(problem, evaluations, optimizer="auto", **options):
    return metaopt.run(
        {"problem": problem, "optimizer": optimizer, "budget": {"evaluations": evaluations}, "seed": 0}, **options
    )


@pytest.mark.parametrize("name", ["rastrigin", "rosenbrock", "ackley", "griewank"])
def test_a_benchmark_is_pymoos_function_moved_off_centre(name):
    problem, z = built({"name": name, "dimension": 5}), RNG.uniform(-2, 2, (20, 5))
    assert problem.evaluate(problem.centre + z) == pytest.approx(
        get_problem(name, n_var=5).evaluate(z + (name == "rosenbrock"))[:, 0]
    )
    assert problem.evaluate(np.zeros((1, 5))) > 1
    assert built({"name": name, "dimension": 5, "shift": False, "rotate": True}).evaluate(np.zeros((1, 5))) == 0


def test_the_ioh_suites_know_their_optima_and_travel_to_workers():
    assert run("bbob:1", 500).value == pytest.approx(built("bbob:1").optimum)
    assert run({"name": "pbo:2", "dimension": 12}, 1500, workers=2).value == 12
    with pytest.raises(InputError, match="bbob:25"):
        built("bbob:25")


def test_a_tour_from_a_table(tmp_path):
    (file := tmp_path / "cities.csv").write_text("Name;X;Y\nA;0;0\nB;3;4,5\nC;3;0\nD;0;4,5\n")
    result = run({"name": "tsp", "data": file}, 200)
    assert (result.value, sorted(result.solution["tour"])) == (15, list("ABCD"))
