"""The cells of delimited or aligned text."""

import csv
import io
import re
from itertools import islice

from metaopt import InputError, decode_text
from metaopt_problems.table.cells import Cells, check_cells
from metaopt_problems.table.names import without_unit
from metaopt_problems.table.numbers import is_quantity, split_unit
from metaopt_problems.table.units import is_unit

SEPARATORS = ",;|\t "


def text_cells(source: str, content: bytes, encoding: str | None) -> Cells:
    """Split the bytes of a text file at the separator that they show."""
    text = decode_text(content, encoding)
    if text is None:
        raise InputError(f"{source} cannot be read as text; save it as UTF-8 CSV or xlsx, or name its `encoding`")
    text = text.removeprefix("\N{BYTE ORDER MARK}").replace("\0", "")
    separator = _find_separator(text)
    lines = io.StringIO(text, newline=None)
    if separator == " ":
        reader = csv.reader((line.strip().replace("\t", " ") for line in lines), delimiter=" ", skipinitialspace=True)
    else:
        check_cells(source, text.count(separator) + text.count("\n"))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    width = 1
    try:
        while block := list(islice(reader, 1000)):
            rows += block
            width = max(width, *map(len, block))
            check_cells(source, len(rows) * width)
    except csv.Error as error:
        raise InputError(f"{source}, row {reader.line_num}: {error}; look for an unclosed quotation mark") from None
    if '"' in text:
        _check_quotes(source, rows, separator)
    return Cells(source, rows, separator)


def _check_quotes(source: str, rows: list[list[str]], separator: str) -> None:
    """A stray quotation mark swallows the rows after it into one cell."""
    separators_per_row = max(2, max(map(len, rows[:100])) - 1)
    for number, row in enumerate(rows, 1):
        if any("\n" in cell and cell.count(separator) >= separators_per_row for cell in row):
            raise InputError(f"{source}, row {number}: a quotation mark is not closed")


def _find_separator(text: str) -> str:
    from clevercsv import Sniffer

    # Padding is taken out of the sample, or it would count as a separator.
    lines = [line.strip(" ") for line in text[:50_000].splitlines() if line.strip()][:60]
    single_spaced = re.sub(" +", " ", "\n".join(lines))
    sample = re.sub(r" ?([,;|\t]) ?", r"\1", single_spaced)
    dialect = Sniffer().sniff(sample, delimiters=SEPARATORS) if sample else None
    if not dialect or not dialect.delimiter or _is_one_column(lines, dialect.delimiter):
        return "\t"
    return str(dialect.delimiter)


def _is_one_column(lines: list[str], separator: str) -> bool:
    """Whether what looks like a `separator` is part of each number, as in "0,5" or "3 mm", or of its name."""
    name, *cells = lines
    if not cells or not all(is_quantity(cell) for cell in cells):
        return False
    units = {split_unit(cell)[1] for cell in cells}
    have_units = separator == " " and len(units) == 1 and is_unit(units.pop())
    is_one_name = separator not in (without_unit(name) if separator == " " else name)
    return is_one_name or have_units
