"""Rows of text cells, which every kind of file is turned into first."""

from dataclasses import dataclass

from metaopt import InputError

MAX_FILE_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 10_000_000
ROWS_SEARCHED = 100  # for the header


@dataclass(frozen=True)
class Cells:
    """All rows of a text file or a sheet. `source` names it in messages, and only text has a `separator`."""

    source: str
    rows: list[list[str]]
    separator: str = ""
    notes: tuple[str, ...] = ()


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
