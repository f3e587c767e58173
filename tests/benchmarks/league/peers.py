"""Entrants: our recipes, the bridged libraries, and peers that are called directly."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import numpy as np

from metaopt import Budget, Floats, Problem, Search, Values, score
from tests.benchmarks.league.rules import Entrant


def ours(optimizer: Any, name: str | None = None) -> Entrant:
    """Any optimizer that a config can name. It is run afresh each time."""

    def solve(problem: Problem, evaluations: int, seed: int) -> Values:
        result = Search(problem, optimizer, Budget(evaluations=evaluations), seed).run()
        return np.array([problem.space.row(entry["solution"]) for entry in result.front or result.top])

    return Entrant(name or str(optimizer), solve)


def bridged(name: str, label: str | None = None, **parameters: Any) -> Entrant:
    """A peer behind a bridge, as in `bridged("pymoo:DE", population=20)`."""
    library = name.partition(":")[0]
    return Entrant(label or name, ours({"name": name} | parameters).solve, f"{version(library)} {name} {parameters}")


class Spent(Exception):
    """The budget is used up."""


class Referee:
    """A problem's costs for a peer that is called directly. It holds the peer to the budget, and notes its best."""

    def __init__(self, problem: Problem, evaluations: int) -> None:
        self.problem = problem
        self.budget = self.left = evaluations
        self.sign = problem.signs[0]
        self.lowest = np.inf
        self.answer = np.empty(0)  # a peer may put another in its place, such as its mean under noise

    def __call__(self, values: Values) -> Floats:
        allowed = np.asarray(values)[: self.left]
        costs = score(self.problem, allowed).objectives * self.sign
        self.left -= len(allowed)
        if costs.min() < self.lowest:
            self.lowest = costs.min()
            self.answer = allowed[[costs.argmin()]]
        if not self.left:
            raise Spent
        return costs


def direct(name: str, search: Callable[[Referee, np.random.Generator], None], version: str) -> Entrant:
    """A peer for one objective without constraints. `search` is begun again until the budget is spent."""

    def solve(problem: Problem, evaluations: int, seed: int) -> Values:
        referee = Referee(problem, evaluations)
        rng = np.random.default_rng(seed)
        with suppress(Spent), warnings.catch_warnings(action="ignore"):
            while True:
                search(referee, rng)
        return referee.answer

    return Entrant(name, solve, version)


def box(problem: Problem) -> tuple[Floats, Floats]:
    """The lowest and the highest values of a problem's real and integer variables."""
    return np.array([(variable.low, variable.high) for variable in problem.space.variables.values()], float).T


def pycma(name: str = "pycma", **options: Any) -> Entrant:
    """IPOP-CMA-ES, told which variables are integers. Under noise it answers with its mean."""
    import cma

    def search(referee: Referee, rng: np.random.Generator) -> None:
        problem = referee.problem
        is_integer = problem.space.ordered
        low, high = box(problem) + np.outer([-0.499, 0.499], is_integer)
        settings = {"bounds": [low, high], "CMA_stds": high - low, "verbose": -9, "tolfun": 1e-12} | options
        settings["integer_variables"] = np.flatnonzero(is_integer).tolist()
        while True:
            start = low + (high - low) * rng.uniform(0.1, 0.9, len(low))
            strategy = cma.CMAEvolutionStrategy(start, 0.2, settings | {"seed": int(rng.integers(1, 2**31))})
            while not strategy.stop():
                points = strategy.ask()
                try:
                    costs = referee(np.where(is_integer, np.rint(points), points))
                finally:
                    if problem.repeats > 1:
                        referee.answer = np.array([strategy.result.xfavorite])
                strategy.tell(points, costs.tolist())
            settings["popsize"] = 2 * strategy.popsize

    return direct(name, search, f"{version('cma')} {options}")


def import_minionpy() -> Any:
    """The module, after matplotlib, which pycma needs and which fails to load once minionpy has."""
    import matplotlib.pyplot  # noqa: F401
    import minionpy

    return minionpy


def minion(algorithm: str) -> Entrant:
    """One of minionpy's differential evolutions, with its defaults, but not stopped by a tolerance."""
    minionpy = import_minionpy()

    def search(referee: Referee, rng: np.random.Generator) -> None:
        def costs(points: list[list[float]]) -> list[float]:
            with suppress(Spent):  # an exception must not cross its C++, which stops within a generation anyway
                return referee(np.array(points)).tolist() if referee.left else [1e300] * len(points)
            return [1e300] * len(points)

        bounds = list(zip(*box(referee.problem), strict=True))
        seed = int(rng.integers(2**31))
        minionpy.Minimizer(costs, bounds, None, algorithm, referee.left, seed=seed, options={"x_tol": -1.0}).optimize()
        if not referee.left:
            raise Spent

    return direct(algorithm, search, version("minionpy"))
