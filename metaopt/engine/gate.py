"""The one gate through which every evaluation passes."""

import math
from collections.abc import Iterator

import numpy as np

from metaopt.core.arrays import Floats
from metaopt.core.context import Stop
from metaopt.core.errors import InputError
from metaopt.core.population import Population
from metaopt.core.scores import Scores
from metaopt.core.space import Values
from metaopt.engine.archive import Archive
from metaopt.engine.evaluator import Evaluator
from metaopt.engine.meter import Meter
from metaopt.engine.observers.observer import Audience
from metaopt.engine.record import Record
from metaopt.engine.repeats import Repeats


class Gate:
    """Answers known candidates from the record, cuts the rest to the budget, evaluates them, and tells the observers.

    It ends the search, by raising `Stop`, from inside whichever operator called it.
    """

    def __init__(
        self,
        meter: Meter,
        record: Record,
        repeats: Repeats | None,
        archive: Archive,
        evaluator: Evaluator,
        audience: Audience,
    ) -> None:
        self._meter = meter
        self._record = record
        self._repeats = repeats
        self._archive = archive
        self._evaluator = evaluator
        self._audience = audience
        self._decode = record.coding.decode
        self._target = None if meter.budget.target is None else meter.budget.target * record.signs[0]
        self._widths: dict[str, int] = {}

    def evaluate(self, population: Population) -> Population:
        """The population with its pending rows scored."""
        rows = population.pending.nonzero()[0]
        genes = population.genes if len(rows) == len(population.genes) else population.genes.take(rows, axis=0)
        values = self._decode(genes)
        if self._repeats is None:
            return population.with_scores(rows, self._pay_for(genes, values))
        return population.with_scores(rows, self._answer(genes, values, self._repeats))

    def measure(self, genes: Floats) -> Population:
        """Evaluate outside the search, as with the budget's reserve: nothing is cut, looked up or archived."""
        return Population.join(*self._evaluated(genes, self._decode(genes)))

    def _answer(self, genes: Floats, values: Values, repeats: Repeats) -> Population:
        """Pay only for the candidates that the record does not hold."""
        first_new = self._record.count
        lookup = repeats.find(values)
        new = lookup.new
        if len(new) == len(genes):
            scored = self._pay_for(genes, values)
        else:
            rows = np.array(lookup.rows)
            is_known = rows < first_new
            scored = self._record.population(rows[is_known])  # now, since new rows may push these out
            order = np.where(is_known, is_known.cumsum() - 1, len(scored) + rows - first_new)
            if new:
                scored = scored.join(self._pay_for(genes[new], values[new]))
            scored = scored[order]
        repeats.add(lookup)
        if repeats.is_exhausted:
            raise Stop("exhausted")
        self._meter.count_repeats(len(genes) - len(new))
        return scored

    def _pay_for(self, genes: Floats, values: Values) -> Population:
        """Evaluate as many of the candidates as the budget allows."""
        meter = self._meter
        room = meter.remaining()
        if room < 1:
            raise Stop("evaluations")
        if room < len(genes):
            genes = genes[: int(room)]
            values = values[: int(room)]
        spent_after = meter.evaluations + len(genes) + meter.work
        pieces = []
        for piece in self._evaluated(genes, values):
            pieces.append(piece)
            if self._archive.add(piece):
                for tell in self._audience.improved:
                    tell(self._archive.best, spent_after)
            meter.check_time()
        if self._target is not None and self._archive.reaches(self._target):
            raise Stop("target")
        if room - len(genes) < 1:
            raise Stop("evaluations")
        return pieces[0] if len(pieces) == 1 else Population.join(*pieces)

    def _evaluated(self, genes: Floats, values: Values) -> Iterator[Population]:
        """The candidates as they are scored, counted and recorded: in their order, whichever finishes first."""
        early: dict[int, Scores] = {}
        done = 0
        for start, scores in self._evaluator(values):
            early[start] = scores
            while done in early:
                scores = early.pop(done)
                count = len(scores.objectives)
                yield self._book(genes if count == len(genes) else genes[done : done + count], scores)
                done += count

    def _book(self, genes: Floats, scores: Scores) -> Population:
        piece = Population.scored(genes, scores, self._record.signs)
        for kind, columns in piece.memory.items():
            if self._widths.setdefault(kind, columns.shape[1]) != columns.shape[1]:
                raise InputError(f"one candidate had {self._widths[kind]} {kind}, and another {columns.shape[1]}")
        may_have_failed = piece.violation.item(piece.violation.argmax()) == math.inf
        self._meter.count(len(genes), int(scores.failed.sum()) if may_have_failed else 0)
        self._record.add(genes, scores)
        for tell in self._audience.evaluated:
            tell(genes, scores)
        return piece
