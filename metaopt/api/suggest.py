"""The next trials of an experiment whose results come in by hand, a few at a time.

A problem takes part through two methods:

    def experiment(self) -> Experiment              what has been tried, and what is under way
    def explain(self, suggestions: Suggestions)     optional: adds predictions, notes and a layout for the run sheet
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from metaopt.api.proposals import propose
from metaopt.config.loading import ConfigSource, RunConfig, load_config
from metaopt.core.arrays import Floats
from metaopt.core.budget import Budget
from metaopt.core.errors import InputError
from metaopt.core.evaluations import Evaluations
from metaopt.core.problem import Problem
from metaopt.core.space import Values
from metaopt.engine.preconditions import excess
from metaopt.engine.seeds import DATA, OPERATORS, stream

if TYPE_CHECKING:
    from pandas import DataFrame

USUAL_COUNT = 4
MOST_COUNT = 100
DESIGNS = 200  # Latin hypercubes, of which the most even one is taken
ENDS = ("predicted", "lower", "upper")


@dataclass(frozen=True)
class Experiment:
    """Where an experiment stands.

    Attributes:
        record: The finished trials. NaN marks one that failed.
        under_way: Rows of values whose results are not in yet.
        noisy: Whether a trial that is repeated gives another result.
    """

    record: Evaluations | None = None
    under_way: Values | None = None
    noisy: bool = False


@dataclass(frozen=True)
class Sheet:
    """A run sheet: a row of numbers and texts for each trial, and how a CSV file is to write them."""

    header: list[str]
    rows: list[list[Any]]
    separator: str = ","
    decimal: str = "."


@dataclass
class Suggestions:
    """The trials to run next. A problem's `explain` may complete them.

    Attributes:
        values: A row for each trial, as `Problem.evaluate` would get it.
        settings: The same by the variables' names.
        sheet: What `metaopt suggest --out` writes.
        seed: The seed that repeats them.
        outputs: By name, a row for each trial: the prediction, and the lower and upper end of its interval.
        chance: For each trial, the probability that it keeps the limits.
        details: Further findings, as JSON data.
        notes: Lines for people to read.
    """

    values: Values
    settings: list[dict[str, Any]]
    sheet: Sheet
    seed: int
    outputs: dict[str, Floats] = field(default_factory=dict)
    chance: Floats | None = None
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def predictions(self) -> list[dict[str, float]]:
        """For each trial, `NAME_predicted`, `NAME_lower` and `NAME_upper` of each output, and `chance_of_limits`."""
        columns = {f"{name}_{end}": rows[:, at] for name, rows in self.outputs.items() for at, end in enumerate(ENDS)}
        if self.chance is not None:
            columns["chance_of_limits"] = self.chance
        return [{name: float(column[row]) for name, column in columns.items()} for row in range(len(self.values))]


def suggest(config: ConfigSource, count: int | None = None) -> DataFrame:
    """The next trials of an experiment, from the results so far. No file is written.

    Args:
        config: The path of a YAML file, or a dict with the same keys. Its problem is `trials`, or any other that has
            an `experiment` method. Its `optimizer` chooses the trials; left out, they fill the space at first, and
            then come from `model-search`. Its `seed` is 0 if left out.
        count: How many trials; left out, two per variable to begin with, and then four.

    Returns:
        A row for each trial, and a column for each variable. Once there are enough results for a model, each output's
        `_predicted`, `_lower` and `_upper` follow, and `chance_of_limits`. The table's `attrs` hold the `notes`, and
        findings such as the `best` setting so far.

    >>> problem = {"name": "trials", "data": "none yet.csv", "variables": {"Vc": [150, 300]}, "minimize": "Ra"}
    >>> suggest({"problem": problem}, count=5).shape
    (5, 1)
    """
    import pandas as pd

    found = next_trials(config, count)
    table = pd.DataFrame([own | more for own, more in zip(found.settings, found.predictions(), strict=True)])
    table.attrs = found.details | {"notes": found.notes}
    return table


def next_trials(source: ConfigSource, count: int | None = None, settings: Sequence[str] = ()) -> Suggestions:
    """Like `suggest`, with `key=value` settings that override the config."""
    if count is not None and not (isinstance(count, int | np.integer) and 1 <= count <= MOST_COUNT):
        raise InputError(f"count must be a whole number from 1 to {MOST_COUNT}, not {count}")
    loaded = load_config(RunConfig, source, settings)
    config = loaded.config
    seed = config.seed or 0
    with loaded.document.blame("problem"):
        problem = config.problem.build(stream(seed, DATA))
        if not hasattr(problem, "experiment"):
            raise InputError("this problem keeps no trials; `metaopt run` solves it, and `trials` takes a spreadsheet")
        experiment = problem.experiment()
    with loaded.document.blame():
        values = _choose(problem, experiment, config.optimizer, count, seed)
    points = [problem.space.solution(row) for row in values]
    sheet = Sheet(list(problem.space.variables), [list(point.values()) for point in points])
    found = Suggestions(values, points, sheet, seed)
    if count and len(values) < count:
        found.notes.append(f"Only {len(values)} of {count} trials were found that are not under way or known already.")
    if hasattr(problem, "explain"):
        problem.explain(found)
    return found


def _choose(problem: Problem, experiment: Experiment, optimizer: Any, count: int | None, seed: int) -> Values:
    space = problem.space
    record = experiment.record
    under_way = space.no_points if experiment.under_way is None else experiment.under_way
    tried = np.concatenate([record.values, under_way]) if record else under_way
    count = int(count or min(max(2 * space.dimension - len(tried), USUAL_COUNT), MOST_COUNT))
    if optimizer.name == "auto":
        has_results = record and (~record.scores.failed).sum() >= space.dimension + 2
        if not has_results and len(design := _spread_out(problem, tried, count, stream(seed, OPERATORS, len(tried)))):
            return design
        optimizer = {"name": "model-search", "batch": count, "population": 1}
    if experiment.noisy and problem.objectives == 1:
        problem = copy(problem)
        problem.repeats = max(problem.repeats, 2)
    # A config's budget is that of `metaopt run`. Here the search is always halfway, so that it goes on exploring.
    budget = Budget(evaluations=2 * (len(tried) + count))
    return propose(problem, optimizer, budget, seed, count, record, under_way)


def _spread_out(problem: Problem, tried: Values, count: int, rng: Generator) -> Values:
    """New points: the Latin hypercube whose points are farthest from each other and from those `tried`."""
    space = problem.space
    strata = rng.random((DESIGNS, count, space.dimension)).argsort(axis=1)
    designs = [space.decode(genes) for genes in (strata + rng.uniform(0.25, 0.75, strata.shape)) / count]
    earlier = space.encode(tried[-MOST_COUNT:])

    def crowding(design: Values) -> float:
        """Morris and Mitchell's criterion."""
        genes = space.encode(design)
        gaps = genes[:, None] - np.vstack([genes, earlier])
        squared = np.where(space.categorical, 0.25 * (gaps != 0), gaps**2).sum(axis=2)
        np.fill_diagonal(squared, np.inf)
        return float(((squared + 1e-9) ** -3).sum())

    # The next designs make up for points that coincide or break a precondition.
    points = np.concatenate(sorted(designs, key=crowding))
    if (excesses := excess(problem, points)) is not None:
        points = points[excesses == 0]
    taken = set(map(tuple, tried.tolist()))
    rows = dict.fromkeys(map(tuple, points.tolist()))
    new = [row for row in rows if row not in taken][:count]
    return np.array(new, space.template.dtype).reshape(-1, len(space.template))
