"""Converting between what a machine is set to, (n, d, Vf, z), and what the edge sees, (Vc, fz)."""

import re
from collections.abc import Callable
from math import pi
from typing import Any

from pydantic import Field

from metaopt import Component, InputError
from metaopt_problems.table import Column, Name, fold, unit_of
from metaopt_problems.table.units import conflict

UNITS = {"n": "r/min", "d": "mm", "Vf": "mm/min", "Vc": "m/min", "fz": "mm"}
# Each language has its own word for revolutions, so only what is surely another unit is refused.
OTHER_UNITS = re.compile(r'([cmμu]?m|in(ch|ches)?|ft|")(/(s|min|r|rev|tooth))?|(r|rev|rad|1)/s|ip[mrt]|sfm|hz')


class Kinematics(Component):
    """Which columns hold these quantities. The others follow from Vc = pi d n / 1000 and fz = Vf / (n z)."""

    n: Name | None = Field(None, description="Spindle speed in r/min.")
    d: Name | None = Field(None, description="Diameter in mm of the tool, or in turning of the work; or a number.")
    Vf: Name | None = Field(None, description="Feed speed in mm/min.")
    z: Name | None = Field(None, description="Teeth; or a number, which in turning is 1.")
    Vc: Name | None = Field(None, description="Cutting speed in m/min.")
    fz: Name | None = Field(None, description="Feed per tooth in mm.")


def check_unit(symbol: str, column: Column) -> None:
    """Refuse a column whose header or cells give another unit than the formulas take for `symbol`."""
    unit = fold(column.unit) or unit_of(column.name)
    is_feed_per_edge = symbol == "fz" and re.match("mm/[rt]", unit)  # in turning, that is per revolution
    if OTHER_UNITS.fullmatch(unit) and conflict(unit, UNITS.get(symbol, "")) and not is_feed_per_edge:
        message = f'{symbol} must be in {UNITS[symbol]}, but "{column.name}" is in {unit}'
        raise InputError(message, ("convert", symbol))


def converted(known: dict[str, Any]) -> dict[str, Any]:
    """The quantities that follow from the `known` ones, which may be numbers or arrays."""
    rules: list[tuple[str, tuple[str, ...], Callable[..., Any]]] = [
        ("Vc", ("d", "n"), lambda d, n: pi * d * n / 1000),
        ("n", ("d", "Vc"), lambda d, speed: 1000 * speed / (pi * d)),
        ("fz", ("Vf", "n", "z"), lambda feed, n, z: feed / (n * z)),
        ("Vf", ("fz", "n", "z"), lambda feed, n, z: feed * n * z),
    ]
    values = dict(known)
    for symbol, needs, formula in rules:
        if symbol not in values and all(need in values for need in needs):
            values[symbol] = formula(*(values[need] for need in needs))
    return {symbol: value for symbol, value in values.items() if symbol not in known}
