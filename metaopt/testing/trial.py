"""One small run of an operator or a recipe, with everything that it evaluates written down."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
from hypothesis import reject

from metaopt.api.search import Search
from metaopt.config.reference import brief
from metaopt.core.arrays import Floats
from metaopt.core.budget import Budget
from metaopt.core.context import Context
from metaopt.core.errors import InputError
from metaopt.core.evaluations import Evaluations
from metaopt.core.operator import Operator
from metaopt.core.population import Population
from metaopt.core.problem import Problem
from metaopt.core.recipe import Optimizer, Recipe
from metaopt.core.result import Result
from metaopt.core.scores import Scores
from metaopt.core.space import Values
from metaopt.engine.evaluation.evaluator import InProcess
from metaopt.engine.observer import Observer
from metaopt.engine.result import result_of
from metaopt.testing.strategies import Landscape, RandomNetwork


class Jitter(Operator):
    """Change one gene of everyone, so that a run goes on whatever the operator under test does."""

    def step(self, population: Population, context: Context) -> Population:
        count, width = population.genes.shape
        cells = np.arange(count) * width + context.rng.integers(width, size=count)
        return population.moved(context.space.perturb(population.genes, cells, context.rng))


class InputChanged(Exception):
    """An operator wrote into the population that it was given."""


class Watched(Operator):
    """Runs an operator, and compares its input before and after."""

    inner: Operator

    def refusal(self, problem: Problem) -> str | None:
        return next(filter(None, (each.refusal(problem) for each in (self.inner, *self.inner.operators()))), None)

    def step(self, population: Population, context: Context) -> Population:
        def contents() -> dict[str, bytes]:
            columns = {name: getattr(population, name) for name in ("genes", "cost", "violation", "pending")}
            return {name: column.tobytes() for name, column in (columns | population.memory).items()}

        before = contents()
        after = context.run([self.inner], population)
        if changed := [name for name, content in contents().items() if content != before.get(name)]:
            raise InputChanged(changed[0])
        return after


@dataclass
class Trace:
    result: Result
    values: Values  # every evaluated candidate, in order
    value: Floats
    violation: Floats


@dataclass(repr=False)
class Trial:
    subject: Operator | Optimizer
    source: Landscape | RandomNetwork
    population: int
    evaluations: int
    seed: int
    problem: Problem = field(init=False)

    def __post_init__(self) -> None:
        self.problem = self.source.problem() if isinstance(self.source, RandomNetwork) else self.source

    def __repr__(self) -> str:
        parameters = brief(self.subject) if isinstance(self.subject, Operator) else self.subject.name
        effort = f"population {self.population}, {self.evaluations} evaluations, seed {self.seed}"
        return f"{parameters} on {' '.join(str(self.source).split())}, {effort}"

    def optimizer(self) -> Optimizer:
        """A new copy, so that nothing stored on an operator outlives a run."""
        subject = deepcopy(self.subject)
        if isinstance(subject, Operator):  # once on evaluated rows, and once on pending ones
            return Recipe(population=self.population, steps=[Watched(inner=subject), Jitter(), Watched(inner=subject)])
        return subject.replace(population=self.population) if isinstance(subject, Recipe) else subject

    def search(self, problem: Problem | None = None, record: Evaluations | None = None) -> Search:
        budget = Budget(evaluations=self.evaluations)
        try:
            return Search(problem or self.problem, self.optimizer(), budget, self.seed, top=3, record=record)
        except InputError:
            reject()  # it may refuse a problem before the run

    def run(self, problem: Problem | None = None) -> Trace:
        return trace(self.search(problem))


def trace(search: Search, observers: Sequence[Observer] = ()) -> Trace:
    """Run a search, and watch its calls of the objective from outside the engine."""
    engine = search.engine
    evaluator = InProcess(engine.problem)
    nothing = engine.record.evaluations()[:0]
    calls = [(nothing.values, nothing.scores.objectives, nothing.scores.violation)]

    def watched(values: Values) -> Iterator[tuple[int, Scores]]:
        for start, scores in evaluator(values.copy()):
            calls.append((values[start : start + len(scores)], scores.objectives, scores.violation))
            yield start, scores

    result = result_of(engine, engine.run(watched, observers))
    return Trace(result, *map(np.concatenate, zip(*calls, strict=True)))
