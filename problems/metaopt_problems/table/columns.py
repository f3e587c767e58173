"""A table whose columns are read as text, numbers or categories."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat

import numpy as np

from metaopt import Bools, Floats, InputError
from metaopt_problems.table import numbers, units
from metaopt_problems.table.layout import Layout
from metaopt_problems.table.names import find_name, fold, matching
from metaopt_problems.table.quantities import CELLS_SAMPLED, BadCell, Notation, common_unit

# A workbook's error values are blanks, and so is the text that they are saved as.
BLANKS = {"", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#wert!", "#zahl!"}
ROWS_NAMED = 5


@dataclass(frozen=True)
class Column:
    """Numbers in some `unit`, or indices into `categories`; NaN where a cell is blank or missing."""

    name: str
    values: Floats
    categories: tuple[str, ...] | None = None
    unit: str = ""  # as the cells or the header give it, if they do

    def at(self, rows: Bools) -> Column:
        """The column in some of its complete rows, with only the categories that occur there."""
        if self.categories is None:
            return replace(self, values=self.values[rows])
        present, values = np.unique(self.values[rows], return_inverse=True)
        return Column(self.name, values.astype(float), tuple(self.categories[int(index)] for index in present))


class Table:
    """Named columns of cells, made by `read_table`. A column is interpreted only when it is asked for.

    Attributes:
        source: What messages call the table.
        names: The names of the columns.
        row_numbers: For each row of data, its number in the file.
        notes: Sentences on what was passed over or taken for granted so far.
        separator: What stood between the cells of a text file, else "".
    """

    def __init__(
        self, source: str, layout: Layout, missing: Sequence[str | float], decimal: str | None, separator: str = ""
    ) -> None:
        self.source = source
        self.names = layout.names
        self.row_numbers = layout.row_numbers
        self.notes = layout.notes
        self.separator = separator
        self._layout = layout
        self._cells = dict(zip(layout.names, layout.columns, strict=True))
        self._missing = {str(code).strip().casefold() for code in missing} | BLANKS
        self._decimal = decimal

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def notation(self) -> Notation:
        """What the options and the cells tell about the decimal mark."""
        stride = 1 + len(self) // CELLS_SAMPLED
        sample = {cell for cells in self._layout.columns for cell in cells[::stride] if "." in cell or "," in cell}
        if self.separator:  # in a workbook, text such as "0,2 mm" says nothing about the cells that are numbers
            sample = {cell if (cell[0] + cell[-1]).isdigit() else numbers.split_unit(cell)[0] for cell in sample}
        return Notation(self._decimal, numbers.decimal_mark(sample), self.separator)

    def find(self, name: str | int) -> str:
        """The column's name as the table spells it, whatever the letter case, spacing or unit."""
        wanted = str(name)
        if self.names.count(wanted) > 1:
            raise InputError(f'{self.source} has more than one column named "{wanted}"; rename one')
        found = find_name(wanted, self.names, f"{self.source} has no column")
        wanted_unit = "" if found == wanted else units.unit_in_name(wanted)
        if wanted_unit:
            self.check_unit(found, wanted_unit)
        return found

    def has(self, name: str) -> bool:
        """Whether some column could be meant by `name`."""
        return bool(matching(name, self.names))

    def is_blank(self, cell: str) -> bool:
        """Whether a cell is empty, an error value or a code for a missing value."""
        return cell.casefold() in self._missing

    def check_unit(self, name: str, expected: str) -> None:
        """Refuse a column whose header or cells give another unit than the `expected` one."""
        typed = (numbers.split_unit(cell)[1] for cell in self._distinct(name) if numbers.is_quantity(cell))
        own = next(typed, "") or self._stated_unit(name)
        if units.conflict(own, expected) and units.conflict(own, expected.split("/")[0]):
            raise InputError(f'{self.source}: {name} has the unit "{own}", but "{expected}" is needed; convert it')

    def text(self, name: str | int) -> list[str]:
        """The cells as typed, without surrounding spaces; a blank is an empty string."""
        return self._cells[self.find(name)]

    def column(self, name: str | int) -> Column:
        """Numbers if any cell holds one, else categories. A mix of both is an error that names the row."""
        name = self.find(name)
        first = self._cells[name][0]
        begins_with_number = first.casefold() not in self._missing and numbers.is_quantity(first)  # spares a pass
        distinct = [] if begins_with_number else self._distinct(name)
        if begins_with_number or any(map(numbers.is_quantity, distinct)):
            return self.quantities(name)
        suffixes = {numbers.split_unit(cell)[1] for cell in distinct}
        if len(suffixes) == 1 and suffixes != {""}:
            self.note(f'Column {name} was read as labels. If "{suffixes.pop()}" is a unit, move it to the header.')
        return self.categories(name)

    def categories(self, name: str | int) -> Column:
        """Labels in sorted order. Spellings that differ only in case or spacing count as the most common one."""
        name = self.find(name)
        counts = Counter(self._cells[name])
        keys = {cell: fold(cell) for cell, _ in counts.most_common() if cell.casefold() not in self._missing}
        spelling = {key: cell for cell, key in reversed(keys.items())}
        index = {key: place for place, key in enumerate(sorted(spelling))}
        respelt = [cell for cell, key in keys.items() if cell != spelling[key]]
        if respelt:
            self.note(f'In column {name}, "{respelt[0]}" was read as "{spelling[keys[respelt[0]]]}".')
        values = self._look_up(name, {cell: index[key] for cell, key in keys.items()})
        return Column(name, values, tuple(spelling[key] for key in index))

    def numbers(self, name: str | int) -> Floats:
        """The column as floats, NaN where blank or missing; anything else is an error that names the row."""
        return self.quantities(name).values

    def quantities(self, name: str | int) -> Column:
        """Like `numbers`, with the unit that they all have. A second unit is an error."""
        name = self.find(name)
        unit = self._stated_unit(name)
        codes = [code for code in map(numbers.parse_ungrouped, self._missing) if code is not None]
        values = self.notation.plain_numbers(self._cells[name])
        if values is None:
            parts = {cell: numbers.split_unit(cell) for cell in self._distinct(name)}
            texts = {cell: number for cell, (number, _) in parts.items()}
            try:
                unit = common_unit(parts, unit)
                values = self._look_up(name, self.notation.read(texts))
            except BadCell as fault:
                raise InputError(f"{self.where(name, fault.cell)}: {fault}") from None
            if self.notation.is_assumed and len(texts) > 2 and all(map(numbers.UNDECIDED.fullmatch, texts.values())):
                self.note(f'The points in {name} were read as decimal marks; if they group, write `decimal: ","`.')
        values[np.isin(values, codes)] = np.nan
        return Column(name, values, unit=unit)

    def complete_rows(self, columns: Sequence[Column]) -> tuple[Bools, list[str]]:
        """Which rows have a value in all of `columns`, and a note on those that do not."""
        blank = {column.name: np.isnan(column.values) for column in columns}
        is_lacking = np.logical_or.reduce(list(blank.values()))
        lacking = np.flatnonzero(is_lacking)
        if not len(lacking):
            return ~is_lacking, []
        where = ", ".join(name for name, rows in blank.items() if rows.any())
        rows = ", ".join(str(self.row_numbers[row]) for row in lacking[:ROWS_NAMED])
        if len(lacking) > ROWS_NAMED:
            rows += ", ..."
        note = f"{len(lacking):,} of {len(self):,} rows lack a value in {where} and were left out (row {rows})."
        return ~is_lacking, [note]

    def plain_columns(self, numeric: Sequence[str]) -> list[list[str]]:
        """All columns as typed, for a comma-separated copy of the table.

        Those that show decimal commas, or are known to be `numeric`, get points. In others, 12.100 may be a name.
        """
        if self.notation.mark != ",":
            return self._layout.columns
        return [
            list(map(numbers.with_point, cells)) if name in numeric or "," in "".join(cells) else cells
            for name, cells in zip(self.names, self._layout.columns, strict=True)
        ]

    def where(self, name: str, cell: str) -> str:
        """The start of a message about the first cell of a column that reads `cell`."""
        return f"{self.source}, row {self.row_numbers[self._cells[name].index(cell)]}, column {name}"

    def note(self, note: str) -> None:
        """Add a sentence to `notes`, once."""
        if note not in self.notes:
            self.notes.append(note)

    def _stated_unit(self, name: str) -> str:
        return units.unit_in_name(name) or self._layout.units.get(name, "")

    def _distinct(self, name: str) -> list[str]:
        return [cell for cell in dict.fromkeys(self._cells[name]) if cell.casefold() not in self._missing]

    def _look_up(self, name: str, values: dict[str, float]) -> Floats:
        return np.fromiter(map(values.get, self._cells[name], repeat(np.nan), strict=False), float, len(self))
