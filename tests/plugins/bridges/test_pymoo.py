# ruff: noqa: NPY002
import warnings
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
from pymoo.core.sampling import Sampling
from pymoo.problems import get_problem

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


@pytest.mark.parametrize("name", ["DNSGA2", "NSGA2"])  # the first evaluates within its own step
def test_the_objective_keeps_its_generators_prints_and_warnings(name, capsys):
    unseeded = []
    from_global = []

    def objective(x):
        unseeded.append(np.random.default_rng().random())
        from_global.append(np.random.random())
        print("called")
        warnings.warn("mine", stacklevel=1)
        return x[0], 1 - x[0] + x[1]

    np.random.seed(5)
    with pytest.warns(match="mine") as warned:
        for _ in range(2):
            minimize(objective, [(0, 1)] * 2, f"pymoo:{name}", objectives=2, evaluations=250, seed=1)
    assert len(set(unseeded)) == len(warned) == capsys.readouterr().out.count("called") == 500
    assert from_global == np.random.RandomState(5).random(500).tolist()


def test_another_thread_neither_disturbs_cmaes_nor_is_disturbed():
    def search():
        return minimize(lambda x: (x**2).sum(), [(-1, 2)] * 3, "pymoo:CMAES", evaluations=400, seed=2).value

    alone = search()
    np.random.seed(5)
    draws = []
    with ThreadPoolExecutor(2) as threads:
        searches = [threads.submit(search) for _ in range(2)]
        while wait(searches, timeout=0.001).not_done:
            draws.append(np.random.random())
    assert [each.result() for each in searches] == [alone, alone]
    assert draws and draws == np.random.RandomState(5).random(len(draws)).tolist()


def test_a_users_pymoo_operator_that_draws_from_the_global_generator_is_repeatable():
    class Anywhere(Sampling):
        def _do(self, problem, count, **_):
            return np.random.random((count, problem.n_var))

    def search():
        optimizer = {"name": "pymoo:GA", "options": {"sampling": Anywhere()}}
        return minimize(sum, [(0, 1)] * 3, optimizer, evaluations=150, seed=1).value

    np.random.seed(5)
    assert search() == search()
    assert np.random.random() == np.random.RandomState(5).random()


@pytest.mark.parametrize("name", ["GA", "CMAES", "PatternSearch"])
def test_a_seed_takes_the_path_on_which_stored_checkpoints_replay(name):
    # Found with release 0.1.0. The last two draw from the global generator and from unseeded ones.
    released = {"GA": 0.06338514811729959, "CMAES": 3.850193555292646e-05, "PatternSearch": 2.745471076035687e-10}[name]
    found = minimize(lambda x: ((x - 0.3) ** 2).sum(), [(0, 1)] * 4, f"pymoo:{name}", evaluations=230, seed=3)
    assert found.value == pytest.approx(released, rel=1e-6, abs=0)


def test_an_algorithm_sees_each_constraint_and_equality():
    seen = []
    optimizer = {"name": "pymoo:GA", "options": {"callback": lambda algorithm: seen.append(algorithm.pop)}}
    metaopt.run({"problem": "pymoo:g5", "optimizer": optimizer, "budget": {"evaluations": 250}, "seed": 1})
    original = get_problem("g5")
    genes, *columns = seen[-1].get("X", "G", "H")
    _, *true_columns = original.evaluate(original.xl + genes * (original.xu - original.xl))
    for found, true in zip(columns, true_columns, strict=True):
        assert found == pytest.approx(true)
