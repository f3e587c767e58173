"""A study that has been checked: its problems, optimizers and seeds, and the plan that its report needs."""

import warnings
from dataclasses import dataclass, field
from typing import Any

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


@dataclass
class ProblemPlan:
    label: str
    key: str
    settings: str  # as YAML
    budget: str
    counts_generations: bool
    dimension: int
    signs: list[float]  # for each objective, the factor that turns a value into a cost
    reference: list[float] | None  # for the hypervolume
    optimum: float | None  # as the study states it; runs record the problem's own
    target: float | None
    paired: bool  # whether the seed changes the problem itself


@dataclass
class OptimizerPlan:
    label: str
    key: str
    about: str
    settings: str  # as YAML
    ablates: str | None
    picks: dict[str, list[str]] = field(default_factory=dict)  # the recipes that it chose, with their problems


@dataclass
class Plan:
    """All that a report must know besides the runs, as plain data: reading it needs no plugin and no data file."""

    problems: list[ProblemPlan]
    optimizers: list[OptimizerPlan]
    seeds: list[int]
    tolerance: float

    @classmethod
    def read(cls, data: dict[str, Any]) -> Plan:
        problems = [ProblemPlan(**problem) for problem in data["problems"]]
        optimizers = [OptimizerPlan(**optimizer) for optimizer in data["optimizers"]]
        return cls(problems, optimizers, data["seeds"], data["tolerance"])

    def jobs(self) -> dict[tuple[int, int, int], str]:
        """Each run's key. Seed by seed, so that a machine's changing load falls on all optimizers alike."""
        return {
            (row, column, seed): run_key(problem.key, optimizer.key, seed)
            for seed in self.seeds
            for row, problem in enumerate(self.problems)
            for column, optimizer in enumerate(self.optimizers)
        }


def run_key(problem: str, optimizer: str, seed: int) -> str:
    return f"{problem}-{optimizer}-{seed}"


class Grid:
    """Making it builds every problem and sets every optimizer up on it, so that no fault waits for its run."""

    def __init__(self, loaded: Loaded[StudyConfig]) -> None:
        self.config = config = loaded.config
        self.recipes: list[list[Recipe]] = []  # by problem and optimizer
        self.budgets: list[Budget] = []  # by problem, with its suggestion where the study is silent
        self.has_prior = False
        self.plan = Plan([], list(map(_optimizer_plan, config.optimizers)), config.seed_list, config.tolerance)
        for case in config.problems:
            rng = stream(self.plan.seeds[0], DATA)
            with loaded.document.blame("problems", case.position):
                problem = case.problem.build(rng)
            is_seeded = rng.random() != stream(self.plan.seeds[0], DATA).random()
            is_seeded |= rng.bit_generator.seed_seq.n_children_spawned > 0  # type: ignore[attr-defined]
            self.recipes.append([])
            for contender, planned in zip(config.optimizers, self.plan.optimizers, strict=True):
                with loaded.document.blame("optimizers", contender.position):
                    engine = self._search(case, problem, contender).engine
                self.recipes[-1].append(engine.recipe)
                if engine.recipe.name != contender.optimizer.name:
                    text = f"name: {engine.recipe.name}\n{recipe_text(engine.recipe)}"
                    planned.picks.setdefault(text, []).append(case.label)
            self.has_prior |= engine.prior is not None
            self.budgets.append(engine.budget)
            self.plan.problems.append(self._problem_plan(case, problem, engine.budget, is_seeded))

    def _search(self, case: Case, problem: Problem, contender: Contender) -> Search:
        try:
            return Search(problem, contender.optimizer, case.budget or self.config.budget, 0, self.config.top)
        except InputError as error:
            raise InputError(f"on {case.label}: {error}") from None

    def _problem_plan(self, case: Case, problem: Problem, budget: Budget, is_seeded: bool) -> ProblemPlan:
        return ProblemPlan(
            label=case.label,
            key=fingerprint([case.key, budget.dump(), self.config.top]),
            settings=yaml_text({"name": case.problem.name} | brief(case.problem)).strip(),
            budget=str(budget),
            counts_generations=budget.generations is not None,
            dimension=problem.space.dimension,
            signs=problem.signs.tolist(),
            reference=None if problem.reference is None else [float(value) for value in problem.reference],
            optimum=case.optimum,
            target=budget.target,
            paired=is_seeded,
        )

    def warn_if_unfair(self) -> None:
        if len(self.plan.optimizers) > 1 and any(problem.counts_generations for problem in self.plan.problems):
            message = "under a budget in generations, optimizers spend different numbers of evaluations"
            warnings.warn(f"{message}; the report shows them, but a budget in evaluations is fairer", stacklevel=1)


def recipe_text(optimizer: Optimizer) -> str:
    """The optimizer as one would write it."""
    written = brief(optimizer)
    return yaml_text(written if isinstance(optimizer, Recipe) else {"name": optimizer.name} | written).strip()


def _optimizer_plan(contender: Contender) -> OptimizerPlan:
    about = " ".join(contender.optimizer.about.split())
    return OptimizerPlan(contender.label, contender.key, about, recipe_text(contender.optimizer), contender.ablates)
