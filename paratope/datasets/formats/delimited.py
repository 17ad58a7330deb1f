"""CSV, TSV and space-aligned text.

Python's csv module defines how a file is read. Arrow reads a large regular file instead, many times faster, and
hands it back at anything unusual.
"""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from paratope.datasets import limits
from paratope.datasets.formats.grid import Layout, Row, find_layout, gather, named_table, take_sample
from paratope.datasets.formats.text import TextFile
from paratope.datasets.notation import evident_decimal, is_number
from paratope.datasets.raw import RawTable
from paratope.errors import InputError
from paratope.read_options import ReadOptions

_SEPARATORS = "\t;,| "
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_UNSPLIT = re.compile(r"[\t;,|]|\d +[-\d]")
_LARGE_BYTES = 100_000
_TEXT = pa.dictionary(pa.int32(), pa.string())

csv.field_size_limit(limits.MAX_LINE_LENGTH)


def read_delimited(file: TextFile, options: ReadOptions, expected: Collection[str]) -> RawTable:
    source, skipped = file.path.name, options.skip_rows or 0
    if skipped < 0:
        raise InputError("--skip-rows cannot be negative.")
    separator = _separator(file, options)
    sample = take_sample(_rows(file, separator, skipped))
    layout = find_layout(source, sample, options, expected)
    data = [row.cells for row in sample if row.line >= layout.first_line]
    row_bytes = sum(len(separator.join(cells)) + 1 for cells in data) / len(data)
    if separator != " " and not file.encoding.startswith("utf-16"):  # where cells tell the length of a line
        limits.check_shape(source, int(file.size / row_bytes / 2), layout.width)
    # Where semicolons or tabs separate the cells, commas may well be decimal marks.
    decimal = options.decimal or evident_decimal(cell for cells in data for cell in cells)
    decimal = decimal or (None if separator == ";" else ".")

    def rows() -> Iterator[Row]:
        return _rows(file, separator, layout.first_line - 1)

    columns = _read_with_arrow(file, separator, decimal, layout, data, options) if file.size > _LARGE_BYTES else None
    raw = named_table(source, layout, columns or gather(source, rows(), layout.width))
    raw.decimal, raw.escaped = decimal, True
    raw.place = lambda row: f"line {next(islice(rows(), row, None)).line}"
    if options.encoding is None and file.encoding == "cp1252":
        raw.notes.append("The text is read as Windows-1252; --encoding names another encoding.")
    return raw


def _rows(file: TextFile, separator: str, skipped: int) -> Iterator[Row]:
    """The rows below the skipped lines that are not empty."""
    written: list[str] = []

    def lines() -> Iterator[str]:
        for line in islice(file.lines(), skipped, None):
            written.append(line)
            yield line

    number = skipped + 1
    try:
        for cells in _split(lines(), separator):
            if len(written) > 1:  # a stray quote would swallow the rows below it
                list(_split(written, separator, strict=True))
            if "".join(cells).strip():
                yield Row(number, cells)
            number += len(written)
            written.clear()
    except csv.Error:
        raise InputError(f"{file.path.name}, line {number}: a quotation mark is opened and not closed.") from None


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(file: TextFile, options: ReadOptions) -> str:
    if options.separator is not None:
        separator = _SEPARATOR_NAMES.get(options.separator, options.separator)
        if len(separator) != 1 or separator in '"\r\n':
            raise InputError(f"The separator must be one character, tab or space, not {options.separator!r}.")
        return separator
    lines = list(islice(filter(str.strip, islice(file.lines(), options.skip_rows, None)), 50))
    scores = {separator: _fit(lines, separator) for separator in _SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _fit(lines: list[str], separator: str) -> float:
    """How well a separator explains the lines: rows of one length, and no other separator left inside cells."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(_split(lines, separator))
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    if not lengths or (len(rows[-1]) == 1 and 2 * lengths.total() < len(rows)):
        return 0
    cells = [cell.strip() for row in rows if len(row) > 1 for cell in row[:50]]
    whole = sum(is_number(cell) or not _UNSPLIT.search(cell) for cell in cells)
    # Spaces also occur inside names and labels, so they must do clearly better than the others.
    return (1 + max(lengths.values()) / len(rows)) * (whole / len(cells)) * (0.9 if separator == " " else 1)


def _read_with_arrow(
    file: TextFile, separator: str, decimal: str | None, layout: Layout, data: list[list[str]], options: ReadOptions
) -> list[pa.ChunkedArray] | None:
    """Measurements as floats and other columns as text, or None if the file is not regular enough."""
    width = len(data[0])
    if width < layout.width or not separator.isascii() or any(len(cells) != width for cells in data):
        return None
    # Labels and categories need their spelling, which is gone once they are floats.
    spelled = options.text or decimal is None
    types = {
        str(index): pa.float64() if not spelled and _is_measurement(cells, decimal or ".") else _TEXT
        for index, cells in enumerate(zip(*data, strict=True))
    }
    types[str(layout.width - 1)] = _TEXT
    try:
        table = pyarrow.csv.read_csv(
            pa.input_stream(file.path, "gzip" if file.compressed else None),
            pyarrow.csv.ReadOptions(
                column_names=list(types),
                skip_rows=layout.first_line - 1,
                encoding=file.encoding,
                block_size=max(1 << 22, 4000 * width),
            ),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(
                column_types=types, null_values=["", "?", "NA"], decimal_point=decimal or ".", strings_can_be_null=False
            ),
        ).unify_dictionaries()
    except (pa.ArrowInvalid, UnicodeError):
        return None
    limits.check_shape(file.path.name, table.num_rows, layout.width)
    return table.columns[: layout.width] if _is_regular(table, layout.width) else None


def _is_measurement(cells: tuple[str, ...], decimal: str) -> bool:
    """Whether a sample holds plain numbers that a float keeps exactly, and too many to be classes."""
    plain = re.compile(rf"-?(0|[1-9]\d{{0,14}})([{decimal}]\d+)?([eE][-+]?\d+)?|\??|NA")
    distinct = set(cells)
    return len(distinct) > len(cells) / 4 and all(map(plain.fullmatch, distinct))


def _is_regular(table: pa.Table, width: int) -> bool:
    """Whether the csv module would read the same: no empty rows, no odd quoting, nothing right of the table."""
    empty = np.ones(table.num_rows, bool)
    for index, column in enumerate(table.columns):
        if column.type != _TEXT:
            if index >= width and column.null_count < len(column):
                return False
            if empty.any():
                empty &= column.is_null().to_numpy()
            continue
        spellings = column.chunk(0).dictionary
        blank = pc.equal(pc.utf8_trim_whitespace(spellings), "")
        if pc.any(pc.match_substring_regex(spellings, r'[\r\n\x00]|^ +"')).as_py() or (
            index >= width and blank.false_count
        ):
            return False
        if empty.any():
            empty &= np.concatenate(
                [blank.take(chunk.indices).to_numpy(zero_copy_only=False) for chunk in column.chunks]
            )
    return not empty.any()
