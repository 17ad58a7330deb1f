"""Converts a column, from any container and in any notation, to the type that a model learned."""

from dataclasses import dataclass
from typing import Literal, NotRequired, TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from paratope.values import times
from paratope.values.categories import TRUTHS, respell
from paratope.values.cells import Cells, Column, is_numeric
from paratope.values.numbers import (
    ASK_FOR_DECIMAL,
    BLANKS,
    absent_spellings,
    checked_numbers,
    disputed,
    parse_numbers,
    plain_numbers,
)

Kind = Literal["numbers", "text", "dates", "durations"]

_NO_CATEGORY = {*BLANKS, "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"}
_NOT_A_TIME = {
    "dates": "is not a date, such as 2024-12-31. Correct it, declare it with --missing, or check --date-order.",
    "durations": "is not a time or a duration, such as 01:30:00 or 90 min. Correct it, or declare it with --missing.",
}


class ColumnType(TypedDict):
    """What a model learned of a column, as JSON values."""

    type: Kind
    categories: NotRequired[list[str]]
    low: NotRequired[float]
    high: NotRequired[float]
    """The training range, in the units of `as_numbers`."""


@dataclass(frozen=True, kw_only=True)
class Notation:
    """What is known of how a source writes its values."""

    missing: tuple[object, ...] = ()
    decimal: str | None = None
    """The decimal mark, if it is certain."""
    usual_decimal: str | None = "."
    """The mark to assume where a column's own cells do not tell."""
    date_order: str | None = None
    escaped: bool = False
    """Text may have an apostrophe before it, to keep it from running as a formula."""


def type_of(column: Column | pd.Series) -> Kind:
    """The kind of a column that has been read."""
    kinds: dict[str, Kind] = {"M": "dates", "m": "durations", "O": "text"}
    return kinds.get(column.dtype.kind, "numbers")


def time_kind(column: pa.ChunkedArray) -> Kind | None:
    """`dates` or `durations`, if a column that has not been read holds nothing else."""
    if (typed := times.typed_times(column)) is not None:
        return type_of(typed)
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return None
    cells = Cells.of(column)
    present = ~absent_spellings(cells, ())
    if (kind := times.written_kind(cells, present)) is None:
        return None
    values = times.parse(cells.spellings.filter(present), kind, next(iter(times.possible_orders(cells)), None))
    return None if np.isnat(values).any() else type_of(values)


def convert(column: pa.ChunkedArray, learned: ColumnType, notation: Notation) -> Column:
    """The column's values as training would have given them. Raises `CellError` at a cell that is no such value."""
    kind = learned["type"]
    if kind == "text":
        return _categories(Cells.of(column), learned.get("categories", []), notation)
    if kind == "numbers" and is_numeric(column):
        return checked_numbers(column.to_numpy(), notation.missing)
    typed = times.typed_times(column)
    if typed is not None and type_of(typed) == kind:
        return typed
    cells = Cells.of(column)
    absent = absent_spellings(cells, notation.missing)
    present = pc.if_else(absent, None, cells.spellings)
    if kind == "numbers":
        numbers = _numbers(cells, present, learned, notation)
        cells.refuse(np.isnan(numbers) & ~absent, "is not a number. Correct it, or declare it with --missing.")
        return checked_numbers(numbers[cells.codes], notation.missing)
    values = times.parse(present, kind, notation.date_order or _evident_order(cells))
    if kind == "dates":
        values = np.where(np.isnat(values) & ~absent, times.numbered_days(cells), values)
    cells.refuse(np.isnat(values) & ~absent, _NOT_A_TIME[kind])
    return values[cells.codes]


def _evident_order(cells: Cells) -> str | None:
    orders = times.possible_orders(cells)
    if len(orders) > 1:
        times.refuse_unknown_order(cells)
    return next(iter(orders), None)


def _categories(cells: Cells, known: list[str], notation: Notation) -> pd.Categorical:
    written = cells.texts(notation.escaped)
    declared = [str(code) for code in notation.missing]
    gaps = {*_NO_CATEGORY, *declared}.difference(known)
    respelled = respell(written, [*known, *declared])
    return cells.categorical([None if value in gaps else value for value in respelled])


def _numbers(cells: Cells, present: pa.Array, learned: ColumnType, notation: Notation) -> np.ndarray:
    """The number of each spelling, or NaN."""
    if (plain := plain_numbers(present, (notation.decimal or notation.usual_decimal) == ".")) is not None:
        return plain
    if notation.decimal:
        numbers = parse_numbers(present, notation.decimal)
    else:
        numbers = _by_likelier_mark(cells, present, learned, notation.usual_decimal)
    if {learned.get("low", 0), learned.get("high", 1)} <= {0, 1}:
        for truth in 0, 1:
            numbers = np.where(cells.among(word for word in TRUTHS if TRUTHS[word] == truth), truth, numbers)
    return numbers


def _by_likelier_mark(cells: Cells, present: pa.Array, learned: ColumnType, usual: str | None) -> np.ndarray:
    """1,250 is read as the column's other cells show, else as fits the training range, else by the usual mark."""
    by_point, by_comma = parse_numbers(present, "."), parse_numbers(present, ",")
    only_point, only_comma = np.isnan(by_comma) & ~np.isnan(by_point), np.isnan(by_point) & ~np.isnan(by_comma)
    if only_point.any() != only_comma.any():
        return by_point if only_point.any() else by_comma
    point_fits, comma_fits = _is_plausible(by_point, learned), _is_plausible(by_comma, learned)
    undecided = disputed(by_point, by_comma) & (point_fits == comma_fits)
    if usual is None:
        cells.refuse(undecided, ASK_FOR_DECIMAL)
    takes_comma = np.where(undecided, usual == ",", only_comma | (comma_fits & ~point_fits))
    return np.where(takes_comma, by_comma, by_point)


def _is_plausible(numbers: np.ndarray, learned: ColumnType) -> np.ndarray:
    """The two readings of a cell are a thousand times apart, so a generous margin still tells them apart."""
    low, high = learned.get("low", -np.inf), learned.get("high", np.inf)
    smallest, largest = max(low, -high, 0), max(high, -low)
    return (np.abs(numbers) >= smallest / 10) & (np.abs(numbers) <= largest * 10)
