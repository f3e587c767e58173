"""A population: arrays with one row per individual."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metaopt.core.arrays import Bools, Floats, Ints, chosen_rows, least, rows_differ, zeros
from metaopt.core.pareto import pareto_order
from metaopt.core.scores import Scores
from metaopt.core.space import reflect

CONSTRAINTS, EQUALITIES = "constraint columns", "equality columns"  # in `memory`


@dataclass(slots=True, eq=False)
class Population:
    """Individuals and what is known of them. Methods return new populations, and the arrays are not to be changed.

    Lower is better in `violation` first and `cost` second, whatever the problem's direction. A NaN objective is
    infinite in both. They mean nothing in `pending` rows until `context.evaluate` has been called.

    Attributes:
        genes: A row per individual, in the unit cube.
        cost: A number per individual, or a column per objective if there are several.
        violation: The sum of the amounts by which each breaks its constraints.
        pending: Which rows have yet to be evaluated.
        memory: Columns that travel with their rows, such as a velocity.
        mover: The account of the operator that is credited with the pending rows.
    """

    genes: Floats
    cost: Floats
    violation: Floats
    pending: Bools
    memory: dict[str, NDArray[Any]]
    mover: Any = None

    @classmethod
    def scored(cls, genes: Floats, scores: Scores, signs: Floats) -> Population:
        """Evaluated individuals. For each objective, `signs` has the factor that turns a value into a cost."""
        count = len(genes)
        is_cost = len(signs) == 1 and signs.item() > 0
        cost = scores.objectives.copy() if is_cost else scores.objectives * signs
        violation = zeros(count, float)
        memory = {}
        if scores.constraints is not None:
            memory[CONSTRAINTS] = scores.constraints
        if scores.equalities is not None:
            memory[EQUALITIES] = scores.equalities
        if memory:
            violation = scores.violation
        if count and (math.isnan(least(cost)) or (memory and math.isnan(least(violation)))):
            failed = scores.failed
            cost[failed] = np.inf
            violation = np.where(failed, np.inf, violation)
            memory = {name: np.where(failed[:, None], np.nan, columns) for name, columns in memory.items()}
        return cls(genes, cost, violation, zeros(count, bool), memory)

    @property
    def constraints(self) -> Floats | None:
        """A column per constraint, which holds where it is at most 0; NaN in a failed row. None without any."""
        return self.memory.get(CONSTRAINTS)

    @property
    def equalities(self) -> Floats | None:
        """A column per equality, which holds where it is near 0; NaN in a failed row. None without any."""
        return self.memory.get(EQUALITIES)

    def __len__(self) -> int:
        return len(self.genes)

    def __getitem__(self, rows: Ints | Bools | slice) -> Population:
        if isinstance(rows, slice):
            memory = {name: column[rows] for name, column in self.memory.items()}
            genes = _frozen(np.ascontiguousarray(self.genes[rows])) if rows.step else self.genes[rows]
            return Population(genes, self.cost[rows], self.violation[rows], self.pending[rows], memory, self.mover)
        if rows.dtype.kind == "b":
            rows = rows.nonzero()[0]
        genes = _frozen(self.genes.take(rows, axis=0))
        cost = self.cost.take(rows, axis=0)
        memory = {name: column.take(rows, axis=0) for name, column in self.memory.items()}
        return Population(genes, cost, _taken(self.violation, rows), _taken(self.pending, rows), memory, self.mover)

    def moved(self, genes: Floats) -> Population:
        """The same individuals at `genes`, reflected into the cube. Only rows that changed need evaluating."""
        if genes.shape != self.genes.shape:
            raise ValueError(f"moved() needs genes of shape {self.genes.shape}, not {genes.shape}; see spawn()")
        genes = _repaired(genes)
        pending = rows_differ(genes, self.genes)
        if self.pending is not zeros(len(genes), bool):
            pending |= self.pending
        return Population(genes, self.cost, self.violation, pending, self.memory)

    def spawn(self, genes: Floats) -> Population:
        """Any number of new individuals, unevaluated and without memory."""
        if genes.ndim != 2 or genes.shape[1] != self.genes.shape[1]:
            raise ValueError(f"spawn() needs rows of {self.genes.shape[1]} genes, not shape {genes.shape}")
        cost = np.zeros((len(genes), *self.cost.shape[1:]))
        return Population(_repaired(genes), cost, zeros(len(genes), float), ~zeros(len(genes), bool), {})

    def with_scores(self, rows: Ints, scored: Population) -> Population:
        """The same individuals, whose pending `rows` were evaluated as `scored`."""
        if len(rows) == len(self.genes):
            if scored.genes is self.genes and not self.memory:
                return scored
            memory = self.memory | scored.memory if scored.memory else self.memory
            return Population(self.genes, scored.cost, scored.violation, scored.pending, memory)
        memory = self.memory
        for name, columns in scored.memory.items():
            blank = np.full((len(self), columns.shape[1]), np.nan)
            memory = memory | {name: _put(memory.get(name, blank), rows, columns)}
        cost = _put(self.cost, rows, scored.cost)
        is_unconstrained = self._is_unconstrained() and scored._is_unconstrained()
        violation = self.violation if is_unconstrained else _put(self.violation, rows, scored.violation)
        return Population(self.genes, cost, violation, zeros(len(cost), bool), memory)

    def credit(self, account: Any) -> None:
        """Book the pending rows to `account`, unless an operator inside it has moved them."""
        if self.mover is None:
            self.mover = account

    def remember(self, **columns: NDArray[Any]) -> Population:
        """The same individuals with these columns of memory."""
        return Population(self.genes, self.cost, self.violation, self.pending, self.memory | columns, self.mover)

    def recall(self, name: str, default: Any) -> Any:
        """A float column of memory, with `default` for the individuals that have none yet."""
        if (column := self.memory.get(name)) is None:
            return default
        return np.where(np.isnan(column), default, column) if math.isnan(least(column)) else column

    def join(self, *others: Population) -> Population:
        """These individuals, followed by the others."""
        parts = (self, *others)
        return Population(
            _frozen(np.concatenate([part.genes for part in parts])),
            np.concatenate([part.cost for part in parts]),
            _joined([part.violation for part in parts], float),
            _joined([part.pending for part in parts], bool),
            {name: np.concatenate(columns) for name, columns in _aligned_memory(parts).items()},
        )

    def replaced(self, chosen: Bools, other: Population) -> Population:
        """These individuals, with the `chosen` rows taken from `other`."""
        if len(chosen) != len(self.genes):
            chosen = np.broadcast_to(chosen, len(self.genes))
        memory = self.memory
        if memory is not other.memory and (memory or other.memory):
            memory = {name: _choose(chosen, new, old) for name, (old, new) in _aligned_memory((self, other)).items()}
        return Population(
            _frozen(_choose(chosen, other.genes, self.genes)),
            _choose(chosen, other.cost, self.cost),
            _choose(chosen, other.violation, self.violation),
            _choose(chosen, other.pending, self.pending),
            memory,
        )

    def beats(self, other: Population) -> Bools:
        """Row by row, whether this individual is strictly better; with several objectives, whether it dominates."""
        cheaper: Bools = self.cost < other.cost
        if cheaper.ndim == 2:
            cheaper = np.any(cheaper, axis=1) & np.all(self.cost <= other.cost, axis=1)
        if self.violation is other.violation or self.violation.tobytes() == other.violation.tobytes():
            return cheaper
        return np.where(self.violation == other.violation, cheaper, self.violation < other.violation)

    def order(self) -> Ints:
        """Row numbers from best to worst. Several objectives sort by front, and within one the least crowded first."""
        if self.cost.ndim == 1:
            return (
                self.cost.argsort(kind="stable")
                if self._is_unconstrained()
                else np.lexsort((self.cost, self.violation))
            )
        return pareto_order(self.cost, self.violation)

    def leader(self) -> int:
        """The row of the best individual."""
        is_plain = self.cost.ndim == 1 and (self._is_unconstrained() or not np.count_nonzero(self.violation))
        return int(self.cost.argmin() if is_plain else self.order()[0])

    def _is_unconstrained(self) -> bool:
        return self.violation is zeros(len(self.cost), float)

    def ranks(self) -> Ints:
        """Each individual's place in `order`, from 0."""
        ranks = np.empty(len(self), np.intp)
        ranks[self.order()] = np.arange(len(self))
        return ranks

    def fittest(self, count: int) -> Population:
        """The best `count` individuals, best first."""
        return self[self.order()[:count]]


def _frozen(genes: Floats) -> Floats:
    genes.setflags(False)  # type: ignore[call-arg]  # `write=False` takes four times as long
    return genes


def _repaired(genes: Floats) -> Floats:
    """The genes within the cube, where nobody can change what is evaluated and recorded."""
    genes = np.ascontiguousarray(genes, float)
    if not genes.size:
        return _frozen(genes.copy())
    low = least(genes)
    high = genes.item(genes.argmax())
    if not high - low < np.inf:
        raise ValueError("genes must be finite, but some are NaN or infinite")
    if low < -1 or high > 2:
        return _frozen(reflect(genes))
    repaired = np.abs(genes) if low < 0 else genes  # one mirror at each wall is enough
    if high > 1:
        repaired = np.minimum(repaired, 2 - repaired)
    return _frozen(genes.copy() if repaired is genes else repaired)


def _taken(column: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    kind = bool if column.itemsize == 1 else float
    return zeros(len(rows), kind) if column is zeros(len(column), kind) else column[rows]


def _joined(columns: list[NDArray[Any]], kind: type) -> NDArray[Any]:
    count = 0
    for column in columns:
        if column is not zeros(len(column), kind):
            return np.concatenate(columns)
        count += len(column)
    return zeros(count, kind)


def _put(column: Floats, rows: Ints, new: Floats) -> Floats:
    changed = column.copy()
    changed[rows] = new
    return changed


def _choose(chosen: Bools, new: NDArray[Any], old: NDArray[Any]) -> NDArray[Any]:
    return old if new is old else chosen_rows(chosen, new, old)


def _aligned_memory(parts: tuple[Population, ...]) -> dict[str, list[NDArray[Any]]]:
    """Every column of memory for every part, as NaN where a part lacks it."""
    shapes = {name: column.shape[1:] for part in parts for name, column in part.memory.items()}
    return {
        name: [part.memory[name] if name in part.memory else np.full((len(part), *shape), np.nan) for part in parts]
        for name, shape in shapes.items()
    }
