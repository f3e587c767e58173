"""The engine's promises, and the faults that users report in other frameworks."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest

import metaopt
from metaopt import AskTell, Categorical, InputError, Integer, Real, Space, maximize, minimize

BOX = [(-5, 5)] * 4
OPTIMIZERS = [
    "auto",
    "alo",
    "bas-mpe",
    "de",
    "l-shade",
    "pso",
    "ga",
    "cma-es",
    "sa",
    "pymoo:DE",
    "pymoo:CMAES",
    "pymoo:PatternSearch",
]
each_optimizer = pytest.mark.parametrize("optimizer", OPTIMIZERS)


def sphere(x):
    return float(((x - 1) ** 2).sum())


def trace(function, bounds=BOX, search=minimize, **options):
    seen = []
    result = search(lambda x: (seen.append(x), function(x))[1], bounds, **{"evaluations": 300, "seed": 0} | options)
    return result, seen


@each_optimizer
def test_a_constant_objective_gives_the_same_trace_twice_and_the_global_generator_is_not_read(optimizer):
    traces = []
    for global_seed in (1, 2):
        np.random.seed(global_seed)  # noqa: NPY002
        traces.append(trace(lambda x: 0.0, optimizer=optimizer)[1])
        assert np.random.random() == np.random.RandomState(global_seed).random()  # noqa: NPY002
    assert np.array_equal(*traces)


@each_optimizer
def test_103_evaluations_are_103_and_the_answer_is_the_best_of_them(optimizer):
    sized = {"name": optimizer} | ({} if optimizer in ("pymoo:CMAES", "pymoo:PatternSearch") else {"population": 20})
    result, seen = trace(sphere, optimizer=sized, evaluations=103)
    assert len(seen) == result.evaluations == 103
    assert result.value == min(map(sphere, seen)) == sphere(result.x)


@each_optimizer
def test_maximising_f_traces_like_minimising_minus_f(optimizer):
    highest, up = trace(lambda x: -sphere(x), search=maximize, optimizer=optimizer)
    lowest, down = trace(sphere, optimizer=optimizer)
    assert np.array_equal(up, down)
    assert highest.value == -lowest.value


@each_optimizer
def test_integers_are_integers_a_fixed_one_stays_and_nan_never_spreads(optimizer):
    space = Space({"one": Integer(1, 1), "n": Integer(-3, 30), "x": Real(0, 1), "c": Categorical("ab")})
    result, seen = trace(lambda v: np.nan if v["x"] > 0.5 else v["n"] ** 2 + v["x"], space, optimizer=optimizer)
    assert all(v["one"] == 1 and type(v["n"]) is int and 0 <= v["x"] <= 1 for v in [*seen, result.solution])
    assert result.failed == sum(v["x"] > 0.5 for v in seen) > 0
    assert result.x["x"] <= 0.5


@pytest.mark.parametrize("optimizer", ["alo", "bas-mpe", "de", "pso", "ga", "cma-es"])
def test_moving_and_scaling_the_box_changes_nothing_but_rounding(optimizer):
    _, near = trace(sphere, optimizer=optimizer)
    _, far = trace(lambda x: sphere((x - 1000) / 20), [(900, 1100)] * 4, optimizer=optimizer)
    assert (np.array(far) - 1000) / 20 == pytest.approx(np.array(near), abs=1e-9)


def test_particles_with_inertia_2_stay_inside():
    _, seen = trace(sphere, optimizer={"name": "pso", "inertia": 2}, evaluations=5000)
    assert np.abs(seen).max() <= 5


def test_an_omitted_seed_is_drawn_and_recorded():
    first, other = (minimize(sphere, BOX, "de", evaluations=200) for _ in range(2))
    assert first.seed != other.seed
    assert minimize(sphere, BOX, "de", evaluations=200, seed=first.seed).value == first.value


def test_one_seed_gives_one_result_under_any_hash_seed():
    problem = {"name": "mpe", "network": "child"}
    config = {"problem": problem, "optimizer": "bas-mpe", "seed": 0, "top": 5, "budget": {"evaluations": 500}}
    code = f"import metaopt; print(metaopt.run({config}).top)"
    outputs = {
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


def test_each_limit_of_a_budget_ends_a_run():
    assert minimize(sphere, BOX, "de", generations=7, evaluations=10**6, seed=0).evaluations == 50 * 8
    reached = minimize(sphere, BOX, "de", target=0.5, seed=0)
    assert (reached.stopped_by, reached.value <= 0.5 < reached.history[-2].value) == ("target", True)
    assert "the budget is 4,000 evaluations" in reached.notes[0]
    assert maximize(lambda x: -sphere(x), BOX, "de", target=-0.5, seed=0).evaluations == reached.evaluations
    timed = minimize(lambda x: time.sleep(0.02) or 0, BOX, "de", seconds=0.05)
    assert timed.stopped_by == "seconds"
    assert timed.evaluations < 50  # even in the middle of the first batch


def test_a_search_that_proposes_nothing_new_stops_and_says_so():
    result = minimize(sphere, BOX, {"population": 5, "steps": ["elite"]}, evaluations=100)
    assert (result.stopped_by, result.evaluations) == ("stalled", 5)
    assert minimize(sphere, [(2, 2)], evaluations=100).stopped_by == "exhausted"


def test_the_top_are_distinct_and_in_order():
    space = Space({"a": Integer(0, 3), "b": Categorical([0, 10])})
    result = minimize(lambda v: v["a"] + v["b"], space, "random-search", evaluations=500, top=5, seed=0)
    assert [entry["value"] for entry in result.top] == [0, 1, 2, 3, 10]


@pytest.mark.parametrize("options", [{"constraints": lambda x: 1.0}, {"constraints": lambda x: np.nan}])
def test_an_infeasible_best_is_no_answer(options):
    result = minimize(sphere, BOX, evaluations=200, **options)
    assert (result.feasible, result.value, result.solution, result.x, result.top) == (False, None, None, None, [])


def test_constraints_and_equalities_find_the_known_optimum():
    on_line = minimize(
        lambda x: x @ x, BOX, equalities=lambda x: x.sum() - 2, constraints=lambda x: 1 - x[0], evaluations=8000, seed=0
    )
    assert on_line.x == pytest.approx([1, 1 / 3, 1 / 3, 1 / 3], abs=0.01)


def test_a_noisy_value_is_a_mean_of_fresh_repeats():
    noise = np.random.default_rng(0)
    result, seen = trace(lambda x: sphere(x) + noise.normal(), repeats=25, evaluations=3000)
    assert len(seen) == 3000
    assert sum(np.array_equal(x, result.x) for x in seen) >= 25
    assert result.value == pytest.approx(sphere(result.x), abs=0.7)  # the luckiest single value is near -3.5


def test_a_front_and_its_hypervolume_worked_by_hand():
    points = {"a": (0, 10), "b": (4, 4), "c": (10, 0), "dominated": (5, 5)}
    result = minimize(
        lambda v: points[v["p"]], Space({"p": Categorical(points)}), objectives=2, evaluations=200, seed=0
    )
    assert [entry["solution"]["p"] for entry in result.front] == ["a", "b", "c"]
    assert result.details["reference_point"] == [11, 11]
    assert result.value == 4 * 1 + 6 * 7 + 1 * 11


@pytest.mark.parametrize("optimizer", ["de", "cma-es", "alo", "pymoo:GA"])
def test_a_recipe_that_cannot_serve_is_refused_before_any_evaluation(optimizer):
    with pytest.raises(InputError, match=r"cannot serve this problem: .* one objective"):
        minimize(lambda x: pytest.fail("evaluated"), BOX, optimizer, objectives=2)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda x: None, {}, "returned None"),
        (lambda x: "low", {}, "must return numbers"),
        (lambda x: x[:2], {}, "declare the number of objectives"),
        (lambda x: x.sum(), {"vectorized": True}, "one per row"),
        (sphere, {"optimizer": {"name": "de", "population": 10**9}}, "too large"),
        (sphere, {"direction": "maximise"}, 'did you mean "maximize"'),
        (sphere, {"evaluation": 100}, 'did you mean "evaluations"'),
    ],
)
def test_mistakes_in_a_call_are_named(function, options, message):
    with pytest.raises(InputError, match=message):
        minimize(function, BOX, **options)


def test_an_objective_may_overwrite_its_argument():
    def rude(x):
        value = sphere(x)
        x[:] = 99
        return value

    assert np.array_equal(minimize(rude, BOX, "de", evaluations=300, seed=0).x, trace(sphere, optimizer="de")[0].x)


def test_vectorised_functions_get_columns_by_name():
    space = Space({"n": Integer(0, 9), "c": Categorical(["up", "down"])})
    result = maximize(lambda v: v["n"] * (v["c"] == "up"), space, vectorized=True, evaluations=300, seed=0)
    assert result.x == {"n": 9, "c": "up"}


def test_a_callback_sees_every_generation_and_may_stop():
    seen = []
    result = minimize(sphere, BOX, "de", seed=0, callback=lambda status: seen.append(status) or status.generation == 3)
    assert [(status.generation, status.evaluations) for status in seen] == [(1, 100), (2, 150), (3, 200)]
    assert (result.stopped_by, result.value) == ("callback", seen[-1].value)


def test_ctrl_c_carries_the_best_so_far():
    def interrupt(status):
        raise KeyboardInterrupt

    with pytest.raises(metaopt.Interrupted) as raised:
        minimize(sphere, BOX, "de", seed=0, callback=interrupt)
    assert raised.value.result.value == minimize(sphere, BOX, "de", seed=0, generations=1).value


def test_two_workers_equal_one_with_a_lambda_and_evaluate_a_warm_start_too(tmp_path):
    optimizer = {"name": "de", "start": {"name": "warm-start", "points": [[1, 1, 1, 2]]}}

    def objective(x):
        with (tmp_path / str(os.getpid())).open("a") as log:
            print(x.round(9).tolist(), file=log)
        return ((x - 1) ** 2).sum()

    two = minimize(lambda x: objective(x), BOX, optimizer, evaluations=203, seed=0, top=4, workers=2)
    assert not (tmp_path / str(os.getpid())).exists()
    logged = "".join(log.read_text() for log in tmp_path.iterdir()).splitlines()
    assert len(logged) == 203 and "[1.0, 1.0, 1.0, 2.0]" in logged
    assert two.top == minimize(objective, BOX, optimizer, evaluations=203, seed=0, top=4).top


@pytest.mark.parametrize("optimizer", ["auto", "bas-mpe", "pymoo:DE"])
def test_ask_and_tell_take_the_path_of_minimize(optimizer):
    search, asked = AskTell(BOX, optimizer, evaluations=300, seed=0), []
    while not search.done:
        asked += list(candidates := search.ask())
        search.tell([sphere(x) for x in candidates])
    result, seen = trace(sphere, optimizer=optimizer)
    assert np.array_equal(asked, seen)
    assert np.array_equal(search.result().x, result.x)


def test_a_wrong_tell_loses_nothing_and_a_search_can_be_left_early():
    search = AskTell(Space({"n": Integer(0, 99)}), "de", direction="maximize", seed=0)
    values = [candidate["n"] for candidate in search.ask()]
    with pytest.raises(InputError, match=f"{len(values)} candidates were asked"):
        search.tell(values[1:])
    search.tell(values)
    assert (search.result().value, search.result().stopped_by) == (max(values), "closed")


def test_the_history_stays_bounded_and_keeps_its_end():
    calls = iter(range(10**6))
    result = minimize(lambda x: -next(calls), BOX, {"name": "random-search", "population": 1}, evaluations=6000)
    assert len(result.history) <= 2000
    assert (result.history[0].evaluations, result.history[-1].value) == (1, -5999)


def test_evaluations_are_credited_to_the_operator_that_moved():
    recipe = {
        "population": 10,
        "start": "latin-hypercube",
        "steps": [{"name": "keep-better", "steps": "mutation"}, "detection"],
    }
    spent = {name: own["evaluations"] for name, own in minimize(sphere, BOX, recipe, generations=3).operators.items()}
    assert spent == {"latin-hypercube": 10, "keep-better": 0, "mutation": 30, "detection": 30}
