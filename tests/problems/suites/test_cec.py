"""The CEC suites and bbob-mixint."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import metaopt
from metaopt.core.problem import read_problem
from metaopt_problems.suites.cec import import_minionpy

minionpy = import_minionpy("the tests")


def built(name, **parameters):
    return read_problem({"name": name, **parameters}).build(np.random.default_rng(0))


@pytest.mark.parametrize(("year", "variant", "optimum"), [(2014, 7, 700), (2017, 21, 2100), (2022, 6, 1800)])
def test_the_optimum_is_at_the_organisers_shift(year, variant, optimum):
    problem = pickle.loads(pickle.dumps(built(f"cec{year}:{variant}", dimension=20)))
    data = Path(minionpy.__file__).parent / f"cec_input_data/input_data_{year}/shift_data_{variant}.txt"
    shift = np.array(data.read_text().split()[:20], float)
    assert problem.evaluate(shift[None]) == pytest.approx([optimum], abs=1e-8)
    assert (problem.optimum, problem.precision) == (optimum, 1e-8)
    assert problem.space.variables["x19"] == metaopt.Real(-100, 100)


@pytest.mark.parametrize(("year", "functions"), [(2014, 30), (2017, 30), (2020, 10), (2022, 12)])
def test_what_is_accepted_is_what_the_library_can_evaluate(year, functions):
    for dimension in (2, 20):
        for variant in range(1, functions + 1):
            origin = np.zeros((1, dimension))
            try:
                problem = built(f"cec{year}:{variant}", dimension=dimension)
            except ValueError:
                with pytest.raises(Exception, match=r"Error|not available"):
                    getattr(minionpy, f"CEC{year}Functions")(variant, dimension)(origin)
            else:
                assert problem.evaluate(origin)[0] >= problem.optimum


@pytest.mark.parametrize(
    ("name", "dimension", "message"),
    [
        ("cec2017:11", 20, "defined in 10, 30, 50, 100 dimensions, not in 20"),
        ("cec2022:13", 10, "less than or equal to 12"),
        ("cec2019:1", 10, "has 9 variables"),
        ("bbob-mixint:1", 7, "defined in 5, 10, 20, 40, 80, 160 dimensions"),
    ],
)
def test_what_a_suite_lacks_is_refused(name, dimension, message):
    with pytest.raises(ValueError, match=message):
        built(name, dimension=dimension)


def test_the_mixed_integer_sphere_is_solved_to_its_stated_optimum():
    problem = pickle.loads(pickle.dumps(built("bbob-mixint:1", dimension=5, instance=2)))
    assert problem.space.states.tolist() == [2, 4, 8, 16, 0]
    result = metaopt.run({"problem": problem, "optimizer": "de", "budget": {"evaluations": 6000}, "seed": 0})
    assert result.value == pytest.approx(problem.optimum, abs=1e-6)


@pytest.mark.parametrize("before", ["", "import matplotlib.ft2font"])
def test_matplotlib_still_works_beside_a_suite(before):
    code = f"""{before}
import metaopt
metaopt.run({{"problem": "cec2017:1", "optimizer": "de", "budget": {{"evaluations": 9}}}})
import matplotlib.ft2font
assert not hasattr(matplotlib.ft2font, "missing")"""
    subprocess.run([sys.executable, "-c", code], check=True)
