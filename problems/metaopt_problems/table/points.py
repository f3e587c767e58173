"""A table as the points that a search starts from."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from metaopt import InputError
from metaopt_problems.table.columns import Table
from metaopt_problems.table.reader import read_table


def read_rows(file: Path, variables: Sequence[str], numeric: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Each row's cells by column, under what a message calls the row.

    The columns of `variables` and the `numeric` ones get exactly these names, however the table spells them.
    """
    table = read_table(file, expected=variables, missing=("nan", "n/a"), measured=file.name != "evaluations.csv")
    names = {name: name for name in table.names}
    for name in [*variables, *numeric]:
        with suppress(InputError):  # the caller knows which are needed
            found = table.find(name)
            if found not in variables and found not in numeric:
                names[found] = name
    columns = {name: _cells(table, own, name in variables, name in numeric) for own, name in names.items()}
    rows = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    return {f"{table.source}, row {number}": row for number, row in zip(table.row_numbers, rows, strict=True)}


def _cells(table: Table, name: str, is_variable: bool, is_numeric: bool) -> list[Any]:
    texts = table.text(name)
    if is_numeric or not is_variable:
        try:
            return list(map(float, texts)) if {"inf", "-inf"} & set(texts) else table.numbers(name).tolist()
        except ValueError as error:
            if is_numeric:  # the advice about a table's options does not apply
                raise InputError(str(error).partition("; correct it,")[0]) from None
    # The mark that keeps a spreadsheet from running text as a formula is no part of it.
    return [text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text for text in texts]
