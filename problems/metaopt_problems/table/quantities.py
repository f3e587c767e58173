"""Reading a column of numbers: which mark is the decimal one, and which unit they all have."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from metaopt import Floats
from metaopt_problems.table import numbers, units
from metaopt_problems.table.numbers import OTHER_MARK, UNDECIDED

CELLS_SAMPLED = 500
LIST_AS_LABELS = "list the column under `categories` if it holds labels"


class BadCell(Exception):
    """A cell that cannot be read, and what is wrong with it. The table knows in which row it stands."""

    def __init__(self, cell: str, fault: str) -> None:
        super().__init__(f'"{" ".join(cell.split())[:40]}" {fault}')
        self.cell = cell


def undecided(cell: str) -> BadCell:
    """The question about a cell such as 1.200."""
    remedy = 'write `decimal: "."` or `decimal: ","`, or retype it'
    return BadCell(cell, f"could have a decimal mark or a thousands separator; {remedy}")


@dataclass(frozen=True)
class Notation:
    """What is known of a table's decimal mark."""

    declared: str | None  # by the user
    shown: str | None  # beyond doubt, by some of the cells
    separator: str  # between the cells; none in a workbook

    @property
    def mark(self) -> str | None:
        """The decimal mark. Semicolons come from places where a point may group thousands, and leave it open."""
        return self.declared or self.shown or (None if self.separator == ";" else ".")

    @property
    def is_assumed(self) -> bool:
        """Whether nothing speaks for the point, not even commas between the cells."""
        return not self.declared and not self.shown and self.separator not in ("", ",")

    def plain_numbers(self, cells: list[str]) -> Floats | None:
        """The fast path, for a column of blanks and of bare numbers that leave no doubt."""
        mark = self.mark
        joined = "".join(cells)
        if mark is None or joined.encode().translate(None, f"0123456789+-eE{mark}".encode()):
            return None
        marks = joined.count(mark)
        may_be_grouped = marks and (marks < len(cells) or self.is_assumed)
        if may_be_grouped and all(UNDECIDED.fullmatch(cell) for cell in cells if mark in cell):
            return None
        try:
            pointed = cells if mark == "." else "\n".join(cells).replace(",", ".").split("\n")
            values = np.fromiter(map(float, pointed if all(cells) else [cell or "nan" for cell in pointed]), float)
        except ValueError:
            return None
        return None if np.isinf(values).any() else values

    def read(self, texts: dict[str, str]) -> dict[str, float]:
        """The value of each distinct cell of a column, given its text without the unit."""
        mark = self.declared or numbers.decimal_mark(list(texts.values())[:CELLS_SAMPLED]) or self.mark
        if not self.declared and self._is_open(list(texts.values()), mark):
            raise undecided(next(cell for cell, text in texts.items() if UNDECIDED.fullmatch(text)))
        return {cell: _value(cell, text, mark or ".") for cell, text in texts.items()}

    def _is_open(self, texts: list[str], mark: str | None) -> bool:
        """Whether a cell such as 1.200 could well mean something else than it does with this decimal `mark`."""
        doubtful = [text for text in texts if UNDECIDED.fullmatch(text)]
        if not doubtful:
            return False
        if mark is None:
            return True
        grouping = OTHER_MARK[mark]
        if any(grouping in text for text in doubtful):
            shows_grouping = any(text.count(grouping) > 1 and numbers.is_number(text) for text in texts)
            return not shows_grouping
        are_all_round = len(doubtful) == len(texts) > 2 and all(text.endswith("0") for text in texts)
        if self.is_assumed and are_all_round:
            return True
        # A workbook's 1.125 is a number already, and only text can end in a needless zero.
        is_text = bool(self.separator) or any(text.endswith("0") for text in doubtful)
        return is_text and numbers.looks_grouped(texts, mark)


def _value(cell: str, text: str, mark: str) -> float:
    value = numbers.parse(text, mark)
    if value is not None and math.isfinite(value):
        return value
    if numbers.is_number(text):
        raise BadCell(cell, "is not written like the other numbers; retype it")
    raise BadCell(cell, f"is not a number; correct it, list it under `missing`, or {LIST_AS_LABELS}")


def common_unit(parts: dict[str, tuple[str, str]], stated: str) -> str:
    """The one unit of a column, from the number and unit of each distinct cell and the unit `stated` in its header."""
    counts = Counter(unit for number, unit in reversed(parts.values()) if unit or numbers.is_number(number))
    typed = next((unit for unit, _ in counts.most_common() if unit), "")
    if not typed:
        return stated
    # A header's unit may have a basis that the cells leave off, as with "$/kg" above "$4.20".
    unit = stated if units.conflict(typed, stated.split("/")[0]) else typed
    # Among percentages, a bare 0.05 is unclear whatever the header says.
    may_be_bare = unit != "%" and bool(stated or units.CURRENCY.fullmatch(unit))
    if counts[""] > counts[typed] and not may_be_bare:
        odd = next(cell for cell, (_, own) in parts.items() if own)
        raise BadCell(odd, f"is not a number like the others, which have no unit; retype it, or {LIST_AS_LABELS}")
    for cell, (number, own) in parts.items():
        lacks_unit = not own and not may_be_bare and numbers.is_number(number) and number.strip("+-0.,")
        if lacks_unit or units.conflict(own, unit):
            remedy = f"write all in one unit, or {LIST_AS_LABELS}"
            raise BadCell(cell, f'is not a number in "{unit}", the unit of its column; {remedy}')
    return stated or unit
