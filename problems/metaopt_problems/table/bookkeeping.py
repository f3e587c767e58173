"""Columns that record how an experiment was run or analysed, and are no settings of it."""

import re

from metaopt_problems.table.names import without_unit

COUNTED = "sample|run|row|trial|test|exp|experiment|serial|part|order|record|replicate|repeat|rep|index|specimen|cut"
NUMBERED = "number|num|no|nr|id|order|#"
# The run sheets of Minitab, Design-Expert, JMP and R, and their like in a lab's own words.
RUN_SHEET = re.compile(
    rf"({COUNTED}|std|standard|obs|observation|actual|random|design|point) ?({NUMBERED})( std( rp| order)?)?"
    rf"|(run|trial|std|obs|replicate|replication|repetition|repeat|rep|blocks?|blk|batch|lot|whole ?plots?|wp"
    rf"|session|((test|run) ?)?(day|date|week)|weekday|time ?stamp)( ?({NUMBERED}))?"
    r"|(pt|point|space|build) ?type|cent(er|re) ?(pt|point)s?|id"
)
IDENTIFIER = re.compile(rf"(.* )?(id|no|nr|#)|{COUNTED}|number|unnamed.*")
# What a statistics program stores beside the results, such as Minitab's SNRA1 and FITS1.
ANALYSIS = re.compile(
    r"(mean|average|avg|median|sd|std|st(d|andard)? ?dev(iation)?|stde|snra?|s n( ratio)?|sn ratio|p?fits?|s?resi"
    r"|residuals?|predicted) ?\d*"
)
DESIGN_PATTERN = re.compile("[-+0aA\N{MINUS SIGN}]+")  # JMP's spelling of a run's levels


def words(name: str) -> str:
    """A name in lower-case words, so that "RunOrder" and "run_order" are both "run order"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).casefold()


def is_bookkeeping(name: str, cells: list[str]) -> bool:
    """Whether a column belongs to the run sheet, by its name. A unit or a fraction shows a measured quantity."""
    if words(name) == "pattern":
        return all(map(DESIGN_PATTERN.fullmatch, filter(None, cells)))
    if not RUN_SHEET.fullmatch(words(name)):
        return False
    return not any(re.fullmatch(r"[+-]?\d*[.,]\d*[1-9]\d*|\d+ [a-z]+", cell) for cell in cells)


def is_identifier(name: str) -> bool:
    """Whether whole numbers under this name only tell things apart, as under "Tool no."."""
    return bool(IDENTIFIER.fullmatch(words(name)))


def is_analysis(name: str) -> bool:
    """Whether a column is named like a figure that is computed from the results."""
    return bool(ANALYSIS.fullmatch(words(without_unit(name))))
