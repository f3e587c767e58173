"""The one gate through which every evaluation passes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from metaopt.core.arrays import Bools, Floats, Ints, zeros
from metaopt.core.context import Stop
from metaopt.core.errors import InputError
from metaopt.core.population import Population
from metaopt.core.problem import Problem
from metaopt.core.scores import Scores
from metaopt.core.space import Values
from metaopt.engine.archive import Archive
from metaopt.engine.evaluation.evaluator import Evaluator
from metaopt.engine.meter import Meter
from metaopt.engine.observer import Audience
from metaopt.engine.preconditions import excess, refused
from metaopt.engine.record import Record
from metaopt.engine.repeats import Repeats


@dataclass
class Books:
    """Where evaluations are entered, and who hears of them."""

    meter: Meter
    record: Record
    repeats: Repeats | None
    archive: Archive
    audience: Audience
    widths: dict[str, int]  # the number of constraints and of equalities, once they are known
    is_searching: bool = True  # afterwards, evaluations only measure the finalists

    def enter(self, genes: Floats, values: Values, scores: Scores, to_come: int = 0) -> Population:
        """Count, record and archive evaluations. Their batch has so many more `to_come`."""
        piece = Population.scored(genes, scores, self.record.signs)
        failed = 0
        if piece.violation is not zeros(len(genes), float):
            self._check_widths(piece)
            failed = int(scores.failed.sum()) if piece.violation.item(piece.violation.argmax()) == math.inf else 0
        self.meter.count(len(genes), failed)
        if self.repeats:
            self.repeats.add(values)
        self.record.add(genes, scores)
        for tell in self.audience.evaluated:
            tell(genes, scores)
        if self.is_searching and self.archive.add(piece):
            for tell_of in self.audience.improved:
                tell_of(self.archive.best, self.meter.spent() + to_come)
        return piece

    def _check_widths(self, piece: Population) -> None:
        for kind, columns in piece.memory.items():
            if self.widths.setdefault(kind, columns.shape[1]) != columns.shape[1]:
                raise InputError(f"one candidate had {self.widths[kind]} {kind}, and another {columns.shape[1]}")

    def enter_all(self, evaluator: Evaluator, genes: Floats, values: Values) -> Population:
        """Evaluate candidates, and enter them in their order, whichever finishes first."""
        scored = evaluator(values)
        if type(scored) is list and len(scored) == 1:  # one piece, as from every vectorised problem
            piece = self.enter(genes, values, scored[0][1])
            if self.is_searching:
                self.meter.check_time()
            return piece
        pieces = []
        early: dict[int, Scores] = {}
        done = 0
        try:
            for start, scores in scored:
                early[start] = scores
                while done in early:
                    scores = early.pop(done)
                    rows = slice(done, done + len(scores.objectives))
                    pieces.append(self.enter(genes[rows], values[rows], scores, len(genes) - rows.stop))
                    done = rows.stop
                    if self.is_searching:
                        self.meter.check_time()
        finally:
            for start, scores in sorted(early.items()):  # the search ends, but loses no finished call
                rows = slice(start, start + len(scores))
                self.enter(genes[rows], values[rows], scores)
        return pieces[0] if len(pieces) == 1 else Population.join(*pieces)

    def check_budget(self) -> None:
        """Raise `Stop` if the target is reached or the evaluations are spent."""
        target = self.meter.budget.target
        if target is not None and self.archive.reaches(target * self.record.signs[0]):
            raise Stop("target")
        if self.meter.remaining() < 1:
            raise Stop("evaluations")


type Payer = Callable[[Floats, Values], Population]
"""Gets candidates evaluated and entered in the books, and returns them scored."""


class Gate:
    """Refuses what breaks the preconditions, answers what the record holds, cuts the rest to the budget, and pays.

    It ends the search, by raising `Stop`, from inside whichever operator called it.
    """

    def __init__(self, problem: Problem, books: Books, pay: Payer) -> None:
        self._problem = problem
        self._books = books
        self._pay = pay
        self._decode = books.record.coding.decode
        self._answer = self._pay_within_budget if books.repeats is None else partial(self._look_up, books.repeats)

    def evaluate(self, population: Population, rows: Ints) -> Population:
        """The population with its pending `rows` scored."""
        genes = population.genes if len(rows) == len(population.genes) else population.genes.take(rows, axis=0)
        values = self._decode(genes)
        excesses = excess(self._problem, values)
        if excesses is None or not excesses.any():
            return population.with_scores(rows, self._answer(genes, values))
        is_broken = excesses > 0
        scored = refused(genes[is_broken], excesses[is_broken], self._problem.objectives)
        if not is_broken.all():
            scored = scored.join(self._answer(genes[~is_broken], values[~is_broken]))
        self._books.meter.count_repeats(int(is_broken.sum()))
        return population.with_scores(rows, scored[_merged(is_broken, (~is_broken).cumsum() - 1)])

    def measure(self, genes: Floats) -> Population:
        """Evaluate after the search, as with the budget's reserve: nothing is cut or looked up."""
        return self._pay(genes, self._decode(genes))

    def _look_up(self, repeats: Repeats, genes: Floats, values: Values) -> Population:
        """Pay only for the candidates that the record does not hold."""
        lookup = repeats.find(values)
        new = lookup.new
        if len(new) == len(genes):
            scored = self._pay_within_budget(genes, values)
        else:
            rows = np.array(lookup.rows)
            is_known = rows >= 0
            scored = self._books.record.population(rows[is_known])  # now, since new rows may push these out
            if new:
                scored = scored.join(self._pay_within_budget(genes[new], values[new]))
            scored = scored[_merged(is_known, ~rows)]
        if repeats.is_exhausted:
            raise Stop("exhausted")
        self._books.meter.count_repeats(len(genes) - len(new))
        return scored

    def _pay_within_budget(self, genes: Floats, values: Values) -> Population:
        room = self._books.meter.remaining()
        if room < 1:
            raise Stop("evaluations")
        if room < len(genes):
            genes = genes[: int(room)]
            values = values[: int(room)]
        scored = self._pay(genes, values)
        self._books.check_budget()
        return scored


def _merged(is_first: Bools, place_in_second: Ints) -> Ints:
    """For each candidate, its row in two groups that were joined."""
    return np.where(is_first, is_first.cumsum() - 1, is_first.sum() + place_in_second)
