"""Arrow's reading of delimited text, for as long as it is sure to be that of Python's csv module."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from paratope.datasets import limits, raw
from paratope.datasets.formats.dialect import Dialect
from paratope.datasets.formats.grid import Layout
from paratope.datasets.raw import Expected, tidy_name
from paratope.read_options import ReadOptions

_TEXT = pa.dictionary(pa.int32(), pa.string())
_BYTES_A_CELL = 4


class IrregularError(Exception):
    """The rest of the file is for the csv module."""


def read_regular(
    dialect: Dialect, layout: Layout, decimal: str | None, options: ReadOptions, expected: Expected | None
) -> Iterator[list[pa.ChunkedArray]]:
    """Measurements as floats and other columns as text: all rows at once, or for a model in parts."""
    file, widths = dialect.file, {len(cells) for cells in layout.sample}
    if len(widths) != 1 or (width := widths.pop()) < layout.width or not dialect.separator.isascii():
        raise IrregularError
    floats = _float_columns(layout, decimal, expected) if decimal and not options.text else set()
    types = {str(index): pa.float64() if index in floats else _TEXT for index in range(width)}
    settings = (
        pyarrow.csv.ReadOptions(
            column_names=list(types),
            skip_rows=layout.first_line - 1,
            encoding=file.encoding,
            block_size=max(_BYTES_A_CELL * raw.PART_CELLS, 4000 * width),
        ),
        pyarrow.csv.ParseOptions(delimiter=dialect.separator, ignore_empty_lines=layout.width > 1),
        pyarrow.csv.ConvertOptions(
            column_types=types,
            null_values=["", "NA"] if dialect.quotes_text else ["", "?", "NA"],
            decimal_point=decimal or ".",
            strings_can_be_null=dialect.quotes_text,
            quoted_strings_can_be_null=not dialect.quotes_text,
        ),
    )
    try:
        with pa.input_stream(file.path, "gzip" if file.compressed else None) as stream:
            tables: Iterable[pa.Table]
            if expected:
                tables = map(pa.table, pyarrow.csv.open_csv(stream, *settings))
            else:
                tables = [pyarrow.csv.read_csv(stream, *settings).unify_dictionaries()]
            for table in tables:
                limits.check_shape(file.path.name, table.num_rows, layout.width)
                if not _is_regular(table, layout.width, allow_empty=expected is not None):
                    raise IrregularError
                yield table.columns[: layout.width]
    except (pa.ArrowInvalid, UnicodeError):
        raise IrregularError from None


def _float_columns(layout: Layout, decimal: str, expected: Expected | None) -> set[int]:
    """Labels, categories and identifiers need their spelling, which is gone once they are floats."""
    if expected:
        return {index for index, name in enumerate(layout.header) if tidy_name(name) in expected.numbers}
    columns = list(zip(*layout.sample, strict=True))[: layout.width - 1]
    return {index for index, cells in enumerate(columns) if _is_measurement(cells, decimal)}


def _is_measurement(cells: tuple[str, ...], decimal: str) -> bool:
    """Whether a sample holds plain numbers that a float keeps exactly, and too many to be classes."""
    plain = re.compile(rf"-?(0|[1-9]\d{{0,14}})([{decimal}]\d+)?([eE][-+]?\d+)?|\??|NA")
    distinct = set(cells)
    return len(distinct) > len(cells) / 4 and all(map(plain.fullmatch, distinct))


def _is_regular(table: pa.Table, width: int, allow_empty: bool) -> bool:
    """Whether there is no odd quoting, nothing right of the table, no note under it, and no row to be skipped."""
    if any(map(_has_odd_quoting, table.columns)) or any(_filled(column).any() for column in table.columns[width:]):
        return False
    if width > 1 and sum(_filled(column[-1:]).sum() for column in table.columns) < 2:
        return False
    empty = np.full(table.num_rows, not allow_empty)
    for column in table.columns:
        if empty.any():
            empty &= ~_filled(column)
    return not empty.any()


def _has_odd_quoting(column: pa.ChunkedArray) -> bool:
    odd = r'[\r\n\x00]|^ +"'
    return column.type == _TEXT and bool(pc.any(pc.match_substring_regex(column.chunk(0).dictionary, odd)).as_py())


def _filled(column: pa.ChunkedArray) -> np.ndarray:
    if column.type != _TEXT:
        return column.is_valid().to_numpy()
    has_text = pc.not_equal(pc.utf8_trim_whitespace(column.chunk(0).dictionary), "")
    return pa.chunked_array([has_text.take(chunk.indices) for chunk in column.chunks]).fill_null(False).to_numpy()
