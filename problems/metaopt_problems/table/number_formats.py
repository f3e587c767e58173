"""The unit that a workbook keeps in a cell's number format: it stores 0.05, and shows and exports 5%.

Calamine reads the values, many times faster than openpyxl and xlrd, but only those two read the formats.
"""

import io
import re
import warnings
import zipfile
from functools import cache
from xml.etree import ElementTree

from metaopt import InputError
from metaopt_problems.table.cells import cell_text
from metaopt_problems.table.units import CURRENCY_SIGNS, is_unit, tidy

type Formats = list[tuple[int, int, str]]
"""The row and column, from 0, and the format code of each number that is shown with a unit."""

# Quoted text, an escaped character, [$€-407] or a bare currency sign; then padding and colours, which show nothing.
LITERAL = re.compile(rf'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|([{CURRENCY_SIGNS}°])|[_*].|\[[^\]]*\]')
BUILT_IN_WITH_UNIT = {"5", "6", "7", "8", "9", "10", "42", "44"}  # currencies and percentages


def shown_with_unit(value: object, code: str) -> str:
    """A cell at full precision, with the unit of its format."""
    if not isinstance(value, int | float):
        return cell_text(value)
    if _is_percentage(code):
        return f"{100 * value:.15g}%"
    return f"{cell_text(value)} {_unit(code)}"


@cache
def _is_percentage(code: str) -> bool:
    return "%" in LITERAL.sub("", code)


@cache
def _unit(code: str) -> str:
    if _is_percentage(code):
        return "%"
    for_positives = code.split(";")[0]
    text = tidy("".join("".join(parts) for parts in LITERAL.findall(for_positives))).strip()
    return text if is_unit(text) else ""


def xlsx_formats(source: str, content: bytes, sheet: str) -> Formats:
    """The formats with a unit in one sheet of an xlsx file."""
    if not _has_unit_formats(content):
        return []
    from openpyxl import load_workbook  # type: ignore[import-untyped]

    with warnings.catch_warnings(action="ignore"):  # about features that openpyxl would not save
        try:
            cells = load_workbook(io.BytesIO(content), read_only=True, data_only=True)[sheet]
        except (LookupError, TypeError, ValueError) as error:
            raise _unreadable(source, error) from None
        cells.reset_dimensions()  # some programs state a wrong size
        return [
            (cell.row - 1, cell.column - 1, cell.number_format)
            for row in cells.iter_rows()
            for cell in row
            if type(cell.value) in (int, float) and _unit(cell.number_format)
        ]


def _has_unit_formats(content: bytes) -> bool:
    """Whether the workbook's styles make a second pass over its cells worthwhile."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/styles.xml" not in archive.namelist():
            return False
        styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {each.get("numFmtId") for each in styles.iterfind("{*}numFmts/*") if _unit(each.get("formatCode", ""))}
    used = {each.get("numFmtId") for each in styles.iterfind("{*}cellXfs/*")}
    return bool(used & (own | BUILT_IN_WITH_UNIT))


def xls_formats(source: str, content: bytes, sheet: str) -> Formats:
    """The formats with a unit in one sheet of an xls file."""
    import xlrd  # type: ignore[import-untyped]

    try:
        book = xlrd.open_workbook(
            file_contents=content,
            formatting_info=True,
            on_demand=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
    except xlrd.XLRDError as error:
        raise _unreadable(source, error) from None
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    if not any(map(_unit, codes)):
        return []
    return [
        (row, column, codes[cell.xf_index])
        for row, cells in enumerate(book.sheet_by_name(sheet).get_rows())
        for column, cell in enumerate(cells)
        if cell.ctype == xlrd.XL_CELL_NUMBER and _unit(codes[cell.xf_index])
    ]


def _unreadable(source: str, error: Exception) -> InputError:
    return InputError(f"the number formats of {source} cannot be read ({error}); save it again as xlsx or CSV")
