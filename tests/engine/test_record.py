"""The record: what it holds, the repeats that it answers, and searches that start from it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metaopt
from metaopt import (
    Budget,
    Categorical,
    Evaluations,
    FunctionProblem,
    Integer,
    Permutation,
    Problem,
    Real,
    Scores,
    Search,
    Space,
    minimize,
)
from metaopt.core import catalog
from metaopt.core.recipe import read_optimizer
from metaopt.engine import record as record_module
from metaopt.engine.record import Record
from metaopt.testing.strategies import problems, seeds
from metaopt.testing.trial import Trial, trace

BOX = [(-5, 5)] * 3
OPTIMIZERS = [name for name in catalog.names("recipe") if "variant" not in type(read_optimizer(name)).model_fields]
trials = st.builds(
    Trial,
    st.sampled_from([*OPTIMIZERS, "pymoo:DE"]).map(read_optimizer),
    problems(),
    st.sampled_from([4, 9]),
    st.sampled_from([1, 17, 103]),
    seeds,
)


@settings(max_examples=150)
@given(trials, st.booleans())
def test_the_record_holds_exactly_the_calls_that_were_made_in_order(trial, rowwise):
    trial.problem.rowwise = rowwise
    run = trial.run()
    record = run.result.record
    assert len(record) == run.result.evaluations
    np.testing.assert_array_equal(record.values, run.values)
    np.testing.assert_array_equal(record.scores.objectives, run.value)
    np.testing.assert_array_equal(record.scores.violation, run.violation)


@settings(max_examples=150)
@given(trials, st.sampled_from([0, 1]))
def test_a_search_that_starts_from_a_record_never_pays_for_one_of_its_rows(trial, other_seed):
    first = trial.run().result
    trial.seed += other_seed
    run = trace(trial.search(record=first.record))
    assert set(map(tuple, first.record.values)).isdisjoint(map(tuple, run.values))
    np.testing.assert_array_equal(run.result.record.values, np.vstack([first.record.values, run.values]))
    if first.top:
        sign = trial.problem.signs[0]
        assert run.result.value * sign <= first.value * sign


def test_a_point_from_outside_keeps_its_exact_values():
    space = Space({"width": Real(0.1, 49.7), "rate": Real(1e-5, 3, log=True)})
    values = np.array([[20.0, 0.01], [np.nextafter(20.0, 21), 0.01], [0.3, 1.0]])
    record = Evaluations(space, values, Scores(np.array([2.0, -1.0, 3.0])))
    seen = []
    problem = FunctionProblem(lambda v: seen.append(v) or 0.0, space)
    result = Search(problem, "de", Budget(evaluations=60), 1, record=record, points=np.array([[7.7, 0.3]])).run()
    assert seen[0] == {"width": 7.7, "rate": 0.3}
    assert (result.value, result.solution) == (-1, {"width": np.nextafter(20.0, 21), "rate": 0.01})
    assert result.evaluations == len(seen) == 60


@pytest.mark.parametrize("optimizer", ["auto", "random-search", "ga", "de", "sa", "cma-es", "pymoo:GA"])
def test_no_combination_is_evaluated_twice(optimizer):
    calls = []
    space = Space({"teeth": Integer(-1, 2), "order": Permutation("abc")})

    def cost(v):
        calls.append((v["teeth"], *v["order"]))
        return v["teeth"] + v["order"].index("c")

    result = minimize(cost, space, optimizer, evaluations=3000, seed=2)
    assert len(calls) == len(set(calls)) == result.evaluations <= 24
    assert (result.value, result.stopped_by) == (-1, "exhausted" if len(calls) == 24 else "stalled")


def test_repeats_leave_the_whole_budget_for_new_candidates():
    calls = []
    space = Space({f"x{index}": Integer(0, 1000) for index in range(2)})
    minimize(lambda v: calls.append(tuple(v.values())) or sum(v.values()), space, "ga", evaluations=900, seed=1)
    assert len(calls) == len(set(calls)) == 900


def test_a_noisy_objective_is_never_answered_from_the_record():
    calls = []
    minimize(lambda v: calls.append(v) or v["n"], Space({"n": Integer(0, 3)}), repeats=5, evaluations=200, seed=1)
    assert len(calls) == 200


def test_an_operator_that_insists_on_a_known_candidate_stalls():
    @metaopt.operator
    def insist(population, context):
        while True:
            context.evaluate(population.spawn(population.genes))

    space = Space({"n": Integer(0, 10**6)})
    assert minimize(lambda v: v["n"], space, {"steps": [insist]}, evaluations=100).stopped_by == "stalled"


def test_an_operator_reads_the_record_with_its_constraint_columns():
    seen = []

    @metaopt.operator
    def read(population, context):
        seen.append((context.record(), context.record(latest=3), context.decode))
        return population

    recipe = {"population": 5, "steps": [{"name": "keep-better", "steps": "mutation"}, read]}
    metaopt.maximize(sum, BOX, recipe, constraints=lambda x: x[:2], equalities=lambda x: x[2], generations=2)
    whole, latest, decode = seen[-1]
    x = decode(whole.genes)
    assert len(whole) == 15 and np.array_equal(latest.genes, whole.genes[-3:])
    assert whole.cost == pytest.approx(-x.sum(axis=1))
    assert np.array_equal(whole.constraints, x[:, :2]) and np.array_equal(whole.equalities, x[:, 2:])


def test_an_operator_may_use_its_array_again():
    @metaopt.operator
    def probe(population, context):
        genes = np.empty((1, 3))
        for _ in range(20):
            genes[:] = context.rng.random(3)
            context.evaluate(population.spawn(genes))
        return population

    result = minimize(sum, BOX, {"population": 1, "steps": [probe]}, evaluations=100, seed=1)
    assert result.value == sum(result.x)
    assert result.record.scores.objectives.tolist() == list(map(sum, result.record.values))


class Beam(Problem):
    space = Space({"width": Real(1, 2), "value": Categorical(["=1+1", "b"])})

    def evaluate(self, values):
        is_meshed = values[:, 0] < 1.5
        outputs = {"mass": values[:, 0] * 2, "mesh": np.where(is_meshed, "fine", "none")}
        return Scores(
            np.where(is_meshed, values[:, 0], np.nan), outputs=outputs, errors=np.where(is_meshed, "", "no mesh")
        )


def test_the_table_has_the_users_names_outputs_and_causes():
    result = Search(Beam(), "de", Budget(evaluations=120), seed=1).run()
    table = result.evaluated
    assert list(table) == ["width", "value", "mass", "mesh", "value_", "feasible", "seconds", "error"]
    assert table["mass"].tolist() == (2 * table["width"]).tolist()
    assert table["feasible"].tolist() == (table["width"] < 1.5).tolist() == (table["error"] == "").tolist()
    assert result.failed == (table["mesh"] == "none").sum() > 0
    assert "The first cause: no mesh" in " ".join(result.notes)


def test_a_long_record_keeps_the_latest_and_says_so(monkeypatch):
    monkeypatch.setattr(record_module, "MOST_NUMBERS", 1000)
    seen = []
    result = minimize(lambda x: seen.append(x) or x.sum(), BOX, "de", evaluations=777, seed=1)
    np.testing.assert_array_equal(result.record.values, seen[-200:])
    assert "The record keeps only the latest 200 evaluations." in result.notes


@given(st.lists(st.tuples(st.integers(1, 40), st.booleans(), st.booleans()), min_size=1, max_size=12))
def test_the_rings_hold_the_latest_rows_whatever_the_batches(batches):
    space = Space.box([(0, 1)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(record_module, "MOST_NUMBERS", 150)
        record, texts = Record(FunctionProblem(sum, space), space, expected_rows=20), []
        for rows, has_text, is_restored in batches:
            numbers = np.arange(record.count, record.count + rows, dtype=float)
            texts += [str(number) if has_text else "" for number in numbers]
            record.add(numbers[:, None], Scores(numbers, errors=texts[-rows:] if has_text else None))
            if is_restored:
                record.restore(record.snapshot())
        kept = record.kept()
        genes, scores = record.rows(kept)
    assert kept.stop == len(texts) and min(len(texts), 150 // 4) <= len(kept) <= 150 // 3
    assert genes.ravel().tolist() == scores.objectives.tolist() == list(kept)
    assert ([""] * len(kept) if scores.errors is None else list(scores.errors)) == texts[kept.start :]
