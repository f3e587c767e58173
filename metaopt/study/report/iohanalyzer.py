"""A study's runs in IOHexperimenter's format, which IOHanalyzer and IOHinspector read."""

import json
import math
from collections.abc import Sequence

import numpy as np

from metaopt.study.analysis.outcomes import Outcomes
from metaopt.study.analysis.tables import Tables
from metaopt.study.execute.record import EVALUATIONS, VALUE
from metaopt.study.report.files import Files, slug

LARGEST_INSTANCE = 2**16 - 1  # IOHinspector reads it as a 16-bit number
LARGEST_VALUE = float(np.finfo(float).max)  # the format has no word for infinity, nor for a run without an answer


def ioh_files(tables: Tables) -> Files:
    """A folder per optimizer, and in it a description and a table per problem."""
    instances = _instances(tables.plan.seeds)
    for count, outcomes in enumerate(tables.outcomes, start=1):
        problem = outcomes.problem
        name = f"f{count}_{slug(problem.label)}"
        path = f"data_{name}/IOHprofiler_f{count}_DIM{problem.dimension}.dat"
        opening = _opening_value(outcomes)
        for row, optimizer in enumerate(tables.plan.optimizers):
            lines = []
            runs = []
            for column, instance in enumerate(instances):
                marks, found = _marks(outcomes, row, column, opening)
                spent = max(marks)
                lines.append("evaluations raw_y\n")
                lines.extend(f"{evaluations} {value!r}\n" for evaluations, value in marks.items())
                runs.append(
                    {"instance": instance, "evals": spent, "best": {"evals": found, "y": marks[spent], "x": []}}
                )
            description = {
                "version": "0.3.18",  # of the format's writer, by which readers pick their parser
                "suite": "metaopt",
                "function_id": count,
                "function_name": problem.label,
                "maximization": outcomes.sign < 0,
                "algorithm": {"name": optimizer.label, "info": optimizer.about},
                "attributes": ["evaluations", "raw_y"],
                "scenarios": [{"dimension": problem.dimension, "path": path, "runs": runs}],
            }
            folder = f"ioh/{row + 1}-{slug(optimizer.label)}"
            yield f"{folder}/IOHprofiler_{name}.json", json.dumps(description)
            yield f"{folder}/{path}", "".join(lines)


def _instances(seeds: Sequence[int]) -> Sequence[int]:
    """The seeds if they all fit, and else their positions in the study's list."""
    if max(seeds) <= LARGEST_INSTANCE:
        return seeds
    return [1 + position % LARGEST_INSTANCE for position in range(len(seeds))]


def _opening_value(outcomes: Outcomes) -> float:
    """Readers find a run by its first evaluation, of which only the batch's best is known: all get the worst such."""
    if outcomes.problem.is_front:
        return 0.0
    firsts = [outcomes.sign * history[0, VALUE] for runs in outcomes.histories for history in runs if len(history)]
    return _finite(outcomes.sign * max(firsts, default=np.inf))


def _marks(outcomes: Outcomes, row: int, column: int, opening: float) -> tuple[dict[int, float], int]:
    """A run's best values by evaluations, from the first to the last; and the evaluation of its last improvement."""
    history = outcomes.histories[row][column]
    spent = max(1, math.ceil(np.nan_to_num(outcomes.spent[row, column])))
    final = _finite(outcomes.sign * outcomes.costs[row, column])
    improvements = {math.ceil(mark[EVALUATIONS]): _finite(mark[VALUE]) for mark in history.tolist()}
    first = final if np.isnan(outcomes.values[row, column]) else opening
    return {1: first} | improvements | {spent: final}, max(improvements, default=spent)


def _finite(value: float) -> float:
    return float(max(-LARGEST_VALUE, min(value, LARGEST_VALUE)))
