"""CSV, TSV and space-aligned text.

Python's csv module defines how a file is read. Arrow reads a large regular file instead, many times faster, and
hands it back at anything unusual.
"""

import re
from collections.abc import Iterator
from itertools import islice
from statistics import fmean

import pyarrow as pa

from paratope.datasets import limits
from paratope.datasets.formats.dialect import Dialect
from paratope.datasets.formats.grid import Layout, data_rows, find_layout, named_table
from paratope.datasets.formats.regular import IrregularError, read_regular
from paratope.datasets.formats.rows import Row, gather, in_parts
from paratope.datasets.formats.text import TextFile
from paratope.datasets.raw import Expected, RawTable
from paratope.read_options import ReadOptions
from paratope.values.numbers import evident_decimal, is_number

_LARGE_BYTES = 100_000


def read_delimited(file: TextFile, options: ReadOptions, expected: Expected | None) -> Iterator[RawTable]:
    source = file.path.name
    dialect = Dialect.of(file, options, expected)
    layout = find_layout(source, dialect.rows(1 + (options.skip_rows or 0)), options, expected)
    if expected is None:
        _check_cells(dialect, layout)
    if options.encoding is None and file.encoding == "cp1252":
        layout.notes.append(_encoding_note(layout))
    decimal = options.decimal or _shown_decimal(dialect, layout)
    # Where semicolons separate the cells, commas may well be decimal marks.
    assumed_decimal = decimal or (None if dialect.separator == ";" else ".")

    # A model remembers a mark of its own, so that an assumed one must not turn its cells into floats.
    float_decimal = decimal if expected else assumed_decimal

    def rows() -> Iterator[Row]:
        return data_rows(dialect.rows(layout.first_line), layout, options, keep_empty=expected is not None)

    def parts() -> Iterator[list[pa.ChunkedArray]]:
        done = 0
        if (file.compressed or file.size > _LARGE_BYTES) and not options.skip_footer:
            try:
                for columns in read_regular(dialect, layout, float_decimal, options, expected):
                    done += len(columns[0])
                    yield columns
                return
            except IrregularError:
                pass
        for part in in_parts(islice(rows(), done, None), layout.width if expected else None):
            yield gather(source, part, layout.width)

    for columns in parts():
        raw = named_table(source, layout, columns)
        raw.decimal, raw.assumed_decimal, raw.escaped = decimal, assumed_decimal, True
        raw.place = lambda row: f"line {next(islice(rows(), row, None)).line}"
        yield raw


def _check_cells(dialect: Dialect, layout: Layout) -> None:
    """Refuse a table that is too large by counting, which is far quicker than parsing."""
    file = dialect.file
    cell_bytes = fmean(len(cell) + 1 for cells in layout.sample for cell in cells)
    if file.size / cell_bytes < limits.MAX_CELLS / 2:
        return
    lines = separators = 0
    for block in file.blocks():
        lines += block.count("\n")
        separators += block.count(dialect.separator)
        # Blank lines inflate the first count, and quoted separators the second.
        rows = min(lines, (lines + separators) // layout.width) - (layout.first_line - 1)
        limits.check_shape(file.path.name, rows, layout.width)


def _shown_decimal(dialect: Dialect, layout: Layout) -> str | None:
    cells = {cell for row in layout.sample for cell in row}
    if dialect.separator == "," and not any("," in cell and is_number(cell) for cell in cells):
        return "."
    return evident_decimal(cells)


def _encoding_note(layout: Layout) -> str:
    """Any other code page decodes as this one too, and only the user can see that the words are wrong."""
    words = (cell for row in [layout.header, *layout.sample] for cell in row if re.search(r"[^\0-\x7f]", cell))
    example = next((f", which gives {word[:30]!r}" for word in words), "")
    return f"The text is read as Windows-1252{example}; --encoding names another encoding, such as cp1251."
