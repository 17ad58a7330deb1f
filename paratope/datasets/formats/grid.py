"""Finds the table in rows of text cells: what is a title, what is the header, and where the data starts and ends."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa

from paratope.datasets import limits
from paratope.datasets.formats.header import find_start
from paratope.datasets.formats.rows import Row, extent, filled_count, without_last
from paratope.datasets.raw import Expected, RawTable, column_names
from paratope.errors import InputError
from paratope.read_options import ReadOptions
from paratope.spreadsheet import unescape_cell
from paratope.values.numbers import is_number, is_word

_SAMPLE_ROWS = 300
_SAMPLE_CELLS = 100_000
_MOST_NOTES = 100
_PROSE = re.compile(r"[^\W\d]{2}.*\s|\s[^\W\d]{3}|:$")


@dataclass(frozen=True)
class Layout:
    header: list[str]
    """A name for each position, empty where there is none."""
    has_header: bool
    first_line: int
    """Where the data starts."""
    sample: list[list[str]]
    """The first rows of data that are not empty."""
    notes: list[str]

    @property
    def width(self) -> int:
        """The number of cells that a row must have."""
        return len(self.header)


def find_layout(source: str, rows: Iterable[Row], options: ReadOptions, expected: Expected | None) -> Layout:
    sample = _take_sample(row for row in rows if expected or not row.is_empty)
    filled = [row for row in sample if not row.is_empty]
    if not filled:
        raise InputError(f"{source} has no rows of data.")
    limits.check_shape(source, 0, len(filled[-1].cells))
    cells = [row.cells for row in filled]
    start, has_header = find_start(cells, options, expected)
    data = cells[start + has_header :]
    first_line = _first_line(source, sample, filled[start], has_header, is_titled=start > 0)
    notes = []
    if start:
        notes.append(f"The table starts at line {filled[start].line}; what is above is skipped (see --skip-rows).")
    usual = Counter(map(len, data)).most_common(1)[0][0] if data else 0
    width = max((extent(row) for row in data if len(row) == usual), default=0)
    if not has_header:
        notes.append("There is no header row, so the columns are called column_1, column_2, … (see --header).")
        # A few new rows may well have nothing in their last column.
        return Layout([""] * (usual if expected else width), False, first_line, data, notes)
    header = [unescape_cell(cell) for cell in cells[start]]
    if len(header) == width - 1 and extent(header) == len(header) and _has_row_names(data, width):
        notes.append("The header is one name short, so the first column is taken for row names, as R writes them.")
        header = ["", *header]
    return Layout(header[: max(extent(header), width)], True, first_line, data, notes)


def data_rows(rows: Iterable[Row], layout: Layout, options: ReadOptions, keep_empty: bool) -> Iterator[Row]:
    """The table's rows, among the `rows` from its first line on."""
    rows = _above_notes(rows, layout) if options.skip_footer is None else rows
    rows = without_last(rows, options.skip_footer) if options.skip_footer else rows
    # A blank line is a row only where a row has one cell.
    return (row for row in rows if not row.is_empty or (keep_empty and (len(row.cells) > 1 or layout.width == 1)))


def named_table(source: str, layout: Layout, columns: Sequence[pa.ChunkedArray]) -> RawTable:
    """Name the columns. A margin, with neither a name nor a value, is no column."""
    names, repeats = column_names(layout.header)
    kept = {name: columns[index] for index, name in enumerate(names) if not _is_margin(layout, index, columns[index])}
    return RawTable(source, kept, has_header=layout.has_header, repeats=repeats, notes=list(layout.notes))


def _is_margin(layout: Layout, index: int, column: pa.ChunkedArray) -> bool:
    if layout.header[index] or not layout.has_header:
        return False
    return not any(cells[index] for cells in layout.sample if index < len(cells)) and not any(
        column.unique().to_pylist()
    )


def _take_sample(rows: Iterable[Row]) -> list[Row]:
    """The first rows, trimmed."""
    sample: list[Row] = []
    size = 0
    for line, cells in islice(rows, _SAMPLE_ROWS):
        sample.append(Row(line, [cell.strip() for cell in cells]))
        size += len(cells)
        if size > _SAMPLE_CELLS and len(sample) >= 10:
            break
    return sample


def _first_line(source: str, sample: list[Row], top: Row, has_header: bool, is_titled: bool) -> int:
    """Where the data starts, given the table's first row that is not empty."""
    if not has_header:
        return top.line if is_titled else sample[0].line
    if top.line == sample[-1].line:
        raise InputError(f"{source} has no rows of data.")
    return next(row.line for row in sample if row.line > top.line)


def _above_notes(rows: Iterable[Row], layout: Layout) -> Iterator[Row]:
    """Notes are lone pieces of prose at the end, below an empty row or in a column of numbers."""
    held: list[Row] = []
    for row in rows:
        if len(held) < _MOST_NOTES and (row.is_empty or _is_note(row, layout, is_set_off=bool(held))):
            held.append(row)
        else:
            yield from held
            yield row
            held = []
    if first_note := next((row for row in held if not row.is_empty), None):
        note = f"The notes from line {first_note.line} on are skipped (see --skip-footer)."
        layout.notes.extend({note}.difference(layout.notes))
    else:
        yield from held


def _is_note(row: Row, layout: Layout, is_set_off: bool) -> bool:
    if layout.width < 2 or filled_count(row.cells) != 1 or not _PROSE.search("".join(row.cells)):
        return False
    index = extent(row.cells) - 1
    above = [cells[index] for cells in layout.sample if index < len(cells)]
    return is_set_off or sum(map(is_number, above)) > sum(map(is_word, above))


def _has_row_names(data: list[list[str]], width: int) -> bool:
    return all(len(row) == width for row in data) and len({row[0] for row in data}) == len(data) > 1
