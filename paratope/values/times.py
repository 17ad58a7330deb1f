"""Dates and durations, as people and programs write them. A time of day is the duration since midnight."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from paratope.values.cells import Cells

DTYPES = {"dates": np.dtype("datetime64[us]"), "durations": np.dtype("timedelta64[us]")}

_CLOCK = r"\d{1,2}:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?"
_TIME = rf"(?:(?:T|,? +){_CLOCK}(?: ?[AP]M)?(?: ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d))?)?"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"[12]\d{3}"
_YEAR_FIRST = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|{_YEAR}-(?:0[1-9]|1[0-2])|{_YEAR}-?Q[1-4]"
# 1.2.10 is rather a version than a day.
_YEAR_LAST = rf"\d\d?[-/.]\d\d?[-/.]{_YEAR}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
_IN_WORDS = rf"(?:[a-z]+, )?(?:{_DAY}\.?[- ]?{_MONTH}\.?[- ]?|{_MONTH}\.? {_DAY},? )(?:\d\d|{_YEAR})|{_MONTH} {_YEAR}"
_DATE = rf"(?i)^(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_IN_WORDS}){_TIME}$"
_PARTS = r"^(\d\d?)[-/.](\d\d?)[-/.](\d+)"

# A lone "m" may be metres or months.
_AMOUNT = r"\d+(?:[.,]\d+)? ?(?:weeks?|days?|d|hours?|hrs?|h(?: ?\d+ ?m)?|minutes?|mins?|seconds?|secs?|s|ms)"
_TIME_OF_DAY = rf"(?i)^{_CLOCK} ?[AP]M$"
_DURATION = (
    rf"^-?(?:{_AMOUNT} ?)+$|^-?(?:\d+ days?,? \+?)?\d*{_CLOCK}$"
    r"|^-?P(?:\d+D|(?:\d+D)?T(?:[\d.]+[HMS])+)$"
)

_DATE_REWRITES = [
    *((rf"(?i)^(\d{{4}})-?Q{quarter}$", rf"\1-{3 * quarter - 2:02}") for quarter in (1, 2, 3, 4)),
    (r"^(69|[7-9]\d)(-\d+-)", r"19\1\2"),
    (r"^(\d\d-\d+-)", r"20\1"),
    (r"(\.\d{6})\d+", r"\1"),  # nanoseconds would narrow the range of years
]
_DURATION_REWRITES = [
    (r"^(-?\d+:\d\d)$", r"\1:00"),
    (r"(\d),(\d)", r"\1.\2"),
    ("weeks?", "W"),
    (r"d\b", "D"),
    ("hrs", "h"),
    (r"(min|sec)s", r"\1"),
]


def typed_times(column: pa.ChunkedArray) -> np.ndarray | None:
    """The column as dates or durations, if its type says that it holds them. Dates with a zone are given in UTC."""
    if pa.types.is_time(column.type):
        return column.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(pa.duration("us")).to_numpy()
    if pa.types.is_duration(column.type):
        return column.cast(pa.duration("us"), safe=False).to_numpy()
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return column.cast(pa.timestamp("us"), safe=False).to_numpy()
    return None


def written_kind(cells: Cells, present: np.ndarray) -> str | None:
    """`dates` or `durations`, if most of the rows that have a value look so."""
    if not cells.matching(r"^-?P?T?\d|\d\d").any():  # the full patterns take long to compile
        return None
    for kind, pattern in ("dates", _DATE), ("durations", f"{_DURATION}|{_TIME_OF_DAY}"):
        if 2 * cells.rows(cells.matching(pattern)) > cells.rows(present):
            return kind
    return None


def possible_orders(cells: Cells) -> list[str]:
    """The orders that explain most dates such as 01/02/2024. None are listed if the order changes nothing."""
    parts = pc.extract_regex(cells.spellings, r"^(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]\d").drop_null()
    first, second = (part.cast(pa.int64()).to_numpy() for part in parts.flatten())
    if (first == second).all():
        return []
    explained = {"dmy": np.count_nonzero(second <= 12), "mdy": np.count_nonzero(first <= 12)}
    return [order for order, count in explained.items() if count == max(explained.values())]


def refuse_unknown_order(cells: Cells) -> None:
    swappable = cells.matching(_PARTS)
    cells.refuse(swappable, "may have the day or the month first. Say which with --date-order dmy or --date-order mdy.")


def parse(spellings: pa.Array, kind: str, order: str | None) -> np.ndarray:
    """The date or the duration of each spelling, or NaT."""
    return _parse_dates(spellings, order) if kind == "dates" else _parse_durations(spellings)


def numbered_days(cells: Cells) -> np.ndarray:
    """The day of each spelling such as 20240131, or 45322 as a spreadsheet counts it; else NaT.

    Only in a column that is known to hold dates can a number mean one.
    """
    compact = pd.to_datetime(_rewritten(cells.spellings, rf"^{_YEAR}\d{{4}}$", []), format="%Y%m%d", errors="coerce")
    serials = _rewritten(cells.spellings, r"^[1-6]\d{4}(\.\d+)?$", []).astype(float)
    known = serials.dropna()  # pandas 2 now and then overflows on a NaN here.
    counted = pd.to_datetime(known, unit="D", origin="1899-12-30").dt.round("s").reindex(serials.index)
    return np.where(compact.isna(), counted.to_numpy(DTYPES["dates"]), compact.to_numpy(DTYPES["dates"]))


def _parse_dates(spellings: pa.Array, order: str | None) -> np.ndarray:
    year_first = r"\3-\1-\2" if order == "mdy" else r"\3-\2-\1"
    text = _rewritten(spellings, _DATE, [(_PARTS, year_first), *_DATE_REWRITES])
    dates = pd.to_datetime(text, format="mixed", errors="coerce", utc=True)
    return dates.dt.tz_localize(None).to_numpy(DTYPES["dates"])


def _parse_durations(spellings: pa.Array) -> np.ndarray:
    durations = pd.to_timedelta(_rewritten(spellings, _DURATION, _DURATION_REWRITES), errors="coerce")
    moments = pd.to_datetime(_rewritten(spellings, _TIME_OF_DAY, []), format="mixed", errors="coerce")
    since_midnight = (moments - moments.dt.normalize()).to_numpy(DTYPES["durations"])
    return np.where(durations.isna(), since_midnight, durations.to_numpy(DTYPES["durations"]))


def _rewritten(spellings: pa.Array, pattern: str, rewrites: list[tuple[str, str]]) -> pd.Series:
    """The spellings that match the pattern, in a form that pandas reads in one way only."""
    text = pc.if_else(pc.match_substring_regex(spellings, pattern), spellings, None)
    for written, plain in rewrites:
        text = pc.replace_substring_regex(text, written, plain)
    return text.to_pandas()


def as_numbers(values: Any) -> np.ndarray:
    """Floats, with NaN for a gap. Durations count seconds, and dates the seconds since 1970."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return values.astype(np.float64, copy=False)
    values = pd.Series(values)
    if values.dtype.kind == "M":
        values = values - pd.Timestamp(0, unit="s", tz=values.dt.tz)
    if values.dtype.kind == "m":
        values = values / pd.Timedelta(seconds=1)
    return values.to_numpy(np.float64, na_value=np.nan)


def from_numbers(numbers: np.ndarray, kind: str) -> np.ndarray:
    """The inverse of `as_numbers`, for a column of this kind."""
    if kind not in DTYPES:
        return numbers
    seconds = np.rint(numbers) if kind == "dates" else numbers
    return np.rint(seconds * 1e6).astype(DTYPES[kind])
