"""Say which trials to run next, from the results in a spreadsheet."""

import csv
import io
import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from metaopt.api.suggest import Sheet, Suggestions, next_trials
from metaopt.cli.terminal import positive, quiet_stdout
from metaopt.core.errors import InputError
from metaopt.core.result import strict
from metaopt.storage.files import csv_text


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("config", type=Path, help="a YAML file with a trials problem")
    parser.add_argument("--count", type=positive, metavar="N", help="default: two per variable at first, then four")
    parser.add_argument("--out", type=Path, metavar="TABLE", help="a new .csv or .xlsx file for the run sheet")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="such as seed=2")


def main(arguments: Namespace) -> int:
    out = arguments.out and arguments.out.expanduser()
    if out and out.exists():
        raise InputError(f"{out} exists already, and is never overwritten; choose another name for the run sheet")
    if out and out.suffix.lower() in (".xls", ".xlsm", ".ods"):
        raise InputError(f"a run sheet is CSV or xlsx; write --out {out.with_suffix('.xlsx')}")
    with quiet_stdout():
        found = next_trials(arguments.config, arguments.count, arguments.set)
    if out and found.settings:
        _write_new(out, _workbook(found.sheet) if out.suffix.lower() == ".xlsx" else _text(found.sheet))
        found.notes.append(f"The run sheet is {out}.")
    if arguments.json:
        data = {"suggestions": found.settings, "predictions": found.predictions()}
        print(json.dumps(strict(data | found.details | {"notes": found.notes, "seed": found.seed})))
    else:
        print("\n".join([*_table(found), *found.notes]))
    return 0


def _table(found: Suggestions) -> list[str]:
    if not found.settings:
        return ["There is no further trial to suggest."]
    columns = {name: [_setting(point[name]) for point in found.settings] for name in found.settings[0]}
    for name, intervals in found.outputs.items():
        columns[name] = [_prediction(*row) for row in intervals.tolist()]
    if found.chance is not None:
        columns["keeps limits"] = [f"{chance:.0%}" for chance in found.chance.clip(0.01, 0.99)]
    widths = [max(map(len, [name, *cells])) for name, cells in columns.items()]
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return ["Next trials:", *("  " + "  ".join(map(str.rjust, row, widths, strict=True)) for row in rows)]


def _setting(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _prediction(predicted: float, lower: float, upper: float) -> str:
    return f"{predicted:.4g}" if lower == upper else f"{predicted:.4g} ({lower:.4g} to {upper:.4g})"


def _text(sheet: Sheet) -> bytes:
    def cell(value: Any, text: str) -> str:
        return f"{value:.15g}".replace(".", sheet.decimal) if isinstance(value, float) else text

    header, *rows = csv.reader(io.StringIO(csv_text(sheet.header, sheet.rows)))  # in which no text is a formula
    text = io.StringIO()
    writer = csv.writer(text, delimiter=sheet.separator, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(cell, values, texts, strict=True) for values, texts in zip(sheet.rows, rows, strict=True))
    # Without a byte-order mark Excel misreads "µm"; with one, some programs misread the first name.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")


def _workbook(sheet: Sheet) -> bytes:
    from openpyxl import Workbook  # type: ignore[import-untyped]

    book = Workbook()
    for number, row in enumerate([sheet.header, *sheet.rows], 1):
        for place, value in enumerate(row, 1):
            if isinstance(value, int | float):
                book.active.cell(number, place, value)
            elif value != "":
                book.active.cell(number, place, str(value)).data_type = "s"  # never a formula
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _write_new(path: Path, content: bytes) -> None:
    try:
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from None
