"""Decides whether a column holds numbers, dates, durations or categories, and converts it."""

import re
from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from paratope.datasets.raw import RawTable
from paratope.read_options import ReadOptions
from paratope.values import times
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

Declared = Literal["numbers", "text"]

WAYS_OUT = "Correct it, declare it with --missing, or read the column as categories with --text."

_MOST_LEVELS = 12  # a column with more distinct numbers is a measurement, not a scale such as 1, 2, 3, more
_QUANTITY = re.compile(r"[<>≤≥~≈]?=? ?[-+]?\d+(?P<fraction>[.,]\d+)?\D{0,10}")


def read_columns(raw: RawTable, names: Iterable[str], options: ReadOptions) -> dict[str, Column]:
    """Convert the named columns. They are emptied in `raw` one by one, so that the table is never held twice."""
    declared: dict[str, Declared] = {}
    declared.update(dict.fromkeys(raw.declared_text, "text"))
    declared.update(dict.fromkeys([*raw.declared_numbers, *raw.find_all(options.numbers)], "numbers"))
    declared.update(dict.fromkeys(raw.find_all(options.text), "text"))
    columns = {}
    for name in list(names):
        with raw.locating(name):
            columns[name] = _read_column(raw, name, declared.get(name), options)
        raw.columns[name] = None
    return columns


def texts(raw: RawTable, name: str, cells: Cells, options: ReadOptions) -> list[str | None]:
    """Each spelling as text, or None where it means a missing cell."""
    absent = {*([""] if name in raw.literal else BLANKS), *map(str, options.missing)}
    return [None if text in absent else text for text in cells.texts(raw.escaped)]


def first_damaged_number(column: pd.Categorical) -> int | None:
    """If the column holds measurements that words, units or signs have spoilt, the first row that is no number."""
    matches = [_QUANTITY.fullmatch(text) for text in column.categories]
    has_digits = column.categories.str.contains(r"\d")
    is_quantity = np.array([match is not None for match in matches])
    is_number = pd.to_numeric(column.categories, errors="coerce").notna()
    has_fractions = any(match and match["fraction"] for match in matches)
    # Serial numbers are whole, and the words among them are codes such as PC 17599.
    has_codes = (has_digits & ~is_quantity).any()
    measured = is_quantity.mean() > 0.5 if has_fractions else is_number.mean() > 0.5 and not has_codes
    damaged = np.append(~is_number, False)[column.codes]
    return int(damaged.argmax()) if measured and damaged.any() else None


def _read_column(raw: RawTable, name: str, declared: Declared | None, options: ReadOptions) -> Column:
    """Integers if every row has a whole number, else floats with NaN for missing; times; or categories of text."""
    column = raw.columns[name]
    if declared != "text" and is_numeric(column):
        return checked_numbers(column.to_numpy(), options.missing)
    if declared is None and (typed := times.typed_times(column)) is not None:
        return typed
    cells = Cells.of(column)
    if declared != "text" and (numbers := _numbers(raw, name, cells, declared == "numbers", options)) is not None:
        return checked_numbers(numbers[cells.codes], options.missing)
    if declared is None and (written := _times(raw, cells, options)) is not None:
        return written[cells.codes]
    values = texts(raw, name, cells, options)
    if all(value is None or value.lower() in ("true", "false") for value in values):
        values = [value and value.lower() for value in values]  # every program has its own spelling of these
    return cells.categorical(values)


def _times(raw: RawTable, cells: Cells, options: ReadOptions) -> np.ndarray | None:
    """The date or duration for each spelling, or None if the column holds something else."""
    absent = absent_spellings(cells, options.missing)
    if (kind := times.written_kind(cells, ~absent)) is None:
        return None
    # One file writes all its dates alike, so that an earlier column may settle this one's order.
    orders = times.possible_orders(cells)
    order = options.date_order or (orders[0] if len(orders) == 1 else raw.date_order)
    values = times.parse(pc.if_else(absent, None, cells.spellings), kind, order)
    words = np.isnat(values) & ~absent
    if words.any() and (len(values) - words.sum() <= _MOST_LEVELS or 2 * cells.rows(words) > cells.rows(~absent)):
        return None  # categories such as 1 day, 1 week and never
    cells.refuse(words, f"is not one of the column's {kind}. {WAYS_OUT}")
    if orders and order is None:
        times.refuse_unknown_order(cells)
    raw.date_order = order
    return values


def _numbers(raw: RawTable, name: str, cells: Cells, required: bool, options: ReadOptions) -> np.ndarray | None:
    """The number for each spelling, or None if this is a column of text."""
    absent = absent_spellings(cells, options.missing)
    present = pc.if_else(absent, None, cells.spellings)
    if absent.all() and not required and not cells.among([*BLANKS, "na", "nan"]).all():
        return None  # categories such as "none" and "-"
    has_point = raw.column_decimals.get(name, raw.assumed_decimal) == "."
    if (plain := plain_numbers(present, has_point)) is not None:
        return plain
    numbers = _written_numbers(raw, name, cells, present, options)
    words = np.isnan(numbers) & ~absent
    if not words.any():
        return numbers
    word_rows, number_rows = cells.rows(words), cells.rows(~words & ~absent)
    measured = len(numbers) - words.sum() > _MOST_LEVELS or (numbers % 1 > 0).any()
    rare = word_rows <= max(1, number_rows / (10 if measured else 100))
    if required or (rare and number_rows > word_rows) or (measured and number_rows and words.sum() <= 3):
        cells.refuse(words, f"is not a number. {WAYS_OUT}")
    if number_rows >= word_rows:
        row, word = cells.first(words)
        raw.notes.append(f"Column {name!r} is read as categories, because of {word[:60]!r} ({raw.place(row)}).")
    return None


def _written_numbers(raw: RawTable, name: str, cells: Cells, present: pa.Array, options: ReadOptions) -> np.ndarray:
    """Read by the decimal mark that explains more rows. NaN stands for what is not a number."""
    if certain := raw.column_decimals.get(name, options.decimal):
        return parse_numbers(present, certain)
    readings = {mark: parse_numbers(present, mark) for mark in ".,"}
    explained = {mark: cells.rows(~np.isnan(readings[mark])) for mark in ".,"}
    best = max(readings, key=lambda mark: (explained[mark], mark == raw.assumed_decimal))
    if (doubtful := disputed(*readings.values())).any():
        if raw.assumed_decimal is None and explained["."] == explained[","]:
            cells.refuse(doubtful, ASK_FOR_DECIMAL)
        row, text = cells.first(doubtful)
        if best not in text:
            value = readings[best][cells.codes[row]]
            raw.notes.append(f"In column {name!r}, {text!r} is read as {value:.15g}; --decimal changes that.")
    if explained["."] != explained[","]:
        raw.decimal = raw.decimal or best
    return readings[best]
