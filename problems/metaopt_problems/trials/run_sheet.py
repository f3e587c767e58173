"""Suggestions as rows that can be pasted below the user's table."""

from typing import Any

from metaopt import Sheet
from metaopt_problems.table import Table, matching
from metaopt_problems.table.layout import NoRows
from metaopt_problems.table.numbers import is_quantity, split_unit
from metaopt_problems.trials.plan import Plan


def run_sheet(plan: Plan, table: Table | NoRows, points: list[dict[str, Any]]) -> Sheet:
    """With the table's own columns, separator, decimal mark and units, and with the results left blank."""
    names = [*plan.space.variables, *plan.measured]
    separator = table.separator.strip(" ") or ","
    if isinstance(table, NoRows):
        header = [*table.names, *(name for name in names if not matching(name, table.names))]
        decimal = "," if separator == ";" else "."
    else:
        header = table.names
        decimal = (table.notation.mark or ",") if table.separator else "."
    columns = {name: [""] * len(points) for name in header}
    for setting in plan.settings:
        for name in matching(setting.name, header)[:1]:
            columns[name] = [point[setting.name] for point in points]
            if isinstance(table, Table) and not setting.labels and (unit := _typed_unit(table, name)):
                columns[name] = [f"{value:.15g}".replace(".", decimal) + f" {unit}" for value in columns[name]]
    return Sheet(header, [[columns[name][row] for name in header] for row in range(len(points))], separator, decimal)


def _typed_unit(table: Table, name: str) -> str:
    """The unit that a column's cells carry, among which a bare number would be refused."""
    return next((unit for cell in table.text(name) if is_quantity(cell) and (unit := split_unit(cell)[1])), "")
