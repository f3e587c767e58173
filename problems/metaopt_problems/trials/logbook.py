"""The trials in the user's table, checked against the config."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from metaopt import Bools, Floats, InputError, Ints
from metaopt_problems.table import Table, fold
from metaopt_problems.table.numbers import parse_ungrouped, same_number
from metaopt_problems.trials.settings import Setting

MOST_TRIALS = 3000
OTHER_UNIT = 5  # times the end of a setting's range
OTHER_RESULT_UNIT = 100  # times every other result
ROWS_NAMED = 5


@dataclass(frozen=True)
class Logbook:
    """A row for each trial.

    Attributes:
        amounts: A column for each setting.
        results: For each measured output, by its name in the config; NaN where there is none.
        failed: Which trials are marked as failed.
        row_numbers: As the spreadsheet counts them.
        notes: What the reader should know about the table.
    """

    amounts: Floats
    results: dict[str, Floats]
    failed: Bools
    row_numbers: Ints
    notes: list[str] = field(default_factory=list)

    @classmethod
    def empty(cls, settings: Sequence[Setting], outputs: Sequence[str]) -> Logbook:
        """Before the first trial."""
        results = {name: np.empty(0) for name in outputs}
        return cls(np.empty((0, len(settings))), results, np.empty(0, bool), np.empty(0, np.intp))

    @property
    def measured(self) -> Bools:
        """Which trials have a result and did not fail."""
        return ~self.failed & ~np.isnan(list(self.results.values())).all(axis=0)

    @property
    def under_way(self) -> Bools:
        """Which trials have no result yet."""
        return ~self.failed & ~self.measured

    def rows(self, chosen: Bools) -> str:
        """Some trials as a sentence names them, such as "rows 3, 8"."""
        numbers = self.row_numbers[chosen].tolist()
        listed = ", ".join(map(str, numbers[:ROWS_NAMED])) + ", ..." * (len(numbers) > ROWS_NAMED)
        return f"row{'s' * (len(numbers) > 1)} {listed}"


def read_logbook(table: Table, settings: Sequence[Setting], outputs: Sequence[str], marks: Sequence[str]) -> Logbook:
    """The trials in a table that was read with the `marks` of a failed trial among its codes for a blank."""
    if len(table) > MOST_TRIALS:
        raise InputError(f"{table.source} has {len(table):,} rows, and the limit is {MOST_TRIALS:,} trials")
    stated = [setting for setting in settings if np.ptp(setting.range) or table.has(setting.name)]
    columns = [table.find(name) for name in [*(setting.name for setting in stated), *outputs]]
    if twice := [name for name in columns if columns.count(name) > 1]:
        raise InputError(f"the config names the column {twice[0]} of {table.source} twice")
    amounts = np.column_stack(
        [_amounts(table, each) if each in stated else np.full(len(table), each.range[0], float) for each in settings]
    )
    results = {name: _results(table, name) for name in outputs}

    has_result = ~np.isnan(list(results.values())).all(axis=0)
    others = [name for name in table.names if name not in columns and table.names.count(name) == 1]
    failed = _is_marked(table, outputs, marks) | (~has_result & _is_marked(table, others, marks))
    is_blank = np.isnan(amounts)
    is_trial = has_result | failed | ~is_blank[:, [each in stated for each in settings]].all(axis=1)
    for row, place in np.argwhere(is_blank & is_trial[:, None]):
        raise InputError(f"{_cell(table, settings[place].name, row)}: the setting is missing; fill it in")

    results = {name: column[is_trial] for name, column in results.items()}
    book = Logbook(amounts[is_trial], results, failed[is_trial], np.array(table.row_numbers)[is_trial], [*table.notes])
    for setting, column in zip(settings, book.amounts.T, strict=True):
        if (outside := setting.is_outside(column)).any():
            where = book.rows(outside)
            book.notes.append(f"{setting.name} is outside its range in {where}, which still informs the model.")
    return book


def _cell(table: Table, name: str, row: int) -> str:
    return f"{table.source}, row {table.row_numbers[row]}, column {table.find(name)}"


def _is_marked(table: Table, names: Sequence[str], marks: Sequence[str]) -> Bools:
    wanted = {mark.casefold() for mark in marks}
    cells = [[cell.casefold() in wanted for cell in table.text(name)] for name in names]
    return np.array(cells, bool).reshape(len(names), len(table)).any(axis=0)


def _amounts(table: Table, setting: Setting) -> Floats:
    if setting.labels:
        cells = table.text(setting.name)
        indices = {cell: _index(table, setting, cell) for cell in dict.fromkeys(cells)}
        return np.array([indices[cell] for cell in cells], float)
    amounts = table.numbers(setting.name)
    low, high = setting.range
    is_huge = np.abs(amounts) > OTHER_UNIT * (max(abs(low), abs(high)) or np.inf)
    is_tiny = (amounts > 0) & (amounts < min(low / OTHER_UNIT, high / OTHER_UNIT**2))
    for row in np.flatnonzero(is_huge | is_tiny).tolist():
        raise InputError(
            f'{_cell(table, setting.name, row)}: "{table.text(setting.name)[row]}" is far from the range {low:g} to '
            f"{high:g}; convert it if it is in another unit, or widen the range"
        )
    return amounts


def _index(table: Table, setting: Setting, cell: str) -> float:
    """The place of a cell among a setting's labels, whatever its letter case and spacing."""
    labels = setting.labels
    if cell in labels:
        return labels.index(cell)
    if table.is_blank(cell):
        return np.nan
    text = cell.removeprefix("'")  # with which a run sheet keeps a label such as -5 deg from becoming a formula
    alike = [label for label in labels if fold(label) == fold(text)]
    if label := alike[0] if len(alike) == 1 else same_number(text, labels):
        return labels.index(label)
    raise InputError(
        f'{table.where(table.find(setting.name), cell)}: "{cell}" is not one of {", ".join(labels)}; '
        "correct it, or add it to the config's variables"
    )


def _results(table: Table, name: str) -> Floats:
    for row, cell in enumerate(table.text(name)):
        if not table.is_blank(cell) and parse_ungrouped(cell) is None and not any(map(str.isdecimal, cell)):
            raise InputError(
                f'{_cell(table, name, row)}: "{cell[:40]}" is not a number; list it under `failed` if the trial '
                "failed, or leave the cell blank if there is no result yet"
            )
    results = table.numbers(name)
    rows = np.flatnonzero(~np.isnan(results))
    if len(rows) > 3 and (results[rows] > 0).all():
        order = rows[results[rows].argsort()]
        gaps = np.diff(np.log(results[order]))
        split = int(gaps.argmax()) + 1
        if gaps.max() > max(np.log(OTHER_RESULT_UNIT), 2 * np.delete(gaps, split - 1).sum()):
            row = int(min(order[:split], order[split:], key=len).min())
            raise InputError(
                f'{_cell(table, name, row)}: "{table.text(name)[row]}" differs from most results by a factor of more '
                f'than {OTHER_RESULT_UNIT}; convert it if it is in another unit, or write "failed" if the trial did'
            )
    return results
