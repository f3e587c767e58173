"""A study that has been checked: every optimizer set up on every problem."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from metaopt.api.search import Search
from metaopt.config.loading import Loaded
from metaopt.config.reference import brief
from metaopt.core.budget import Budget
from metaopt.core.errors import InputError
from metaopt.core.problem import Problem
from metaopt.core.recipe import Optimizer, Recipe
from metaopt.engine.seeds import DATA, stream
from metaopt.storage.yaml_text import yaml_text
from metaopt.study.plan.config import StudyConfig
from metaopt.study.plan.entries import Case, Contender, fingerprint
from metaopt.study.plan.stored import OptimizerPlan, Plan, ProblemPlan

OUTLINE_POINTS = 250


class Setup(NamedTuple):
    """What a search of one optimizer on one problem would run with."""

    recipe: Recipe
    budget: Budget  # with the problem's suggestion where the study is silent
    has_prior: bool


class Grid:
    """Making it builds every problem and sets every optimizer up on it, so that no fault waits for its run."""

    def __init__(self, loaded: Loaded[StudyConfig]) -> None:
        self.config = config = loaded.config
        self.recipes: list[list[Recipe]] = []  # by problem and optimizer
        self.budgets: list[Budget] = []  # by problem
        self.has_prior = False  # whether any problem has one
        optimizers = [_optimizer_plan(contender) for contender in self.config.optimizers]
        self.plan = Plan([], optimizers, config.seed_list, config.tolerance, config.control, config.alpha)
        for case in self.config.problems:
            self._add(case, loaded)

    def _add(self, case: Case, loaded: Loaded[StudyConfig]) -> None:
        seed = self.plan.seeds[0]
        rng = stream(seed, DATA)
        with loaded.document.blame("problems", case.position):
            problem = case.problem.build(rng)
            reference = _stated_reference(case, problem)
        recipes = []
        for contender, planned in zip(self.config.optimizers, self.plan.optimizers, strict=True):
            with loaded.document.blame("optimizers", contender.position):
                setup = self._set_up(case, problem, contender.optimizer)
            recipes.append(setup.recipe)
            if setup.recipe.name != contender.optimizer.name:
                picked = f"name: {setup.recipe.name}\n{recipe_text(setup.recipe)}"
                planned.picks.setdefault(picked, []).append(case.label)
        self.recipes.append(recipes)
        self.budgets.append(setup.budget)
        self.has_prior |= setup.has_prior
        self.plan.problems.append(
            ProblemPlan(
                label=case.label,
                key=fingerprint([case.key, setup.budget.dump(), self.config.top]),
                settings=yaml_text({"name": case.problem.name} | brief(case.problem)).strip(),
                budget=str(setup.budget),
                counts_generations=setup.budget.generations is not None,
                dimension=problem.space.dimension,
                signs=problem.signs.tolist(),
                reference=reference,
                optimum=case.optimum,
                target=setup.budget.target,
                paired=_was_drawn_from(rng, seed),
                precision=problem.precision,
                true_front=_outline(problem),
            )
        )

    def _set_up(self, case: Case, problem: Problem, optimizer: Optimizer) -> Setup:
        try:
            engine = Search(problem, optimizer, case.budget or self.config.budget, 0, self.config.top).engine
        except InputError as error:
            raise InputError(f"on {case.label}: {error}") from None
        return Setup(engine.recipe, engine.meter.budget, engine.prior is not None)

    def sole_recipe(self, column: int) -> Recipe:
        """The recipe that one of the optimizers stands for on all the problems."""
        first, *others = (recipes[column] for recipes in self.recipes)
        if any(other.dump() != first.dump() for other in others):
            label = self.config.optimizers[column].label
            raise InputError(f"{label} picks different recipes for these problems; name one, or list fewer problems")
        return first


def recipe_text(optimizer: Optimizer) -> str:
    """The optimizer as one would write it."""
    written = brief(optimizer)
    return yaml_text(written if isinstance(optimizer, Recipe) else {"name": optimizer.name} | written).strip()


def _optimizer_plan(contender: Contender) -> OptimizerPlan:
    about = " ".join(contender.optimizer.about.split())
    return OptimizerPlan(contender.label, contender.key, about, recipe_text(contender.optimizer), contender.ablates)


def _stated_reference(case: Case, problem: Problem) -> list[float] | None:
    if case.reference is None:
        return None if problem.reference is None else [float(value) for value in problem.reference]
    if problem.objectives == 1:
        raise InputError(f"{case.label} has one objective, and so no hypervolume", ("reference",))
    if len(case.reference) != problem.objectives:
        raise InputError(f"give a number for each of the {problem.objectives} objectives", ("reference",))
    return case.reference


def _outline(problem: Problem) -> list[list[float]] | None:
    front = problem.true_front() if problem.objectives == 2 else None
    return None if front is None else np.asarray(front, float)[:: 1 + len(front) // OUTLINE_POINTS].tolist()


def _was_drawn_from(rng: Generator, seed: int) -> bool:
    """Whether building a problem used its generator, so that each seed gives another instance."""
    has_children = rng.bit_generator.seed_seq.n_children_spawned > 0  # type: ignore[attr-defined]
    return bool(has_children or rng.random() != stream(seed, DATA).random())
