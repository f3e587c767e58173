"""What an objective returns is read as it was meant, or refused."""

import json

import moocore
import numpy as np
import pytest

import metaopt
from metaopt import AskTell, Folder, InputError, Problem, Space, minimize
from metaopt.cli.main import main
from metaopt.core.pareto import hypervolume

BOX = [(-5, 5)] * 2


@pytest.mark.parametrize("vectorized", [False, True])
def test_constraints_are_called_right_after_their_objective(vectorized):
    last = {}

    def simulate(x):
        last["x"] = x.copy()
        return (x**2).sum(axis=-1)

    limits = {"constraints": lambda _: 2 - last["x"][..., 0], "equalities": lambda _: 0 * last["x"][..., 1]}
    result = minimize(simulate, BOX, "de", **limits, vectorized=vectorized, evaluations=4000, seed=1)
    assert 2 <= result.x[0] < 2.01


def test_a_function_may_return_the_same_array_each_time():
    buffer = np.zeros(2)

    def filled(x):
        buffer[:] = 1 - x
        return buffer

    assert (minimize(sum, BOX, "de", constraints=filled, evaluations=3000, seed=1).x >= 1).all()
    front = minimize(filled, BOX, objectives=2, evaluations=300, seed=1)
    assert [entry["value"] for entry in front.front] == (1 - front.x).tolist()


@pytest.mark.parametrize("kind", ["constraints", "equalities"])
@pytest.mark.parametrize(
    ("limit", "vectorized"),
    [
        (lambda x: x[0] >= 1, False),
        (lambda x: bool(x[0] >= 1), False),
        (lambda x: x >= 1, False),
        (lambda x: [x[0] - 1, x[1] >= 1], False),
        (lambda x: x[0] > 0 and x[1] - 1, False),
        (lambda x: x[:, 0] >= 1, True),
        (lambda x: (x[:, 0] - 1, x[:, 1] >= 1), True),
    ],
)
def test_true_or_false_is_no_constraint(kind, limit, vectorized):
    with pytest.raises(InputError, match=r"True or False.*write 1 - x\[0\]"):
        minimize(lambda x: x.sum(axis=-1), BOX, **{kind: limit}, vectorized=vectorized, evaluations=100, seed=1)


def test_true_or_false_is_no_violation_either():
    class Flagged(Problem):
        space = Space.box(BOX)

        def evaluate(self, values):
            return values[:, 0], values[:, 1] > 0

    with pytest.raises(InputError, match="True or False"):
        metaopt.run({"problem": Flagged()})
    search = AskTell(BOX, constrained=True)
    with pytest.raises(InputError, match="True or False"):
        search.tell(search.ask()[:, 0], search.ask()[:, 1] > 0)


@pytest.mark.parametrize(
    "options",
    [
        {"function": lambda x: np.ma.log(x[:, 0] - 1) ** 2, "vectorized": True},
        {"function": lambda x: np.ma.log(x[0] - 1) ** 2},
        {"function": lambda x: np.ma.log(x[:1] - 1) ** 2},
        {"function": lambda x: (float(x[0] - 1) ** 0.5 - 1) ** 2},
        {"function": lambda x: (x[0] - 2) ** 2, "constraints": lambda x: -np.ma.sqrt(x[:1] - 1)},
    ],
)
def test_masked_and_complex_values_are_failures(options):
    result = minimize(bounds=BOX, optimizer="de", evaluations=1500, seed=1, **options)
    assert result.x[0] == pytest.approx(2, abs=0.01)
    assert result.failed == (result.record.values[:, 0] < 1).sum() > 0


@pytest.mark.parametrize("bounds", [(-1e15, 1e15), (0, 1e30), (-1e300, 5)])
def test_bounds_that_stand_for_no_bounds_are_refused_at_once(bounds):
    with pytest.raises(InputError, match="too wide to resolve"):
        minimize(lambda x: pytest.fail("evaluated"), [bounds])


def test_wide_bounds_give_six_digits_or_say_why_not():
    def found(optimum, *bounds):
        return minimize(lambda x: abs(x[0] - optimum), [bounds], evaluations=5000, seed=1).x[0]

    assert found(2.5, -1e9, 1e9) == pytest.approx(2.5, abs=1e-6)
    assert found(3e11, -1e12, 1e12) == pytest.approx(3e11)
    assert found(3e20, 1e20, 9e20) == pytest.approx(3e20)
    with pytest.raises(InputError, match=r"x0 = 2\.5.* bounds \[-1e\+12, 1e\+12\] allow only steps of 0.0001"):
        found(2.5001, -1e12, 1e12)


@pytest.mark.parametrize(("objectives", "points"), [(3, 50), (5, 100), (7, 150)])
def test_a_hypervolume_is_right_in_any_units(objectives, points):
    front = np.random.default_rng(0).dirichlet(np.ones(objectives), points)
    units = np.logspace(-6, 9, objectives)
    exact = moocore.hypervolume(front, ref=np.full(objectives, 1.1)) * units.prod()
    assert hypervolume(1e3 * units + front * units, 1001.1 * units) == pytest.approx(exact, rel=2e-3)


def test_too_many_objectives_are_refused_before_any_call():
    assert minimize(lambda x: x, [(0, 1)] * 31, objectives=31, evaluations=100, seed=1).value > 0
    with pytest.raises(InputError, match="may have 31 objectives"):
        minimize(lambda x: pytest.fail("evaluated"), BOX, objectives=32)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_infinite_best_value_is_stored(tmp_path, sign):
    search = minimize if sign > 0 else metaopt.maximize
    result = search(lambda x: sign * (-np.inf if x[0] > 4 else 0), BOX, "de", evaluations=200, seed=1, out=tmp_path)
    stored = Folder(tmp_path).result()
    assert result.value == stored.value == stored.top[0]["value"] == -sign * np.inf
    json.loads((tmp_path / "result.json").read_text(), parse_constant=pytest.fail)


def test_an_infinitely_good_point_stays_on_the_front():
    result = minimize(lambda x: (-np.inf, 9) if x[0] > 4 else (x[1], -x[1]), BOX, objectives=2, evaluations=300, seed=1)
    assert result.front[0]["value"] == [-np.inf, 9] and result.value == np.inf


def test_a_run_in_which_every_evaluation_fails_has_failed(tmp_path, capsys):
    (tmp_path / "c.yaml").write_text(
        "{problem: {name: program, command: 'false', variables: {a: [0, 1]}}, budget: {evaluations: 3}}"
    )
    assert main(["run", str(tmp_path / "c.yaml"), "--out", str(tmp_path / "out")]) == 1
    assert "exit status 1" in capsys.readouterr().out


def test_a_whole_default_of_an_operator_takes_a_fraction_too():
    @metaopt.operator
    def repeat(population, context, times=1):
        return population

    assert [repeat(times=0.5).times, type(repeat(times=3).times)] == [0.5, int]
    assert repeat(times={"start": 1, "end": 0}).at(0.25).times == 0.75
