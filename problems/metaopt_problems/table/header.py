"""Finding the names of the columns, and their units, above the data."""

from dataclasses import dataclass, field
from itertools import zip_longest

from metaopt import InputError
from metaopt_problems.table.names import count_wanted
from metaopt_problems.table.numbers import is_number, is_quantity
from metaopt_problems.table.units import bare_unit, unit_in_name

type Row = list[str]


@dataclass(frozen=True)
class Header:
    """The names by place, or none; the index of the first row below them; and the units that a second row gave."""

    names: Row
    end: int
    units: Row = field(default_factory=list)


def numeric_columns(rows: list[Row]) -> list[int]:
    """The places of the columns that hold mostly numbers, judged well below any title."""
    columns = zip_longest(*rows[len(rows) // 2 :], fillvalue="")
    return [place for place, cells in enumerate(columns) if 2 * sum(map(is_quantity, cells)) > _count_filled(cells)]


def count_numbers(row: Row, places: list[int]) -> int:
    """How many of a row's cells at these `places` are numbers."""
    return sum(is_quantity(row[place].strip()) for place in places if place < len(row))


def find_header(source: str, top: list[Row], numeric: list[int], declared: bool | None, wanted: set[str]) -> Header:
    """The header among the `top` rows, of equal length: the fullest row with `wanted` names above the numbers."""
    widest = max(map(_count_filled, top))
    wide = [index for index, row in enumerate(top) if 2 * _count_filled(row) > widest]
    first_data = next((index for index in wide if _is_data(top[index], top[-1], numeric)), None)
    if declared is False:
        if first_data is not None and wide[0] < first_data and not count_numbers(top[wide[0]], numeric):
            name = next(filter(None, reversed(top[wide[0]])))
            raise InputError(f"{source} begins with names, such as {name!r}; remove `header: false`")
        return Header([], wide[0])

    above = [index for index in wide if first_data is None or index < first_data]
    if not above and first_data and _is_second_row(top[first_data - 1], top[first_data], numeric):
        above = [first_data - 1]
    if not above and declared is None:
        raise InputError(
            f"{source} has numbers where its column names should be; write `header: false` if it has no names "
            "(its columns are then 1, 2, ...), or `header: true` if these are the names"
        )
    best = max(above or wide[:1], key=lambda index: (count_wanted(top[index], wanted), len(set(top[index]) - {""})))
    if best + 2 < len(top) and _is_second_row(top[best], top[best + 1], numeric):
        return _joined(top[best], top[best + 1], best + 2)
    if best and _is_first_row(top[best - 1], top[best]):
        return _joined(top[best - 1], top[best], best + 1)
    return Header(top[best], best + 1)


def is_units_row(row: Row, numeric: list[int]) -> bool:
    """Whether a row below the header has words where the rows after it have numbers."""
    written = [row[place] for place in numeric if row[place]]
    if not written or any(is_quantity(cell) and not bare_unit(cell) for cell in written):
        return False
    return len(written) >= max(2, len(row) / 2) or all(map(bare_unit, filter(None, row)))


def _count_filled(cells: Row | tuple[str, ...]) -> int:
    return sum(map(bool, cells))


def _is_data(row: Row, last: Row, numeric: list[int]) -> bool:
    """Whether a row is mostly numbers. Above bare numbers, such as those of the `last` row, "10%" is a name."""
    places = [place for place in numeric if is_number(row[place]) or not is_number(last[place])]
    return 2 * count_numbers(row, places) > len(numeric)


def _is_second_row(header: Row, below: Row, numeric: list[int]) -> bool:
    """Whether the row `below` names the columns that share one heading, such as Fx and Fy under Force."""
    headings = _headings(header)
    shared = [place for place, name in enumerate(headings) if name and headings.count(name) > 1 and below[place]]
    if len(shared) < 2 or not numeric:
        return False
    if not count_numbers(below, numeric):
        return not all(bare_unit(below[place]) for place in shared)
    # Readings may be numbered: 1, 2, 3 under Ra, and nothing under the other names.
    numbering = [
        str(place + 1 - headings.index(name)) if place in shared else "" for place, name in enumerate(headings)
    ]
    return below == numbering and "" in numbering


def _is_first_row(above: Row, header: Row) -> bool:
    """Whether the row `above` has names that the `header` lacks, or tells apart those that it repeats."""
    is_title = not any(above[1:]) or any(cell.endswith(":") for cell in above)
    fills_gap = any(upper and not lower for upper, lower in zip(above, header, strict=True))
    names = list(filter(None, header))
    has_units = 2 * sum(len(bare_unit(name)) > 1 for name in names) > len(names)
    return not is_title and (fills_gap or has_units or len(set(names)) < len(names))


def _headings(row: Row) -> Row:
    """A cell that was merged across columns is saved in the first of them."""
    headings = row[:1]
    for cell in row[1:]:
        headings.append(cell or headings[-1])
    return headings


def _joined(upper: Row, lower: Row, end: int) -> Header:
    """One name for each column of a header in two rows: the lower one, with its heading where it needs that."""
    headings = _headings(upper)
    names = []
    units = []
    for own, heading, name in zip(upper, headings, lower, strict=True):
        is_unit = len(bare_unit(name)) > 1 and headings.count(heading) == 1
        if not name or name == own or is_unit:
            names.append(own)
        elif lower.count(name) > 1 or name.isdecimal():
            names.append(f"{heading} {name}")
        else:
            names.append(name)
        units.append(bare_unit(name) if is_unit else unit_in_name(heading))
    return Header(names, end, units)
