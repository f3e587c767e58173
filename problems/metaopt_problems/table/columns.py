"""A table whose columns are read as text, numbers or categories."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from metaopt import Bools, Floats, InputError
from metaopt_problems.table import numbers
from metaopt_problems.table.cells import file_cells, frame_columns
from metaopt_problems.table.layout import Layout, lay_out
from metaopt_problems.table.names import find_name, fold, stem

CELLS_SAMPLED = 500


@dataclass(frozen=True)
class Column:
    """Numbers, or indices into `categories`; NaN where a cell is blank or missing."""

    name: str
    values: Floats
    categories: tuple[str, ...] | None = None

    def at(self, rows: Bools) -> Column:
        """The column in some of its complete rows, with only the categories that occur there."""
        if self.categories is None:
            return Column(self.name, self.values[rows])
        present, values = np.unique(self.values[rows], return_inverse=True)
        return Column(self.name, values.astype(float), tuple(self.categories[int(index)] for index in present))


class Table:
    """Named columns of cells. A column is interpreted only when asked for, so an unused one cannot fail."""

    def __init__(
        self, source: str, layout: Layout, missing: Sequence[str | float], decimal: str | None, separator: str = ""
    ) -> None:
        self.source = source
        self.names = layout.names
        self.row_numbers = layout.row_numbers
        self.notes = layout.notes
        self._columns = layout.columns
        self._cells = dict(zip(layout.names, layout.columns, strict=True))
        self._missing = {str(code).strip().casefold() for code in missing} | {""}
        self._decimal = decimal
        self._separator = separator

    def __len__(self) -> int:
        return len(self.row_numbers)

    def find(self, name: str | int) -> str:
        """The column's name as the table spells it, whatever the letter case, spacing or unit."""
        if self.names.count(str(name)) > 1:
            raise InputError(f'{self.source} has more than one column named "{name}"; rename one')
        return find_name(str(name), self.names, f"{self.source} has no column")

    def text(self, name: str | int) -> list[str]:
        """The cells as typed, without surrounding spaces; a blank is an empty string."""
        return self._cells[self.find(name)]

    def column(self, name: str | int) -> Column:
        """Numbers if any cell holds one, else categories. A mix of both is an error that names the row."""
        name = self.find(name)
        first = self._cells[name][0]
        is_plain = first.casefold() not in self._missing and numbers.is_number(first)  # spares a pass over the column
        if is_plain or any(numbers.is_quantity(numbers.tidy(cell)) for cell in self._distinct(name)):
            return Column(name, self.numbers(name))
        if suffix := numbers.shared_suffix(self._distinct(name)):
            self.note(f'Column {name} was read as labels. If "{suffix}" is a unit, move it to the header.')
        return self.categories(name)

    def categories(self, name: str | int) -> Column:
        """Labels in sorted order. Spellings that differ only in case or spacing count as the most common one."""
        name = self.find(name)
        counts = Counter(self._cells[name])
        keys = {cell: fold(cell) for cell, _ in counts.most_common() if cell.casefold() not in self._missing}
        spelling = {key: cell for cell, key in reversed(keys.items())}
        index = {key: place for place, key in enumerate(sorted(spelling))}
        if other := next((cell for cell, key in keys.items() if cell != spelling[key]), None):
            self.note(f'In column {name}, "{other}" was read as "{spelling[keys[other]]}".')
        values = self._look_up(name, {cell: index[key] for cell, key in keys.items()})
        return Column(name, values, tuple(spelling[key] for key in index))

    def numbers(self, name: str | int) -> Floats:
        """The column as floats, NaN where blank or missing; anything else is an error that names the row."""
        name = self.find(name)
        values = self._plain_numbers(name)
        if values is None:
            cells = self._distinct(name)
            unit = numbers.shared_suffix(tidy := [numbers.tidy(cell) for cell in cells])
            bare = [numbers.without(unit, cell) for cell in tidy]
            mark = self._decimal or numbers.decimal_mark(bare[:CELLS_SAMPLED]) or self._usual_mark
            parsed = {cell: self._number(name, cell, text, mark) for cell, text in zip(cells, bare, strict=True)}
            values = self._look_up(name, parsed)
        codes = map(numbers.parse_ungrouped, self._missing)
        values[np.isin(values, [code for code in codes if code is not None])] = np.nan
        return values

    def complete_rows(self, columns: Sequence[Column]) -> tuple[Bools, list[str]]:
        """Which rows have a value in all of `columns`, and a note on those that do not."""
        blank = {column.name: np.isnan(column.values) for column in columns}
        lacking = np.logical_or.reduce(list(blank.values()))
        if not lacking.any():
            return ~lacking, []
        where = ", ".join(name for name, rows in blank.items() if rows.any())
        rows = [str(self.row_numbers[row]) for row in np.flatnonzero(lacking)[:5]] + ["..."] * int(lacking.sum() > 5)
        note = f"{lacking.sum():,} of {len(self):,} rows lack a value in {where} and were left out"
        return ~lacking, [f"{note} (row {', '.join(rows)})."]

    def plain_columns(self, numeric: Sequence[str]) -> list[list[str]]:
        """All columns as typed, for a comma-separated copy of the table.

        Those that show decimal commas, or are known to be `numeric`, get points. In others, 12.100 may be a name.
        """
        if (self._decimal or self._usual_mark) != ",":
            return self._columns
        return [
            list(map(numbers.with_point, cells)) if name in numeric or "," in "".join(cells) else cells
            for name, cells in zip(self.names, self._columns, strict=True)
        ]

    def where(self, name: str, cell: str) -> str:
        """The start of a message about the first cell of a column that reads `cell`."""
        return f"{self.source}, row {self.row_numbers[self._cells[name].index(cell)]}, column {name}"

    def note(self, note: str) -> None:
        self.notes += [note] * (note not in self.notes)

    def _distinct(self, name: str) -> list[str]:
        return [cell for cell in dict.fromkeys(self._cells[name]) if cell.casefold() not in self._missing]

    def _look_up(self, name: str, values: dict[str, float]) -> Floats:
        return np.array([values.get(cell, np.nan) for cell in self._cells[name]], dtype=float)

    def _plain_numbers(self, name: str) -> Floats | None:
        """The fast path, for a full column of numbers without grouping in the table's own notation."""
        cells, mark = self._cells[name], self._decimal or self._usual_mark
        if mark is None or "".join(cells).encode().translate(None, f"0123456789+-eE{mark}".encode()):
            return None
        try:
            pointed = cells if mark == "." else "\n".join(cells).replace(",", ".").split("\n")
            values = np.fromiter(map(float, pointed), float)
        except ValueError:
            return None
        return values if np.isfinite(values).all() else None

    @cached_property
    def _usual_mark(self) -> str | None:
        sample = (cell for cells in self._cells.values() for cell in cells[:: 1 + len(self) // CELLS_SAMPLED])
        # Semicolons come from places where a point may group thousands.
        return numbers.decimal_mark(set(sample)) or (None if self._separator == ";" else ".")

    def _number(self, name: str, cell: str, text: str, mark: str | None) -> float:
        if not self._decimal and numbers.UNDECIDED.fullmatch(text) and not (mark and mark in text):
            raise InputError(
                f'{self.where(name, cell)}: "{cell}" could have a decimal mark or a thousands separator; '
                'write `decimal: "."` or `decimal: ","`, or retype it'
            )
        value = numbers.parse(text, mark or ".")
        if value is not None and math.isfinite(value):
            return value
        if numbers.is_number(text):
            raise InputError(f'{self.where(name, cell)}: "{cell}" is not written like the other numbers; retype it')
        shown = " ".join(cell.split())[:40]
        raise InputError(
            f'{self.where(name, cell)}: "{shown}" is not a number; correct it, list it under `missing`, '
            "or list the column under `categories` if it holds labels"
        )


def read_table(
    source: str | PathLike[str] | Any,
    *,
    sheet: str | int | None = None,
    header: bool | None = None,
    missing: Sequence[str | float] = (),
    decimal: str | None = None,
    encoding: str | None = None,
    expected: Collection[str] = (),
    measured: bool = True,
) -> Table:
    """Read CSV, TSV or whitespace-separated text, an xlsx or xls workbook, or a pandas DataFrame.

    `sheet` is a name or a number from 1; by default the first that holds a table. `header=False` declares that
    there are no column names, and the columns are then "1", "2", ...; `header=True` accepts numbers as names.
    `missing` lists the codes that stand for a blank, and `decimal` settles whether "1,234" is one or a thousand.
    `encoding` is needed only for text that is neither Unicode nor Windows-1252. Column names that are `expected`
    tell the sheet and the header's row. Only a `measured` table may have rows of units and of totals.
    """
    if isinstance(source, str | PathLike):
        wanted = set(map(stem, expected))
        cells = file_cells(Path(source).expanduser(), sheet, encoding, wanted)
        return Table(cells.source, lay_out(cells, header, wanted, measured), missing, decimal, cells.separator)
    if not hasattr(source, "columns"):
        raise InputError(f"a table is a path or a DataFrame, not {type(source).__name__}")
    if source.empty:
        raise InputError("the DataFrame is empty")
    names = [str(name).strip() for name in source.columns]
    layout = Layout(names, frame_columns(source), list(range(1, len(source) + 1)))
    return Table("the DataFrame", layout, missing, decimal)
