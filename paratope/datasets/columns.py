"""Decides whether a column holds numbers or categories, and converts it."""

from collections.abc import Iterable
from typing import Literal, TypeAlias
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from paratope.datasets.cells import Cells
from paratope.datasets.notation import BLANKS, MISSING_NUMBERS, meaning, parse_numbers
from paratope.datasets.raw import RawTable
from paratope.errors import InputError
from paratope.read_options import ReadOptions
from paratope.spreadsheet import unescape_cell

Column: TypeAlias = np.ndarray | pd.Categorical
Kind = Literal["numbers", "text"]

_MOST_LEVELS = 12  # a column with more distinct numbers is a measurement, not a scale such as 1, 2, 3, more


def read_columns(raw: RawTable, names: Iterable[str], options: ReadOptions) -> dict[str, Column]:
    """Convert the named columns. They are taken out of `raw` one by one, so that the table is never held twice."""
    kinds: dict[str, Kind] = {}
    kinds.update(dict.fromkeys(raw.declared_text, "text"))
    kinds.update(dict.fromkeys([*raw.declared_numbers, *raw.find_all(options.numbers)], "numbers"))
    kinds.update(dict.fromkeys(raw.find_all(options.text), "text"))
    return {name: read_column(raw, name, raw.columns.pop(name), kinds.get(name), options) for name in list(names)}


def read_column(raw: RawTable, name: str, column: pa.ChunkedArray, kind: Kind | None, options: ReadOptions) -> Column:
    """Integers if every row has a whole number, else floats with NaN for missing, or categories of text."""
    if kind != "text" and (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        numbers = column.to_numpy()
    else:
        cells = cells_of(raw, name, column)
        parsed = None if kind == "text" else _numbers(raw, name, cells, kind == "numbers", options)
        if parsed is None:
            return _categories(raw, cells, options)
        numbers = parsed[cells.codes]
    if codes := [code for code in map(meaning, options.missing) if not isinstance(code, str)]:
        numbers = np.where(np.isin(numbers, np.array(codes)), np.nan, numbers)
    if (infinite := np.isinf(numbers)).any():
        raise InputError(
            f"{raw.locate(int(infinite.argmax()), name)}: the value is infinite. Correct it, empty the cell, "
            "or leave the column out with --drop."
        )
    return narrowed(numbers)


def cells_of(raw: RawTable, name: str, column: pa.ChunkedArray) -> Cells:
    try:
        return Cells.of(column)
    except pa.ArrowException:
        raise InputError(
            f"{raw.source}: column {name!r} holds {column.type}, not numbers or text. Leave it out with --drop."
        ) from None


def narrowed(numbers: np.ndarray) -> np.ndarray:
    """The same type for the same values, whichever format they came in."""
    if np.can_cast(numbers.dtype, np.int64):
        return numbers.astype(np.int64, copy=False)
    numbers = numbers.astype(np.float64, copy=False)
    # The first rows settle most columns.
    whole = all(((part == np.rint(part)) & (np.abs(part) <= 2**53)).all() for part in (numbers[:100], numbers))
    return numbers.astype(np.int64) if whole else numbers


def texts(raw: RawTable, cells: Cells, options: ReadOptions) -> list[str | None]:
    """Each spelling as text, or None where it means a missing cell."""
    absent = {*BLANKS, *map(str, options.missing)}
    written = (normalize("NFC", text) for text in cells.spellings.to_pylist())
    return [None if text in absent else unescape_cell(text) if raw.escaped else text for text in written]


def _categories(raw: RawTable, cells: Cells, options: ReadOptions) -> pd.Categorical:
    values = texts(raw, cells, options)
    if all(value is None or value.lower() in ("true", "false") for value in values):
        values = [value and value.lower() for value in values]  # every program has its own spelling of these
    return cells.categorical(values)


def _numbers(raw: RawTable, name: str, cells: Cells, required: bool, options: ReadOptions) -> np.ndarray | None:
    """The number for each spelling, or None if this is a column of text."""
    absent = cells.among([*MISSING_NUMBERS, *map(str, options.missing)])
    present = pc.if_else(absent, None, cells.spellings)
    if absent.all() and not required and not cells.among([*BLANKS, "na", "nan"]).all():
        return None  # categories such as "none" and "-"
    if (plain := _plain_numbers(present, raw.decimal == ".")) is not None:
        return plain
    numbers = _written_numbers(raw, name, cells, present, options)
    words = np.isnan(numbers) & ~absent
    if not words.any():
        return numbers
    row, word = cells.first(words)
    word_rows, number_rows = cells.counts[words].sum(), cells.counts[~words & ~absent].sum()
    measured = len(numbers) - words.sum() > _MOST_LEVELS or (numbers % 1 > 0).any()
    rare = word_rows <= max(1, number_rows / (10 if measured else 100))
    if required or (rare and number_rows > word_rows) or (measured and number_rows and words.sum() <= 3):
        raise InputError(
            f"{raw.locate(row, name)}: {word[:60]!r} is not a number. Correct it, declare it with --missing, "
            "or read the column as categories with --text."
        )
    if number_rows >= word_rows:
        raw.notes.append(f"Column {name!r} is read as categories, because of {word[:60]!r} ({raw.place(row)}).")
    return None


def _plain_numbers(spellings: pa.Array, has_point: bool) -> np.ndarray | None:
    """The quick way, for numbers as programs write them."""
    if pc.all(pc.ascii_is_decimal(pc.utf8_ltrim(spellings, "-"))).as_py():
        wanted = pa.int64()
    elif has_point:
        wanted = pa.float64()
    else:
        return None
    try:
        return spellings.cast(wanted).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _written_numbers(raw: RawTable, name: str, cells: Cells, present: pa.Array, options: ReadOptions) -> np.ndarray:
    """Read by the decimal mark that explains more rows. NaN stands for what is not a number."""
    readings = {mark: parse_numbers(present, mark).to_numpy(zero_copy_only=False) for mark in ".,"}
    explained = {mark: cells.counts[~np.isnan(readings[mark])].sum() for mark in ".,"}
    likeliest = max(readings, key=lambda mark: (explained[mark], mark == raw.decimal))
    best = options.decimal or likeliest
    disputed = (readings["."] > readings[","]) | (readings["."] < readings[","])
    if disputed.any() and not options.decimal:
        row, text = cells.first(disputed)
        if raw.decimal is None and explained["."] == explained[","]:
            raise InputError(
                f"{raw.locate(row, name)}: {text!r} may have a decimal mark or a thousands separator. "
                "Give the decimal mark with --decimal . or --decimal ,"
            )
        if best not in text:
            value = readings[best][cells.codes[row]]
            raw.notes.append(f"In column {name!r}, {text!r} is read as {value:.15g}; --decimal changes that.")
    return readings[best]
