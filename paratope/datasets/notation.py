"""How people write numbers and missing values. The patterns suit both Python's and Arrow's regular expressions."""

import re
from collections.abc import Iterable
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

BLANKS = ("", "?")
"""Missing in any column."""
MISSING_NUMBERS = (
    *BLANKS,
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "<na>",
    "nan",
    "null",
    "<null>",
    "none",
    ".",
    "-",
    "--",
    "–",
    "—",
)
"""Missing among numbers, in any letter case. Among words they are words."""

_GROUPING = " '’\u00a0\u2009\u202f"
_CURRENCY = "$€£¥"


def _pattern(decimal: str, thousands: str) -> str:
    western = f"(?:[{thousands}{_GROUPING}][0-9]{{3}})+"
    indian = f"(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}"
    grouped = f"[1-9][0-9]{{0,2}}(?:{western}|{indian})"
    digits = f"(?:(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    sign = f"(?:[-+−]?(?:[{_CURRENCY}][{_GROUPING}]?)?|[{_CURRENCY}][-−])"
    return f"^{sign}{digits}(?:[eE][-+]?[0-9]+|[{_GROUPING}]?[%{_CURRENCY}])?$"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_NUMBER = re.compile("|".join(_PATTERNS.values()))
_INFINITY = r"^[-+]?(?i:inf|infinity)$"


def is_number(cell: str) -> bool:
    return bool(_NUMBER.match(cell))


def is_word(cell: str) -> bool:
    return not (is_number(cell) or cell.lower() in MISSING_NUMBERS or re.match(_INFINITY, cell))


def evident_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some cells are numbers by that mark alone and none are by the other alone."""
    distinct = set(cells)
    point, comma = (set(filter(re.compile(_PATTERNS[mark]).match, distinct)) for mark in ".,")
    return "." if point > comma else "," if comma > point else None


def parse_numbers(cells: pa.Array, decimal: str) -> pa.Array:
    """The cells as floats, with null for what is not a number by this decimal mark."""
    cells = pc.replace_substring_regex(cells, r"^\((.+)\)$|^(.+)-$", r"-\1\2")  # accountants' negatives
    text = pc.if_else(pc.match_substring_regex(cells, f"{_PATTERNS[decimal]}|{_INFINITY}"), cells, None)
    text = pc.replace_substring_regex(text, f"[{',' if decimal == '.' else '.'}{_GROUPING}{_CURRENCY}]", "")
    for written, plain in ((decimal, "."), ("−", "-"), ("%", "e-2")):
        text = pc.replace_substring(text, written, plain)
    return text.cast(pa.float64())


def meaning(cell: object) -> object:
    """What is left of a value when its spelling is ignored: the same for 1, "01" and "1.0", or for True and "TRUE"."""
    text = normalize("NFKC", str(cell)).strip()
    if re.fullmatch(r"[-+]?[0-9]{1,30}", text):
        return int(text)
    return float(text) if re.fullmatch(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+)", text) else text.casefold().removesuffix(".")
