import numpy as np
import pytest

import metaopt
from metaopt import InputError, minimize

SINGLE = ["GA", "DE", "PSO", "CMAES", "ES", "ISRES", "BRKGA", "NelderMead", "PatternSearch", "G3PCX"]
SEVERAL = ["NSGA2", "NSGA3", "MOEAD", "SMSEMOA", "SPEA2", "RVEA", "CTAEA", "MOPSO_CD"]


@pytest.mark.parametrize("name", SINGLE + SEVERAL)
def test_an_algorithm_keeps_our_budget_repeats_with_seed_0_and_prints_nothing(name, capsys):
    config = {"problem": "sphere" if name in SINGLE else "pymoo:zdt1", "optimizer": f"pymoo:{name}", "seed": 0}
    first, second = (metaopt.run(config | {"budget": {"evaluations": 330}}) for _ in range(2))
    assert (first.evaluations, first.top, first.front) == (330, second.top, second.front)
    assert first.feasible and not capsys.readouterr().out


def test_cmaes_survives_nan_and_leaves_a_fixed_variable_alone():
    def objective(x):
        assert x[0] == 2
        return np.nan if x[1] > 0.5 else x[1] ** 2 + x[2] ** 2

    assert minimize(objective, [(2, 2), (-1, 1), (-1, 1)], "pymoo:CMAES", evaluations=600, seed=0).value < 1e-6


def test_options_reach_the_algorithm_and_misspelt_ones_are_refused():
    def evaluations(**entry):
        return metaopt.run(
            {"problem": "sphere", "optimizer": {"name": "pymoo:DE"} | entry, "budget": {"generations": 3}}
        ).evaluations

    assert evaluations(population=12, options={"CR": 0.9}) == 1 + 3 * 12
    with pytest.raises(InputError, match='no option "popsize"; did you mean "pop_size"'):
        evaluations(options={"popsize": 7})
    with pytest.raises(InputError, match='did you mean "NSGA2"'):
        evaluations(name="pymoo:nsga2")
