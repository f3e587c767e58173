"""What a class of the league consists of, and how a run is scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from metaopt import Problem, Values, score


def log_targets(easiest: float, hardest: float, count: int = 41) -> np.ndarray:
    """Errors to get below, in equal ratios."""
    return np.geomspace(easiest, hardest, count)


def gap(problem: Problem, answer: Values) -> float:
    """How far the answer is from `problem.optimum`; infinite if it breaks a constraint."""
    scores = score(problem, answer)
    return float((scores.objectives[0] - problem.optimum) * problem.signs[0]) if scores.violation[0] == 0 else np.inf


def relative_gap(problem: Problem, answer: Values) -> float:
    """The gap as a share of the optimum."""
    return gap(problem, answer) / abs(problem.optimum)


@dataclass(frozen=True)
class Task:
    """One problem of a class.

    Attributes:
        name: Its row in the detailed table.
        build: Makes the problem for a seed, the same each time.
        targets: A run scores the share of these that its error does not exceed.
        error: Of an answer, which is one row of values, or the rows of a front.
    """

    name: str
    build: Callable[[int], Problem]
    targets: Sequence[float]
    error: Callable[[Problem, Values], float] = gap


@dataclass(frozen=True)
class Entrant:
    """An optimizer in the league.

    Attributes:
        name: Its name in the table.
        solve: From a problem, a number of evaluations and a seed to the answer's rows; none if it found no answer.
        version: Answers are cached under it, so change it with the peer's settings. Without one, nothing is cached.
    """

    name: str
    solve: Callable[[Problem, int, int], Values]
    version: str | None = None


@dataclass(frozen=True)
class ProblemClass:
    """Problems of one kind, with the budget B and the peers that are strongest on them.

    Methods are developed on `tuning`. `kept_back` is only ever run to report a result.
    """

    title: str
    budget: int
    tuning: Sequence[Task]
    kept_back: Sequence[Task]
    peers: Sequence[Entrant]
    seeds: int = 5
