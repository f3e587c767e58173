"""What every problem must keep. Each docstring says how to mend a failure."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.problem import Problem, ProblemSpec, score
from metaopt.core.space import Values
from metaopt.testing.search_checks import assert_in_space, guarding_global_random


@dataclass(repr=False)
class Batch:
    """Some random rows for a problem."""

    spec: ProblemSpec
    rows: int
    seed: int

    def __repr__(self) -> str:
        return f"{self.spec.name}, {self.rows} rows, seed {self.seed}"

    def built(self, spec: ProblemSpec | None = None) -> tuple[Problem, Values]:
        problem = (spec or self.spec).build(np.random.default_rng(self.seed))
        _ = problem.signs  # which checks the direction
        return problem, problem.space.decode(self.genes(problem))

    def genes(self, problem: Problem) -> Floats:
        return np.random.default_rng(self.seed).uniform(-0.05, 1.05, (self.rows, problem.space.dimension)).clip(0, 1)


def input_unchanged(batch: Batch) -> None:
    """Copy `values` before writing to it."""
    problem, values = batch.built()
    score(problem, given := values.copy())
    assert np.array_equal(given, values), "evaluate changed the values that it was given"


def global_random_untouched(batch: Batch) -> None:
    """Draw from the `rng` that `build` is given, and never from `numpy.random`'s functions or the module `random`."""
    with guarding_global_random():
        score(*batch.built())


def repeatable(batch: Batch) -> None:
    """Let `build` depend only on the fields and `rng`, and `evaluate` on no state; if it is noisy, set `repeats`."""
    problem, values = batch.built()
    if problem.repeats == 1:
        first = _scores(problem, values)
        assert _agree(_scores(problem, values), first), "the same rows scored differently the second time"
        sent = cloudpickle.loads(cloudpickle.dumps(batch.spec))
        assert _agree(_scores(*batch.built(sent)), first), "a copy on a worker, with the same seed, scores differently"


def batch_equals_rows(batch: Batch) -> None:
    """Reduce along axis 1 only; scaling, sorting or averaging over the batch ties a row's score to its company."""
    problem, values = batch.built()
    if problem.repeats == 1:
        alone = np.vstack([_scores(problem, row[None]) for row in values])
        assert _agree(_scores(problem, values), alone), "a batch scored differently from its rows, one by one"


def prior_in_space(batch: Batch) -> None:
    """Let the prior's `decode` give points of the space, with fixed variables as they are, and `encode` undo it."""
    problem, _ = batch.built()
    if problem.space.dimension and (prior := problem.prior(problem.space.shuffled(np.random.default_rng(batch.seed)))):
        assert_in_space(problem.space, values := prior.decode(batch.genes(problem)))
        assert np.allclose(prior.decode(prior.encode(values)), values), "encode does not undo decode"


PROBLEM_CHECKS: list[Callable[[Any], None]] = [
    input_unchanged, global_random_untouched, repeatable, batch_equals_rows, prior_in_space,
]  # fmt: skip


def _scores(problem: Problem, values: Values) -> Floats:
    scores = score(problem, values.copy())
    return np.column_stack([scores.objectives, scores.violation])


def _agree(first: Floats, second: Floats) -> bool:
    return np.allclose(first, second, rtol=1e-9, atol=0, equal_nan=True)
