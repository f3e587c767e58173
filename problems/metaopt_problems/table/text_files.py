"""The cells of delimited or aligned text."""

import csv
import io
import re
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from metaopt import InputError, Ints, decode_text
from metaopt_problems.table.cells import FILLER, FOOTER_ROWS, ROWS_SEARCHED, Cells, Middle, check_cells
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
    middle = Middle()
    if separator != " ":
        check_cells(source, text.count(separator) + text.count("\n"))
        text, middle = _split_middle(text, separator)
    lines = io.StringIO(text, newline=None)
    if separator == " ":
        reader = csv.reader((line.strip().replace("\t", " ") for line in lines), delimiter=" ", skipinitialspace=True)
    else:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    width = 1
    try:
        while block := list(islice(reader, 1000)):
            rows += block
            width = max(width, *map(len, block))
            check_cells(source, (len(rows) + len(middle)) * width)
    except csv.Error as error:
        raise InputError(f"{source}, row {reader.line_num}: {error}; look for an unclosed quotation mark") from None
    if '"' in text:
        _check_quotes(source, rows, separator)
    return Cells(source, rows, separator, middle=middle)


def _split_middle(text: str, separator: str) -> tuple[str, Middle]:
    """Both ends of a text, and the columns of the lines between them, if those are regular enough to be cut at once."""
    head = 2 * ROWS_SEARCHED
    tail = 4 * FOOTER_ROWS
    if '"' in text:
        return text, Middle()
    content = (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).encode()
    codes = np.frombuffer(content, np.uint8)
    ends = np.flatnonzero((codes == ord(separator)) | (codes == ord("\n")))  # of the cells
    last_cells = np.flatnonzero(codes[ends] == ord("\n"))  # of the lines
    if len(last_cells) <= head + tail:
        return text, Middle()

    # The regular lines must reach into both ends, so that the header and the footer are found there.
    regular = last_cells[head - ROWS_SEARCHED - 1 : FOOTER_ROWS - tail]
    width = regular[1] - regular[0]
    line_ends = ends[regular]
    doubtful = np.flatnonzero(np.isin(codes[line_ends[:-1] + 1], list((FILLER + separator).encode())))
    lines = (content[line_ends[line] : line_ends[line + 1]].decode() for line in doubtful)
    if (np.diff(regular) != width).any() or not all(line.strip(FILLER + separator) for line in lines):
        return text, Middle()

    starts = ends[last_cells[head - 1] : last_cells[-tail - 1] + 1] + 1
    codes = codes.copy()
    codes[ends] = ord("\n")
    columns = [_cells(codes, starts[place:-1:width], starts[place + 1 :: width]) for place in range(width)]
    return (content[: starts[0]] + content[starts[-1] :]).decode(), Middle(head, columns)


def _cells(codes: NDArray[np.uint8], starts: Ints, stops: Ints) -> list[str]:
    """The stripped texts in these spans of bytes, each of which ends in a line break."""
    lengths = stops - starts
    places = np.repeat(stops - lengths.cumsum(), lengths)
    places += np.arange(len(places))
    text = codes.take(places[:-1]).tobytes().decode()
    is_bare = text.isascii() and " " not in text and "\t" not in text
    return text.split("\n") if is_bare else list(map(str.strip, text.split("\n")))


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
