"""Numbers as people write them: with a decimal point or comma, grouped digits, a unit or a currency."""

import re
from collections.abc import Iterable

from metaopt_problems.table.units import CURRENCY, is_unit, tidy

OTHER_MARK = {".": ",", ",": "."}

# Either mark may group thousands, so 1,234 and 1.234 do not show which is the decimal one.
UNDECIDED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
PLAIN_NUMBER = {mark: re.compile(rf"[+-]?(?:\d+[{mark}]?\d*|[{mark}]\d+)(?:[eE][+-]?\d+)?") for mark in OTHER_MARK}
# In threes, or as in India in twos before the last three.
GROUPED_NUMBER = {
    mark: re.compile(rf"[+-]?[1-9](?:\d{{0,2}}(?:[{other} ']\d{{3}})+|\d?(?:,\d\d)+,\d{{3}})(?:[{mark}]\d*)?")
    for mark, other in OTHER_MARK.items()
}
DIGITS = r"[\d.,']*\d(?: \d{3})*(?:[.,]\d+)?(?:[eE][+-]?\d+)?"
WITH_SUFFIX = re.compile(rf"(?P<number>[+-]?{DIGITS}) ?(?P<unit>(?:[^\W\d_]|[^\w\s.,:;/()<>=~*+-])\S*(?: m)?)")
WITH_PREFIX = re.compile(
    rf"(?P<sign>[+(-]?) ?(?P<unit>{CURRENCY.pattern}|[Øø⌀∅]) ?(?P<number>[+(-]?{DIGITS})\)? ?(?P<rest>[^\d\s]\S*)?"
)


def parse(cell: str, mark: str) -> float | None:
    """The number in `cell`, if it is one with this decimal `mark`."""
    if PLAIN_NUMBER[mark].fullmatch(cell):
        return float(cell.replace(mark, "."))
    if GROUPED_NUMBER[mark].fullmatch(cell):
        whole, _, fraction = cell.rpartition(mark) if cell.count(mark) == 1 else (cell, "", "")
        return float(re.sub("[., ']", "", whole) + "." + fraction)
    return None


def is_number(cell: str) -> bool:
    """Whether `cell` is a bare number, with either decimal mark."""
    cell = tidy(cell)
    return any(parse(cell, mark) is not None for mark in OTHER_MARK)


def split_unit(cell: str) -> tuple[str, str]:
    """The number and the unit of a cell such as "0.2 mm" or "-$4.20". Any other cell comes back whole, with ""."""
    cell = tidy(cell)
    if is_number(cell):
        return cell, ""
    if match := WITH_SUFFIX.fullmatch(cell):
        number, unit = match["number"], match["unit"]
    elif match := WITH_PREFIX.fullmatch(cell):
        number = (match["sign"] + match["number"]).replace("(", "-")  # accounts put a loss in brackets
        unit = match["unit"].strip("Øø⌀∅") + (match["rest"] or "")  # a diameter's sign is no unit
    else:
        return cell, ""
    return (number, unit) if is_number(number) else (cell, "")


def is_quantity(cell: str) -> bool:
    """Whether `cell` is a number, with or without a unit."""
    number, unit = split_unit(cell)
    if not is_number(number):
        return False
    if not unit or not number.isdigit():
        return True
    # After a whole number, an unknown word may be part of a name, as in 1045 steel; so may one letter, as in 316L.
    is_grade = len(unit) == 1 and unit.isupper() and cell == number + unit
    return is_unit(unit) and not is_grade


def with_point(cell: str) -> str:
    """A number that has a decimal comma, rewritten with a point; any other cell as it is."""
    if "," not in cell and "." not in cell:
        return cell
    number, unit = split_unit(cell)
    value = parse(number, ",")
    return cell if value is None else f"{value!r} {unit}".rstrip()


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that most of the cells show beyond doubt, if any do. Both 0,5 and 1.000.000 show a comma."""
    telling = [cell for cell in cells if ("." in cell or "," in cell) and not UNDECIDED.fullmatch(cell)]
    votes = {mark: sum(parse(cell, mark) is not None for cell in telling) for mark in OTHER_MARK}
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def looks_grouped(cells: list[str], mark: str) -> bool:
    """Whether `mark` seems to group thousands in these numbers, as the point does in 600, 950, 1.200."""
    marked = [cell for cell in cells if mark in cell]
    if not marked or not all(map(UNDECIDED.fullmatch, marked)):
        return False
    wholes = [int(cell.lstrip("+-")) for cell in cells if cell.lstrip("+-").isdecimal() and cell.strip("+-0")]
    if not wholes or not 10 <= max(wholes) < 1000:
        return False
    # Whoever writes 1.2 as 1.200 also writes 600 as 600.000.
    if any(cell.endswith("0") for cell in marked):
        return True
    decimals = [abs(float(cell.replace(mark, "."))) for cell in marked]
    gap_if_grouped = 1000 * min(decimals) / max(wholes)
    gap_if_decimal = min(wholes) / max(decimals)
    return gap_if_grouped < gap_if_decimal


def parse_ungrouped(cell: str) -> float | None:
    """A code or a label as a number, whichever decimal mark it has."""
    return parse(cell.replace(",", "."), ".")


def same_number(cell: str, labels: Iterable[str]) -> str | None:
    """The one label that is the number in `cell` in another spelling, as 1 is 1.0 and 2.5 is 2,5."""
    value = parse_ungrouped(cell)
    same = [label for label in labels if value is not None and parse_ungrouped(label) == value]
    return same[0] if len(same) == 1 else None
