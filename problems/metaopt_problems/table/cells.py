"""Rows of text cells, which every kind of file is turned into first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from metaopt import InputError

MAX_FILE_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 10_000_000
ROWS_SEARCHED = 100  # for the header
FOOTER_ROWS = 12
FILLER = " \t\n\r,;`\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"  # stray separators and code fences are no content


@dataclass(frozen=True)
class Middle:
    """The stripped columns of the rows that lie `after` so many others, far from any header and footer."""

    after: int = 0
    columns: Sequence[list[str]] = ()

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def rows(self) -> Iterator[list[str]]:
        """Row by row, which is slow."""
        return map(list, zip(*self.columns, strict=True))


@dataclass(frozen=True)
class Cells:
    """The rows of a text file or a sheet. `source` names it in messages, and only text has a `separator`.

    Of a long, regular text, `rows` holds only both ends.
    """

    source: str
    rows: list[list[str]]
    separator: str = ""
    notes: tuple[str, ...] = ()
    middle: Middle = field(default_factory=Middle)


def check_cells(source: str, count: int) -> None:
    """Refuse a table that spans `count` cells, if that is past the limit."""
    if count > MAX_CELLS:
        raise InputError(f"{source} spans more than {MAX_CELLS:,} cells, which is the limit; remove rows or columns")


def check_file_size(source: str, size: int) -> None:
    """Refuse a file of `size` bytes, if that is past the limit."""
    if size > MAX_FILE_BYTES:
        raise InputError(f"{source} is larger than {MAX_FILE_BYTES // 10**6} MB, which is the limit for a table")


def check_unpacked_size(source: str, size: int) -> None:
    """Refuse a workbook that unpacks to `size` bytes, if that is past the limit."""
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"{source} unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB, which is the limit")


def cell_text(cell: object) -> str:
    """A typed cell as a spreadsheet shows it, at full precision."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return str(cell).upper() if isinstance(cell, bool) else str(cell)
