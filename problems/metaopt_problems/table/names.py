"""Matching names the way people type them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from metaopt import InputError, unknown

UNIT = re.compile(r"\s*([(\uff08].*[)\uff09]|\[.*\]|\s/.*|,\s.*)$", re.DOTALL)


def fold(text: str) -> str:
    """What is left of a name without its letter case, spacing and final period."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", text).casefold()).rstrip(".")


def without_unit(name: str) -> str:
    """A name without its brackets, or what follows a comma or a spaced slash."""
    return UNIT.sub("", name) or name


def stem(name: str) -> str:
    """What is left of a name without its unit, letter case and spacing."""
    return fold(without_unit(name))


def count_wanted(row: Iterable[object], stems: set[str]) -> int:
    """How many of the names with these `stems` a row holds."""
    return len(stems & {stem(cell) for cell in row if isinstance(cell, str)})


def unit_of(name: str) -> str:
    """What `without_unit` takes off a name, folded and without brackets."""
    return fold(name.removeprefix(without_unit(name))).strip("()[]/,")


def matching(wanted: str, names: Sequence[str], is_label: bool = False) -> list[str]:
    """Those of `names` that come closest to meaning `wanted`.

    A unit may be left off on either side, but two different units never match. What follows a comma in `wanted` may
    be the rest of a list, and a label's brackets tell it from other labels, so neither is taken for a unit.
    """
    bare = wanted if is_label or ", " in wanted else without_unit(wanted)
    ever_looser: list[Callable[[str], bool]] = [
        lambda name: name == wanted,
        lambda name: without_unit(name) == wanted,
        lambda name: name == bare,
        lambda name: fold(name) == fold(wanted),
        lambda name: stem(name) == fold(wanted) or fold(name) == fold(bare),
    ]
    for matches in ever_looser:
        if found := list(filter(matches, names)):
            return found
    return []


def find_name(wanted: str, names: Sequence[str], missing: str, is_label: bool = False) -> str:
    """The one of `names` that `wanted` means; `missing` begins the error, such as "log.csv has no column"."""
    found = matching(wanted, names, is_label)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f'"{wanted}" could mean "{found[0]}" or "{found[1]}"; write it in full, or rename one')
    if "," in wanted and all(matching(part.strip(), names) for part in wanted.split(",")):
        raise InputError(f'{missing} "{wanted}"; write a list in brackets, as [{wanted}]')
    raise unknown(missing, wanted, names)
