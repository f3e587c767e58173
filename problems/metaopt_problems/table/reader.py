"""From a file or a DataFrame to a table."""

from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from metaopt import InputError
from metaopt_problems.table.cells import MAX_FILE_BYTES, Cells, cell_text, check_cells, check_file_size
from metaopt_problems.table.columns import Table
from metaopt_problems.table.layout import Layout, NoRows, lay_out
from metaopt_problems.table.names import stem
from metaopt_problems.table.text_files import text_cells
from metaopt_problems.table.workbooks import XLS_START, XLSX_START, workbook_cells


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

    Args:
        source: A path or a DataFrame.
        sheet: A name, or a number from 1; by default the first sheet that holds a table.
        header: False if there are no column names, which makes them "1", "2", ...; True if they are numbers.
        missing: Codes that stand for a blank.
        decimal: "." or ",", which settles whether "1,234" is one or a thousand.
        encoding: Needed only for text that is neither Unicode nor Windows-1252.
        expected: Names of columns, by which the sheet and the header's row are found.
        measured: Whether the table may have rows of units and of totals.
    """
    if not isinstance(source, str | PathLike):
        return Table("the DataFrame", _frame_layout(source), missing, decimal)
    wanted = set(map(stem, expected))
    cells = _file_cells(Path(source).expanduser(), sheet, encoding, wanted)
    return Table(cells.source, lay_out(cells, header, wanted, measured), missing, decimal, cells.separator)


def _file_cells(path: Path, sheet: str | int | None, encoding: str | None, wanted: set[str]) -> Cells:
    try:
        check_file_size(path.name, path.stat().st_size)
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the table {path}: {error.strerror}") from None
    check_file_size(path.name, len(content))  # a pipe has no size beforehand
    if content.startswith((XLSX_START, XLS_START)):
        return workbook_cells(path.name, content, sheet, wanted)
    if sheet is not None:
        raise InputError(f"{path.name} is a text file and has no sheets; remove `sheet`")
    return text_cells(path.name, content, encoding)


def _frame_layout(frame: Any) -> Layout:
    if not hasattr(frame, "columns"):
        raise InputError(f"a table is a path or a DataFrame, not {type(frame).__name__}")
    if frame.empty:
        raise NoRows("the DataFrame is empty", list(map(str, frame.columns)))
    check_cells("the DataFrame", frame.size)
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    columns = [_series_cells(series) for _, series in frame.items()]
    return Layout([name.strip() for name in names], columns, list(range(1, len(frame) + 1)))


def _series_cells(series: Any) -> list[str]:
    is_single = str(series.dtype).lower() == "float32"  # whose 0.1 would widen to 0.10000000149
    cells = (series.astype(str).astype(float) if is_single else series).tolist()
    return ["" if is_blank else cell_text(cell).strip() for cell, is_blank in zip(cells, series.isna(), strict=True)]
