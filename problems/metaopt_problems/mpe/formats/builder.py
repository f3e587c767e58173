"""The checks and limits that every format shares, on the way from a file's parts to a network."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from metaopt import Floats, unknown
from metaopt.factors import starts
from metaopt_problems.mpe.network import Fault, Network, depths_of

MAX_CELLS = 50_000_000
MAX_STATES = 10_000_000
ROW_SUM_TOLERANCE = 0.021  # passes rows rounded to two decimals, and catches a table in the wrong order
MOST_QUOTED = 40  # letters of a file in a message


class Family(NamedTuple):
    """A variable with its parents: the scope of its table, with the variable last, and the table's size and line."""

    name: str
    scope: list[int]
    cells: int
    line: int | None


def unsupported(name: str, kind: str, line: int | None = None) -> Fault:
    """The refusal of a node that no discrete Bayesian network can hold, such as a decision or a continuous one."""
    return Fault(f'{name} is of the kind "{kind[:MOST_QUOTED]}"; only discrete chance nodes are supported', line)


def dynamic(name: str, line: int | None = None) -> Fault:
    """The refusal of a network with time slices, of which `name` is a part."""
    return Fault(f"{name} is part of a dynamic network, which is not supported; unroll it into a plain one", line)


def first_bad_weight(weights: Floats) -> tuple[int, str] | None:
    """The position of the first number that cannot be a weight, and what is wrong with it."""
    bad = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
    if not len(bad):
        return None
    weight = weights[bad[0]]
    cause = f"the negative number {weight:g}" if weight < 0 else f"{weight}, which is not a finite number"
    return int(bad[0]), cause


def numbers(words: Sequence[str], owner: str, line: int | None = None) -> list[float]:
    """The words of the table of the variable `owner`, as numbers."""
    try:
        return list(map(float, words))
    except ValueError as error:
        word = str(error).partition(": ")[2][:MOST_QUOTED]
        raise Fault(f"the table of {owner} holds {word}, which is not a number", line) from None


def check_count(family: Family, found: int, needed: int, what: str = "numbers") -> None:
    """Refuse a table that has `found` entries where it needs another number."""
    if found != needed:
        cause = "a row or a number is missing" if found < needed else "there are too many"
        raise Fault(f"the table of {family.name} needs {needed} {what} but has {found}: {cause}", family.line)


class Builder:
    """Collects the variables and conditional tables of a Bayesian network, and checks them.

    A reader declares every `variable`, asks for each `family` and gives its `table`, and then takes the `network`.
    """

    def __init__(self) -> None:
        self.names: list[str] = []
        self.states: list[tuple[str, ...]] = []
        self.index: dict[str, int] = {}
        self.notes: list[str] = []
        self._lines: list[int | None] = []
        self._families: dict[int, Family] = {}
        self._tables: dict[int, Sequence[float] | Floats] = {}
        self._cells = 0

    def variable(self, name: str, states: Sequence[str], line: int | None = None) -> None:
        """Declare a variable."""
        if name in self.index:
            raise Fault(f"the variable {name} is declared twice", line)
        if not states:
            raise Fault(f"{name} has no states; only discrete variables are supported", line)
        if len(set(states)) < len(states):
            raise Fault(f'{name} has the state "{Counter(states).most_common(1)[0][0]}" twice', line)
        self.index[name] = len(self.names)
        self.names.append(name)
        self.states.append(tuple(states))
        self._lines.append(line)

    def family(self, child: str, parents: Sequence[str], line: int | None = None) -> Family:
        """The family of a new table, whose size is then known to be within the limit."""
        try:
            scope = [self.index[name] for name in (*parents, child)]
        except KeyError as error:
            reason = unknown(f"the table of {child} names the undeclared variable", error.args[0], self.names)
            raise Fault(str(reason), line) from None
        if len(set(scope)) < len(scope):
            cause = "itself as a parent, which is a cycle" if child in parents else "the same parent twice"
            raise Fault(f"{child} has {cause}", line)
        if scope[-1] in self._tables:
            raise Fault(f"{child} has two tables", line)
        cells = 1
        for variable in scope:
            cells *= len(self.states[variable])
            if self._cells + cells > MAX_CELLS:
                raise Fault(f"with the table of {child}, the network passes the limit of {MAX_CELLS:,} cells", line)
        self._cells += cells
        return Family(child, scope, cells, line)

    def sizes(self, family: Family) -> list[int]:
        """The number of states of each parent, and then of the variable."""
        return [len(self.states[variable]) for variable in family.scope]

    def table(self, family: Family, weights: Sequence[float] | Floats) -> None:
        """Give a family its table, in which the variable changes fastest, and then its last parent."""
        check_count(family, len(weights), family.cells)
        self._families[family.scope[-1]] = family
        self._tables[family.scope[-1]] = weights

    def row_name(self, family: Family, row: int) -> str:
        """A row of a table in words, such as `(yes, no)`."""
        states: list[str] = []
        for parent in reversed(family.scope[:-1]):
            row, state = divmod(row, len(self.states[parent]))
            states.insert(0, self.states[parent][state])
        return f"({', '.join(states)})"

    def network(self, rescaled: bool = False) -> Network:
        """The finished network. Each row must sum to 1, unless it is to be `rescaled`: divided by its sum."""
        if not self.names:
            raise Fault("it declares no variables")
        for variable, name in enumerate(self.names):
            if variable not in self._tables:
                raise Fault(f"{name} has no table; is the file cut short?", self._lines[variable])
        families = [self._families[variable] for variable in range(len(self.names))]
        scopes = [family.scope for family in families]
        depths = depths_of(self.names, scopes, [family.line for family in families])
        weights = np.concatenate([self._tables[variable] for variable in range(len(self.names))], dtype=np.float64)
        if bad := first_bad_weight(weights):
            cell, cause = bad
            raise self._fault_in_row(families, cell, f"holds {cause}")

        network = Network(self.names, self.states, scopes, weights, depths, tuple(self.notes))
        with np.errstate(over="ignore"):
            sums = network.row_sums()
        is_off = np.isinf(sums) if rescaled else (np.abs(sums - 1) > ROW_SUM_TOLERANCE) & (sums > 0)
        if is_off.any():
            row = is_off.argmax()
            raise self._fault_in_row(families, network.row_starts[row], f"sums to {sums[row]:.4g}, not to 1")
        if rescaled:
            divisors = np.repeat(np.where(sums > 0, sums, 1), np.diff(network.row_starts))
            return replace(network, weights=weights / divisors)
        return network

    def _fault_in_row(self, families: list[Family], cell: int, cause: str) -> Fault:
        table_starts = starts([family.cells for family in families])
        child = int(np.searchsorted(table_starts, cell, side="right")) - 1
        family = families[child]
        row = (cell - table_starts[child]) // len(self.states[child])
        place = f", in the row {self.row_name(family, row)}" if len(family.scope) > 1 else ""
        return Fault(f"the table of {family.name} {cause}{place}", family.line)
