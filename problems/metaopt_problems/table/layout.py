"""From the rows of a sheet to named columns, without titles, totals and margins."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, zip_longest

from metaopt import InputError
from metaopt_problems.table.cells import FILLER, FOOTER_ROWS, ROWS_SEARCHED, Cells
from metaopt_problems.table.header import Row, count_numbers, find_header, is_units_row, numeric_columns
from metaopt_problems.table.names import stem
from metaopt_problems.table.units import bare_unit

TOTALS = {"total", "totals", "grandtotal", "sum", "summe", "gesamt"}
STATISTICS = re.compile(
    r"mean|average|avg|median|min(imum)?|max(imum)?|range|count|var(iance)?|s\.?d|std\.?(dev)?|st\.?dev"
    r"|standarddeviation|mittelwert|standardabweichung"
)


class NoRows(InputError):
    """A table has no data, but perhaps the `names` of its columns."""

    def __init__(self, message: str, names: Sequence[str] = (), separator: str = "") -> None:
        super().__init__(message)
        self.names = list(names)
        self.separator = separator


@dataclass
class Layout:
    """Named columns of text, and the number that each row has in its file."""

    names: list[str]
    columns: list[list[str]]
    row_numbers: list[int]
    notes: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)  # by name, where another row of the header gives them


def lay_out(cells: Cells, has_header: bool | None, wanted: set[str], measured: bool) -> Layout:
    """Find the columns in `cells`. The arguments are those of `read_table`, with the stems of the expected names."""
    middle = cells.middle
    middle_numbers = range(middle.after + 1, middle.after + 1 + len(middle))
    numbered = zip(chain(range(1, middle_numbers.start), count(middle_numbers.stop)), cells.rows, strict=False)
    rows = {number: row for number, row in numbered if _is_filled(row)}
    if not rows:
        raise NoRows(f"{cells.source} is empty")
    numbers = list(rows)
    top = _rectangle([rows[number] for number in numbers[:ROWS_SEARCHED]])
    numeric = numeric_columns(top)
    header = find_header(cells.source, top, numeric, has_header, wanted)

    notes = list(cells.notes)
    start = header.end
    units = header.units
    if measured and header.names and start < len(top) and is_units_row(top[start], numeric):
        notes.append(f"Row {numbers[start]} of {cells.source} holds no numbers and was taken for units.")
        units = list(map(bare_unit, top[start]))
        start += 1
    numbers = numbers[start:]
    for number in numbers[-FOOTER_ROWS:] if measured else ():
        others = chain((rows[other] for other in numbers if other != number), middle.rows())
        if _is_summary_row(rows[number], others, numeric):
            notes.append(f"Row {number} of {cells.source} sums up the others and was left out.")
            numbers.remove(number)
    if not numbers:
        raise NoRows(f"{cells.source} has no rows of data", list(filter(None, header.names)), cells.separator)

    body = [rows[number] for number in numbers]
    if cells.separator:
        last_of_header = rows[list(rows)[header.end - 1]] if header.names else body[0]
        last_named = max((place for place, name in enumerate(header.names, 1) if name), default=0)
        width = max(len(last_of_header), last_named)
        _check_widths(cells, body, numbers, width)
        if len(middle.columns) > width:
            _check_widths(cells, middle.rows(), middle_numbers, width)
    columns = [list(map(str.strip, column)) for column in zip_longest(*body, fillvalue="")]
    if middle:
        gap = bisect(numbers, middle.after)
        numbers[gap:gap] = middle_numbers
        for column, inner in zip_longest(columns, middle.columns, fillvalue=[""] * len(middle)):
            column[gap:gap] = inner
    if not header.names:
        columns = _without_empty_columns(cells, columns)
        return Layout([str(place + 1) for place in range(len(columns))], columns, numbers, notes)

    names = [" ".join(name.split()) for name in header.names]
    layout = Layout([], [], numbers, notes, dict(zip(names, units, strict=False)))
    for place, (name, column) in enumerate(zip_longest(names, columns), 1):
        is_filled = _is_filled(column or ())
        if name:
            layout.names.append(name)
            layout.columns.append(column if is_filled else [""] * len(numbers))
        elif is_filled:
            notes.append(f"Column {place} of {cells.source} has no name and was left out.")
    return layout


def _is_filled(cells: Iterable[str]) -> bool:
    return any(cell.strip(FILLER) for cell in cells)


def _rectangle(rows: list[Row]) -> list[Row]:
    """The rows at one length, with cells that hold nothing but filler emptied."""
    width = max(map(len, rows))
    return [[cell.strip() if _is_filled(cell) else "" for cell in row] + [""] * (width - len(row)) for row in rows]


def _without_empty_columns(cells: Cells, columns: list[list[str]]) -> list[list[str]]:
    """The columns of a table without a header. A sheet's margin is no column, but any other gap could be one."""
    places = [place for place, column in enumerate(columns) if _is_filled(column)]
    first = 0 if cells.separator else places[0]
    for expected, place in enumerate(places, first):
        if place != expected:
            raise InputError(
                f"{cells.source} has no header and an empty column before column {place + 1}, which leaves the "
                "columns' numbers in doubt; fill it or remove it"
            )
    return [columns[place] for place in places]


def _is_summary_row(row: Row, others: Iterable[Row], numeric: list[int]) -> bool:
    place, cell = next((place, cell) for place, cell in enumerate(row) if cell.strip())
    label = stem(cell.strip(" :"))
    if label not in TOTALS and not STATISTICS.fullmatch(label):
        return False
    # Where other rows have it too, "average" or "max" is a category.
    is_category = label not in TOTALS and any(other[place : place + 1] == [cell] for other in others)
    return place in numeric or (count_numbers(row, numeric) > 0 and not is_category)


def _check_widths(cells: Cells, body: Iterable[Row], numbers: Iterable[int], width: int) -> None:
    """A separator too many, or a gap in aligned text, would shift values into the wrong columns."""
    for number, row in zip(numbers, body, strict=True):
        too_long = len(row) > width and _is_filled(row[width:])
        if too_long or (len(row) < width and cells.separator == " "):
            raise InputError(
                f"{cells.source}, row {number} has {len(row)} cells, but the table has {width} columns; "
                f"look for a missing cell or a stray {cells.separator!r}"
            )
