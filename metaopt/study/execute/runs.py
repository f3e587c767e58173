"""The jobs of a study's workers, which import little else."""

import traceback

import numpy as np

from metaopt.api.search import Search
from metaopt.core.arrays import Floats
from metaopt.core.budget import Budget
from metaopt.core.pareto import default_reference
from metaopt.core.problem import Problem, ProblemSpec, score
from metaopt.core.recipe import Optimizer
from metaopt.engine.seeds import DATA, stream
from metaopt.study.execute.record import RunRecord
from metaopt.study.plan.grid import Grid

REFERENCE_SAMPLE = 100  # random points, or a run's budget if that is less


def run_once(spec: ProblemSpec, optimizer: Optimizer, budget: Budget, seed: int, top: int = 1) -> RunRecord:
    """What `metaopt run` does with this seed. An error becomes part of the record."""
    try:
        problem = spec.build(stream(seed, DATA))
        result = Search(problem, optimizer, budget, seed, top).run()
        record = RunRecord.of(result, problem.optimum)
        record.igd_plus = _igd_plus(record.front, problem)
        return record
    except (Exception, SystemExit) as error:
        return RunRecord.failure(f"{type(error).__name__}: {error}", traceback.format_exc())


def _igd_plus(front: Floats, problem: Problem) -> float | None:
    """The mean distance by which a front falls short of the points of the true one (Ishibuchi et al. 2015)."""
    true_front = problem.true_front() if len(front) else None
    if true_front is None:
        return None
    import moocore

    return float(moocore.igd_plus(front * problem.signs, ref=true_front * problem.signs))


def run_on_case(grid: Grid, row: int, optimizer: Optimizer, seed: int) -> RunRecord:
    """A run of any optimizer on the study's problem at `row`."""
    case = grid.config.problems[row]
    return run_once(case.problem, optimizer, case.budget or grid.config.budget, seed, grid.config.top)


def run_cell(grid: Grid, row: int, column: int, seed: int) -> RunRecord:
    """A run of the study's optimizer at `column` on its problem at `row`."""
    return run_on_case(grid, row, grid.config.optimizers[column].optimizer, seed)


def sample_reference(grid: Grid, row: int) -> list[float] | None:
    """A reference point just beyond the worst values of the true front and some random points; None if they all fail.

    The points are always the same, so a hypervolume depends neither on the study's optimizers nor on its seeds.
    """
    problem = grid.config.problems[row].problem.build(stream(0, DATA))
    count = min(REFERENCE_SAMPLE, grid.budgets[row].evaluations or REFERENCE_SAMPLE)
    costs = []
    for genes in np.random.default_rng(0).random((count, 1, problem.space.dimension)):
        try:
            cost = score(problem, problem.space.decode(genes)).objectives[0] * problem.signs
        except Exception, SystemExit:
            continue  # the runs will report it
        if np.isfinite(cost).all():
            costs.append(cost)
    if costs and (true_front := problem.true_front()) is not None:  # whose ends random points may fall short of
        costs.extend(true_front * problem.signs)
    return (default_reference(np.array(costs)) * problem.signs).tolist() if costs else None
