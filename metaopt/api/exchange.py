"""A search turned inside out: it hands out points, and takes their scores in any order."""

import threading
import weakref
from collections import defaultdict, deque
from collections.abc import Sequence
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from metaopt.api.proposals import propose
from metaopt.core.arrays import Floats, Ints
from metaopt.core.context import Stop
from metaopt.core.population import Population
from metaopt.core.scores import Scores
from metaopt.core.space import Values
from metaopt.engine.engine import Engine
from metaopt.engine.gate import Books
from metaopt.engine.observer import Observer
from metaopt.storage.log import Log

SPARE = {"population": 8, "steps": ["crossover", "mutation"]}  # varies the best points, on any kind of problem


class Exchange:
    """The search runs on a thread of its own, which waits for the scores of each batch.

    Its batch is handed out first. Whoever asks for more gets proposals, made from the record with the points under way
    in mind. All that is told is entered at once. With a `log`, a later process takes up where this one ended.

    Attributes:
        under_way: The points that were handed out, and not told yet.
        stopped_by: What ended the search, or None.
    """

    def __init__(self, engine: Engine, observers: Sequence[Observer] = (), log: Log | None = None) -> None:
        self.stopped_by: str | None = None
        self._engine = engine
        self._books = engine.books(observers)
        self._none = engine.problem.space.no_points
        self._forgotten = self._none  # under way when an earlier process ended, so they are handed out again
        self._batch = _Batch(np.empty(0), self._none)
        self._proposer: Any = engine.recipe
        self._log = None
        self._line = line = _Line(self._none)
        threading.Thread(target=line.serve, args=(engine, self._books), daemon=True).start()
        weakref.finalize(self, line.answers.put, "closed")  # an abandoned search ends its thread
        self._wait()
        if log:
            self._replay(log)
            self._log = log

    @property
    def under_way(self) -> Values:
        return self._line.under_way

    def is_under_way(self, values: Values) -> bool:
        """Whether all these points are."""
        return not len(_without(values, self.under_way))

    def ask(self, count: int | None = None) -> Values:
        """Up to `count` points; fewer as the budget ends. Without a count, the rest of the batch and all under way."""
        if self.stopped_by:
            return self._none
        meter = self._engine.meter
        again = self._forgotten[:count]
        self._forgotten = self._forgotten[len(again) :]
        new = _without(self._batch.untold, self.under_way)
        wanted = len(new) if count is None else count - len(again)
        if self._books.is_searching:
            wanted = int(max(0, min(wanted, meter.remaining() - len(self.under_way))))
        new = new[:wanted] if wanted < len(new) else new
        if len(new) < wanted and self._books.is_searching:
            new = _joined(new, self._proposals(wanted - len(new), _joined(self.under_way, new)))
        if len(new):
            self._line.under_way = _joined(self.under_way, new)
            self._write(new, None)
        return self.under_way if count is None else _joined(again, new)

    def tell(self, values: Values, scores: Scores) -> None:
        """Enter the scores of any points, asked for or not."""
        batch = self._batch
        if values is batch.values and batch.untold is values:  # as in most loops
            batch.fill(None, self._books.enter(batch.genes, values, scores))
        else:
            places = _places(values, batch.untold)
            is_own = places >= 0
            genes = np.empty((len(values), self._engine.problem.space.dimension))
            genes[is_own] = batch.genes[batch.untold_rows[places[is_own]]]
            genes[~is_own] = self._engine.coding.pin(values[~is_own])
            batch.fill(places[is_own], self._books.enter(genes, values, scores)[is_own])
        self._write(values, scores)
        self._line.under_way = _without(self.under_way, values)
        self._forgotten = _without(self._forgotten, values)
        self.go_on()

    def go_on(self) -> None:
        """Let the search go on if its batch is whole, and end it if its budget is spent."""
        if self.stopped_by:
            return
        try:
            if self._books.is_searching:
                self._engine.meter.check_time()
                self._books.check_budget()
        except Stop as stop:
            self._answer(str(stop))
        else:
            if not len(self._batch.untold):
                self._answer(self._batch.scored())

    def close(self) -> str:
        """End the search unless it has ended, and return what ended it."""
        while not self.stopped_by:
            self._answer("closed")
        return self.stopped_by

    def _answer(self, answer: Population | str) -> None:
        self._line.answers.put(answer)
        self._wait()

    def _wait(self) -> None:
        question = self._line.questions.get()
        self._batch = question if isinstance(question, _Batch) else _Batch(np.empty(0), self._none)
        if isinstance(question, str):
            self.stopped_by = question
        elif isinstance(question, BaseException):
            self.stopped_by = "error"
            raise question

    def _proposals(self, count: int, under_way: Values) -> Values:
        engine = self._engine
        campaign = (engine.meter.budget, engine.seed, count, engine.record.evaluations(), under_way)
        proposed = propose(engine.problem, self._proposer, *campaign)
        if len(proposed) < count and self._proposer is engine.recipe:  # as a descent, which needs each result first
            self._proposer = SPARE
            proposed = propose(engine.problem, self._proposer, *campaign)
        return proposed

    def _write(self, values: Values, scores: Scores | None) -> None:
        if self._log:
            self._log.append(tuple(_Event(values, scores, self._engine.meter.seconds())))
            self._log.flush()

    def _replay(self, log: Log) -> None:
        """The same answers lead the search along the same path. If they do not, they count as never asked for."""
        for event in map(_Event._make, log.read()):
            self._engine.meter.set_seconds(event.seconds)
            if event.scores is None:
                self._line.under_way = _joined(self.under_way, event.values)
            else:
                self.tell(event.values, event.scores)
        self._forgotten = self.under_way


class _Event(NamedTuple):
    values: Values
    scores: Scores | None  # None if they were asked for
    seconds: float


class _Batch:
    """The candidates whose scores the search waits for."""

    def __init__(self, genes: Floats, values: Values) -> None:
        self.genes = genes
        self.values = values
        self.untold = values
        self._rows: list[Ints] = []
        self._pieces: list[Population] = []

    @property
    def untold_rows(self) -> Ints:
        return np.delete(np.arange(len(self.values)), np.concatenate([np.empty(0, np.intp), *self._rows]))

    def fill(self, places: Ints | None, piece: Population) -> None:
        """Keep the scores of the candidates at these `places` among the untold, or of all."""
        if places is None:
            self.untold = self.values[:0]
        else:
            self._rows.append(self.untold_rows[places])
            self.untold = self.values[self.untold_rows]
        self._pieces.append(piece)

    def scored(self) -> Population:
        if not self._rows:
            return self._pieces[0]
        return Population.join(*self._pieces)[np.concatenate(self._rows).argsort()]


class _Line:
    """All that the search's thread shares with the exchange. One of the two always waits for the other."""

    def __init__(self, under_way: Values) -> None:
        self.under_way = under_way
        self.questions: SimpleQueue[_Batch | str | BaseException] = SimpleQueue()
        self.answers: SimpleQueue[Population | str] = SimpleQueue()
        self._reason = ""

    def serve(self, engine: Engine, books: Books) -> None:
        try:
            self.questions.put(engine.run_with(books, self._pay, lambda: self.under_way))
        except Stop as stop:  # while a noisy search measured its finalists
            self.questions.put(str(stop))
        except BaseException as error:
            self.questions.put(error)

    def _pay(self, genes: Floats, values: Values) -> Population:
        if self._reason != "closed":
            self.questions.put(_Batch(genes, values))
            if not isinstance(answer := self.answers.get(), str):
                return answer
            self._reason = answer
        raise Stop(self._reason)


def _places(values: Values, among: Values) -> Ints:
    """For each row of `values`, the place of an equal row `among` the others, or -1. No place is given twice."""
    free = defaultdict[bytes, deque[int]](deque)
    for place, row in enumerate(among):
        free[row.tobytes()].append(place)
    return np.array([places.popleft() if (places := free[row.tobytes()]) else -1 for row in values], np.intp)


def _without(values: Values, others: Values) -> Values:
    if not len(values) or not len(others):
        return values
    return values[:0] if values is others else values[_places(values, others) < 0]


def _joined(first: Values, second: Values) -> Values:
    return np.concatenate([first, second]) if len(first) else second
