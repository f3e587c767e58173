"""Apply the model of an `elm` run to a table: predictions with intervals, and a mark on rows outside its range."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import numpy as np

from metaopt import Bools, Floats, InputError, csv_text, write_atomically
from metaopt_problems.elm.model import Input, Model, Target
from metaopt_problems.elm.model_file import load_model
from metaopt_problems.table import Table, read_table
from metaopt_problems.table.numbers import UNDECIDED, split_unit
from metaopt_problems.table.quantities import undecided
from metaopt_problems.table.units import unit_in_name


def arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder of an elm run")
    parser.add_argument("table", type=Path, metavar="TABLE", help="a table with the model's input columns")
    parser.add_argument("--out", type=Path, metavar="FILE", help="a new CSV file (default: standard output)")
    parser.add_argument("--level", type=float, default=0.95, help="of the intervals (default: 0.95)")
    parser.add_argument("--sheet", help="of a workbook")
    parser.add_argument("--missing", action="append", default=[], metavar="CODE", help="stands for a missing value")
    parser.add_argument("--decimal", choices=".,", metavar="MARK", help="where the table leaves it open")
    parser.add_argument("--encoding", help="of text that is neither Unicode nor Windows-1252")


def main(arguments: Namespace) -> int:
    """Write the table with its predictions, and give the exit code."""
    if arguments.out and arguments.out.exists():
        raise InputError(f"{arguments.out} exists already; choose another name")
    if arguments.out and arguments.out.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"the predictions are CSV, which Excel opens; write --out {arguments.out.with_suffix('.csv')}")
    model = load_model(arguments.folder)
    options = {name: getattr(arguments, name) for name in ("sheet", "decimal", "encoding")}
    missing = [*model.reading["missing"], *arguments.missing]
    inputs = [each.name for each in model.inputs]
    table = read_table(arguments.table, header=model.reading["header"], missing=missing, expected=inputs, **options)
    added, notes = predictions(model, table, arguments.level)
    columns = table.plain_columns([table.find(name) for name in inputs])
    text = csv_text([*table.names, *added], zip(*columns, *added.values(), strict=True))
    if arguments.out:
        try:
            write_atomically(arguments.out, "\N{BYTE ORDER MARK}" + text)  # without the mark, Excel misreads "µm"
        except OSError as error:
            raise InputError(f"{arguments.out} cannot be written: {error.strerror}") from None
    else:
        sys.stdout.write(text)
    for note in notes:
        print(note, file=sys.stderr)
    return 0


def predictions(model: Model, table: Table, level: float = 0.95) -> tuple[dict[str, list[Any]], list[str]]:
    """The columns to add to `table`, blank in rows that lack an input, and notes for the reader."""
    x = np.column_stack([_read(each, table) for each in model.inputs])
    complete = np.asarray(~np.isnan(x).any(axis=1))
    if not complete.any():
        raise InputError(f"no row of {table.source} has all of {', '.join(each.name for each in model.inputs)}")
    added: dict[str, list[Any]] = {}
    for target in model.targets:
        added |= {name: _spread(cells, complete) for name, cells in _columns(target, x[complete], level).items()}
    names = np.array([each.name for each in model.inputs])
    outside = model.outside(x)
    added["outside_training_range"] = ["; ".join(names[row]) if row.any() else "" for row in outside]

    notes = list(table.notes)
    if not complete.all():
        notes.append(f"{(~complete).sum():,} of {len(x):,} rows lack an input and have no prediction.")
    if outside.any():
        count = outside.any(axis=1).sum()
        notes.append(f"{count:,} of {len(x):,} rows lie outside the training range, where the intervals may not hold.")
    return added, notes + [target.warning for target in model.targets if not target.beats_mean]


def _read(seen: Input, table: Table) -> Floats:
    """One input's column as the model takes it, NaN where it is blank."""
    name = table.find(seen.name)
    if seen.categories:
        column = table.categories(name)
        indices = np.append(seen.indices(column.categories or ()), np.nan)
        return indices[np.nan_to_num(column.values, nan=-1).astype(np.intp)]
    column = table.quantities(name)
    _check_thousands(seen, table, name, column.values)
    if unit := seen.unit or unit_in_name(seen.name):
        table.check_unit(name, unit)
    elif column.unit:
        if column.unit == "%" and seen.unit == "" and seen.high <= 1:
            raise InputError(
                f"{table.source}: {name} is in %, but the model learned it from plain numbers up to {seen.high:g}; "
                "write it as those were written"
            )
        table.note(f"The model does not know the unit of {seen.name}; check that its data was in {column.unit} too.")
    # A model that records no units has learned a workbook's percentages as the fractions that are stored there.
    is_fraction = seen.unit is None and not table.separator and any(cell.endswith("%") for cell in table.text(name))
    return column.values / 100 if is_fraction else column.values


def _check_thousands(seen: Input, table: Table, name: str, values: Floats) -> None:
    """A row or two show no decimal mark, but the training range tells where 1.200 can hardly mean 1.2."""
    if table.notation.declared or not table.separator:
        return
    is_unlikely = (values < seen.low) | table.notation.is_assumed
    for row in np.flatnonzero(is_unlikely & (1000 * values <= 2 * seen.high)):
        cell = table.text(name)[row]
        if UNDECIDED.fullmatch(split_unit(cell)[0]):
            raise InputError(f"{table.where(name, cell)}: {undecided(cell)} (for this command, --decimal)")


def _columns(target: Target, x: Floats, level: float) -> dict[str, list[Any]]:
    if target.classes:
        probabilities = target.predictor.probabilities(x)
        return {
            f"{target.name}_predicted": [target.classes[index] for index in probabilities.argmax(axis=1)],
            f"{target.name}_probability": probabilities.max(axis=1).round(4).tolist(),
        }
    parts = zip(("predicted", "lower", "upper"), target.predictor.interval(x, level), strict=True)
    return {f"{target.name}_{part}": [f"{value:.8g}" for value in values.tolist()] for part, values in parts}


def _spread(cells: list[Any], rows: Bools) -> list[Any]:
    remaining = iter(cells)
    return [next(remaining) if is_filled else "" for is_filled in rows.tolist()]
