"""What to evaluate next: the first batch of a search that starts from a record."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.budget import Budget
from metaopt.core.component import plain_errors
from metaopt.core.context import Stop
from metaopt.core.evaluations import Evaluations
from metaopt.core.population import Population
from metaopt.core.problem import Problem
from metaopt.core.recipe import read_optimizer
from metaopt.core.space import Values
from metaopt.engine.engine import Engine
from metaopt.engine.observers.noise import MOST_SHARE
from metaopt.engine.outset import Outset

PATIENCE = 20  # batches without a new point, after which there seems to be none


def propose(
    problem: Problem,
    optimizer: Any,
    budget: Budget,
    seed: int,
    count: int,
    record: Evaluations | None = None,
    under_way: Values | None = None,
) -> Values:
    """The points that an optimizer would evaluate next. The problem is not evaluated.

    Args:
        problem: What is being solved.
        optimizer: A name, a name with parameters, a recipe as a dict, or an `Optimizer`.
        budget: For the whole campaign. Operators see the `record` and the points `under_way` as spent.
        seed: The same seed and the same points give the same proposals.
        count: How many points to propose. There are fewer only if the optimizer finds no more.
        record: The evaluations so far.
        under_way: Rows of values whose results are not known yet.

    Returns:
        A row of values for each point. None is in the record or under way, unless the problem is noisy.

    >>> propose(FunctionProblem(sum, [(0, 1)] * 2), "de", Budget(evaluations=100), seed=1, count=3).shape
    (3, 2)
    """
    budget = budget.sized(problem.space.dimension)
    none = problem.space.no_points
    handed_out = none if under_way is None else under_way
    with plain_errors():
        recipe = read_optimizer(optimizer).recipe(problem, budget)
    if not record:  # nothing is known that could guide an operator, so the start goes on
        recipe = recipe.replace(population=max(recipe.size(problem.space.dimension), len(handed_out) + count))
    spent = len(record or ()) + len(handed_out)
    enough = math.ceil((spent + count) / (1 - MOST_SHARE if problem.repeats > 1 else 1))  # with a noisy one's reserve
    budget = budget.replace(evaluations=budget.evaluations and max(budget.evaluations, enough), target=None)

    taken = {row.tobytes() for row in handed_out}
    proposed = none
    fruitless = 0
    while len(proposed) < count and fruitless < PATIENCE:
        outset = Outset(known=record, under_way=np.concatenate([handed_out, proposed]), number=fruitless)
        engine = Engine(problem, recipe, budget, seed, outset=outset)
        engine.meter.count(spent + len(proposed), failed=0)
        if not len(batch := _first_batch(engine)):
            break
        new = {key: row for row in batch if (key := row.tobytes()) not in taken}
        fruitless += not new
        taken.update(new)
        proposed = np.vstack([proposed, *new.values()])[:count]
    return proposed


def _first_batch(engine: Engine) -> Values:
    books = engine.books()
    batches = []

    def intercept(genes: Floats, values: Values) -> Population:
        if books.is_searching:
            batches.append(values)
        raise Stop("proposed")

    with suppress(Stop):  # a second time, as a noisy search measures its finalists
        engine.run_with(books, intercept)
    return batches[0] if batches else engine.problem.space.no_points
