"""The Bayesian Interchange Format, as bnlearn, JavaBayes, aGrUM and pgmpy write it."""

import re
from itertools import chain

import numpy as np

from metaopt import Floats, unknown
from metaopt_problems.mpe.formats.blocks import AGRUM_INTERVAL, BOUND, C_COMMENT, Block, Source
from metaopt_problems.mpe.formats.builder import MOST_QUOTED, Builder, Family, numbers, unsupported
from metaopt_problems.mpe.formats.canonical import noisy_max
from metaopt_problems.mpe.network import Fault, Network

COMMENT = rf"{C_COMMENT}|#(?<![^\n].)[^\n]*|%(?<![^\n].)[^\n]*"  # a # or a % only where a line begins
ENDS = rf"{BOUND}, ?{BOUND}"
# What follows tells the open interval (0, 1) from the head of a row for the states 0 and 1.
INTERVAL = rf"{AGRUM_INTERVAL}|\[(?<!\w.){ENDS}[\])]|\({ENDS}(?:\]|\)(?=\s*+(?:[)}}]|,\s*+[^0-9.])))"
STATES = re.compile(r"\btype\s+discrete\s*\[\s*([0-9]{1,18})\s*\]\s*\{([^{}]*)\}")
BRACKETS = str.maketrans("()|", "   ")


def read_bif(text: str) -> Network:
    """The network in the text of a BIF file."""
    source = Source(text, COMMENT, INTERVAL)
    builder = Builder()
    tables = []
    for block in source.blocks():
        if block.keyword == "variable":
            name = " ".join(source.names(block.head))
            builder.variable(name, _states(source, name, block), block.line)
        elif block.keyword == "probability":
            tables.append(block)
        elif block.keyword != "network":
            reason = unknown("BIF has no block", block.keyword[:MOST_QUOTED], ["network", "variable", "probability"])
            raise Fault(str(reason), block.line)
    positions = {states: {state: index for index, state in enumerate(states)} for states in set(builder.states)}
    for block in tables:
        names = source.names(block.head.translate(BRACKETS))
        if not names:
            raise Fault("a probability block names no variable", block.line)
        family = builder.family(names[0], names[1:], block.line)
        parents = [positions[builder.states[parent]] for parent in family.scope[:-1]]
        table = _Table(source, builder, family, parents)
        table.read(block)
        builder.table(family, table.weights())
    return builder.network()


def _states(source: Source, name: str, block: Block) -> list[str]:
    match = STATES.search(block.body)
    if not match:
        if kind := re.search(r"\btype\s+(?!discrete)(\w+)", block.body):
            raise unsupported(name, kind[1], block.line)
        raise Fault(f"{name} lacks `type discrete [n] {{...}};`", block.line)
    count = int(match[1])
    states = source.names(match[2], count)
    if len(states) != count:
        raise Fault(f"{name} promises {count} states but lists {len(states)}", block.line)
    return states


class _Table:
    """The body of one probability block: rows named by the parents' states, a default row, or the whole table."""

    def __init__(self, source: Source, builder: Builder, family: Family, parents: list[dict[str, int]]) -> None:
        self.source = source
        self.builder = builder
        self.family = family
        self.parents = parents  # the position of each state of each parent
        self.name = family.name
        self.size = len(builder.states[family.scope[-1]])
        self.rows: dict[int, list[float]] = {}
        self.entries: dict[str, list[float]] = {}  # under "table" and "default"
        self.is_noisy_max = False

    def read(self, block: Block) -> None:
        statements = block.body.split(";")
        for index, statement in enumerate(statements):
            try:
                self._statement(statement.strip())
            except Fault as fault:
                before = ";".join(statements[: index + 1]).removesuffix(statement.lstrip())
                raise Fault(str(fault), block.line + before.count("\n")) from None

    def weights(self) -> list[float] | Floats:
        row_count = self.family.cells // self.size
        if "table" in self.entries:
            return self._whole_table()
        try:
            if self.is_noisy_max and len(self.rows) < row_count:
                return self._noisy_max()
            if "default" in self.entries:
                weights = np.tile(self.entries["default"], (row_count, 1))
                weights[list(self.rows)] = np.reshape(list(self.rows.values()), (-1, self.size))
                return weights.ravel()
            return list(chain.from_iterable(map(self.rows.__getitem__, range(row_count))))
        except KeyError as missing:
            row = self.builder.row_name(self.family, missing.args[0])
            raise Fault(f"the table of {self.name} is missing the row {row}", self.family.line) from None

    def _whole_table(self) -> list[float] | Floats:
        if self.rows or len(self.entries) > 1:
            raise Fault(f"{self.name} has both a whole table and single rows; keep one of them", self.family.line)
        table = self.entries["table"]
        if len(table) != self.family.cells or not self.parents:
            return table
        return np.reshape(table, (self.size, -1)).T.ravel()  # there, the child changes slowest

    def _noisy_max(self) -> Floats:
        """First states are the normal ones. The row with all parents normal is the leak; each other has one cause."""
        rows = dict(self.rows)
        leak = np.array(rows.pop(0))
        no_effect = [1.0] + [0.0] * (self.size - 1)
        effects = []
        stride = self.family.cells // self.size
        for states in self.parents:
            stride //= len(states)
            effects.append(np.array([no_effect, *(rows.pop(state * stride) for state in range(1, len(states)))]))
        if rows or self.entries:
            extra = f"the row {self.builder.row_name(self.family, min(rows))}" if rows else "a default row"
            raise Fault(f"{self.name} is a noisy-max node, so it cannot have {extra}", self.family.line)
        if leak[1:].any():
            self.builder.notes.append(f"The rows of the noisy-max node {self.name} are read as not including its leak.")
        return noisy_max(self.family, effects, leak).ravel()

    def _statement(self, statement: str) -> None:
        if statement.startswith("("):
            states, _, rest = statement[1:].rpartition(")")
            row = self._row(states)
            if row in self.rows:
                raise Fault(f"the table of {self.name} has the row {self.builder.row_name(self.family, row)} twice")
            self.rows[row] = self._distribution(rest.replace(",", " ").split())
            return
        words = self.source.names(statement)
        if not words:
            return
        if words[0] in self.entries:
            raise Fault(f'the table of {self.name} has "{words[0]}" twice')
        if words[0] == "table":
            self.entries["table"] = numbers(words[1:], self.name)
        elif words[0] == "default":
            self.entries["default"] = self._distribution(words[1:])
        elif words[0] == "property":
            self._property(" ".join(words[1:]).replace("=", " ").lower().split())
        else:
            found = words[0][:MOST_QUOTED]
            raise Fault(f'the table of {self.name} has "{found}" where a row, "table" or "default" should begin')

    def _property(self, words: list[str]) -> None:
        if words == ["function", "max"]:
            self.is_noisy_max = True
        elif len(words) == 2 and words[0] == "function":
            raise Fault(f'{self.name} has the function "{words[1][:MOST_QUOTED]}"; only max is supported')

    def _distribution(self, words: list[str]) -> list[float]:
        weights = numbers(words, self.name)
        if len(weights) != self.size:
            raise Fault(f"{self.name} has {self.size} states, but this row has {len(weights)} numbers")
        return weights

    def _row(self, text: str) -> int:
        states = self.source.names(text, len(self.parents))
        if len(states) != len(self.parents):
            raise Fault(f"{self.name} has {len(self.parents)} parents, but this row names {len(states)} states")
        row = 0
        for variable, positions, state in zip(self.family.scope, self.parents, states, strict=False):
            if state not in positions:
                raise Fault(str(unknown(f"{self.builder.names[variable]} has no state", state, positions)))
            row = row * len(positions) + positions[state]
        return row
