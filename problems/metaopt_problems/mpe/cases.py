"""Evidence by name, and tables with one case of evidence in each row."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from metaopt import InputError, Result, Solve, csv_text, unknown
from metaopt.factors import Domains
from metaopt_problems.mpe.inference import Evidence
from metaopt_problems.mpe.network import Network
from metaopt_problems.mpe.problem import Explanation
from metaopt_problems.mpe.uai import result_text

if TYPE_CHECKING:
    from metaopt_problems.table import Table

TRUTH = {True: ("true", "yes"), False: ("false", "no")}


class Case(NamedTuple):
    label: dict[str, Any]  # its row, and the cells of the columns that are no variables
    evidence: Evidence


def position(name: Any, names: Sequence[str], what: str) -> int:
    """Where a name stands among `names`, in any letter case if that leaves no doubt."""
    if str(name) in names:
        return names.index(str(name))
    spellings = TRUTH[name] if isinstance(name, bool) else (str(name).strip().casefold(),)
    matches = [index for index, known in enumerate(names) if known.casefold() in spellings]
    if len(matches) != 1:
        raise unknown(what, name, names)
    return matches[0]


def find_variable(network: Network, name: Any) -> int:
    known = network.index.get(str(name))
    return position(name, network.names, "the network has no variable") if known is None else known


def find_state(network: Network, variable: int, state: Any) -> int:
    return position(state, network.states[variable], f"{network.names[variable]} has no state")


def named_evidence(network: Network, observed: Mapping[Any, Any]) -> Evidence:
    evidence: dict[int, int] = {}
    for name, state in observed.items():
        try:
            variable = find_variable(network, name)
            if variable in evidence:
                raise InputError(f"{network.names[variable]} is observed twice")
            evidence[variable] = find_state(network, variable, state)
        except InputError as error:
            raise InputError(str(error), ("evidence", name)) from None
    return evidence


def read_cases(network: Network, table: Table, carried: list[str], missing: list[str], shared: Evidence) -> list[Case]:
    """One case per row of a table whose columns are variables, but for those `carried` along. A blank is unobserved."""
    from metaopt_problems.table.numbers import same_number

    extra = {name: table.text(name) for name in map(table.find, carried)}
    rows: list[dict[int, int]] = [dict(shared) for _ in range(len(table))]
    if not rows:
        raise InputError(f"{table.source} has no cases below its header")
    taken = set(shared)
    for column in (name for name in table.names if name not in extra):
        try:
            variable = find_variable(network, column)
        except InputError as error:
            raise InputError(f"{table.source}: {error} (list columns that are no variables under `carry`)") from None
        if variable in taken:
            raise InputError(f"{table.source}: {column} has two columns, or a column and an entry under `evidence`")
        taken.add(variable)
        cells, states = ["" if cell in missing else cell for cell in table.text(column)], {}
        for cell in filter(None, dict.fromkeys(cells)):
            try:
                states[cell] = find_state(network, variable, same_number(cell, network.states[variable]) or cell)
            except InputError as error:
                raise InputError(f"{table.where(column, cell)}: {error}") from None
        for evidence, cell in zip(rows, cells, strict=True):
            if cell:
                evidence[variable] = states[cell]
    labels = ({"row": row} | {name: extra[name][at] for name in extra} for at, row in enumerate(table.row_numbers))
    return [Case(label, evidence) for label, evidence in zip(labels, rows, strict=True)]


class Cases(Explanation):
    """Explains many cases with one network. The run's own search takes the first that is not plainly impossible."""

    def __init__(self, network: Network, cases: list[Case], notes: Sequence[str] = ()) -> None:
        graph, self.notes = network.graph, notes
        possible = (case for case in cases if Domains.given(graph, case.evidence).consistent(graph))
        self.cases, self.shown = cases, next(possible, cases[0])
        super().__init__(network, self.shown.evidence)

    def conclude(self, result: Result, solve: Solve) -> None:
        super().conclude(result, solve)
        answers = {frozenset(self.evidence.items()): _answer(result)}
        reports: list[dict[str, Any]] = []
        for label, evidence in self.cases:
            if (key := frozenset(evidence.items())) not in answers:
                answers[key] = _answer(solve(Explanation(self.network, evidence)))
            reports.append({"case": label} | answers[key])
        result.details["cases"] = reports

        header = [*self.shown.label, "rank", "status", "log10_probability", "probability_given_evidence"]
        rows = [row for report in reports for row in _rows(report, len(self.network.names))]
        result.files["explanations.csv"] = csv_text([*header, *self.network.names], rows)
        best = (report["top"][0]["solution"].values() if report["top"] else () for report in reports)
        result.files["result.MPE"] = result_text(
            map(tuple.index, self.network.states, states, strict=False) for states in best
        )
        statuses = [report["status"].partition(":")[0] for report in reports]
        counts = ", ".join(f"{statuses.count(status):,} {status}" for status in dict.fromkeys(statuses))
        place = " ".join(map(str, next(iter(self.shown.label.items()))))
        result.notes += [f"That is {place}. explanations.csv has all {len(reports):,} cases: {counts}.", *self.notes]


def _answer(result: Result) -> dict[str, Any]:
    details = result.details
    if result.feasible:
        status = "proved optimal" if details["proved_optimal"] else "best found"
    else:
        status = f"impossible: {', '.join(details['conflict'])}" if details["impossible"] else "nothing feasible found"
    return {
        "status": status,
        "top": result.top,
        "top_exact": details.get("top_exact", False),
        "log10_evidence": details.get("log10_evidence"),
    }


def _rows(report: dict[str, Any], width: int) -> Iterable[list[Any]]:
    label, total = report["case"].values(), report["log10_evidence"]
    if not report["top"]:
        yield [*label, "", report["status"], *[""] * (2 + width)]
    for rank, entry in enumerate(report["top"], 1):
        status = report["status"] if rank == 1 or report["top_exact"] else "best found"
        conditional = "" if total is None else 10 ** min(0, entry["value"] - total)
        yield [*label, rank, status, entry["value"], conditional, *entry["solution"].values()]
