"""Asks and tells in any order, and asynchronous workers."""

import tempfile
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metaopt import AskTell, Folder, InputError, Integer, Real, Space, minimize

SPACES = [Space({"x": Real(-5, 5), "y": Real(-5, 5)}), Space({"x": Integer(-9, 9), "y": Integer(-9, 9)})]
BUDGET = 25
steps = st.one_of(
    st.tuples(st.just("ask"), st.none() | st.integers(1, 9)),
    st.tuples(st.just("tell"), st.lists(st.integers(0, 99), min_size=1, max_size=6)),
    st.tuples(st.sampled_from(["unasked", "restart"]), st.none()),
)


def bowl(point):
    return (point["x"] - 1) ** 2 + point["y"] ** 2


@settings(max_examples=40)
@given(st.sampled_from(SPACES), st.sampled_from(["de", "cma-es", "ga"]), st.lists(steps, max_size=14))
def test_any_order_of_asks_tells_and_restarts_keeps_the_budget_and_the_record_whole(space, optimizer, plan):
    with tempfile.TemporaryDirectory() as out:

        def start():
            return AskTell(space, {"name": optimizer, "population": 6}, evaluations=BUDGET, out=out, resume=True)

        def tell(points):
            search.tell(list(map(bowl, points)), candidates=points)
            told.extend(points)

        search, waiting, told = start(), [], []
        for step, detail in plan:
            if search.done:
                break
            if step == "ask":
                asked = search.ask(detail)
                assert not any(point in told for point in asked)
                waiting += [point for point in asked if point not in waiting]
            elif step == "tell" and waiting:
                tell([waiting.pop(place % len(waiting)) for place in detail[: len(waiting)]])
            elif step == "unasked" and len(told) + len(waiting) < BUDGET:
                point = {"x": len(told) % 9, "y": len(told) // 9}
                if point not in told + waiting:
                    tell([point])
            elif step == "restart":
                search = start()
            assert len(told) + len(waiting) <= BUDGET
        while not search.done:
            tell(search.ask())
        for result in (search.result(), start().result(), Folder(out).result()):
            assert result.evaluations == len(told) == BUDGET
            assert result.evaluated[["x", "y"]].to_dict("records") == told
            assert result.value == min(map(bowl, told))


def test_a_loop_that_ends_after_every_step_takes_the_unbroken_path(tmp_path):
    def start():
        return AskTell(SPACES[0], "cma-es", evaluations=40, seed=3, out=tmp_path, resume=True)

    while not start().done:
        asked = start().ask()
        start().tell(list(map(bowl, asked)))
    assert start().result().solution == minimize(bowl, SPACES[0], "cma-es", evaluations=40, seed=3).solution


def test_named_outputs_are_told_as_dicts():
    search = AskTell(SPACES[0], "de", objectives="f", limits={"g": {"max": 0}}, evaluations=3, seed=1)
    a, b, c = search.ask(5)
    assert search.ask(1) == []
    with pytest.raises(InputError, match='no output "g"'):
        search.tell({"f": 1}, candidates=a)
    search.tell([{"f": 1, "g": 1}, np.nan], candidates=[c, a])
    with pytest.raises(InputError, match="1 candidates are under way"):
        search.tell([])
    search.tell({"f": 2, "g": 0, "note": "ok"}, candidates=b)
    result = search.result()
    assert (result.solution, result.outputs, result.failed) == (b, {"f": 2, "g": 0, "note": "ok"}, 1)


def test_no_worker_waits_for_a_slow_call():
    def simulate(point):
        started = time.time()
        time.sleep(1.5 if point["x"] == 4 else 0.01)
        return {"f": bowl(point), "started": started, "ended": time.time()}

    optimizer = {"name": "de", "population": 5}
    options = {"objectives": "f", "x0": [4, 0], "evaluations": 20, "workers": 2, "seed": 1}
    table = minimize(simulate, SPACES[0], optimizer, asynchronous=True, **options).evaluated
    slow = table[table["x"] == 4].iloc[0]
    assert len(table.drop_duplicates(["x", "y"])) == 20
    assert (table["started"] < slow["ended"]).sum() > 5  # more than its batch


def test_a_noisy_asynchronous_search_still_measures_its_answer():
    rng = np.random.default_rng(0)
    result = minimize(
        lambda point: bowl(point) + rng.normal(), SPACES[0], "de", repeats=5, evaluations=200, asynchronous=True, seed=1
    )
    table = result.evaluated
    repeats = table[table["x"] == result.x["x"]]["value"]
    assert len(table) == 200
    assert result.value == pytest.approx(repeats.iloc[1:].mean())


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_single_run_goes_to_a_cluster(asynchronous):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "processes": False, "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        address = cluster.scheduler_address
        result = minimize(
            lambda point: point["x"] ** 2,
            SPACES[0],
            "de",
            evaluations=20,
            seed=1,
            cluster=address,
            asynchronous=asynchronous,
        )
    assert result.solution == minimize(lambda point: point["x"] ** 2, SPACES[0], "de", evaluations=20, seed=1).solution


def test_a_plain_tell_is_refused_once_it_is_ambiguous():
    search = AskTell(SPACES[0], "de", evaluations=10)
    first, _ = search.ask(2)
    search.tell(1.0, candidates=first)
    with pytest.raises(InputError, match="told already"):
        search.tell([1.0, 2.0])


def test_a_descent_that_has_one_next_point_still_fills_every_request():
    search = AskTell(SPACES[0], {"population": 1, "steps": "quasi-newton"}, evaluations=40, seed=1)
    while not search.done:
        asked = search.ask(8)
        assert len(asked) == 8
        search.tell(list(map(bowl, asked)))


@pytest.mark.parametrize("constrained", [False, True])
def test_told_violations_hold_in_a_search_that_starts_from_them(constrained):
    first = AskTell(SPACES[0], "de", constrained=constrained, evaluations=2)
    first.ask()
    first.tell([1.0, 2.0], violations=[5.0, 0.0])
    assert AskTell(SPACES[0], "de", constrained=constrained, x0=first.result()).result().value == 2
