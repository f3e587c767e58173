"""Running entrants, with the peers' answers kept on disk."""

import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from metaopt import Problem, pack_arrays, score, unpack_arrays, write_atomically
from tests.benchmarks.league.rules import Entrant, Task

CACHE = Path(os.environ.get("METAOPT_LEAGUE_CACHE", Path(tempfile.gettempdir()) / "metaopt-league"))


@dataclass(frozen=True)
class Standing:
    """One entrant's runs at one budget, with a row for each task and a column for each seed."""

    errors: np.ndarray
    shares: np.ndarray  # of the targets
    seconds: float  # of CPU time per evaluation, the objective's included

    @property
    def share(self) -> float:
        return float(self.shares.mean())

    @property
    def standard_error(self) -> float:
        """Of `share`, over the seeds; the tasks are fixed."""
        tasks, seeds = self.shares.shape
        return float(np.sqrt(self.shares.var(axis=1, ddof=1).sum() / seeds) / tasks) if seeds > 1 else np.nan


def play(entrant: Entrant, tasks: Sequence[Task], evaluations: int, seeds: int) -> Standing:
    """Run the entrant on each task with each seed."""
    runs = np.array([[_run(entrant, task, evaluations, seed) for seed in range(1, seeds + 1)] for task in tasks])
    errors, seconds = runs[..., 0], runs[..., 1]
    shares = [(row[:, None] <= task.targets).mean(axis=1) for row, task in zip(errors, tasks, strict=True)]
    return Standing(errors, np.array(shares), seconds.mean() / evaluations)


def _run(entrant: Entrant, task: Task, evaluations: int, seed: int) -> tuple[float, float]:
    def solve() -> dict:
        problem = task.build(seed)
        started = time.process_time()
        answer = np.asarray(entrant.solve(problem, evaluations, seed))
        return {"answer": answer, "seconds": time.process_time() - started}

    if entrant.version is None:
        run = solve()
    else:
        run = cached((entrant.name, entrant.version, fingerprint(task.build(seed)), evaluations, seed), solve)
    return task.error(task.build(seed), run["answer"]) if len(run["answer"]) else np.inf, run["seconds"]


def cached(key: object, compute: Callable[[], dict]) -> dict:
    """What `compute` gives, a dict of arrays and numbers, from the disk if it was computed under this key before."""
    file = CACHE / hashlib.sha256(repr(key).encode()).hexdigest()[:32]
    if not file.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        write_atomically(file, pack_arrays(compute()))
    return unpack_arrays(file.read_bytes())


def fingerprint(problem: Problem) -> str:
    """The space and the scores of a few points, so that a changed problem is never answered from the cache."""
    genes = np.random.default_rng(0).random((4, problem.space.dimension))
    scores = score(problem, problem.space.decode(genes))
    numbers = np.concatenate([scores.objectives.ravel(), scores.violation])
    return f"{problem.space} {problem.repeats} " + " ".join(f"{number:.9g}" for number in numbers)
