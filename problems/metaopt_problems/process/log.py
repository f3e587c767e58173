"""From a table and a config to the runs that bear on the question."""

from dataclasses import dataclass, replace

import numpy as np

from metaopt import Bools, Floats, InputError
from metaopt_problems.process.kinematics import UNITS, check_unit, converted
from metaopt_problems.process.question import Question
from metaopt_problems.table import Column, Condition, blame, find_name, stem
from metaopt_problems.table.numbers import parse
from metaopt_problems.table.units import unit_in_name

MOST_STEPS = 200
MOST_SUSPECT_LABELS = 10
ROUNDED_BY = 0.2  # a logged speed may be the nominal one, and the spindle's the nearest that its gears give


@dataclass(frozen=True)
class Log:
    """The complete runs of one work step in the given context."""

    step: str | None
    settings: list[Column]
    limits: dict[str, Condition]
    meets: dict[str, Bools]  # by quality column
    good: Bools
    confounders: list[Column]
    rate_factors: list[Column]
    kinematics: dict[str, Floats]  # by symbol
    symbols: dict[str, str]  # of the columns that are kinematic quantities
    unnamed: list[Column]  # columns of labels that the config does not mention
    share: float  # P(context) within the step


class LogReader:
    """Looks up the columns that a config names, and those that follow from them by `convert`."""

    def __init__(self, spec: Question) -> None:
        self.spec = spec
        self.table = spec.table
        self.used: dict[str, Column] = {}
        self.derived: dict[str, Column] = {}
        self.symbols: dict[str, str] = {}
        given = {symbol: name for symbol, name in spec.convert or () if name is not None}
        self.kinematics = {symbol: self._quantity(symbol, name) for symbol, name in given.items()}
        for symbol, values in converted(self.kinematics).items():
            # Equal feeds per tooth from different speeds must not differ in their last bits.
            rounded = np.array([float(f"{value:.12g}") for value in values.tolist()])
            self.kinematics[symbol] = rounded
            logged = next((name for name in self.table.names if stem(name) == stem(symbol)), None)
            if logged:
                self._check_agreement(logged, rounded)
                self.symbols[logged] = symbol
            else:
                self.derived[symbol] = Column(symbol, rounded, unit=UNITS[symbol])
                self.symbols[symbol] = symbol
        if spec.convert and len(self.kinematics) == len(given):
            message = "nothing follows from these; Vc and n need each other and d, fz and Vf each other, n and z"
            raise InputError(message, ("convert",))

    def _check_agreement(self, name: str, derived: Floats) -> None:
        logged = self.table.numbers(name)
        is_off = np.abs(logged - derived) > ROUNDED_BY * derived
        if is_off.any():
            at = is_off.argmax()
            found = f"{name} is {logged[at]:g} in row {self.table.row_numbers[at]}"
            raise InputError(f"{found}, but convert gives {derived[at]:.4g}; check its columns and units", ("convert",))

    def _quantity(self, symbol: str, name: str) -> Floats:
        constant = None if name in self.table.names else parse(name, ".")
        if constant is None:
            column = self.numbers(name, "convert", symbol)
            self.symbols[column.name] = symbol
            check_unit(symbol, column)
        values = column.values if constant is None else np.full(len(self.table), constant)
        if (values <= 0).any():
            row = self.table.row_numbers[(values <= 0).argmax()]
            raise InputError(f"{symbol} must be positive, but is not in row {row}", ("convert", symbol))
        return values

    def column(self, name: str, *place: str) -> Column:
        """A logged or derived column. `place` is the key of the config that names it."""
        with blame(*place):
            found = find_name(name, [*self.derived, *self.table.names], f"{self.table.source} has no column")
            if found not in self.derived:
                self.table.find(name)  # which compares a unit in the name with that of the cells
            elif found != name:
                check_unit(found, replace(self.derived[found], name=name, unit=unit_in_name(name)))
        if found not in self.used:
            self.used[found] = self.derived.get(found) or self.spec.column(found)
        return self.used[found]

    def numbers(self, name: str, *place: str) -> Column:
        """Like `column`, refusing one of labels."""
        column = self.column(name, *place)
        if column.categories is not None:
            raise InputError(f"{column.name} holds no numbers", place)
        return column

    def holds(self, key: str, conditions: dict[str, Condition]) -> dict[str, Bools]:
        """For each of the `conditions` under `key`, by its column, which rows meet it."""
        held = {}
        for name, condition in conditions.items():
            column = self.column(name, key, name)
            with blame(key, name):
                held[column.name] = condition.holds(column)
        return held

    def read(self) -> tuple[list[Log], list[str]]:
        """A log for each work step that has runs in the context, and notes on what was left out."""
        spec = self.spec
        settings = [self.column(name, "settings") for name in spec.settings]
        confounders = [self.column(name, "confounders") for name in spec.confounders]
        meets = self.holds("quality", spec.quality)
        context = self.holds("context", spec.context)
        names = [each.name for each in settings]
        _check_roles({"settings": names, "quality": [*meets], "confounders": [each.name for each in confounders]})
        _check_roles({"settings": names, "quality": [*meets], "context": [*context]})
        limits = dict(zip(self.holds("limits", spec.limits), spec.limits.values(), strict=True))
        stray = [name for name in limits if name not in names]
        if stray:
            raise InputError(f"{stray[0]} is no setting; to pick runs by another column, use `context`", ("limits",))
        factors = [self.numbers(name, "removal_rate") for name in spec.removal_rate.of] if spec.removal_rate else []
        step = self.table.categories(spec.find("step", [spec.step])[0]) if spec.step else None
        complete, notes = self.table.complete_rows([*self.used.values(), *filter(None, [step])])
        if not complete.any():
            raise InputError(f"{self.table.source}: {notes[0]}", ("data",))
        in_context = np.logical_and.reduce([complete, *context.values()])
        if not in_context.any():
            raise InputError(f"no complete row of {self.table.source} has this context", ("context",))

        notes = [*self.table.notes, *notes]
        unnamed = self._unnamed_labels(step)
        logs = []
        for label, in_step in _steps(step, complete).items():
            rows = in_step & in_context
            if not rows.any():
                notes.append(f"{label} has no run in this context.")
                continue
            log = Log(
                step=label,
                settings=[_cut(each, rows) for each in settings],
                limits=limits,
                meets={name: held[rows] for name, held in meets.items()},
                good=np.logical_and.reduce([held[rows] for held in meets.values()]),
                confounders=[_cut(each, rows) for each in confounders],
                rate_factors=[_cut(each, rows) for each in factors],
                kinematics={symbol: values[rows] for symbol, values in self.kinematics.items()},
                symbols=self.symbols,
                unnamed=[_cut(each, rows) for each in unnamed],
                share=float(rows.sum() / in_step.sum()),
            )
            logs.append(log)
        return logs, notes

    def _unnamed_labels(self, step: Column | None) -> list[Column]:
        taken = {*self.used, step.name if step else None}
        names = [name for name in self.table.names if name not in taken and self.table.names.count(name) == 1]
        labels = {name: set(self.table.text(name)) - {""} for name in names}
        few = [name for name in names if 1 < len(labels[name]) <= MOST_SUSPECT_LABELS]
        return [self.table.categories(name) for name in few if any(cell[0].isalpha() for cell in labels[name])]


def _cut(column: Column, rows: Bools) -> Column:
    """Unlike `Column.at`, this keeps every category, so that a limit may name one that a step never used."""
    return replace(column, values=column.values[rows])


def _steps(step: Column | None, complete: Bools) -> dict[str | None, Bools]:
    """The rows of each work step, in the order of the table."""
    if step is None or step.categories is None:
        return {None: complete}
    if len(step.categories) > MOST_STEPS:
        raise InputError(f"{step.name} has {len(step.categories):,} values; at most {MOST_STEPS} steps", ("step",))
    indices = dict.fromkeys(step.values[complete].tolist())
    return {step.categories[int(index)]: complete & (step.values == index) for index in indices}


def _check_roles(roles: dict[str, list[str]]) -> None:
    seen: dict[str, str] = {}
    for role, names in roles.items():
        for name in names:
            if name in seen:
                raise InputError(f'"{name}" stands under {seen[name]} already', (role,))
            seen[name] = role
