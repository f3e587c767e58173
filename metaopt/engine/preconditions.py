"""Cheap checks that spare a candidate its evaluation."""

import numpy as np
from numpy.random import Generator

from metaopt.core.arrays import Floats
from metaopt.core.errors import InputError
from metaopt.core.population import Population
from metaopt.core.problem import Problem
from metaopt.core.space import Coding, Space, Values

UNTRIED = 1e100  # as a violation, worse than that of any evaluated candidate, and better than a failure
REDRAWS = 100
MOST_CHECKS = 100_000  # in search of a start


def excess(problem: Problem, values: Values) -> Floats | None:
    """For each row, the sum of the amounts by which it breaks the preconditions; None if the problem has none."""
    columns = problem.check_preconditions(values)
    if columns is None:
        return None
    total: Floats = np.maximum(np.reshape(columns, (len(values), -1)), 0).sum(axis=1)
    return np.where(np.isnan(total), np.inf, total)


def refused(genes: Floats, excesses: Floats, objectives: int) -> Population:
    """Candidates that are not evaluated. They rank by their excess, which leads a search back."""
    cost = np.full((len(genes), objectives) if objectives > 1 else len(genes), np.inf)
    violation = UNTRIED * (1 + np.minimum(excesses, UNTRIED))
    return Population(genes, cost, violation, np.zeros(len(genes), bool), {})


def admissible_start(
    genes: Floats, problem: Problem, space: Space, coding: Coding, rng: Generator, needs_one: bool
) -> Floats:
    """`genes` with the rows that break the preconditions drawn again, or else moved downhill until they keep them."""
    excesses = excess(problem, coding.decode(genes))
    if excesses is None:
        return genes
    genes = genes.copy()
    checks = 0
    attempt = 0
    while len(broken := np.flatnonzero(excesses)) and checks < MOST_CHECKS:
        uniform = rng.random((len(broken), space.dimension))
        if attempt < REDRAWS:
            trial = uniform
        else:
            broken = broken[:10]  # a few that arrive are worth more than many that do not
            trial = space.perturb(genes[broken], uniform[:10] < max(1 / space.dimension, rng.random() ** 4), rng)
        trial_excesses = np.asarray(excess(problem, coding.decode(trial)))
        is_nearer = trial_excesses <= excesses[broken]
        genes[broken[is_nearer]] = trial[is_nearer]
        excesses[broken[is_nearer]] = trial_excesses[is_nearer]
        checks += len(broken)
        attempt += 1
    if needs_one and excesses.min() > 0:
        raise InputError(
            f"none of {checks:,} designs kept the preconditions, and the nearest broke them by {excesses.min():.3g}; "
            "each must be at most 0 where it holds, so check their signs, or give a design that keeps them as x0"
        )
    return genes
