"""The recipes that names stood for in format version 1, where they stand for others now.

A checkpoint holds the state of one recipe's operators, and a study's column must hold the runs of one optimizer. So
what was begun with these goes on with them.
"""

from typing import Any

from pydantic import Field

from metaopt.core.budget import Budget
from metaopt.core.problem import Problem
from metaopt.core.recipe import Optimizer, Recipe, read_optimizer


def as_released(optimizer: Optimizer) -> Optimizer:
    """What the name and the parameters of `optimizer` gave then."""
    if optimizer.name == "auto" and not isinstance(optimizer, Recipe):
        return _Auto(**optimizer.parameters())
    if optimizer.name not in CHANGED or not isinstance(optimizer, Recipe):
        return optimizer
    usual = read_optimizer(optimizer.name).parameters()
    chosen = {key: value for key, value in optimizer.parameters().items() if value != usual[key]}
    then = Recipe.model_validate(CHANGED[optimizer.name] | {"name": optimizer.name, "about": optimizer.about})
    return then.replace(**chosen)


def _around(name: str, *steps: Any, **parameters: Any) -> dict[str, Any]:
    return {"name": name, "steps": list(steps), **parameters}


CHANGED: dict[str, dict[str, Any]] = {
    "nsga2": {"population": 100, "steps": _around("keep-nondominated", "tournament", "crossover", "mutation")},
    "l-shade": {
        "population": {"per_variable": 18},
        "steps": [_around("keep-better", "shade"), "shrink"],
        "prior": True,
    },
}


class _Auto(Optimizer):
    population: int | None = Field(None, ge=1)

    def recipe(self, problem: Problem, budget: Budget) -> Recipe:
        name, parts = _pick(problem, budget)
        about = "as it did when this folder was begun."
        parts = parts | {"name": name, "about": about} | ({"population": self.population} if self.population else {})
        return Recipe.model_validate(parts).recipe(problem, budget)


def _pick(problem: Problem, budget: Budget) -> tuple[str, dict[str, Any]]:
    space = problem.space
    genetic = _around("keep-best", "tournament", "crossover", "mutation")
    shade = {"population": {"base": 15, "per_variable": 4, "most": 300}, "start": "latin-hypercube"}
    if problem.objectives > 1:
        return "nsga2", CHANGED["nsga2"]
    if problem.repeats > 1 and space.real.all():
        return "large-cma", {"population": {"base": 20, "per_variable": 3, "most": 300}, "steps": "cma"}
    if problem.repeats > 1:
        return "re-evaluating-ga", {"population": 30, "steps": [genetic, "re-evaluate"]}
    if hasattr(problem, "factor_graph"):
        return "factor-search", _factor_search(space.dimension)
    if space.real.all() and not problem.smooth:
        return "cma-es", {"population": {"per_log": 3}, "steps": _around("restart", "cma"), "prior": True}
    if space.real.all() and problem.constrained:
        first = _around("sequence", _around("keep-better", "shade", relax=0.6), "shrink")
        second = _around("restart", {"name": "cma", "spread": 0.02})
        return "shade-cma", shade | {"steps": _around("phases", first, second, shares=[0.7, 0.3])}
    if space.real.all():
        return "lines-newton-cma", _real_chain((budget.evaluations or 10**9) / max(space.dimension, 1))
    if (space.real | space.ordered).any():
        mutation = _around("every", _around("keep-better", "mutation", relax=0.5), generations=3)
        steps = [_around("keep-better", "shade", relax=0.5), mutation, {"name": "shrink", "final": 8}]
        return "shade-mutation", shade | {"steps": steps}
    if space.categorical.any():
        return "restarted-ga", {"population": 30, "steps": _around("restart", genetic)}
    neighbours = _around("keep-best", "tournament", "mutation")
    return "restarted-neighbours", {"population": 16, "steps": _around("restart", neighbours)}


def _factor_search(dimension: int) -> dict[str, Any]:
    search = _around("restart", _around("optimal-recombination", "guided-local-search"), growth=1, patience=40)
    rest = ["diffusion", search, "runners-up"]
    if dimension < 5000:
        return {"population": 1, "steps": ["exact-elimination", "reduction", *rest]}
    start = {"name": "random-init", "plausible": False}
    return {"population": 1, "start": start, "steps": ["reduction", "exact-elimination", *rest]}


def _real_chain(per_variable: float) -> dict[str, Any]:
    phases = _around(
        "phases",
        {"name": "coordinate-search", "coupled": 0},
        {"name": "quasi-newton", "share": min(max(80 / per_variable, 0.12), 0.6)},
        _around("restart", {"name": "cma", "rehearsals": 4 if per_variable <= 2000 else 0}),
        _around("sequence", "elite", "quasi-newton"),
        _around("restart", {"name": "cma", "spread": 0.01}),
        shares=[0.35, 0.01, 0.59, 0.049, 0.001],
    )
    return {"population": {"per_log": 4.5}, "start": "latin-hypercube", "steps": phases}
