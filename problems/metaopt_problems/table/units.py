"""Telling units and currencies from other text, and from each other. Nothing is ever converted."""

import re
import unicodedata

from metaopt_problems.table.names import fold, without_unit

CURRENCY_SIGNS = "$€£¥₹₩₽₺₪฿₫₱¢"
CURRENCY = re.compile(
    rf"[A-Z]{{0,3}}[{CURRENCY_SIGNS}]|USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|INR|KRW|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF"
    r"|TRY|RUB|ZAR|SGD|HKD|Rs\.?|kr\.?|zł|Kč|元|円"
)
UNIT = re.compile(
    rf"{CURRENCY.pattern}|[%‰°{CURRENCY_SIGNS}]\D*|(?:[^\d\s]+|[^\W\d]+\d)/\S+|1/[a-z]+|\""
    r"|[kcdmnuμ]?(?:m|in|s|g)[23]?|ft|yd|mil|thou|oz"
    r"|(?:micron|minute|second|hour|day|week|month|year|degree|cycle|hr|lb)s?|min|h|sec|deg|rad|m?bar|[pk]si|lbf|kgf"
    r"|m?l|mL|gal|pcs|pp[mb]|ip[mrt]|sfm|rpm|RPM|mph|hp"
    r"|[mkMG]?(?:N|W|Wh|Pa|Hz|J|V|A|Ω)|k?N[ ·.]?m|dB|HR[BC]|H[BV]|[CFKL]"
)
# In a name such as temp_in or Ra_min, these are more likely words than units.
ALSO_WORDS = re.compile(r"in|min|sec|second|day|week|month|year|hour|cycle|degree|bar|rad|[a-zA-MO-Z]\d?|mil")
SPELLINGS = {
    "μm": "um micron microns",
    "μin": "uin",
    "in": 'inch inches "',
    "s": "sec second seconds",
    "min": "mins minute minutes",
    "h": "hr hrs hour hours",
    "d": "day days",
    "°": "deg degree degrees",
    "°c": "c degc",
    "°f": "f degf",
    "lb": "lbs",
    "n·m": "n.m",
    "rpm": "r/min rev/min u/min 1/min min-1",
    "mm/rev": "mm/r mm/u",
    "mm/tooth": "mm/z mm/t",
    "in/min": "ipm",
    "in/rev": "ipr in/r",
    "ft/min": "sfm",
    "%": "percent pct",
    "$": "usd us$",
    "€": "eur",
    "£": "gbp",
}
USUAL_SPELLING = {spelling: usual for usual, others in SPELLINGS.items() for spelling in others.split()}
PLAIN_SIGNS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})


def tidy(cell: str) -> str:
    """Plain digits, spaces and signs in place of typographic ones."""
    if cell.isascii():
        return cell
    return unicodedata.normalize("NFKC", cell.replace("\N{DOUBLE PRIME}", '"')).translate(PLAIN_SIGNS)


def is_unit(text: str) -> bool:
    """Whether `text` is a known unit or currency, or a ratio such as mm/rev."""
    return bool(UNIT.fullmatch(text) or text.casefold() in USUAL_SPELLING)


def conflict(first: str, second: str) -> bool:
    """Whether both units are given, and are not two spellings of one."""
    return bool(first and second) and _key(first) != _key(second)


def _key(unit: str) -> str:
    # Letter case counts only where it tells milli from mega, and a torque from a length.
    unit = re.sub("N ?m$", "N·m", unit)
    key = fold(re.sub(r"^m(?=Pa|Hz|[NWJVAΩ])", "milli", unit)).replace("^", "")
    return USUAL_SPELLING.get(key, key)


def bare_unit(text: str) -> str:
    """The known unit that `text` is, perhaps in brackets, or ""."""
    unit = re.sub(" ?/ ?", "/", tidy(text).strip("()[]/, ").removeprefix("in "))
    return unit if is_unit(unit) or (len(unit) > 1 and is_unit(unit.lower())) else ""


def unit_in_name(name: str) -> str:
    """The known unit at the end of a column's name, as in "depth (mm)", "depth_mm" or "feed_mm_per_rev", or ""."""
    if bracketed := name.removeprefix(without_unit(name)):
        return bare_unit(bracketed)
    words = re.split("[ _]+", re.sub("[ _]per[ _]", "/", tidy(name)))
    is_stated = len(words) > 1 and is_unit(words[-1]) and not ALSO_WORDS.fullmatch(words[-1])
    # In "speed_m_min" the last word is half of a unit, and "price per kg" does not name the currency.
    is_partial = len(words) > 2 and is_unit(words[-2]) and words[-2] != "in"
    return words[-1] if is_stated and not is_partial and is_unit(words[-1].split("/")[0]) else ""
