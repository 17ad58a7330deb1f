"""How people write numbers and missing values. The patterns suit both Python's and Arrow's regular expressions."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paratope.values.categories import meaning
from paratope.values.cells import CellError, Cells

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

ASK_FOR_DECIMAL = (
    "may have a decimal mark or a thousands separator. Give the decimal mark with --decimal . or --decimal ,"
)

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


def parse_numbers(cells: pa.Array, decimal: str) -> np.ndarray:
    """The cells as floats, with NaN for what is not a number by this decimal mark."""
    cells = pc.replace_substring_regex(cells, r"^\((.+)\)$|^(.+)-$", r"-\1\2")  # accountants' negatives
    text = pc.if_else(pc.match_substring_regex(cells, f"{_PATTERNS[decimal]}|{_INFINITY}"), cells, None)
    text = pc.replace_substring_regex(text, f"[{',' if decimal == '.' else '.'}{_GROUPING}{_CURRENCY}]", "")
    for written, plain in ((decimal, "."), ("−", "-"), ("%", "e-2")):
        text = pc.replace_substring(text, written, plain)
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False)


def plain_numbers(cells: pa.Array, has_point: bool) -> np.ndarray | None:
    """The quick way, for numbers as programs write them. None if there is anything else."""
    if pc.all(pc.ascii_is_decimal(pc.utf8_ltrim(cells, "-"))).as_py():
        wanted = pa.int64()
    elif has_point:
        wanted = pa.float64()
    else:
        return None
    try:
        return cells.cast(wanted).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def disputed(by_point: np.ndarray, by_comma: np.ndarray) -> np.ndarray:
    """Which cells are a number by either decimal mark, but not the same one."""
    return (by_point > by_comma) | (by_point < by_comma)


def absent_spellings(cells: Cells, missing: Iterable[object]) -> np.ndarray:
    """Which spellings mean a gap in a column of quantities."""
    return cells.among([*MISSING_NUMBERS, *map(str, missing)])


def checked_numbers(numbers: np.ndarray, missing: Iterable[object]) -> np.ndarray:
    """The numbers, with a gap for each code of one, such as -999. Infinity is refused."""
    if codes := [code for code in map(meaning, missing) if isinstance(code, int | float)]:
        numbers = np.where(np.isin(numbers, np.array(codes)), np.nan, numbers)
    if (infinite := np.isinf(numbers)).any():
        problem = "the value is infinite. Correct it, empty the cell, or leave the column out with --drop."
        raise CellError(problem, int(infinite.argmax()))
    return narrowed(numbers)


def narrowed(numbers: np.ndarray) -> np.ndarray:
    """The same type for the same values, whichever format they came in."""
    if np.can_cast(numbers.dtype, np.int64):
        return numbers.astype(np.int64, copy=False)
    numbers = numbers.astype(np.float64, copy=False)
    # The first rows settle most columns.
    whole = all(((part == np.rint(part)) & (np.abs(part) <= 2**53)).all() for part in (numbers[:100], numbers))
    return numbers.astype(np.int64) if whole else numbers
