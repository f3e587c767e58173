"""Choosing a table's inputs and rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from metaopt import InputError, Ints
from metaopt_problems.elm.samples import Samples, joined_groups
from metaopt_problems.table import Column, Table, fold, stem
from metaopt_problems.table.bookkeeping import is_analysis, is_bookkeeping, is_identifier
from metaopt_problems.table.numbers import is_quantity
from metaopt_problems.table.readings import readings_of

FEWEST_SETTINGS = 5
FEWEST_GROUPS = 3
MOST_CATEGORIES = 100
MOST_FEATURES = 2000  # numbers plus categories

CODED = re.compile(r"(work(piece)?|tool|steel)?(material|alloy|grade)|steel|machine|operator")
DATE = re.compile(r"(\d{4}-\d\d-\d\d|\d\d?([./-])\d\d?\2(\d{4}|\d\d))([ T]\d.*)?|\d\d?:\d\d(:\d\d)?")


@dataclass(frozen=True)
class Dataset:
    """The usable rows of a table. Inputs are sorted by name, so that the order of columns changes nothing."""

    inputs: list[Column]
    targets: list[Column]
    groups: Ints | None
    row_numbers: Ints
    left_out: dict[str, str]  # why each of the other columns is no input
    notes: list[str]

    def samples(self, target: Column) -> Samples:
        """The rows with one of the targets."""
        return Samples(
            names=tuple(column.name for column in self.inputs),
            levels=np.array([len(column.categories or ()) for column in self.inputs]),
            x=np.column_stack([column.values for column in self.inputs]),
            y=target.values,
            classes=len(target.categories or ()),
            groups=self.groups,
        )


def usable_inputs(
    table: Table, names: list[str], read: Callable[[str], Column], targets: list[Column]
) -> tuple[list[Column], dict[str, str]]:
    """Those of the named columns that can predict the `targets`, and the reason against each of the others."""
    inputs = []
    left_out = {}
    for name in names:
        if reason := _unfit_text(name, table.text(name)):
            left_out[name] = reason
            continue
        column = read(name)
        if reason := _unfit_values(column):
            left_out[name] = reason
        elif _is_coded(column):
            table.note(f"The numbers in {name} were read as labels; name it under `inputs` if they are amounts.")
            inputs.append(table.categories(name))
        else:
            inputs.append(column)
    for target in targets:
        left_out |= dict.fromkeys(readings_of(target, inputs), f"is a reading of {target.name}")
    left_out |= {each.name: "is computed from results" for each in inputs if is_analysis(each.name)}
    return [column for column in inputs if column.name not in left_out], left_out


def _is_coded(column: Column) -> bool:
    """Whether a few whole numbers stand for materials, machines or the like."""
    if column.categories is not None or not CODED.fullmatch(stem(column.name)):
        return False
    distinct = np.unique(column.values[~np.isnan(column.values)])
    return len(distinct) <= min(MOST_CATEGORIES, len(column.values) / 2) and not (distinct % 1).any()


def _unfit_text(name: str, cells: list[str]) -> str | None:
    """Judged before the cells are read as numbers, since remarks and serial numbers may mix words and digits."""
    filled = [cell for cell in cells if cell]
    sample = filled[:100]
    if 2 * len(filled) < len(cells):
        return "is mostly empty"
    if all(map(DATE.fullmatch, sample)):
        return "is a date or a time"
    if is_bookkeeping(name, sample):
        return "is the run sheet's bookkeeping"
    worded = [cell for cell in sample if any(map(str.isalpha, cell)) and not is_quantity(cell)]
    if 2 * len(worded) > len(sample) and not filled[0][0].isdigit() and len(set(filled)) > 0.8 * len(filled):
        return "is an identifier or free text"
    return None


def _unfit_values(column: Column) -> str | None:
    values = column.values[~np.isnan(column.values)]
    distinct = np.unique(values)
    if 2 * len(values) < len(column.values):
        return "is mostly empty"
    if len(distinct) == 1:
        return "never changes"
    if column.categories is not None:
        is_many = len(distinct) > min(MOST_CATEGORIES, 0.8 * len(values))
        return "is an identifier or free text" if is_many else None
    if column.unit or (distinct % 1).any():
        return None
    if len(distinct) == len(values) and np.ptp(distinct) < 1.5 * len(values):
        return "is a row number"
    return "is an identifier" if is_identifier(column.name) else None


def gather(
    table: Table, inputs: list[Column], targets: list[Column], group: Column | None, left_out: dict[str, str]
) -> Dataset:
    """The complete rows of these columns, if they can make a model. `left_out` gives the notes on the others."""
    if not inputs:
        reasons = "".join(f"; {name} {reason}" for name, reason in left_out.items())
        raise InputError(f"{table.source} has no column left to predict from{reasons}", ("inputs",))
    for column in [*inputs, *targets]:
        if np.isnan(column.values).all():
            raise InputError(f"{table.source}: the column {column.name} has no values", ("data",))
    if sum(len(column.categories) if column.categories else 1 for column in inputs) > MOST_FEATURES:
        raise InputError(f"an ELM takes at most {MOST_FEATURES:,} inputs, counting each category", ("inputs",))
    complete, dropped = table.complete_rows([*inputs, *targets, *filter(None, [group])])
    if not complete.any():
        raise InputError(f"{table.source}: {dropped[0]}", ("data",))
    inputs = [column.at(complete) for column in sorted(inputs, key=lambda column: (fold(column.name), column.name))]
    targets = [column.at(complete) for column in targets]
    for target in targets:
        _check_target(table, target)

    row_numbers = np.array(table.row_numbers)[complete]
    notes = [*table.notes, *dropped]
    notes += [f"{name} {why}, so it is no input; name it under `inputs` to use it." for name, why in left_out.items()]
    notes += filter(None, (_stray_value(column, row_numbers) for column in [*inputs, *targets]))
    dataset = Dataset(inputs, targets, None, row_numbers, left_out, notes)
    samples = dataset.samples(targets[0])
    if samples.unit_count < FEWEST_SETTINGS:
        found = f"{table.source} has only {samples.unit_count} complete rows with different inputs"
        raise InputError(f"{found}; a model and its test need at least {FEWEST_SETTINGS}", ("data",))
    return _with_groups(dataset, group.at(complete), samples) if group else dataset


def _stray_value(column: Column, row_numbers: Ints) -> str | None:
    """A note on one cell far beyond all others, as a slipped decimal mark makes it. It may be true, so it stays."""
    if column.categories is not None or len(column.values) < 10:
        return None
    order = column.values.argsort()
    for row, others in ((order[-1], column.values[order[:-1]]), (order[0], column.values[order[1:]])):
        if 0 < 2 * np.ptp(others) < np.abs(others - column.values[row]).min():
            return (
                f"{column.name} is {column.values[row]:g} in row {row_numbers[row]}, and from {others[0]:g} to "
                f"{others[-1]:g} elsewhere. If that is a slip, it spoils the model."
            )
    return None


def _check_target(table: Table, target: Column) -> None:
    if np.ptp(target.values) == 0:
        raise InputError(f"{table.source}: {target.name} never changes, so there is nothing to predict", ("target",))
    classes = len(target.categories or ())
    if classes > min(MOST_CATEGORIES, len(target.values) / 2):
        raise InputError(f"{table.source}: {target.name} holds {classes} labels, too many for classes", ("target",))


def _with_groups(dataset: Dataset, group: Column, samples: Samples) -> Dataset:
    own = group.values.astype(np.intp)
    if own.max() + 1 < FEWEST_GROUPS:
        raise InputError(f"{group.name} has {own.max() + 1} groups; a split needs at least {FEWEST_GROUPS}", ("group",))
    joined = joined_groups(own, samples.setting)
    if len(np.unique(joined)) >= FEWEST_GROUPS:
        return replace(dataset, groups=joined)
    note = f"The groups of {group.name} share their settings, so the errors are for known settings in a new group."
    return replace(dataset, groups=own, notes=[*dataset.notes, note])
