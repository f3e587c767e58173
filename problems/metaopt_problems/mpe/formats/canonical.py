"""Full tables for the nodes that a file gives in short: deterministic and noisy-max ones."""

from collections.abc import Sequence

import numpy as np

from metaopt import Floats, unknown
from metaopt.factors import starts
from metaopt_problems.mpe.formats.builder import ROW_SUM_TOLERANCE, Builder, Family, check_count
from metaopt_problems.mpe.network import Fault


def deterministic(builder: Builder, family: Family, outcomes: Sequence[str]) -> Floats:
    """The table of a variable that takes one state, named in `outcomes`, for each mix of its parents."""
    states = {state: position for position, state in enumerate(builder.states[family.scope[-1]])}
    check_count(family, len(outcomes), family.cells // len(states), "resulting states")
    table = np.zeros((len(outcomes), len(states)))
    try:
        table[np.arange(len(outcomes)), [states[outcome] for outcome in outcomes]] = 1
    except KeyError as error:
        raise Fault(str(unknown(f"{family.name} has no state", error.args[0], states)), family.line) from None
    return table.ravel()


def noisy_max(family: Family, effects: Sequence[Floats], leak: Floats) -> Floats:
    """The rows of a variable that takes the worst of independent effects (Díez 1993). Its first state is the mildest.

    `effects` has a matrix for each parent, with the distribution of its effect in each of its states, and `leak` is
    that of all other causes. Then P(Y <= y | x) = P(leak <= y) * product over i of P(effect_i <= y | x_i).
    """
    rows = np.vstack([*effects, leak])
    if not ((rows >= 0) & (rows <= 1)).all() or np.abs(rows.sum(axis=1) - 1).max() > ROW_SUM_TOLERANCE:
        raise Fault(f"each row of the noisy-max node {family.name} must be probabilities that sum to 1", family.line)
    at_most = _cumulative(leak[None])
    for effect in effects:
        at_most = (at_most[:, None] * _cumulative(effect)).reshape(-1, len(leak))
    return np.diff(at_most, prepend=0)


def genie_noisy_max(builder: Builder, family: Family, strengths: Sequence[str], parameters: Sequence[float]) -> Floats:
    """The table of a noisy-max node as GeNIe stores it, where the variable's first state is the worst.

    `strengths` lists the numbers of each parent's states. `parameters` has a row for each of those, and then the leak.
    """
    *parent_sizes, size = builder.sizes(family)
    check_count(family, len(strengths), sum(parent_sizes), "strengths")
    check_count(family, len(parameters), (len(strengths) + 1) * size)
    rows = np.reshape(parameters, (-1, size))[:, ::-1]
    effects = []
    for first, parent_size in zip(starts(parent_sizes).tolist(), parent_sizes, strict=False):
        row_of = {strengths[row]: row for row in range(first, first + parent_size)}
        try:
            effects.append(rows[[row_of[str(state)] for state in range(parent_size)]])
        except KeyError:
            raise Fault(f"the strengths of {family.name} must list each parent's states once", family.line) from None
    return noisy_max(family, effects, rows[-1])[:, ::-1].ravel()


def _cumulative(rows: Floats) -> Floats:
    """Each row's running sum, scaled to end at 1, so that a file's rounding does not build up over many parents."""
    sums = np.cumsum(rows, axis=1)
    return sums / sums[:, -1:]
