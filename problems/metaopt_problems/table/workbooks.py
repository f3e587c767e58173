"""The cells of one sheet of an xlsx or xls workbook."""

import io
import re
import zipfile
from typing import TYPE_CHECKING

from metaopt import InputError, unknown
from metaopt_problems.table.cells import ROWS_SEARCHED, Cells, cell_text, check_cells, check_unpacked_size
from metaopt_problems.table.names import count_wanted
from metaopt_problems.table.number_formats import shown_with_unit, xls_formats, xlsx_formats

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

XLSX_START = b"PK\x03\x04"
XLS_START = b"\xd0\xcf\x11\xe0"
FILLED_XLSX_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>/]*>')


def workbook_cells(source: str, content: bytes, sheet: str | int | None, wanted: set[str]) -> Cells:
    """Read the named `sheet`, or else the first visible one that has most of the `wanted` columns."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    is_xlsx = content.startswith(XLSX_START)
    heights: dict[str, int] = {}

    def merit(candidate: CalamineSheet) -> tuple[int, bool]:
        heights[candidate.name] = candidate.height
        top = candidate.to_python(nrows=ROWS_SEARCHED) if wanted else []
        is_more_than_a_cover = candidate.height > 2
        return max((count_wanted(row, wanted) for row in top), default=0), is_more_than_a_cover

    try:
        if is_xlsx:
            _check_xlsx_size(source, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is None:
            names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        else:
            names = [_sheet_name(source, sheet, book.sheet_names)]
        # One at a time, since each may span as many cells as the limit allows.
        chosen = max((book.get_sheet_by_name(name, load_merged_cells=True) for name in names), key=merit)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{source} cannot be opened as a workbook ({error}); save it again as xlsx or CSV") from None
    if chosen.end is None:
        return Cells(source, [])
    last_row, last_column = chosen.end
    check_cells(source, (last_row + 1) * (last_column + 1))

    values = chosen.to_python(skip_empty_area=False)
    rows = [[cell_text(cell) for cell in row] for row in values]
    for row, column, code in (xlsx_formats if is_xlsx else xls_formats)(source, content, chosen.name):
        rows[row][column] = shown_with_unit(values[row][column], code)
    # A cell merged downwards, such as a work step beside its runs, holds for all its rows.
    for (top, left), (bottom, _) in chosen.merged_cell_ranges:
        if left <= last_column:
            for covered in rows[top + 1 : bottom + 1]:
                covered[left] = rows[top][left]

    others = ", ".join(name for name, height in heights.items() if name != chosen.name and height > 1)
    notes = (f"Sheet {chosen.name} of {source} was read, and not {others}; `sheet` picks another.",) if others else ()
    return Cells(f"{source} (sheet {chosen.name})" if len(book.sheet_names) > 1 else source, rows, notes=notes)


def _sheet_name(source: str, sheet: str | int, names: list[str]) -> str:
    by_spelling = {str(place): name for place, name in enumerate(names, 1)}
    by_spelling |= {name.strip().casefold(): name for name in names}
    spelling = str(sheet).strip().casefold()
    if spelling not in by_spelling:
        raise unknown(f"{source} has no sheet", sheet, names)
    return by_spelling[spelling]


def _check_xlsx_size(source: str, content: bytes) -> None:
    """Refuse before parsing: the parser allocates the whole rectangle out to the farthest filled cell."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_unpacked_size(source, sum(member.file_size for member in archive.infolist()))
        sheets = [name for name in archive.namelist() if "worksheets/" in name and name.endswith(".xml")]
        for name in sheets:
            columns: set[bytes] = set()
            height = 0
            with archive.open(name) as member:
                while block := member.read(1 << 22):
                    cells = FILLED_XLSX_CELL.findall(block)
                    columns.update(letters for letters, _ in cells)
                    height = max(height, max((int(row) for _, row in cells), default=0))
                    check_cells(source, height * max(map(_column_number, columns), default=0))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
