"""Many cases of evidence for one network: from a table, and back into one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from metaopt import InputError, Result, Solve, csv_text
from metaopt_problems.mpe.batches import Answer, BatchSolver, impossible_status
from metaopt_problems.mpe.diagnosis import ask
from metaopt_problems.mpe.evidence import Evidence, Finding, find_state, find_variable
from metaopt_problems.mpe.formats.uai import result_file
from metaopt_problems.mpe.inference import Intractable, consistent_domains
from metaopt_problems.mpe.network import Network
from metaopt_problems.mpe.question import Question

if TYPE_CHECKING:
    from metaopt_problems.table import Table

COLUMNS = ("rank", "status", "log10_probability", "probability_given_evidence")

type Key = frozenset[tuple[int, Finding]]
"""Evidence, as the key of a dict."""


class Case(NamedTuple):
    """One set of evidence. A case with a `fault`, such as a misspelt state, gets no answer."""

    label: dict[str, Any]  # its row, and the cells of the columns that are no variables
    evidence: Evidence
    fault: str | None = None


def read_cases(network: Network, table: Table, carried: list[str], missing: list[str], shared: Evidence) -> list[Case]:
    """One case per row of a table whose columns are variables, but for those `carried` along.

    A blank, or a mark in `missing`, is unobserved. Each case adds to the `shared` evidence.
    """
    if not len(table):
        raise InputError(f"{table.source} has no cases below its header")
    extra = {name: table.text(name) for name in map(table.find, carried)}
    evidence = [dict(shared) for _ in range(len(table))]
    faults: dict[int, list[str]] = {}
    for variable, column in _variable_columns(network, table, extra, shared).items():
        cells = table.text(column)
        states, errors = _read_cells(network, variable, set(cells) - {"", *missing})
        for row, cell in enumerate(cells):
            if cell in states:
                evidence[row][variable] = states[cell]
            elif cell in errors:
                faults.setdefault(row, []).append(errors[cell])
    if len(faults) == len(table):
        raise InputError(f"{table.source} has no case that can be read; in row {table.row_numbers[0]}, {faults[0][0]}")

    cases = []
    for row, number in enumerate(table.row_numbers):
        label = {"row": number} | {name: cells[row] for name, cells in extra.items()}
        cases.append(Case(label, evidence[row], " | ".join(faults[row]) if row in faults else None))
    return cases


def _variable_columns(network: Network, table: Table, carried: Iterable[str], shared: Evidence) -> dict[int, str]:
    columns: dict[int, str] = {}
    for column in table.names:
        if column in carried:
            continue
        try:
            variable = find_variable(network, column)
        except InputError as error:
            raise InputError(f"{table.source}: {error} (list columns that are no variables under `carry`)") from None
        if variable in columns or variable in shared:
            raise InputError(f"{table.source}: {column} has two columns, or a column and an entry under `evidence`")
        columns[variable] = column
    return columns


def _read_cells(network: Network, variable: int, cells: set[str]) -> tuple[dict[str, int], dict[str, str]]:
    """The state that each cell names, and what is wrong with each of the others."""
    from metaopt_problems.table.numbers import same_number

    labels = [str(state) for state in network.states[variable]]
    states = {}
    errors = {}
    for cell in cells:
        try:
            states[cell] = find_state(network, variable, same_number(cell, labels) or cell)
        except InputError as error:
            errors[cell] = str(error)
    return states, errors


class Cases:
    """Asks one question of many cases. `notes` say how they were read."""

    def __init__(self, network: Network, cases: list[Case], query: list[int] | None, notes: Sequence[str] = ()) -> None:
        self.network = network
        self.cases = cases
        self.query = query
        self.notes = notes
        self.reported = range(len(network.names)) if query is None else query
        readable = [case for case in cases if not case.fault]
        possible = (case for case in readable if consistent_domains(network, case.evidence))
        self.shown = next(possible, readable[0])

    def first_question(self) -> Question:
        """The run's own problem: the first case that is not plainly impossible. Concluding it answers the others."""
        question = ask(self.network, self.shown.evidence, self.query)
        question.follow_with(self._conclude)
        return question

    def _conclude(self, result: Result, solve: Solve) -> None:
        answers = self._answers(result, solve)
        pairs = list(zip(self.cases, answers, strict=True))
        result.details["cases"] = [{"case": case.label} | answer._asdict() for case, answer in pairs]

        names = [str(self.network.names[variable]) for variable in self.reported]
        header = [*self.shown.label, *COLUMNS, *names, *(f"posterior of {name}" for name in names if self.query)]
        rows = [row for case, answer in pairs for row in self._rows(case, answer)]
        result.files["explanations.csv"] = csv_text(header, (row + [""] * (len(header) - len(row)) for row in rows))
        result.files |= result_file(map(self._best_states, answers), self.query)

        statuses = Counter(answer.status.partition(":")[0] for answer in answers)
        counts = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
        result.notes.append(f"That is {_place(self.shown)}. explanations.csv has all {len(answers):,} cases: {counts}.")
        if faulty := next((case for case in self.cases if case.fault), None):
            result.notes.append(f"The first case that cannot be read is {_place(faulty)}: {faulty.fault}")
        result.notes += self.notes

    def _answers(self, shown: Result, solve: Solve) -> list[Answer]:
        """The answer to each case. Equal cases are solved once."""
        keys = [frozenset(case.evidence.items()) for case in self.cases]
        known = {frozenset(self.shown.evidence.items()): self._answer(shown)}
        pairs = list(zip(keys, self.cases, strict=True))
        pending = {key: case.evidence for key, case in pairs if not case.fault and key not in known}

        # Cases are searched one by one, until one shows that the optimizer eliminates. Then a batch can do the same.
        latest = shown
        is_batchable = True
        for key, evidence in pending.items():
            if is_batchable and "top_asked" in latest.details:
                is_batchable = False
                known |= self._in_batches([at for at in pending if at not in known], latest.details["top_asked"], solve)
            if key in known:
                continue
            try:
                question = ask(self.network, evidence, self.query, with_posteriors=False)
            except InputError as error:
                known[key] = Answer(f"too large: {error}", top=[])
                continue
            latest = solve(question)
            known[key] = self._answer(latest)
        return [Answer(f"unreadable: {case.fault}", top=[]) if case.fault else known[key] for key, case in pairs]

    def _in_batches(self, keys: list[Key], top: int, solve: Solve) -> dict[Key, Answer]:
        """The answers to some cases, or none if the network is too wide for batches."""
        try:
            solver = BatchSolver(self.network, [dict(sorted(key)) for key in keys], self.query)
        except Intractable:
            return {}
        return dict(zip(keys, solver.answers(top, solve), strict=True))

    def _answer(self, result: Result) -> Answer:
        details = result.details
        if result.feasible:
            status = "proved optimal" if details["proved_optimal"] else "best found"
        else:
            status = impossible_status(details["conflict"]) if details["impossible"] else "nothing feasible found"
        posterior = details.get("posterior") if self.query else None
        return Answer(status, result.top, details.get("top_exact", False), details.get("log10_evidence"), posterior)

    def _rows(self, case: Case, answer: Answer) -> Iterable[list[Any]]:
        label = case.label.values()
        if not answer.top:
            yield [*label, "", answer.status]
        for rank, entry in enumerate(answer.top, 1):
            status = answer.status if rank == 1 or answer.top_exact else "best found"
            total = answer.log10_evidence
            given_evidence = "" if total is None else 10 ** min(0, entry["value"] - total)
            solution = entry["solution"]
            chances = [states[solution[name]] for name, states in (answer.posterior or {}).items()]
            yield [*label, rank, status, entry["value"], given_evidence, *solution.values(), *chances]

    def _best_states(self, answer: Answer) -> list[int]:
        labels = answer.top[0]["solution"].values() if answer.top else ()
        return [self.network.states[at].index(label) for at, label in zip(self.reported, labels, strict=False)]


def _place(case: Case) -> str:
    """Such as `row 3` or `sample 2`."""
    kind, number = next(iter(case.label.items()))
    return f"{kind} {number}"
