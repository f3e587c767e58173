"""What every operator and recipe must keep. Each docstring says how to mend a failure."""

import pickle
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any
from unittest import mock

import numpy as np
from hypothesis import reject

from metaopt.core.population import Population
from metaopt.core.problem import score
from metaopt.core.space import Space, Values
from metaopt.core.variables import Real
from metaopt.engine.engine import Engine
from metaopt.engine.observer import Observer
from metaopt.storage.arrays import OpaqueState, pack_arrays, unpack_arrays
from metaopt.testing.strategies import Landscape, RandomNetwork
from metaopt.testing.trial import InputChanged, Trace, Trial, trace


def input_unchanged(trial: Trial) -> None:
    """Copy an array before writing to it, and return `population.moved(genes)` or `population.remember(...)`."""
    error = _error_of(trial)
    assert not isinstance(error, InputChanged), f"it changed `{error}` of the population that it was given"
    assert "read-only" not in str(error), "it wrote into the genes of the population that it was given"


def finite_genes(trial: Trial) -> None:
    """Guard divisions: a population may have no spread, and costs may be equal or infinite."""
    assert "genes must be finite" not in str(_error_of(trial)), "it made genes that are NaN or infinite"


def one_individual(trial: Trial) -> None:
    """Draw partners with replacement, or return the population as it is when it is too small."""
    replace(trial, population=1).run()


def one_variable(trial: Trial) -> None:
    """Make cuts and pairs of columns work on one, or name the need in `refusal`."""
    if isinstance(trial.source, Landscape):
        name, variable = next(iter(trial.source.space.variables.items()))
        replace(trial, source=replace(trial.source, space=Space({name: variable}))).run()
    else:
        replace(trial, source=RandomNetwork([2], [[0]], [np.array([0.3, 0.7])], {}, directed=True)).run()


def evidence_kept(trial: Trial) -> None:
    """Make individuals only with `moved` and `spawn`, and score them only with `context.evaluate`."""
    assert_in_space(trial.problem.space, trial.run().values)


def budget_exact(trial: Trial) -> None:
    """Score only with `context.evaluate`, pay for other work with `context.charge`, and catch no BaseException."""
    with mock.patch.object(trial.problem, "evaluate", wraps=trial.problem.evaluate) as objective:
        result = trial.run().result
    scored = sum(len(call.args[0]) for call in objective.call_args_list)
    assert scored == result.evaluations, f"the objective scored {scored} rows, not {result.evaluations}"
    assert result.evaluations + result.work <= trial.evaluations + 1e-9, "it overran the budget"
    if result.stopped_by == "evaluations" and not result.work:
        assert result.evaluations == trial.evaluations, "it left part of the budget unspent"


def best_reported(trial: Trial) -> None:
    """Do not write into the arrays of `context.best`, or of a population that `context.evaluate` returned."""
    run = trial.run()
    result = run.result
    problem = trial.problem
    cost = (run.value * problem.signs).reshape(len(run.value), problem.objectives)
    is_failed = np.isnan(cost).any(axis=1)
    feasible = cost[(run.violation == 0) & ~is_failed]
    assert result.failed == is_failed.sum(), "NaN was miscounted"
    assert result.feasible == bool(len(feasible)), "feasibility was misreported"
    if not len(feasible):
        return
    entries = result.front or result.top
    again = score(problem, np.array([problem.space.row(entry["solution"]) for entry in entries]))
    is_same = again.objectives.tolist() == [entry["value"] for entry in entries]
    assert is_same, "a reported value differs on evaluating it again"
    assert not again.violation.any(), "an infeasible solution was reported"
    undominated = {tuple(row) for row in feasible if not ((feasible <= row).all(1) & (feasible < row).any(1)).any()}
    reported = np.reshape(again.objectives * problem.signs, (len(entries), -1))[: None if result.front else 1]
    assert set(map(tuple, reported)) == undominated, "the reported best is not the best that was evaluated"


def global_random_untouched(trial: Trial) -> None:
    """Draw from `context.rng`, and never from `numpy.random`'s functions or the module `random`."""
    with guarding_global_random():
        trial.run()


def resumable(trial: Trial) -> None:
    """Keep all that outlasts a step in `context.state`, and nothing on the operator, its class or its module."""
    search = trial.search()
    saver = _Saver(search.engine)
    whole = trace(search, [saver])
    for snapshot in saver.snapshots[-1:]:
        resumed = trial.search()
        resumed.engine.restore(unpack_arrays(snapshot))
        rest = trace(resumed)
        is_same = np.array_equal(rest.values, whole.values[len(whole.values) - len(rest.values) :])
        assert is_same and _outcome(rest) == _outcome(whole), "a resumed run took another path"


class _Saver(Observer):
    """Takes snapshots after the first generations."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.snapshots: list[bytes] = []

    def generation_ended(self, population: Population) -> None:
        if len(self.snapshots) < 3:
            with suppress(OpaqueState):  # such state is rebuilt by a replay, which needs only `repeatable`
                self.snapshots.append(pack_arrays(self.engine.snapshot()))


def repeatable(trial: Trial) -> None:
    """Draw only from `context.rng`, and let nothing depend on the clock, on a set's order or on an earlier run."""
    assert np.array_equal(trial.run().values, trial.run().values), "two runs with one seed took different paths"


def direction_and_scale_free(trial: Trial) -> None:
    """Work on `genes`, `cost` and `violation` alone; the engine has already taken out direction and bounds."""
    if not isinstance(trial.source, Landscape):
        reject()
    space = trial.source.space
    values = trial.run().values
    assert np.array_equal(trial.run(replace(trial.source, sign=-1)).values, values), "maximising -f took another path"
    boxes = {
        name: v for name, v in space.variables.items() if isinstance(v, Real) and not v.log and name not in space.fixed
    }
    # By a power of two, so that not even rounding differs.
    larger = Space(space.variables | {name: Real(4 * v.low, 4 * v.high) for name, v in boxes.items()}, space.fixed)
    scaled = trial.run(replace(trial.source, space=larger)).values
    assert np.array_equal(larger.encode(scaled), space.encode(values)), "a larger box gave another path"


SEARCH_CHECKS: list[Callable[[Any], None]] = [
    input_unchanged, finite_genes, global_random_untouched, one_individual, one_variable, evidence_kept, budget_exact,
    best_reported, repeatable, resumable, direction_and_scale_free,
]  # fmt: skip


def assert_in_space(space: Space, values: Values) -> None:
    for row in values:
        try:
            is_inside = np.array_equal(space.row(space.solution(row)), row)
        except ValueError, IndexError:
            is_inside = False
        assert is_inside, f"{row.tolist()} lies outside the space, or changes a fixed variable"


@contextmanager
def guarding_global_random() -> Iterator[None]:
    def states() -> bytes:
        return pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002

    before = states()
    yield
    assert states() == before, "it used a global random generator"


def _error_of(trial: Trial) -> Exception | None:
    """The errors that a check looks for; any other is left to a later check."""
    try:
        trial.run()
    except (ValueError, InputChanged) as error:
        return error
    return None


def _outcome(run: Trace) -> tuple[Any, ...]:
    return run.result.top, run.result.front, run.result.evaluations, run.result.generations
