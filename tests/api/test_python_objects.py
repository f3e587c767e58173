"""Functions, operators and problems that were made in Python are told apart, and taken as people pass them."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import metaopt
from metaopt import AskTell, Categorical, FunctionProblem, InputError, Problem, Space, minimize
from metaopt.cli.main import main

BOX = [(-5, 5)] * 3


def distance(centre, x):
    return np.abs(x - centre).sum()


class Model(Problem):
    def __init__(self, centre):
        self.space, self.centre, self.calls = Space.box(BOX), centre, 0

    def loss(self, x):
        self.calls += 1
        return distance(self.centre, x)

    def evaluate(self, values):
        return np.array([self.loss(x) for x in values])


PROBLEMS = {
    "closure": lambda data: FunctionProblem(lambda x: distance(data, x), BOX),
    "partial": lambda data: FunctionProblem(partial(distance, data), BOX),
    "method": lambda data: FunctionProblem(Model(data).loss, BOX),
    "option": lambda data: FunctionProblem(sum, BOX, equalities=max, tolerance=np.mean(data)),
    "class": Model,
}


@pytest.mark.parametrize("data", [2.0, np.full(3, 2.0)], ids=["number", "array"])
@pytest.mark.parametrize("kind", PROBLEMS)
def test_resuming_with_other_data_is_refused(tmp_path, kind, data):
    def resume(problem):
        return metaopt.run({"problem": problem, "budget": {"evaluations": 100}}, out=tmp_path, resume=True).value

    assert resume(used := PROBLEMS[kind](data)) == resume(used) == resume(PROBLEMS[kind](data))
    with pytest.raises(InputError, match="problem has changed"):
        resume(PROBLEMS[kind](data + 1))


def test_resuming_in_another_direction_is_refused(tmp_path, monkeypatch):
    config = {"problem": Model(1), "budget": {"evaluations": 100}}
    metaopt.run(config, out=tmp_path)
    monkeypatch.setattr(Model, "direction", "maximize")
    with pytest.raises(InputError, match="problem has changed"):
        metaopt.run(config, out=tmp_path, resume=True)


def test_a_fingerprint_is_the_same_in_another_process(tmp_path):
    (tmp_path / "script.py").write_text(
        "import metaopt, numpy as np\nscale, calls, rng = np.ones(3), 0, np.random.default_rng()\n"
        "@metaopt.operator\ndef stay(population, context): return population\n"
        "def f(x):\n    global calls\n    calls += 1\n    return scale @ x + ('a' in {'a', 'b'}) + 0 * rng.random()\n"
        "print(metaopt.minimize(f, [(0, 1)] * 3, {'steps': [stay, 'mutation']}, out='out', resume=True).value)"
    )
    first, second = (subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path) for _ in range(2))
    assert first == second


def test_operators_of_one_name_are_not_pooled(tmp_path):
    def recipe(sigma):
        @metaopt.operator
        def mutation(population, context, factor: float = 0):
            return population.moved(population.genes + factor * context.rng.normal(0, sigma, population.genes.shape))

        return {"steps": {"name": "keep-better", "steps": {"name": mutation, "factor": 1}}}

    study = {"problems": {"name": Model(1), "label": "mine"}, "budget": {"evaluations": 2000}, "seeds": 8}
    found = metaopt.compare(study | {"optimizers": [recipe(sigma) | {"label": sigma} for sigma in (0.02, 3)]})
    assert (found.winner, set(found.runs.problem)) == ("0.02", {"mine"})
    minimize(sum, BOX, recipe(0.1), evaluations=100, out=tmp_path)
    assert main(["run", str(tmp_path / "config.yaml")]) == 2  # and not the built-in mutation


def test_a_finished_run_gives_back_the_spaces_own_labels(tmp_path):
    space = Space({"pair": Categorical([(1, 2), (3, 4)]), "f": Categorical([np.sin, np.cos])})
    first, again = (minimize(lambda v: v["f"](v["pair"][0]), space, out=tmp_path, resume=True).x for _ in range(2))
    assert first == again == {"pair": (3, 4), "f": np.cos}


def test_a_set_of_labels_has_one_order():
    assert Categorical({"dddd", "a", "ccc", "bb"}).values == ("a", "bb", "ccc", "dddd")


def test_a_numpy_truth_ends_a_run():
    assert minimize(sum, BOX, "de", callback=lambda status: status.population.cost.min() < 0).stopped_by == "callback"


def test_directions_and_a_reference_point():
    options = {"direction": ("minimize", "maximize"), "reference": (2, -1), "evaluations": 2000, "seed": 1}
    assert minimize(lambda x: (x[0], x[0]), [(0, 1)], **options).value == pytest.approx(3.5, abs=0.01)


def test_tell_takes_a_column_per_constraint():
    search = AskTell(BOX, "de", constrained=True, evaluations=3000, seed=1)
    while not search.done:
        search.tell((x := search.ask()).sum(axis=1), [1, 2] - x[:, :2])
    assert search.result().x == pytest.approx([1, 2, -5], abs=0.05)


def test_failed_repeats_of_a_noisy_objective_do_not_cost_its_answer():
    rng = np.random.default_rng(0)
    result = minimize(lambda x: distance(1, x) + rng.choice([-0.01, 0.01, np.nan]), BOX, repeats=20, seed=1)
    assert result.value == pytest.approx(distance(1, result.x), abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"optimizer": {"name": "keep-better", "steps": "mutation"}}, "is an operator"),
        ({"optimizer": {"name": "pymoo:CMAES", "options": {"x0": [1, 1, 1]}}}, "x0 cannot hold points"),
        ({"repeats": 5, "target": 0}, "by luck"),
        ({"workers": -1}, "whole number from 1"),
        ({"population": 20}, "belongs to the optimizer"),
        ({"constraints": "x[0] < 1"}, "as a function"),
        ({"vectorized": True, "constraints": lambda x: [x[:, 0], x[:, 1]]}, "one row per candidate"),
    ],
)
def test_a_slip_gets_a_message(options, message):
    with pytest.raises(InputError, match=message):
        minimize(lambda x: x.sum(axis=-1), BOX, **options)


def test_an_objective_that_exits_fails_the_command(tmp_path, capsys):
    (tmp_path / "f.py").write_text("def f(v): raise SystemExit(0)")
    (tmp_path / "c.yaml").write_text("problem: {name: function, function: 'f.py:f', variables: {a: [0, 1]}}")
    assert main(["run", str(tmp_path / "c.yaml"), "--out", str(tmp_path / "out")]) == 1
    assert "raised SystemExit(0)" in capsys.readouterr().err
