"""Keeping children on the constraints, where random moves would almost always leave them."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from metaopt import Bools, Context, Floats, Operator, Population, Steps

SLOPES = "constraint slopes"  # in memory: each individual's Jacobian
MOST_SLOPES = 20_000  # per individual
MARGIN = 1e-5  # in genes: how far inside an inequality a step aims
LARGEST = 1e100  # a constraint beyond this has failed, as far as slopes go


@dataclass
class FirstGuess:
    """For individuals that have no Jacobian of their own."""

    slopes: Floats


class Repair(Operator):
    """Run the steps, and move each child onto the equalities, and back to any inequality that it breaks.

    Every individual carries a Jacobian of the constraints, which its children inherit and correct (Broyden 1965). It
    predicts the first Newton step, so linear constraints cost no evaluation. Without constraints, this adds nothing.
    """

    steps: Steps = Field(description="The operators that make the children, each from the parent in its row.")
    corrections: int = Field(4, ge=0, le=20, description="The most further evaluations of a child that is infeasible.")

    def step(self, population: Population, context: Context) -> Population:
        parents = context.evaluate(population)
        children = context.run(self.steps, parents)
        size = columns_of(parents).shape[1] * context.space.dimension
        if not (0 < size <= MOST_SLOPES and context.space.real.any() and len(children) == len(parents)):
            return children
        guess = context.state_as(FirstGuess, lambda: FirstGuess(_fitted_slopes(context.record(2000))))
        slopes = np.broadcast_to(parents.recall(SLOPES, guess.slopes), (len(parents), *guess.slopes.shape)).copy()

        known = parents
        is_open = children.pending & _is_known(parents)
        for _ in range(1 + self.corrections):
            genes = children.genes.copy()
            genes[is_open] = _newton_step(genes[is_open], known[is_open], slopes[is_open], context.space.real)
            children = context.evaluate(children.moved(genes))
            is_open &= _is_known(children)
            slopes[is_open] += _broyden(slopes[is_open], known[is_open], children[is_open])
            is_open &= (children.violation > 0) & ~_is_hopeless(children, parents)
            known = children
            if not is_open.any():
                break
        return children.remember(**{SLOPES: slopes})


def columns_of(population: Population) -> Floats:
    """The equalities, and then the inequalities."""
    parts = [part for part in (population.equalities, population.constraints) if part is not None]
    return np.hstack(parts) if parts else population.genes[:, :0]


def _is_known(population: Population) -> Bools:
    return np.asarray((np.abs(columns_of(population)) < LARGEST).all(axis=1))


def _is_hopeless(children: Population, parents: Population) -> Bools:
    """Worse than a feasible parent in every objective, even with the advantage of breaking the rules."""
    is_worse = (children.cost >= parents.cost).reshape(len(parents), -1).all(axis=1)
    return np.asarray(is_worse & (parents.violation == 0))


def _fitted_slopes(record: Population) -> Floats:
    """Of one plane for each column, by least squares."""
    known = record[_is_known(record)]
    design = np.column_stack([known.genes, np.ones(len(known))])
    return np.linalg.lstsq(design, columns_of(known))[0][:-1].T.astype(float, order="C")


def _newton_step(genes: Floats, known: Population, slopes: Floats, is_real: Bools) -> Floats:
    """The nearest genes at which the constraints hold, as far as their values at `known` and their slopes tell."""
    equalities = 0 if known.equalities is None else known.equalities.shape[1]
    is_equality = np.arange(slopes.shape[1]) < equalities
    norms = np.maximum(np.linalg.norm(slopes, axis=2), 1 / LARGEST)
    normals = slopes / norms[..., None]
    distances = columns_of(known) / norms + MARGIN * ~is_equality
    is_active = np.broadcast_to(is_equality, distances.shape)
    is_free = np.broadcast_to(is_real, genes.shape)
    for _ in range(4):  # a step may meet a wall or another constraint, which then joins in
        excess = distances + np.matvec(normals, genes - known.genes)
        is_active = is_active | (excess > 2 * MARGIN)
        excess = excess * is_active
        if not (np.abs(excess) > 1e-12).any():
            break
        active = normals * is_active[..., None] * is_free[:, None]
        gram = active @ active.mT + 1e-10 * np.eye(len(is_equality))
        stepped = genes - np.vecmat(np.linalg.solve(gram, excess[..., None])[..., 0], active)
        genes = stepped.clip(0, 1)
        is_free = is_free & (genes == stepped)
    return genes


def _broyden(slopes: Floats, before: Population, after: Population) -> Floats:
    """The least change of the slopes that explains what happened between the two points."""
    step = after.genes - before.genes
    surprise = columns_of(after) - columns_of(before) - np.matvec(slopes, step)
    direction = step / ((step**2).sum(axis=1, keepdims=True) + 1e-20)
    return np.asarray(surprise[:, :, None] * direction[:, None])
