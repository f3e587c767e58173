"""Studies of given values, without any search."""

from dataclasses import replace

import numpy as np

from metaopt import Comparison
from metaopt.study.execute.record import RunRecord
from metaopt.study.plan.stored import OptimizerPlan, Plan, ProblemPlan, run_key

PROBLEM = ProblemPlan("p", "p", "", "", False, 1, [1.0], None, None, None, False)


def compared(values, own_optimum=None, control=None, alpha=0.05, **problem):
    """A comparison of given values, by problem, optimizer and seed. NaN is a failed run."""
    values = np.array(values, float)
    problems = [replace(PROBLEM, label=f"p{row}", key=f"p{row}", **problem) for row in range(len(values))]
    names = [*"abcdefgh", *map(str, range(8, values.shape[1]))][: values.shape[1]]
    optimizers = [OptimizerPlan(name, name, "", "", None) for name in names]
    records = {}
    for (row, column, seed), value in np.ndenumerate(values):
        record = RunRecord.failure("broken")
        if not np.isnan(value):
            history = np.array([[40, 0.1, value]])
            record = RunRecord("ok", value, own_optimum, evaluations=100, work=0, seconds=0.2, history=history)
        records[run_key(f"p{row}", optimizers[column].key, seed)] = record
    return Comparison(Plan(problems, optimizers, list(range(values.shape[2])), 1e-8, control, alpha), records)
