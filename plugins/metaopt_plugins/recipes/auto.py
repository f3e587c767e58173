"""The default optimizer: a recipe for each kind of problem."""

from pydantic import Field

from metaopt import Budget, Optimizer, Problem, Recipe


class Auto(Optimizer):
    """Picks a recipe once the problem and the budget are known."""

    population: int | None = Field(None, ge=1, description="Left out, the picked recipe's own.")

    def recipe(self, problem: Problem, budget: Budget) -> Recipe:
        picked = _pick(problem, budget)
        if self.population:
            picked = picked.replace(population=self.population)
        return picked.recipe(problem, budget)


def _pick(problem: Problem, budget: Budget) -> Recipe:
    """Each branch imports only its own operators, since on a small network the imports are most of the time."""
    if hasattr(problem, "factor_graph"):
        from metaopt_plugins.factored.recipe import factor_search
        from metaopt_plugins.factored.workspace import is_factored

        if is_factored(problem):
            return factor_search(problem)
    from metaopt_plugins.recipes.picks import pick

    return pick(problem, budget)


AUTO = Auto(name="auto", about="Picks a recipe from the problem's variables and capabilities, and from the budget.")
